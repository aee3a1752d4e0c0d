package badgerstore

import (
	"bytes"
	"context"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

var quiet = Options{Log: slog.New(slog.DiscardHandler)}

// testStore is a store with a clock of its own and no background work, so that a test takes each step itself.
type testStore struct {
	*Store
	t         testing.TB
	reclaimer reclaimer
	ahead     atomic.Int64
}

func openAt(t testing.TB, dir string) *testStore {
	t.Helper()
	s, opts := &testStore{t: t}, quiet
	opts.Now = func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }
	var err error
	s.Store, err = openDir(dataDir(dir), opts)
	require.NoError(t, err)
	s.reclaimer.Store = s.Store
	t.Cleanup(s.shut)
	return s
}

func openNew(t testing.TB) *testStore { return openAt(t, t.TempDir()) }

// shut closes the store unless it is closed already.
func (s *testStore) shut() {
	if s.failure.Load() != &errClosed {
		require.NoError(s.t, s.Close())
	}
}

func (s *testStore) reopen() *testStore {
	s.shut()
	return openAt(s.t, string(s.dir))
}

func (s *testStore) pass(d time.Duration) { s.ahead.Add(int64(d)) }

func (s *testStore) apply() {
	s.t.Helper()
	require.NoError(s.t, s.applyAll(s.t.Context()))
	s.discardOldVersions()
}

// idleMinute does the background work of a minute without calls.
func (s *testStore) idleMinute() {
	s.t.Helper()
	for range 6 {
		s.apply()
		require.NoError(s.t, s.reclaimer.reclaim(s.t.Context()))
		s.pass(10 * time.Second)
	}
}

func (s *testStore) endSegment() {
	require.NoError(s.t, s.withJournal(func() error { return s.commitFilling(true) }))
}

func key(id string) event.Key { return event.Key{Namespace: "ns", ID: id} }

func keys(ids []string) (keys []event.Key) {
	for _, id := range ids {
		keys = append(keys, key(id))
	}
	return keys
}

var (
	epoch = time.UnixMicro(1_800_000_000_000_000)
	claim = event.Row{Record: []byte("claim")}
)

func queued(payload []byte) event.Row {
	return event.Row{Record: []byte("queued"), Lane: event.QueuedLane, Due: epoch, Payload: payload}
}

func always(row event.Row) event.Rule {
	return func(int, []byte, time.Time) (*event.Row, error) { return &row, nil }
}

func (s *testStore) tryPut(row event.Row, ids ...string) error {
	return s.Update(s.t.Context(), keys(ids), always(row)).Wait(s.t.Context())
}

func (s *testStore) put(row event.Row, ids ...string) {
	s.t.Helper()
	require.NoError(s.t, s.tryPut(row, ids...))
}

func (s *testStore) record(id string) []byte {
	s.t.Helper()
	found, err := s.Get(s.t.Context(), []event.Key{key(id)}).Wait(s.t.Context())
	require.NoError(s.t, err)
	return found.Records[0]
}

func (s *testStore) payload(id string) []byte {
	s.t.Helper()
	payloads, err := s.Payloads(s.t.Context(), []event.Key{key(id)})
	require.NoError(s.t, err)
	return payloads[0]
}

func (s *testStore) scan(r event.Range) (ids []string) {
	s.t.Helper()
	page, err := s.Scan(s.t.Context(), r)
	require.NoError(s.t, err)
	for _, place := range page.Places {
		ids = append(ids, place.ID)
	}
	return ids
}

func (s *testStore) queue() []string {
	return s.scan(event.Range{Namespace: "ns", Lane: event.QueuedLane, Limit: 1 << 20})
}

// rows returns every row, after checking that the lanes, the counts and the segments' usage agree with them.
func (s *testStore) rows() map[event.Key]event.Row {
	s.t.Helper()
	rows, counts, wantLanes := map[event.Key]event.Row{}, map[string]event.Counts{}, map[event.Key]position{}
	require.NoError(s.t, s.Walk(s.t.Context(), func(key event.Key, row event.Row) error {
		rows[key] = row
		if c := counts[key.Namespace]; row.Lane != event.NoLane {
			c.Rows[row.Lane]++
			c.Bytes += int64(len(row.Payload))
			counts[key.Namespace], wantLanes[key] = c, position{row.Lane, row.Group, row.Due.UnixMicro()}
		}
		return nil
	}))
	lanes, references := map[event.Key]position{}, map[uint32]int64{}
	require.NoError(s.t, s.scanAllLanes(s.t.Context(), func(key event.Key, in slot) bool {
		if _, seen := lanes[key]; seen {
			s.t.Errorf("%q has two lane entries", key)
		}
		lanes[key] = in.position
		references[in.blobs.payload.Segment]++
		references[in.blobs.record.Segment]++
		return true
	}))
	require.Equal(s.t, wantLanes, lanes)
	counted, err := s.Counts(s.t.Context(), "")
	require.NoError(s.t, err)
	require.Equal(s.t, counts, counted)
	for number, usage := range s.segments {
		require.Equal(s.t, references[number], usage.references, "segment %d", number)
	}
	return rows
}

// crash returns a copy of the directory as a killed process would leave it.
func (s *testStore) crash() string { return copyDir(s.t, string(s.dir)) }

// copyDir leaves a file's trailing zeros as a hole, since Badger's logs are mostly that.
func copyDir(t testing.TB, from string) string {
	to := t.TempDir()
	if _, err := os.Stat(filepath.Join(from, viewDir)); err == nil { // It has only links.
		require.NoError(t, os.Mkdir(filepath.Join(to, viewDir), 0o700))
	}
	for name, data := range readDir(t, from) {
		path := filepath.Join(to, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, data.start, 0o600))
		require.NoError(t, os.Truncate(path, data.size))
	}
	return to
}

type fileData struct {
	start []byte
	size  int64
}

// readDir returns the files under dir by their relative paths. Badger may be flushing
// or compacting, so it reads until two readings agree, which makes them of one instant.
func readDir(t testing.TB, dir string) map[string]fileData {
	for last := readDirOnce(t, dir); ; {
		files := readDirOnce(t, dir)
		if maps.EqualFunc(files, last, func(a, b fileData) bool { return a.size == b.size && bytes.Equal(a.start, b.start) }) {
			return files
		}
		last = files
	}
}

func readDirOnce(t testing.TB, dir string) map[string]fileData {
	files := map[string]fileData{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		f, err := os.Open(filepath.Join(dir, name))
		if os.IsNotExist(err) { // Badger has just flushed this log.
			return nil
		}
		require.NoError(t, err)
		defer f.Close()
		info, err := f.Stat()
		require.NoError(t, err)
		data := make([]byte, min(info.Size(), diskUsage([]string{f.Name()})+journal.MinSegmentSize))
		n, _ := f.ReadAt(data, 0)
		files[name] = fileData{bytes.TrimRight(data[:n], "\x00"), info.Size()}
		return nil
	}))
	return files
}

// filesWith returns the paths of the files under dir that contain text.
func filesWith(t testing.TB, dir dataDir, text []byte) (paths []string) {
	for name, data := range readDir(t, string(dir)) {
		if bytes.Contains(data.start, text) {
			paths = append(paths, dir.file(name))
		}
	}
	return paths
}

func readFile(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// flip changes one bit of a file in place.
func flip(t testing.TB, path string, at int) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(t, err)
	defer f.Close()
	b := []byte{0}
	_, err = f.ReadAt(b, int64(at))
	require.NoError(t, err)
	_, err = f.WriteAt([]byte{b[0] ^ 1<<(at%8)}, int64(at))
	require.NoError(t, err)
}

// spoil damages the first copy of text in each file that has one.
func spoil(t testing.TB, dir dataDir, text []byte) {
	paths := filesWith(t, dir, text)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		flip(t, path, bytes.Index(readFile(t, path), text))
	}
}

func (s *testStore) applyConstantly(ctx context.Context) {
	for sleep(ctx, time.Millisecond, s.applyNow) {
		if s.applyAll(ctx) == nil {
			s.deleteUnusedSegments()
		}
	}
}
