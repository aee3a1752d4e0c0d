package order

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
)

// turn is a key, and the event that has or should get its turn.
type turn struct {
	key Key
	// gate is the gate's record as it was read.
	gate  []byte
	place event.Place
}

func (t turn) event() event.Key { return event.Key{Namespace: t.key.Namespace, ID: t.place.ID} }

func keysOf(turns []turn, key func(turn) event.Key) []event.Key {
	keys := make([]event.Key, len(turns))
	for i, t := range turns {
		keys[i] = key(t)
	}
	return keys
}

func gateOf(t turn) event.Key { return t.key.gate() }

// advance gives the turn to the next event of each key that is free.
func (s *Sequencer) advance(ctx context.Context, keys []Key) error {
	free, unstarted, now, err := s.readTurns(ctx, keys)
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
	return s.startTurns(ctx, append(unstarted, moved...))
}

// readTurns returns the keys whose turn is free, and those whose gate names an
// event that is still waiting. It also returns the store's time before it read any event.
func (s *Sequencer) readTurns(ctx context.Context, keys []Key) (free, unstarted []turn, now time.Time, err error) {
	turns := make([]turn, len(keys))
	for i, key := range keys {
		turns[i].key = key
	}
	gates, err := s.store.Get(ctx, keysOf(turns, gateOf)).Wait(ctx)
	if err != nil {
		return nil, nil, now, err
	}
	var given []turn
	for i, t := range turns {
		if t.gate, t.place = gates.Records[i], readGate(gates.Records[i]); t.place.ID == "" {
			free = append(free, t)
		} else {
			given = append(given, t)
		}
	}
	found, err := event.GetStored(ctx, s.store, keysOf(given, turn.event)).Wait(ctx)
	for i, r := range found.Records {
		switch same := r.Order().Key == given[i].key.Value && r.Order().Joined.Equal(given[i].place.Due); {
		case same && r.State == event.Waiting:
			unstarted = append(unstarted, given[i])
		case !same || !r.HasTurn():
			free = append(free, given[i])
		}
	}
	return free, unstarted, gates.Now, err
}

// chooseNext sets each turn's place to the earliest waiting event of its key, if
// there is one. It drops the turns whose gates have nothing to change.
func (s *Sequencer) chooseNext(ctx context.Context, free []turn, now time.Time) (chosen []turn, err error) {
	ranges := make([]event.Range, len(free))
	for i, t := range free {
		ranges[i] = t.key.firstWaiting()
	}
	pages, err := event.ScanAll(ctx, s.store, ranges)
	for i, page := range pages {
		t := free[i]
		if t.place = (event.Place{}); len(page.Places) > 0 {
			t.place = page.Places[0]
		}
		switch {
		case t.place.Due.After(now):
			// A scan of several shards is no snapshot. It may have missed an earlier
			// event, unless this one had joined before the scan began.
			s.changeLater(min(t.place.Due.Sub(page.Now), time.Second), t.key)
		case t.place.ID != "" || t.gate != nil:
			chosen = append(chosen, t)
		}
	}
	return chosen, err
}

// moveGates returns the turns whose gate now names their event.
func (s *Sequencer) moveGates(ctx context.Context, turns []turn) (moved []turn, err error) {
	unchanged := make([]bool, len(turns))
	err = s.store.Update(ctx, keysOf(turns, gateOf), func(i int, record []byte, _ time.Time) (*event.Row, error) {
		if unchanged[i] = bytes.Equal(record, turns[i].gate); !unchanged[i] {
			return nil, nil
		}
		return gateRow(turns[i].place), nil
	}).Wait(ctx)
	if err != nil {
		return nil, err
	}
	for i, t := range turns {
		if !unchanged[i] {
			s.Changed(t.key) // Another server moved the gate, and may not have seen what this one has.
		} else if t.place.ID != "" {
			moved = append(moved, t)
		}
	}
	return moved, nil
}

func (s *Sequencer) startTurns(ctx context.Context, turns []turn) error {
	// An event that was discarded and sent again under another key can be named by
	// two gates, and one Update takes each event only once.
	seen := make(map[event.Key]bool, len(turns))
	turns = slices.DeleteFunc(turns, func(t turn) bool {
		repeat := seen[t.event()]
		if seen[t.event()] = true; repeat {
			s.Changed(t.key)
		}
		return repeat
	})
	started, err := event.Update(ctx, s.store, keysOf(turns, turn.event), func(i int, r *event.Record, _ time.Time) (bool, error) {
		r.StartTurn(turns[i].place.Due)
		return r.HasTurn(), nil
	}).Wait(ctx)
	for i, hasTurn := range started {
		if !hasTurn {
			s.Changed(turns[i].key) // The event has gone meanwhile.
		}
	}
	return err
}
