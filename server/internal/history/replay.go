package history

import (
	"context"
	"slices"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
)

// MaxReplays is how often one event can be replayed, which keeps its entry small.
const MaxReplays = 100

// Plan is a run's replay of one event, on its way into the event's entry.
type Plan struct {
	*Event
	Copies []Copy
	// Number is set by RecordReplays. It stays 0 if the entry can take no replay.
	Number uint32

	// older has the replays that hold the entry's next numbers, but that the entry does not list.
	older []Replay
}

// ReplayBy returns the number of a run's replay of the event, or 0 if it has none.
func (e *Entry) ReplayBy(run event.Token) uint32 {
	return uint32(1 + slices.IndexFunc(e.Replays, func(r Replay) bool { return r.Run == run && run != 0 }))
}

// RecordReplays gives each plan a number, and stores it in its event's entry. A plan that the run has recorded before
// gets the number and the copies that it had then. The result is the store's time.
func RecordReplays(ctx context.Context, store event.Store, run event.Token, plans []*Plan, keepFor time.Duration) (at time.Time, err error) {
	unnumbered := slices.DeleteFunc(slices.Clone(plans), func(p *Plan) bool { return p.Entry.ReplayBy(run) > 0 })
	for len(unnumbered) > 0 {
		if unnumbered, err = findOlderReplays(ctx, store, unnumbered); err != nil {
			return at, err
		}
	}
	keys := make([]event.Key, len(plans))
	for i, p := range plans {
		keys[i] = Entries(store).Key(p.Position.Endpoint, p.Position.ID)
	}
	copies := make([][]Copy, len(plans))
	err = store.Update(ctx, keys, func(i int, stored []byte, now time.Time) (row *event.Row, _ error) {
		at = now
		row, plans[i].Number, copies[i] = plans[i].addTo(stored, Replay{Run: run, KeepUntil: now.Add(keepFor), Copies: plans[i].Copies})
		return row, nil
	}).Wait(ctx)
	if err != nil {
		return at, err
	}
	for i, p := range plans {
		p.Copies = copies[i]
	}
	return at, nil
}

// findOlderReplays returns the plans whose next number is taken, and moves them on to the one after it. Numbers start
// again if history drops an event and it arrives once more, but its earlier replays may still be in an inbox.
func findOlderReplays(ctx context.Context, store event.Store, plans []*Plan) (taken []*Plan, _ error) {
	var keys []event.Key
	for _, p := range plans {
		for _, c := range p.Copies {
			keys = append(keys, event.Key{Namespace: c.Namespace, ID: p.Position.ID}.ReplayKey(uint32(len(p.Entry.Replays)+len(p.older)+1)))
		}
	}
	found, err := event.Get(ctx, store, keys).Wait(ctx)
	if err != nil {
		return nil, err
	}
	records := found.Records
	for _, p := range plans {
		var older Replay
		for i, c := range p.Copies {
			if records[i].Active() {
				older.KeepUntil, older.Copies = records[i].KeepUntil, append(older.Copies, Copy{Namespace: c.Namespace})
			}
		}
		if records = records[len(p.Copies):]; older.Copies != nil {
			p.older, taken = append(p.older, older), append(taken, p)
		}
	}
	return taken, nil
}

// addTo is the rule that adds a replay to a stored entry, after the older ones that the plan has found.
func (p *Plan) addTo(stored []byte, replay Replay) (_ *event.Row, number uint32, _ []Copy) {
	e := decodeEntry(stored)
	if e == nil || e.Erased {
		return nil, 0, nil
	}
	if number := e.ReplayBy(replay.Run); number > 0 {
		return nil, number, e.Replays[number-1].Copies
	}
	if len(e.Replays) == len(p.Entry.Replays) { // Otherwise another run has added them meanwhile.
		e.Replays = append(e.Replays, p.older...)
	}
	if e.Replays = append(e.Replays, replay); len(e.Replays) > MaxReplays {
		return nil, 0, nil
	}
	return e.row(nil), uint32(len(e.Replays)), replay.Copies
}
