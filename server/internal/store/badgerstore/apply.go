package badgerstore

import (
	"context"
	"maps"
	"time"

	"github.com/hookseal/hookseal/server/internal/fault"
)

// applyInterval is the longest that an overlay waits to fill.
const applyInterval = 5 * time.Second

// keepApplying is the only writer of the index while the store is open.
func (s *Store) keepApplying(ctx context.Context) {
	for sleep(ctx, applyInterval, s.applyNow) {
		if s.applyAll(ctx) == nil {
			s.deleteUnusedSegments()
			s.discardOldVersions()
		}
	}
}

// applyAll brings the index up to date with every write so far.
func (s *Store) applyAll(ctx context.Context) (err error) {
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.indexPaused = fault.ReasonOf(err) == fault.DiskFull
		s.wakeWriters()
	}()
	// An overlay is still frozen if the disk was too full for it last time.
	if err := s.applyFrozen(ctx); err != nil {
		return err
	}
	_ = s.flush() // If this fails, what is already durable can still be applied.
	s.freeze()
	return s.applyFrozen(ctx)
}

// wakeWriters wakes the writers that wait because the active overlay is full. The caller holds mu.
func (s *Store) wakeWriters() {
	close(s.applyEnded)
	s.applyEnded = make(chan struct{})
}

// freeze sets the active overlay aside to be applied, unless it is empty.
func (s *Store) freeze() {
	s.mu.Lock()
	expectedRows := min(len(s.active.rows), overlayRows)
	s.mu.Unlock()
	nextRows := make(map[hash][]byte, expectedRows) // This takes too long to do while calls wait for the locks.

	s.lanesMu.Lock()
	defer s.lanesMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active.end == s.checkpoint.position && len(s.active.segments) == 0 {
		return
	}
	s.frozen, s.active = s.active, newOverlay(s.active.end, nextRows)
	s.wakeWriters()
	select {
	case <-s.applyNow: // That signal was about the overlay that is now frozen.
	default:
	}
}

// applyFrozen writes the frozen overlay, if there is one, to the index, and then the checkpoint.
// That takes several transactions. If a crash comes between them, the replay covers the same keys again.
func (s *Store) applyFrozen(ctx context.Context) error {
	o := s.frozen
	if err := s.usable(ctx); err != nil || o == nil {
		return err
	}
	w := indexWriter{index: s.index, space: &s.space, nextIsDue: s.applyNow}
	s.writeOverlay(&w, o)
	reached, err := w.finish(o.end)
	if fault.ReasonOf(err) == fault.DiskFull {
		return err
	} else if err != nil {
		return s.failWrite(err)
	}
	s.filter.add(maps.Keys(o.rows))

	s.lanesMu.Lock()
	defer s.lanesMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen, s.checkpoint = nil, reached
	s.index.checkpoints = append(s.index.checkpoints, reached.version)
	return nil
}

// discardOldVersions lets compactions drop the versions that no walk and no recovery can need.
func (s *Store) discardOldVersions() {
	version := s.index.lastCheckpointInTables()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.walks == 0 {
		s.index.db.SetDiscardTs(version)
	}
}

// writeOverlay writes keys in order, which Badger takes much faster than keys at random.
func (s *Store) writeOverlay(w *indexWriter, o *overlay) {
	for namespace, counts := range o.counts {
		if counts.Events() == 0 {
			w.put(countsKey(namespace), nil, 0)
		} else {
			w.put(countsKey(namespace), encodeCounts(counts), 0)
		}
	}
	for key, entry := range o.lanes.Scan {
		w.put([]byte(key), entry.value, 0)
	}
	// Badger expires keys by the system's clock, which may be ahead of the store's.
	clockLag := max(0, int64(time.Since(s.Now())/time.Second))
	for h, value := range o.sortedRows {
		expires := expiryOf(value)
		if expires != 0 {
			expires += clockLag + 1
		}
		w.put(rowKey(h), value, uint64(expires))
	}
	for number, usage := range o.segments {
		if usage.blobs == 0 {
			w.put(segmentKey(number), nil, 0)
		} else {
			w.put(segmentKey(number), encodeUsage(usage), 0)
		}
	}
}
