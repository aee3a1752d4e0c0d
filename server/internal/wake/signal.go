package wake

import (
	"context"
	"time"
)

// Signal wakes one background worker, which receives from it. Any number of notifications before it looks count as one.
type Signal chan struct{}

// NewSignal returns a Signal that has not been notified.
func NewSignal() Signal { return make(Signal, 1) }

// Notify does not block.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Sleep waits for a duration, and returns false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
