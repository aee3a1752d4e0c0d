package order

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
)

// head is a key, and the event that is or should become its head.
type head struct {
	key Key
	// gate is the gate's record as it was read.
	gate  []byte
	place event.Place
}

func (h head) event() event.Key { return event.Key{Namespace: h.key.Namespace, ID: h.place.ID} }

func keysOf(heads []head, key func(head) event.Key) []event.Key {
	keys := make([]event.Key, len(heads))
	for i, h := range heads {
		keys[i] = key(h)
	}
	return keys
}

func gateOf(h head) event.Key { return h.key.gate() }

// advance makes the earliest waiting event the head of each key that has none.
func (s *Sequencer) advance(ctx context.Context, keys []Key) error {
	free, unqueued, now, err := s.readHeads(ctx, keys)
	if err != nil {
		return err
	}
	if free, err = s.chooseNext(ctx, free, now); err != nil {
		return err
	}
	moved, err := s.moveGates(ctx, free)
	if err != nil {
		return err
	}
	return s.queueHeads(ctx, append(unqueued, moved...))
}

// readHeads returns the keys that have no head, and those whose gate names an
// event that is still waiting. It also returns the store's time before it read any event.
func (s *Sequencer) readHeads(ctx context.Context, keys []Key) (free, unqueued []head, now time.Time, err error) {
	heads := make([]head, len(keys))
	for i, key := range keys {
		heads[i].key = key
	}
	gates, err := s.store.Get(ctx, keysOf(heads, gateOf)).Wait(ctx)
	if err != nil {
		return nil, nil, now, err
	}
	var gated []head
	for i, h := range heads {
		if h.gate, h.place = gates.Records[i], readGate(gates.Records[i]); h.place.ID == "" {
			free = append(free, h)
		} else {
			gated = append(gated, h)
		}
	}
	found, err := event.GetStored(ctx, s.store, keysOf(gated, head.event)).Wait(ctx)
	for i, r := range found.Records {
		switch same := r.Order().Key == gated[i].key.Value && r.Order().Joined.Equal(gated[i].place.Due); {
		case same && r.State == event.Waiting:
			unqueued = append(unqueued, gated[i])
		case !same || !r.IsHead():
			free = append(free, gated[i])
		}
	}
	return free, unqueued, gates.Now, err
}

// chooseNext sets each head's place to the earliest waiting event of its key, if
// there is one. It drops the heads whose gates have nothing to change.
func (s *Sequencer) chooseNext(ctx context.Context, free []head, now time.Time) (chosen []head, err error) {
	ranges := make([]event.Range, len(free))
	for i, h := range free {
		ranges[i] = h.key.firstWaiting()
	}
	pages, err := event.ScanAll(ctx, s.store, ranges)
	for i, page := range pages {
		h := free[i]
		if h.place = (event.Place{}); len(page.Places) > 0 {
			h.place = page.Places[0]
		}
		switch {
		case h.place.Due.After(now):
			// A scan of several shards is no snapshot. It may have missed an earlier
			// event, unless this one had joined before the scan began.
			s.changeLater(min(h.place.Due.Sub(page.Now), time.Second), h.key)
		case h.place.ID != "" || h.gate != nil:
			chosen = append(chosen, h)
		}
	}
	return chosen, err
}

// moveGates returns the heads whose gate now names their event.
func (s *Sequencer) moveGates(ctx context.Context, heads []head) (moved []head, err error) {
	unchanged := make([]bool, len(heads))
	err = s.store.Update(ctx, keysOf(heads, gateOf), func(i int, record []byte, _ time.Time) (*event.Row, error) {
		if unchanged[i] = bytes.Equal(record, heads[i].gate); !unchanged[i] {
			return nil, nil
		}
		return gateRow(heads[i].place), nil
	}).Wait(ctx)
	if err != nil {
		return nil, err
	}
	for i, h := range heads {
		if !unchanged[i] {
			s.Changed(h.key) // Another server moved the gate, and may not have seen what this one has.
		} else if h.place.ID != "" {
			moved = append(moved, h)
		}
	}
	return moved, nil
}

func (s *Sequencer) queueHeads(ctx context.Context, heads []head) error {
	// An event that was discarded and sent again under another key can be named by
	// two gates, and one Update takes each event only once.
	seen := make(map[event.Key]bool, len(heads))
	heads = slices.DeleteFunc(heads, func(h head) bool {
		repeat := seen[h.event()]
		if seen[h.event()] = true; repeat {
			s.Changed(h.key)
		}
		return repeat
	})
	queued, err := event.Update(ctx, s.store, keysOf(heads, head.event), func(i int, r *event.Record, _ time.Time) (bool, error) {
		r.QueueAsHead(heads[i].place.Due)
		return r.IsHead(), nil
	}).Wait(ctx)
	for i, isHead := range queued {
		// The event has gone meanwhile, or its row was lost.
		if !isHead {
			if _, err := event.Repair(ctx, s.store, heads[i].key.firstWaiting(), []event.Key{heads[i].event()}); err != nil {
				return err
			}
			s.Changed(heads[i].key)
		}
	}
	return err
}
