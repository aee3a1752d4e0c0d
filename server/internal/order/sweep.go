package order

import (
	"context"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/wake"
)

// The sweep rests for at least sweepEvery between passes, and for sweepRest times
// as long as the last pass took, so that it uses little of the server however many keys wait.
const (
	sweepEvery = 2 * time.Second
	sweepRest  = 30
)

// keepSweeping finishes what a server left undone when it crashed.
func (s *Sequencer) keepSweeping(ctx context.Context) {
	for {
		began, rest := time.Now(), sweepEvery
		if s.sweep(ctx) == nil {
			rest = max(rest, sweepRest*time.Since(began))
		}
		if !wake.Sleep(ctx, min(rest, 5*time.Minute)) {
			return
		}
	}
}

// sweep looks at every key that has a waiting event.
func (s *Sequencer) sweep(ctx context.Context) error {
	counts, err := s.store.Counts(ctx, "")
	if err != nil {
		return err
	}
	for namespace, c := range counts {
		for after, more := "", c.Rows[event.WaitingLane] > 0; more; {
			values, err := s.store.Groups(ctx, namespace, event.WaitingLane, after, limit.Page)
			if err != nil {
				return err
			}
			keys := make([]Key, len(values))
			for i, value := range values {
				keys[i], after = Key{namespace, value}, value
			}
			if err := s.advance(ctx, keys); err != nil {
				return err
			}
			more = len(values) == limit.Page
		}
	}
	return nil
}
