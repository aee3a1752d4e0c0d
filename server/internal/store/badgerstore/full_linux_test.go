package badgerstore

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

// smallDisk returns a data directory on a filesystem of the test's own, which is kept in memory.
func smallDisk(t *testing.T, size string) dataDir {
	root := t.TempDir()
	if err := unix.Mount("tmpfs", root, "tmpfs", 0, "size="+size); err != nil {
		t.Skipf("this test needs to mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { require.NoError(t, unix.Unmount(root, unix.MNT_DETACH)) })
	return dataDir(filepath.Join(root, "data"))
}

// fillDisk takes all but some bytes of the disk, as another process might, and returns a way to give them back.
func fillDisk(t *testing.T, dir dataDir, leave int64) (release func()) {
	free, err := (&space{dir: dir}).free()
	require.NoError(t, err)
	f, err := os.CreateTemp(filepath.Dir(string(dir)), "filler")
	require.NoError(t, err)
	defer f.Close()
	require.NoError(t, unix.Fallocate(int(f.Fd()), 0, 0, free-leave))
	return func() { require.NoError(t, os.Remove(f.Name())) }
}

func TestWorkerKeepsASmallDiskFromFilling(t *testing.T) {
	s := openAt(t, string(smallDisk(t, "450m")))
	s.startWorkers(s.keepApplying)
	for _, id := range numbered(700) {
		s.put(queued(body(id, 1<<20)), id)
		s.put(claim, id)
	}
}

func TestInboxIsDrainedOnADiskThatIsFullToItsLastBlock(t *testing.T) {
	s, ids := openAt(t, string(smallDisk(t, "400m"))), numbered(70)
	for _, id := range ids {
		s.put(queued(body(id, 1<<20)), id)
	}
	s.endSegment()
	s.idleMinute()
	fillDisk(t, s.dir, 0)
	s.space.last.Store(nil)
	require.Equal(t, fault.DiskFull, fault.ReasonOf(s.tryPut(claim, "new")))

	// These outgrow the current segment, so the journal has to give up its spare file.
	for _, id := range ids {
		require.True(t, bytes.Equal(body(id, 1<<20), s.payload(id)))
		s.put(event.Row{Record: make([]byte, 10_000)}, id)
	}
	fillDisk(t, s.dir, 0)
	require.Equal(t, fault.DiskFull, fault.ReasonOf(s.applyAll(t.Context())), "Badger is not allowed to write")
	require.NoError(t, s.reclaimer.reclaim(t.Context()))
	s.idleMinute()
	require.Less(t, s.journalSize(), int64(1<<20))
	require.Len(t, s.reopen().rows(), len(ids))
}

func TestCommitThatDoesNotFitIsRolledBack(t *testing.T) {
	s, ctx := openAt(t, string(smallDisk(t, "32m"))), t.Context()
	s.space.reserve = 0
	s.put(queued([]byte("body")), "kept")
	release := fillDisk(t, s.dir, journal.MinSegmentSize+64<<10)

	tooLarge := s.Update(ctx, []event.Key{key("kept"), key("lost")}, always(queued(body("large", 1<<20))))
	reader := s.Get(ctx, []event.Key{key("lost")})
	require.Equal(t, fault.DiskFull, fault.ReasonOf(tooLarge.Wait(ctx)))
	_, err := reader.Wait(ctx)
	require.Equal(t, fault.DiskFull, fault.ReasonOf(err), "what it read was never stored")
	require.Nil(t, s.record("lost"))
	s.put(claim, "small")

	release()
	want := map[event.Key]event.Row{key("kept"): queued([]byte("body")), key("small"): claim}
	require.Equal(t, want, s.rows())
	require.Equal(t, want, openAt(t, s.crash()).rows())
}

func TestMigrationOnADiskThatIsTooFullChangesNothing(t *testing.T) {
	dir := smallDisk(t, "100m")
	require.NoError(t, os.CopyFS(string(dir), os.DirFS(string(copyOfFixture(t, "2")))))
	before := readDir(t, string(dir))
	for _, leave := range []int64{0, 100 << 10, 1 << 20, 20 << 20} {
		release := fillDisk(t, dir, leave)
		_, err := Open(string(dir), quiet)
		require.ErrorContains(t, err, "too full to migrate", "%d bytes free", leave)
		require.Equal(t, before, readDir(t, string(dir)))
		release()
	}
	require.GreaterOrEqual(t, len(openAt(t, string(dir)).rows()), 18)
}

func TestEachOfBadgersLogsHasItsSpaceReserved(t *testing.T) {
	s := openAt(t, string(smallDisk(t, "400m")))
	// These rows fill one memtable and half of the next.
	s.put(event.Row{Record: make([]byte, 1<<10)}, numbered(memTableSize*3/2>>10)...)
	first := filesOf(s.dir.index(), ".mem")[0]
	s.apply()

	logs := filesOf(s.dir.index(), ".mem")
	current := logs[len(logs)-1]
	require.NotEqual(t, first, current)
	require.GreaterOrEqual(t, diskUsage([]string{current}), int64(memTableSize))
}
