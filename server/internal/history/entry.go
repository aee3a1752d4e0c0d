// Package history remembers the events that arrived at each endpoint.
//
// An event has one entry, whose payload is the request that brought it. The entry
// names the event's copies, but holds none of their attempts. Those are read from
// each copy's own record, so handling an event never writes to history.
package history

import (
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/pack"
	"github.com/hookseal/hookseal/server/internal/timeline"
)

// Entries returns the timeline of a store's entries. Their IDs are the events' own.
func Entries(store event.Store) timeline.Timeline {
	return timeline.Timeline{Store: store, Prefix: "\x00history/", Grouped: true, Overhead: 256}
}

// groupOf lists the entries of one type together, so that finding a rare type reads few others.
// It hashes the type, because a sender may have any number of them. Groups are stored: never change it.
func groupOf(eventType string) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(eventType))%timeline.MaxGroups), 36)
}

// Entry is what history knows of one event. Its header has the arrival time.
type Entry struct {
	timeline.Header
	Type string
	// Namespace is where the event was de-duplicated.
	Namespace string
	// KeepUntil is how long the records of the original copies are sure to be kept.
	KeepUntil time.Time
	// Addressed is set if the event was published to one subscription, so that no other may get a replay.
	Addressed bool
	Erased    bool
	Copies    []Copy
	// Replays holds replay number 1 first.
	Replays []Replay
}

// Copy is one namespace's copy of an event.
type Copy struct {
	Namespace string
	// Missed is set on an original that its full subscription did not get. On the copy of
	// a replay, it says that this copy is that original, and so has the original's key.
	Missed bool
}

// Replay is one run's copies of an event.
type Replay struct {
	// Run is zero for a replay from before history dropped the event, which a later run has found in an inbox.
	Run       event.Token
	KeepUntil time.Time
	Copies    []Copy
}

// Arrive is the rule that stores the entry of an event that has just been delivered.
// It changes nothing for a duplicate whose entry is there already.
func (e *Entry) Arrive(stored, payload []byte) *event.Row {
	old := decodeEntry(stored)
	switch {
	case old == nil:
		return e.row(payload)
	case old.Namespace != e.Namespace:
		return old.addCopies(e.Copies)
	case e.KeepUntil.After(old.KeepUntil):
		// The ID had been forgotten, so this is a new event. Replays of the old one may still be in an inbox.
		renewed := *e
		renewed.Replays = old.Replays
		return renewed.row(payload)
	default:
		return nil
	}
}

// addCopies notes that the endpoint's event has also been delivered to another namespace.
func (e *Entry) addCopies(copies []Copy) *event.Row {
	before := len(e.Copies)
	for _, c := range copies {
		if len(e.Copies) < maxCopies && !slices.ContainsFunc(e.Copies, func(known Copy) bool { return known.Namespace == c.Namespace }) {
			e.Copies = append(e.Copies, c)
		}
	}
	if len(e.Copies) == before {
		return nil
	}
	return e.row(nil)
}

// maxCopies keeps an entry small if callers enqueue one event into ever more namespaces.
const maxCopies = 1000

// Erase is the rule that removes an entry's request.
func Erase(stored []byte) *event.Row {
	e := decodeEntry(stored)
	if e == nil || e.Erased {
		return nil
	}
	placeholder := []byte{0} // A row keeps its payload unless it is given another.
	e.Erased, e.Size = true, len(placeholder)
	return e.row(placeholder)
}

func (e *Entry) row(payload []byte) *event.Row {
	w := e.Begin()
	w.String(e.Type)
	w.String(e.Namespace)
	w.Int(e.KeepUntil.Unix())
	w.Bool(e.Addressed)
	w.Bool(e.Erased)
	writeCopies(&w, e.Copies)
	w.Int(int64(len(e.Replays)))
	for _, r := range e.Replays {
		w.Uint(uint64(r.Run))
		w.Int(r.KeepUntil.Unix())
		writeCopies(&w, r.Copies)
	}
	return e.Row(w, payload, groupOf(e.Type))
}

func writeCopies(w *pack.Writer, copies []Copy) {
	w.Int(int64(len(copies)))
	for _, c := range copies {
		w.String(c.Namespace)
		w.Bool(c.Missed)
	}
}

// decodeEntry returns nil if there is no record, or if it is damaged.
func decodeEntry(record []byte) *Entry {
	header, r := timeline.ReadHeader(record)
	if r == nil {
		return nil
	}
	e := &Entry{
		Header: header, Type: string(r.Bytes()), Namespace: string(r.Bytes()),
		KeepUntil: time.Unix(r.Int(), 0), Addressed: r.Bool(), Erased: r.Bool(), Copies: readCopies(r),
	}
	for range r.Len() {
		e.Replays = append(e.Replays, Replay{Run: event.Token(r.Uint()), KeepUntil: time.Unix(r.Int(), 0), Copies: readCopies(r)})
	}
	if !r.Done() {
		return nil
	}
	return e
}

func readCopies(r *pack.Reader) (copies []Copy) {
	for range r.Len() {
		copies = append(copies, Copy{Namespace: string(r.Bytes()), Missed: r.Bool()})
	}
	return copies
}
