package event

import (
	"context"
	"strings"
	"time"

	"github.com/hookseal/hookseal/server/internal/commit"
)

// Store keeps rows and knows no rule. Every store passes the suite in storetest.
//
// Get, Update and Count never block: whatever is slow happens when their result
// is waited for. No method's result shows a write that is not yet durable.
//
// A store's errors are fault.StoreUnavailable, fault.DiskFull, the context's or
// a rule's. A call that failed may still have happened.
type Store interface {
	// Get reads the record of each key.
	Get(ctx context.Context, keys []Key) commit.Pending[Records]
	// Update runs rule on each of the distinct keys, atomically for each key. The
	// commit succeeds once all that the rule read and wrote is durable, and is
	// commit.Done if that is so already. It fails with the rule's first error,
	// again only once what the rule read is durable; other keys may then have
	// been updated. The rule may run at any time until the commit's Wait returns.
	Update(ctx context.Context, keys []Key, rule Rule) commit.Commit
	// Payloads returns the payload of each key, or nil where there is none or it is unreadable.
	Payloads(ctx context.Context, keys []Key) ([][]byte, error)
	// Scan returns the places in a range, in order.
	Scan(ctx context.Context, r Range) (Page, error)
	// Groups returns up to n of the non-empty group names that have a row in a
	// lane, in byte order, starting after the given name.
	Groups(ctx context.Context, namespace string, lane Lane, after string, n int) ([]string, error)
	// Repair makes the lanes agree with the rows again at some places that a scan of r has shown, and logs what
	// was wrong. A place whose row is missing gets DamagedRecord as its row, and one whose row is elsewhere
	// is removed. Any other is left alone. It may be slow, and it may skip a row that is being written.
	Repair(ctx context.Context, r Range, places []Place) error
	// Count is cheap enough to call for each enqueue, and so may lag behind
	// other servers' writes and this server's unfinished commits.
	Count(ctx context.Context, namespace string) commit.Pending[Counts]
	// Counts covers every namespace that starts with a prefix and has a row in a lane.
	Counts(ctx context.Context, prefix string) (map[string]Counts, error)
	// Watch has changed called whenever any server's write has put a row in the
	// queued or leased lane of a namespace, once Scan shows that row. The empty
	// namespace means that such changes may have been missed. The function must
	// not block or use the store, and it replaces any given before.
	Watch(changed func(namespace string))
	// Walk visits every row, with its payload. It may round Expires up.
	Walk(ctx context.Context, visit func(Key, Row) error) error
	// Keys visits the key of every row in the wanted namespaces, and reads no payload. It may
	// repeat a key, or give one whose row has expired. The visitor may use the store.
	Keys(ctx context.Context, wanted func(namespace string) bool, visit func(Key) error) error
	// Check returns the error that a write would meet, if there is one.
	Check(ctx context.Context) error
	Close() error
}

// Rule decides what becomes of keys[i], given its record (nil if there is none)
// and the store's clock. A nil row changes nothing. A store may run a rule again
// for the same key, and then the last run counts, but never runs two at once
// for one Update. A rule must be quick, and must not use the store.
type Rule func(i int, record []byte, now time.Time) (*Row, error)

// DamagedRecord is what a store gives as the record of a row that it cannot read.
// A write to such a row replaces it whole, with its place in any lane.
var DamagedRecord = []byte{0}

// Records is the record of each key, nil where there is none, and the store's
// time when they were read. The bytes must not be changed.
type Records struct {
	Records [][]byte
	Now     time.Time
}

// Key names an event. A store takes both parts as arbitrary bytes.
type Key struct{ Namespace, ID string }

// Family is "billing" for the namespaces "billing" and "billing/eu".
func Family(namespace string) string {
	name, _, _ := strings.Cut(namespace, "/")
	return name
}

// InternalPrefix starts the name of every internal namespace.
const InternalPrefix = "\x00"

// IsInternal reports whether a namespace holds the server's own rows and not
// events. No caller can name one, because it starts with a control character.
func IsInternal(namespace string) bool { return strings.HasPrefix(namespace, InternalPrefix) }

// PinsPrefix is followed by a namespace in the name of the internal one that holds its pinned IDs. See Record.Pin.
const PinsPrefix = "\x00pins/"

// Row is what a store keeps under a key. The zero Row deletes it.
type Row struct {
	Record []byte
	// Payload lasts for as long as the row stays in any lane. Nil keeps the one
	// that it has, if any. Rows of one Update that are given the very same slice
	// may share one stored copy.
	Payload []byte
	Lane    Lane
	// Group divides a lane into separate lists, and is at most 256 arbitrary bytes.
	Group string
	// Due orders the list, to the microsecond.
	Due time.Time
	// Expires is when the store may free the row's space. Zero is never, and a
	// row in a lane never expires.
	Expires time.Time
}

// Lane is an index of a namespace's rows, ordered by group, due time and ID.
type Lane uint8

// Lanes are stored: never renumber them.
const (
	NoLane      Lane = iota
	QueuedLane       // events that wait for a worker
	LeasedLane       // events that a handler holds
	DeadLane         // dead letters
	WaitingLane      // ordered events that wait for an earlier one, grouped by their key
	HistoryLane      // what has arrived, kept until it is too old or history is full

	// Lanes is one more than the last lane's number.
	Lanes
)

// Range is a part of one group of a lane.
type Range struct {
	Namespace string
	Lane      Lane
	// Group is empty for the rows that have none.
	Group string
	// After is the place that the range starts after, in the direction of the
	// scan. The zero Place starts from the end of the list.
	After Place
	// Reverse scans from the latest due time to the earliest.
	Reverse bool
	// Limit is the most places to return.
	Limit int
}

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

// Counts is the size of a namespace's lanes.
type Counts struct {
	// Rows is the number of rows in each lane. Rows[NoLane] is always zero.
	Rows [Lanes]int64
	// Bytes is the size of their payloads, counting a shared payload for each row.
	Bytes int64
}

// Events is the number of rows in all lanes.
func (c Counts) Events() (sum int64) {
	for _, rows := range c.Rows {
		sum += rows
	}
	return sum
}

// Plus returns c with other added to it the given number of times.
func (c Counts) Plus(other Counts, times int64) Counts {
	for lane, rows := range other.Rows {
		c.Rows[lane] += times * rows
	}
	c.Bytes += times * other.Bytes
	return c
}
