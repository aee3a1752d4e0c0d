package event

import (
	"context"
	"strings"
	"time"
)

// Store keeps rows and knows no rule. Every store passes the suite in storetest.
//
// Its errors are fault.StoreUnavailable, fault.DiskFull, the context's or a rule's.
// A call that failed may still have happened.
type Store interface {
	// Update runs rule on each of the distinct keys, atomically for each, and
	// returns once all that it read and wrote is durable, or has left that wait
	// to the call's turn (see package turn). It stops at the first error,
	// leaving some keys updated.
	Update(ctx context.Context, keys []Key, rule Rule) error
	// Payloads returns the payload of each key, nil where there is none.
	Payloads(ctx context.Context, keys []Key) ([][]byte, error)
	// Scan returns the first n places in a lane that come after a place.
	// The zero Place comes before all others.
	Scan(ctx context.Context, namespace string, lane Lane, after Place, n int) (Page, error)
	// Count is cheap enough to call for each enqueue, and so may lag behind
	// other servers' writes.
	Count(ctx context.Context, namespace string) (Counts, error)
	// Counts covers every namespace that has a row in a lane.
	Counts(ctx context.Context) (map[string]Counts, error)
	// Watch returns a channel that is closed when a row next takes a place in
	// the namespace's queued or leased lane. It may also be closed for nothing.
	Watch(namespace string) <-chan struct{}
	// Walk visits every row, with its payload. It may round Expires up.
	Walk(ctx context.Context, visit func(Key, Row) error) error
	// Check returns the error that a write would meet, if there is one.
	Check(ctx context.Context) error
	Close() error
}

// Rule decides what becomes of keys[i], given its record (nil if there is none)
// and the store's clock. A nil row changes nothing. A store may run it again
// for the same key, and then the last run counts, but never runs two at once
// for one Update.
type Rule func(i int, record []byte, now time.Time) (*Row, error)

// Key names an event. A store takes both parts as arbitrary bytes.
type Key struct{ Namespace, ID string }

// Family is "billing" for the namespaces "billing" and "billing/eu".
func Family(namespace string) string {
	name, _, _ := strings.Cut(namespace, "/")
	return name
}

// Row is what a store keeps under a key. The zero Row deletes it.
type Row struct {
	Record []byte
	// Payload lasts for as long as the row stays in a lane. Nil keeps the one it has.
	Payload []byte
	Lane    Lane
	// Due orders the lane, to the microsecond.
	Due time.Time
	// Expires is when the store may free the row's space. Zero is never.
	Expires time.Time
}

// Lane is a list of inbox events, ordered by due time and then by ID.
type Lane uint8

// Lanes are stored: never renumber them.
const (
	NoLane Lane = iota
	QueuedLane
	LeasedLane
	DeadLane
)

// Place is a position in a lane.
type Place struct {
	Due time.Time
	ID  string
}

// Page is a run of places, and the store's time when it was read.
type Page struct {
	Places []Place
	Now    time.Time
}

// Counts is the size of a namespace's inbox.
type Counts struct {
	Queued, Leased, Dead int64
	Bytes                int64 // of payloads
}

// Events is the number of rows in all lanes.
func (c Counts) Events() int64 { return c.Queued + c.Leased + c.Dead }

// Plus returns c with other added to it the given number of times.
func (c Counts) Plus(other Counts, times int64) Counts {
	return Counts{c.Queued + times*other.Queued, c.Leased + times*other.Leased, c.Dead + times*other.Dead, c.Bytes + times*other.Bytes}
}
