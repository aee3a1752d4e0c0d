package badgerstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

// Open opens the store in dir. It creates the directory if need be, and migrates one of an older format.
func Open(dir string, opts Options) (*Store, error) {
	s, err := openDir(dataDir(dir), opts.withDefaults())
	if err != nil {
		return nil, fmt.Errorf("data directory %s: %w", dir, err)
	}
	s.startWorkers(s.keepApplying, s.keepFilter, s.keepReclaiming, s.keepCompacting, s.keepScrubbing)
	return s, nil
}

func (o Options) withDefaults() Options {
	o.Log = cmp.Or(o.Log, slog.Default())
	if o.Now == nil {
		o.Now = time.Now
	}
	return o
}

func (s *Store) startWorkers(workers ...func(context.Context)) {
	var ctx context.Context
	ctx, s.stopWorkers = context.WithCancel(context.Background())
	for _, work := range workers {
		s.workers.Go(func() { work(ctx) })
	}
}

// openDir returns a store whose background work has not been started.
func openDir(dir dataDir, opts Options) (s *Store, err error) {
	lock, err := dir.claim()
	if err != nil {
		return nil, err
	}
	if err = upgrade(dir, opts); err == nil {
		s, err = openLocked(dir, opts)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s.dirLock = lock
	return s, nil
}

// openLocked opens a directory of the current format. If it finds damage, it changes nothing.
func openLocked(dir dataDir, opts Options) (*Store, error) {
	if dir.isUnused() {
		if err := journal.Create(dir.journal()); err != nil {
			return nil, err
		}
	}
	found, err := examine(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	s := newStore(dir, opts)
	if err := s.space.ensureIndexSpace(); err != nil {
		return nil, err
	}
	hasSpace := func() bool { return s.space.checkReserve() == nil }
	if s.journal, err = journal.Open(dir.journal(), found.end, hasSpace); err != nil {
		return nil, err
	}
	installChecksumAlarm()
	if s.index, err = openIndex(dir.index(), opts.Log); err != nil {
		return nil, errors.Join(err, s.journal.Close())
	}
	if err = s.load(found); err != nil {
		return nil, errors.Join(err, s.index.db.Close(), s.journal.Close())
	}
	openStores.Store(s, nil)
	return s, nil
}

func newStore(dir dataDir, opts Options) *Store {
	s := &Store{
		Options:     opts,
		dir:         dir,
		space:       space{dir: dir, reserve: reserve},
		journalLock: make(chan struct{}, 1),
		applyEnded:  make(chan struct{}),
		applyNow:    make(chan struct{}, 1),
		stopWorkers: func() {},
	}
	s.filter.init()
	return s
}

// recovery is what examine found in a directory.
type recovery struct {
	badgerFiles
	// changes are the writes in the journal after the checkpoint, up to end.
	changes []change
	end     journal.Position
}

// examine checks that a locked directory still holds every commit, without changing it.
func examine(ctx context.Context, dir dataDir) (found recovery, err error) {
	if found.badgerFiles, err = verifyBadger(ctx, dir.index()); err != nil {
		return found, err
	}
	found.end, err = journal.Replay(dir.journal(), found.checkpoint.position, func(segment uint32, entry []byte) bool {
		c, ok := decodeChange(segment, entry)
		found.changes = append(found.changes, c)
		return ok
	})
	if lost, ok := errors.AsType[*journal.DamageError](err); ok {
		// Badger drops whatever follows damage in its own log, and then its checkpoint is an old one.
		if lost.Missing() && lost.Path == journal.Path(dir.journal(), found.checkpoint.position.Segment) {
			return found, damage(lost.Path, "is missing from the journal, or the index has lost commits that had replaced it")
		}
		return found, damage(lost.Path, lost.Problem)
	}
	return found, err
}

// load sets up what is kept in memory.
func (s *Store) load(found recovery) (err error) {
	// The totals are read as of the checkpoint, because a crash may have left newer ones.
	s.checkpoint = found.checkpoint
	if s.counts, s.segments, err = s.index.readTotals(s.checkpoint.version); err != nil {
		return err
	}
	sizes, err := journal.Sizes(s.dir.journal())
	if err != nil {
		return err
	}
	for number, size := range sizes {
		usage := s.segments[number]
		usage.size = size
		s.segments[number] = usage
	}

	s.active = newOverlay(found.end, map[hash][]byte{})
	for i := range found.changes {
		s.active.addToLanes(&found.changes[i])
		s.addDurable(&found.changes[i], s.Now())
		// That crash may also have left any of these lane entries in the index.
		s.active.forgetWhatIsNew(&found.changes[i])
	}
	s.filling = s.newBatch(0, found.end)
	return nil
}
