package client

import (
	"context"
	"sync"
	"sync/atomic"
)

// slots counts a worker's events. One whose handler has returned frees its slot
// while it settles, so that its completion and the next Pull share a commit.
type slots struct {
	size              int64
	running, settling atomic.Int64
	changed           chan struct{}
}

func (s *slots) free() int     { return int(s.size - s.running.Load()) }
func (s *slots) hasRoom() bool { return s.free() > 0 && s.settling.Load() <= s.size }
func (s *slots) settled() bool { return s.settling.Load() == 0 }

// await waits until ready, and returns false if ctx has ended.
func (s *slots) await(ctx context.Context, ready func() bool) bool {
	for ctx.Err() == nil && !ready() {
		select {
		case <-s.changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// take fills a slot. returned may be left out, if no handler runs.
func (s *slots) take() (returned, settled func()) {
	s.running.Add(1)
	returned = sync.OnceFunc(func() {
		s.settling.Add(1)
		s.running.Add(-1)
		nudge(s.changed)
	})
	return returned, func() {
		returned()
		s.settling.Add(-1)
		nudge(s.changed)
	}
}
