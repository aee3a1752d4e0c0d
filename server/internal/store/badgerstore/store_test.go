package badgerstore

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/store/storetest"
)

var quiet = slog.New(slog.DiscardHandler)

func open(t *testing.T, dir string) *Store {
	s, err := Open(dir, quiet)
	require.NoError(t, err)
	return s
}

func openNew(t *testing.T) *Store {
	s := open(t, t.TempDir())
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func put(t *testing.T, s *Store, id string, row event.Row) error {
	return s.Update(t.Context(), []event.Key{{Namespace: "ns", ID: id}}, func(int, []byte, time.Time) (*event.Row, error) {
		return &row, nil
	})
}

func record(t *testing.T, s *Store, id string) string {
	r, err := s.read(event.Key{Namespace: "ns", ID: id}, hashOf(event.Key{Namespace: "ns", ID: id}))
	assert.NoError(t, err)
	return string(r.record)
}

var claim = event.Row{Record: []byte("claim")}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) event.Store { return openNew(t) })
}

func TestReopenKeepsRowsLanesAndCounts(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	require.NoError(t, put(t, s, "a", event.Row{Record: []byte("old")}))
	require.NoError(t, put(t, s, "q", event.Row{Record: []byte("q"), Payload: []byte("body"), Lane: event.QueuedLane, Due: time.Now()}))
	require.NoError(t, s.Close())
	for _, name := range []string{"00099.mem", "000099.vlog"} { // as a crash can leave them
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}

	s = open(t, dir)
	defer s.Close()
	require.Equal(t, "old", record(t, s, "a"))
	require.NoError(t, put(t, s, "a", claim))
	require.Equal(t, "claim", record(t, s, "a"))
	page, err := s.Scan(t.Context(), "ns", event.QueuedLane, event.Place{}, 9)
	require.NoError(t, err)
	require.Len(t, page.Places, 1)
	require.Equal(t, event.Counts{Queued: 1, Bytes: 4}, s.lanes.count("ns"))
}

func TestDirectoryIsPrivateLockedAndVersioned(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, 0o755))
	s := open(t, dir)
	info, err := os.Stat(dir)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), info.Mode().Perm())

	_, err = Open(dir, quiet)
	require.ErrorContains(t, err, "another hookseal is using it")
	require.NoError(t, s.Close())

	path := filepath.Join(dir, formatFile)
	require.NoError(t, os.WriteFile(path, []byte("hookseal data format 1\n"), 0o600))
	require.NoError(t, open(t, dir).Close())
	marked, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "hookseal data format 2\n", string(marked), "or an older version would misread it")

	require.NoError(t, os.WriteFile(path, []byte("hookseal data format 3\n"), 0o600))
	_, err = Open(dir, quiet)
	require.ErrorContains(t, err, "a newer Hookseal wrote it (format 3")
}

func TestLowDiskRefusesNewRowsFirst(t *testing.T) {
	s := openNew(t)
	require.NoError(t, put(t, s, "old", claim))
	free := s.space.last.Load().free

	s.space.reserve = free * 3 / 2
	require.Equal(t, fault.DiskFull, fault.ReasonOf(put(t, s, "new", claim)))
	require.Equal(t, fault.DiskFull, fault.ReasonOf(s.Check(t.Context())))
	require.NoError(t, put(t, s, "old", claim))

	s.space.reserve = free * 4
	require.Equal(t, fault.DiskFull, fault.ReasonOf(put(t, s, "old", claim)))

	s.space.reserve = reserve
	require.NoError(t, put(t, s, "new", claim))
}

func TestFilterForgetsNothingWhileRebuilt(t *testing.T) {
	s := openNew(t)
	require.Eventually(t, func() bool { return s.filter.blooms.Load().whole != nil }, time.Minute, time.Millisecond)
	var wg sync.WaitGroup
	for w := range 8 {
		wg.Go(func() {
			for i := range 200 {
				id := strconv.Itoa(w*200 + i)
				assert.NoError(t, put(t, s, id, claim))
				assert.Equal(t, "claim", record(t, s, id))
			}
		})
	}
	for range 200 {
		require.NoError(t, s.buildFilter(t.Context(), 100_000))
	}
	wg.Wait()
	for i := range 8 * 200 {
		require.Equal(t, "claim", record(t, s, strconv.Itoa(i)))
	}
	require.False(t, s.filter.mayHave(hashOf(event.Key{Namespace: "ns", ID: "never written"})))
}

func TestFullFilterIsBuiltAgain(t *testing.T) {
	s := openNew(t)
	require.Eventually(t, func() bool { return s.filter.blooms.Load().whole != nil }, time.Minute, time.Millisecond)
	full := s.filter.blooms.Load().whole
	full.room.Store(0)
	require.NoError(t, put(t, s, "a", claim))
	require.Eventually(t, func() bool { return s.filter.blooms.Load().whole != full }, time.Minute, time.Millisecond)
	require.Equal(t, "claim", record(t, s, "a"))
}

func TestWalkIsASnapshot(t *testing.T) {
	s := openNew(t)
	for i := range 50 {
		require.NoError(t, put(t, s, strconv.Itoa(i), event.Row{Record: []byte("r"), Payload: []byte("body"), Lane: event.QueuedLane, Due: time.Now()}))
	}
	seen := 0
	require.NoError(t, s.Walk(t.Context(), func(_ event.Key, row event.Row) error {
		for i := 0; seen == 0 && i < 60; i++ {
			require.NoError(t, put(t, s, strconv.Itoa(i), claim))
		}
		seen++
		require.Equal(t, "body", string(row.Payload))
		return nil
	}))
	require.Equal(t, 50, seen)
}
