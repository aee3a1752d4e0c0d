package badgerstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
)

func TestLaneEntriesThatHaveLostTheirRowsAreRepaired(t *testing.T) {
	s, ctx := openNew(t), t.Context()
	ids := []string{"lost", "resent", "sound"}
	s.put(queued([]byte("first")), ids...)
	s.apply()
	op := operation{Store: s.Store}
	for _, id := range ids[:2] {
		require.NoError(t, op.write(hashOf(key(id)), slot{}, row{key: key(id)}, nil))
	}
	later := queued([]byte("second"))
	later.Due = epoch.Add(time.Second)
	s.put(later, "resent")

	queue := event.Range{Namespace: "ns", Lane: event.QueuedLane, Limit: 9}
	page, err := s.Scan(ctx, queue)
	require.NoError(t, err)
	require.Len(t, page.Places, 4)
	for range 2 {
		require.NoError(t, s.Repair(ctx, queue, page.Places))
	}
	for _, s := range []*testStore{openAt(t, s.crash()), s.reopen()} {
		require.Equal(t, []string{"lost", "sound", "resent"}, s.queue())
		require.Equal(t, event.DamagedRecord, s.record("lost"))
		require.Equal(t, "first second", string(s.payload("lost"))+" "+string(s.payload("resent")))
		require.Equal(t, event.Counts{Rows: [event.Lanes]int64{event.QueuedLane: 3}, Bytes: 16}, s.count("ns"))
		s.put(event.Row{}, ids...)
		require.Empty(t, s.queue())
		for _, usage := range s.segments {
			require.Zero(t, usage.references)
		}
	}
}
