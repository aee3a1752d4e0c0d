package badgerstore

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

// reserve is the free space below which nothing new is stored. It is kept for
// finishing the events that are stored already, and for getting their space back.
const reserve = 256 << 20

// Badger writes through memory maps, so a full disk would kill the process rather than fail a
// write. Each write may also lead to a new table and a compaction. So Badger is given writes
// only while the disk has minIndexSpace and twice the index's size free, or else maxIndexSpace.
// Both leave space for what the journal may write meanwhile, such as the live half of a segment.
const (
	minIndexSpace = 8<<20 + journal.MaxSegmentSize/2
	maxIndexSpace = 128 << 20
)

var errDiskFull = fault.New(fault.DiskFull, "the data directory's disk is full: free some space")

// space watches the disk's free space.
type space struct {
	dir     dataDir
	reserve int64
	last    atomic.Pointer[spaceReading]
	// preparedLog is the path that prepareIndexLog has last dealt with. Only the index's one writer uses it.
	preparedLog string
}

type spaceReading struct {
	free int64
	at   time.Time
}

func (s *space) free() (int64, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(string(s.dir), &fs); err != nil {
		return 0, unreadable(err)
	}
	return int64(fs.Bavail) * int64(fs.Bsize), nil //nolint:unconvert // The types differ between systems.
}

// SpareBytes returns how much may be stored before history should give way, so that it does
// so well before new events are refused: at a tenth of the disk above the reserve, or at 1 GiB.
func (s *Store) SpareBytes() (int64, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(string(s.dir), &fs); err != nil {
		return 0, unreadable(err)
	}
	block := int64(fs.Bsize) //nolint:unconvert // The types differ between systems.
	return int64(fs.Bavail)*block - s.space.reserve - min(1<<30, int64(fs.Blocks)*block/10), nil
}

// checkReserve fails if new events must be refused. It is cheap enough for every write.
func (s *space) checkReserve() error {
	reading := s.last.Load()
	if reading == nil || time.Since(reading.at) > 5*time.Millisecond {
		free, err := s.free()
		if err != nil {
			return err
		}
		reading = &spaceReading{free: free, at: time.Now()}
		s.last.Store(reading)
	}
	return checkFree(reading.free, s.reserve)
}

// checkIndex fails unless it is safe to let Badger write, even once some more space is taken.
func (s *space) checkIndex(taken int64) error {
	free, err := s.free()
	if err != nil || free >= maxIndexSpace+taken {
		return err
	}
	return checkFree(free, min(maxIndexSpace, minIndexSpace+2*diskUsage(filesOf(s.dir.index(), "")))+taken)
}

// ensureIndexSpace is like checkIndex, but gives up the journal's spare file if that makes the difference.
func (s *space) ensureIndexSpace() error {
	err := s.checkIndex(0)
	if err != nil && s.checkIndex(-journal.SpareSize) == nil && journal.DropSpare(s.dir.journal()) == nil {
		return s.checkIndex(0)
	}
	return err
}

// prepareIndexLog reserves the space for Badger's current log, which is a sparse file, before a long run
// of writes. Another process that suddenly fills the disk can then no longer make those writes fault.
// It also has the log cached in small pages, so that each transaction syncs little more than it has written.
func (s *space) prepareIndexLog(path string) error {
	if path == "" || path == s.preparedLog {
		return nil
	}
	if err := s.ensureIndexSpace(); err != nil {
		return err
	}
	log, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	if err := journal.Allocate(log, memTableSize+2*valueThreshold); journal.OutOfSpace(err) {
		return errDiskFull
	} else if err != nil {
		return err
	}
	journal.CacheInSmallPages(log, memTableSize)
	s.preparedLog = path
	return nil
}

func checkFree(free, needed int64) error {
	if free >= needed {
		return nil
	}
	return fault.New(fault.DiskFull, "the data directory's disk has %d MiB free, and Hookseal needs %d MiB: free some space",
		free>>20, (needed+1<<20-1)>>20)
}

// diskUsage adds up the blocks that files take, which for Badger's logs is far less than their size.
func diskUsage(paths []string) (bytes int64) {
	for _, path := range paths {
		var stat unix.Stat_t
		if unix.Stat(path, &stat) == nil {
			bytes += stat.Blocks * 512
		}
	}
	return bytes
}
