// Package order lets the events that share an ordering key through one at a time.
//
// An ordered event is stored as waiting, in its key's group of the waiting lane.
// Each key has a gate: a row that names its head, the one event that may be handled.
// A key moves on in two writes. The first moves the gate to the earliest waiting event,
// if the gate has not changed since it was read. The second queues that event.
// Both can be repeated by any server at any time, so whatever a crash leaves
// undone is finished by the next look at the key, and a sweep looks at every key.
package order

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/wake"
)

// retryAfter is how long the keys wait after the store has failed.
const retryAfter = 250 * time.Millisecond

// Key names the events of one inbox that are ordered together.
type Key struct{ Namespace, Value string }

// firstWaiting is the range that holds the key's earliest waiting event.
func (k Key) firstWaiting() event.Range {
	return event.Range{Namespace: k.Namespace, Lane: event.WaitingLane, Group: k.Value, Limit: 1}
}

// Sequencer moves each key on when its head is done. The zero Sequencer is not ready: use New.
type Sequencer struct {
	store event.Store

	mu      sync.Mutex
	changed map[Key]struct{}
	wake    wake.Signal
}

// New returns a Sequencer, which does nothing until it is run.
func New(store event.Store) *Sequencer {
	return &Sequencer{store: store, changed: map[Key]struct{}{}, wake: wake.NewSignal()}
}

// Changed reports that an event has joined a key or left its head. It does not block.
func (s *Sequencer) Changed(keys ...Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range keys {
		s.changed[key] = struct{}{}
	}
	s.wake.Notify()
}

// Run moves keys on until ctx ends. The keys that change meanwhile share their commits.
func (s *Sequencer) Run(ctx context.Context) {
	var sweeper sync.WaitGroup
	defer sweeper.Wait()
	sweeper.Go(func() { s.keepSweeping(ctx) })
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		}
		for keys := range slices.Chunk(s.takeChanged(), limit.Page) {
			// The server's readiness check reports a store that fails.
			if s.advance(ctx, keys) != nil {
				s.changeLater(retryAfter, keys...)
			}
		}
	}
}

func (s *Sequencer) takeChanged() []Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	keys := slices.Collect(maps.Keys(s.changed))
	s.changed = map[Key]struct{}{}
	return keys
}

func (s *Sequencer) changeLater(wait time.Duration, keys ...Key) {
	time.AfterFunc(wait, func() { s.Changed(keys...) })
}
