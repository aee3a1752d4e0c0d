package backup

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/store"
	"github.com/hookseal/hookseal/server/internal/store/pgstore/pgtest"
	"github.com/hookseal/hookseal/server/internal/store/redisstore/redistest"
)

type rows = map[event.Key]*event.Row

func TestMain(m *testing.M) {
	defer pgtest.StopShared()
	m.Run()
}

func open(t *testing.T, kind string) event.Store {
	options := store.Options{Data: t.TempDir(), Log: slog.New(slog.DiscardHandler)}
	switch kind {
	case "redis":
		options.Redis = redistest.Start(t, redistest.Redis).URL()
	case "postgres":
		options.Postgres = pgtest.Shared(t).URL()
	}
	s, err := store.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func holding(t *testing.T, kind string, contents rows) event.Store {
	s := open(t, kind)
	require.NoError(t, put(t.Context(), s, contents))
	return s
}

func take(t *testing.T, s event.Store) (file []byte) {
	require.NoError(t, Write(t.Context(), s, func(part []byte, _ uint64) error {
		require.Less(t, len(part), limit.Reply)
		file = append(file, part...)
		return nil
	}))
	return file
}

func checked(t *testing.T, file []byte) *File {
	f, err := Check(t.Context(), bytes.NewReader(file))
	require.NoError(t, err)
	return f
}

func unwatched(uint64) {}

func requireHolds(t *testing.T, s event.Store, want rows) {
	t.Helper()
	var found int
	require.NoError(t, s.Walk(t.Context(), func(key event.Key, got event.Row) error {
		found++
		row := want[key]
		require.NotNil(t, row, key)
		require.Equal(t, row.Record, got.Record)
		require.Equal(t, row.Lane, got.Lane)
		require.Equal(t, row.Group, got.Group)
		require.True(t, row.Payload != nil || got.Payload == nil, "%q has gained a payload", key)
		require.True(t, bytes.Equal(row.Payload, got.Payload), key)
		require.True(t, row.Due.Equal(got.Due), key)
		require.WithinRange(t, got.Expires, row.Expires, row.Expires.Add(3*time.Second)) // a store may round up
		return nil
	}))
	require.Equal(t, len(want), found)
}

func claims(n int) rows {
	all := rows{}
	for i := range n {
		all[event.Key{Namespace: "claims", ID: fmt.Sprint(i)}] = &event.Row{Record: fmt.Append(nil, "record ", i)}
	}
	return all
}

func TestRestoreIntoEachStore(t *testing.T) {
	due := time.Now().Truncate(time.Microsecond)
	want := claims(batchRows + 10)
	want[event.Key{Namespace: "\x00pins/a", ID: "\xff\x00{}:\n"}] = &event.Row{Record: []byte{0}, Expires: due.Add(time.Hour)}
	want[event.Key{Namespace: "in", ID: "empty"}] = &event.Row{Record: []byte("q"), Lane: event.QueuedLane, Due: due, Payload: []byte{}}
	want[event.Key{Namespace: "in", ID: "held"}] = &event.Row{Record: []byte("l"), Lane: event.LeasedLane, Due: due.Add(time.Minute), Payload: []byte("b")}
	want[event.Key{Namespace: "in", ID: "large"}] = &event.Row{Record: []byte("d"), Lane: event.DeadLane, Due: due, Payload: bytes.Repeat([]byte("x"), 5<<20)}
	want[event.Key{Namespace: "in", ID: "ordered"}] = &event.Row{Record: []byte("w"), Lane: event.WaitingLane, Group: "\x00\xff", Due: due, Payload: []byte("c")}
	want[event.Key{Namespace: "\x00history", ID: "no payload"}] = &event.Row{Record: []byte("h"), Lane: event.HistoryLane, Group: "in", Due: due}

	for from, to := range map[string]string{"badger": "redis", "redis": "postgres", "postgres": "badger"} {
		t.Run(from+" to "+to, func(t *testing.T) {
			file, target := checked(t, take(t, holding(t, from, want))), open(t, to)
			require.EqualValues(t, len(want)-2, file.Events())
			require.WithinRange(t, file.Taken(), due, time.Now())

			require.NoError(t, file.Restore(t.Context(), target, unwatched))
			require.NoError(t, CheckFinished(t.Context(), target))
			requireHolds(t, target, want)
			counts, err := target.Counts(t.Context(), "")
			require.NoError(t, err)
			require.Equal(t, map[string]event.Counts{
				"in":          {Rows: [event.Lanes]int64{0, 1, 1, 1, 1, 0}, Bytes: 5<<20 + 2},
				"\x00history": {Rows: [event.Lanes]int64{event.HistoryLane: 1}},
			}, counts)
		})
	}
}

// replay is a store whose walk is what the test says.
type replay struct {
	event.Store
	keys []event.Key
	rows []event.Row
}

func (r replay) Walk(_ context.Context, visit func(event.Key, event.Row) error) error {
	for i, key := range r.keys {
		if err := visit(key, r.rows[i]); err != nil {
			return err
		}
	}
	return nil
}

func TestRestoreSkipsTheExpiredAndTakesTheLastOfRepeats(t *testing.T) {
	old, twice := event.Key{Namespace: "n", ID: "old"}, event.Key{Namespace: "n", ID: "twice"}
	file := take(t, replay{keys: []event.Key{twice, old, twice}, rows: []event.Row{
		{Record: []byte("first")}, {Record: []byte("x"), Expires: time.Now().Add(-time.Millisecond)}, {Record: []byte("last")},
	}})
	target := open(t, "badger")
	require.NoError(t, checked(t, file).Restore(t.Context(), target, unwatched))
	requireHolds(t, target, rows{twice: {Record: []byte("last")}})
}

func TestEveryCutAndChangedByteIsNoticed(t *testing.T) {
	file := take(t, holding(t, "badger", claims(3)))
	checked(t, file)
	refusal := func(file []byte) error {
		_, err := Check(t.Context(), bytes.NewReader(file))
		return err
	}
	for i := range file {
		require.Error(t, refusal(file[:i]), "cut at %d", i)
		changed := slices.Clone(file)
		changed[i] ^= 4
		require.Error(t, refusal(changed), "changed at %d", i)
	}
	require.ErrorIs(t, refusal(file[:len(file)-40]), errShort)
	require.ErrorIs(t, refusal(slices.Concat(file, file)), errDamaged)
	require.ErrorIs(t, refusal(nil), errForeign)
	require.ErrorIs(t, refusal(bytes.Repeat([]byte{0x1f}, 1<<20)), errForeign)
	require.ErrorContains(t, refusal([]byte("hookseal backup format 3\n")), "upgrade hookseal")

	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	defer w.Close()
	_, err = Check(t.Context(), r)
	require.ErrorContains(t, err, "cannot be a pipe")
}

func TestRestoreLeavesAnOccupiedStoreAlone(t *testing.T) {
	target := holding(t, "badger", claims(1))
	err := checked(t, take(t, holding(t, "badger", claims(5)))).Restore(t.Context(), target, unwatched)
	require.ErrorIs(t, err, errNotEmpty)
	requireHolds(t, target, claims(1))
}

func TestUnfinishedRestoreIsMarkedUntilItIsRunAgain(t *testing.T) {
	want := claims(3 * batchRows)
	file, other := checked(t, take(t, holding(t, "badger", want))), checked(t, take(t, open(t, "badger")))
	for _, kind := range []string{"badger", "redis", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			target := open(t, kind)
			ctx, cancel := context.WithCancel(t.Context())
			require.ErrorIs(t, file.Restore(ctx, target, func(uint64) { cancel() }), context.Canceled)

			require.ErrorIs(t, CheckFinished(t.Context(), target), ErrUnfinished)
			require.ErrorIs(t, Write(t.Context(), target, func([]byte, uint64) error { return nil }), ErrUnfinished)
			require.ErrorIs(t, other.Restore(t.Context(), target, unwatched), errOtherBackup)

			require.NoError(t, file.Restore(t.Context(), target, unwatched))
			require.NoError(t, CheckFinished(t.Context(), target))
			requireHolds(t, target, want)
		})
	}
}

func TestFileReplacedAfterItsCheckIsNotServed(t *testing.T) {
	reader := bytes.NewReader(take(t, holding(t, "badger", claims(2))))
	file, err := Check(t.Context(), reader)
	require.NoError(t, err)
	reader.Reset(take(t, holding(t, "badger", claims(1))))

	target := open(t, "badger")
	require.ErrorIs(t, file.Restore(t.Context(), target, unwatched), errChanged)
	require.ErrorIs(t, CheckFinished(t.Context(), target), ErrUnfinished)
}

func TestFormat1Restores(t *testing.T) {
	saved, err := os.ReadFile("../../faults/testdata/stored/2/backup")
	require.NoError(t, err)
	require.True(t, bytes.HasPrefix(saved, []byte("hookseal backup format 1\n")))
	file, target := checked(t, saved), open(t, "redis")
	require.NoError(t, file.Restore(t.Context(), target, unwatched))

	require.EqualValues(t, 18, checked(t, take(t, target)).Events())
	counts, err := target.Counts(t.Context(), "")
	require.NoError(t, err)
	require.Len(t, counts, 2)
	for _, inbox := range counts {
		require.Equal(t, [event.Lanes]int64{event.QueuedLane: 2, event.LeasedLane: 1, event.DeadLane: 1}, inbox.Rows)
		require.Greater(t, inbox.Bytes, int64(17<<10))
	}
}
