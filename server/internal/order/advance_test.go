package order

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore"
)

// A shared store may show a rule a time that is up to 250 ms behind what another server has read.
func TestAnOwnerCannotExtendItsLeaseOnceItsKeyHasMovedOn(t *testing.T) {
	ctx, start := t.Context(), time.Now().Truncate(time.Second)
	var elapsed atomic.Int64
	store, err := badgerstore.Open(t.TempDir(), badgerstore.Options{Now: func() time.Time { return start.Add(time.Duration(elapsed.Load())) }})
	require.NoError(t, err)
	defer store.Close()
	change := func(id string, change func(*event.Record, time.Time) bool) bool {
		results, err := event.Update(ctx, store, []event.Key{{Namespace: "inbox", ID: id}}, func(_ int, r *event.Record, now time.Time) (bool, error) {
			return change(r, now), nil
		}).Wait(ctx)
		require.NoError(t, err)
		return results[0]
	}
	owner := event.NewToken("owner")
	pull := func(r *event.Record, now time.Time) bool { return r.Pull(owner, time.Minute, now) }
	extend := func(r *event.Record, now time.Time) bool { return r.Extend(owner, time.Minute, now) == nil }
	advance := func() { require.NoError(t, New(store).advance(ctx, []Key{{"inbox", "ann"}})) }
	for _, id := range []string{"a1", "a2"} {
		change(id, func(r *event.Record, now time.Time) bool {
			_, err := r.Enqueue(event.Enqueue{Token: owner, Retry: event.Retry{Attempts: 1}, Order: event.Order{Key: "ann", Joined: now, SkipDead: true}}, now)
			return err == nil
		})
	}
	advance()
	require.True(t, change("a1", pull))

	elapsed.Store(int64(time.Minute))
	advance()
	movedOn := change("a2", pull)
	elapsed.Add(int64(-100 * time.Millisecond))
	require.NotEqual(t, movedOn, change("a1", extend), "exactly one of the key's events may be held")
}
