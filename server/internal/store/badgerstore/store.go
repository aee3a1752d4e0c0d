// Package badgerstore keeps events in a data directory: in a journal, which makes
// writes durable and holds the payloads, and in a Badger database, the index,
// which holds the rows and lanes.
//
// A write moves through three stages, and a read looks at them in this order:
//
//  1. It joins a batch (update.go). The first caller to wait for the batch appends
//     it to the journal, with one sync (commit.go). The write is then durable.
//  2. It stays in memory, in an overlay (overlay.go), until there are enough
//     writes to be worth sorting.
//  3. It is applied to the index, followed by a checkpoint, which says how much
//     of the journal the index now holds (apply.go).
//
// After a crash, the overlay is rebuilt by replaying the journal from the checkpoint
// (open.go). Journal segments are deleted once nothing needs them (reclaim.go).
package badgerstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/btree"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore/journal"
)

// Options are the store's surroundings. Each may be left out.
type Options struct {
	// Log defaults to slog.Default.
	Log *slog.Logger
	// Now is the store's clock. It defaults to time.Now.
	Now func() time.Time
	// OnDamage is called if the index is found to be damaged while the store is open.
	// The store refuses every call from then on. The function must not block.
	OnDamage func(error)
	// NoUpgrade refuses a directory of an older format, which its own release can then still open.
	NoUpgrade bool
}

// Store is an event.Store in one directory, which one process may open at a time.
//
// Its locks are taken in the order in which they are declared.
type Store struct {
	Options
	dir     dataDir
	dirLock *os.File
	index   *index
	filter  filter
	space   space

	// repairMu is held from the start of a Repair until its writes are durable.
	repairMu sync.Mutex

	// rowLocks make each row's read, rule and write one step. None is held while waiting for a commit.
	rowLocks [256]sync.Mutex

	// journalLock has a value in it while somebody uses the journal. It is a channel so that waiting can be cancelled.
	journalLock chan struct{}
	journal     *journal.Journal

	// lanesMu guards the gaps and the overlays' lanes.
	lanesMu sync.Mutex
	gaps    gaps

	// mu guards the rest of the overlays, and the fields below.
	mu sync.Mutex
	// New writes join filling, while writing (if not nil) goes to the journal.
	filling, writing *batch
	spareBuffers     *batchBuffers
	// Durable writes join active, while frozen (if not nil) goes to the index.
	// Replacing either takes lanesMu too.
	active, frozen *overlay
	checkpoint     checkpoint
	// indexPaused is set while the disk has too little space for Badger to write.
	indexPaused bool
	// applyEnded is closed and replaced whenever the active overlay may take writes again.
	applyEnded chan struct{}
	// counts and segments describe the durable rows.
	counts   *btree.Map[string, event.Counts]
	segments map[uint32]segmentUsage
	// walks is the number of walks under way. They need old versions of rows, and old segments.
	walks int

	applyNow chan struct{}
	watcher  atomic.Pointer[func(namespace string)]
	// failure is set once the store cannot be trusted, and every call then returns it.
	failure atomic.Pointer[error]

	stopWorkers context.CancelFunc
	workers     sync.WaitGroup
}

var _ event.Store = (*Store)(nil)

// Watch implements event.Store.
func (s *Store) Watch(changed func(namespace string)) { s.watcher.Store(&changed) }

// Check implements event.Store.
func (s *Store) Check(ctx context.Context) error {
	if err := s.usable(ctx); err != nil {
		return err
	}
	return s.space.checkReserve()
}

// Close commits the writes that nobody has waited for. No other call may be running.
func (s *Store) Close() error {
	if err := s.close(); err != nil {
		return fmt.Errorf("data directory %s: %w", s.dir, err)
	}
	return s.dirLock.Close()
}

func (s *Store) close() error {
	s.stopWorkers()
	s.workers.Wait()
	if s.failed() == nil {
		// This only shortens the next start. Whatever is left is replayed from the journal.
		_ = s.applyAll(context.Background())
	}
	s.failure.Store(&errClosed)
	// Badger writes a table as it closes. Leaving it open, and the directory locked, loses nothing.
	if err := s.space.ensureIndexSpace(); err != nil {
		return errors.Join(err, s.journal.Close())
	}
	defer openStores.Delete(s)
	return errors.Join(s.index.db.Close(), s.journal.Close())
}

var errClosed = fault.New(fault.StoreUnavailable, "the store is closed")

func (s *Store) failed() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (s *Store) usable(ctx context.Context) error {
	if err := s.failed(); err != nil {
		return err
	}
	return ctx.Err()
}

// failWrite stops the store, because it is no longer known what the disk holds.
// It returns the error that callers get from now on.
func (s *Store) failWrite(cause error) error {
	err := fault.Wrap(cause, fault.StoreUnavailable, "a write to the data directory failed: check the disk, and restart the server")
	if s.failure.CompareAndSwap(nil, &err) {
		s.Log.Error("a write failed, and the store has stopped", "error", cause)
	}
	return s.failed()
}

func unreadable(cause error) error {
	return fault.Wrap(cause, fault.StoreUnavailable, "the data directory could not be read: see the server's log")
}

// sleep waits for the duration to pass or for a signal, and returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration, signal <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-signal:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// notify sends a signal on a channel with a buffer of one, unless one is waiting there already.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
