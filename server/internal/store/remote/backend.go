package remote

import (
	"context"
	"math"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
)

// Backend is one shard of a database. Q is its own type of query, which holds
// both a question and the answer. A Store never makes two calls to one Backend at
// once. The errors are logged, so they must hold no secret.
type Backend[Q any] interface {
	// Send runs a batch and fills in its results. It returns nil only once all
	// that the batch read and wrote is durable. An error begins an outage.
	Send(ctx context.Context, b *Batch[Q]) error
	// Inspect returns why the database cannot be trusted with events, or nil.
	// It is called every few seconds, and an outage lasts until it returns nil.
	Inspect(ctx context.Context) error
}

// TransferTime is how long some bytes may take to reach the database or to come from it.
func TransferTime(bytes int) time.Duration {
	const slowestBytesPerSecond = 4 << 20
	return time.Duration(bytes) * time.Second / slowestBytesPerSecond
}

// Batch is the work of many calls, which shares one round trip and one commit.
type Batch[Q any] struct {
	// Swaps run first, each atomically. Several may have the same key, and then an earlier write wins.
	Swaps []*Swap
	// Queries run after the swaps.
	Queries []Q
	// Counts has a key for each namespace whose lanes Send must count after the swaps.
	Counts map[string]event.Counts
	// Bytes is about how much the batch sends.
	Bytes int
	// Now is set by Send to the database's time.
	Now time.Time

	errFull error
}

// GuessedTimes returns the span of Unix microseconds in which the database's
// clock must be for any guessed swap to hold. Call it just before sending.
func (b *Batch[Q]) GuessedTimes() (from, until int64) {
	until, sent := math.MaxInt64, time.Now()
	for _, s := range b.Swaps {
		if s.Guessed {
			// Time spent in the queue does not make a guess wrong. If it did, overload would double the work.
			latest := s.now.Add(sent.Sub(s.guessedAt) + ClockSlack)
			from, until = max(from, s.now.UnixMicro()), min(until, latest.UnixMicro())
		}
	}
	return from, until
}

// RefuseGrowth is for a database that is full. Each swap that would add a row or
// a payload now writes nothing and fails with err. The others still let claims
// finish and inboxes drain.
func (b *Batch[Q]) RefuseGrowth(err error) {
	b.errFull = err
	for _, s := range b.Swaps {
		if s.Write != nil && (s.Write.Payload != nil || s.Old.Version == "" && len(s.Write.Record) > 0) {
			s.Write, s.err = nil, err
		}
	}
}

// Swap is one compare-and-set. It holds if the row's version is still that of
// Old and, where Guessed is set, the database's time is within GuessedTimes.
type Swap struct {
	Key     event.Key
	Old     Stored
	Guessed bool
	// Write is done if the swap holds. A swap without one only confirms what the rule was shown.
	Write *Write

	// Held is set by Send, which also sets Current to the row as this swap left it or,
	// if it did not hold, as it was at some point of the batch.
	Held    bool
	Current Stored

	// index is the key's position in its Update.
	index int
	// now is the time that the rule was shown. guessedAt is when that was guessed, by this machine's clock.
	now, guessedAt time.Time
	// err is the rule's error, which counts only once the swap has held.
	err error
}

// Fail is for Send to call on a swap whose outcome it cannot know. The swap's Update fails with err.
func (s *Swap) Fail(err error) { s.Held, s.err = true, err }

// Err is the error with which the swap's Update fails, once the swap has held.
func (s *Swap) Err() error { return s.err }

// Wakes reports whether the write gives a waiting Pull something to look at. If
// such a swap holds, the backend must tell the other servers, which call Store.Changed.
func (s *Swap) Wakes() bool {
	return s.Write != nil && (s.Write.Lane == event.QueuedLane || s.Write.Lane == event.LeasedLane)
}

// Cell is a row's record and its place in a lane. The zero Cell is a missing row.
type Cell struct {
	Record      []byte
	Lane        event.Lane
	Group       string
	Due         time.Time
	PayloadSize int
}

// Stored is a row as the database has it.
type Stored struct {
	Cell
	// Version is whatever the backend compares to see that the row is unchanged. It is empty for a missing row.
	Version string
	// Locate is set only for a damaged row, whose Cell does not give its place.
	// It searches for that place, and is called before the row is overwritten.
	Locate func(context.Context) (Cell, error)
}

// Write is what a row is to become. One with no record deletes the row.
type Write struct {
	Cell
	// Payload is nil to keep the row's payload, which goes when the row leaves the lanes.
	Payload []byte
	// Expires is zero for a row that never expires.
	Expires time.Time
}
