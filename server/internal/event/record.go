// Package event holds the life of an event: its record, the rules that change
// it, and the Store that keeps it. The rules are pure, so every store shares them.
package event

import (
	"crypto/sha256"
	"encoding/binary"
	"time"
)

// State is where an event is in its life.
type State uint8

// States are stored: never renumber them.
const (
	Unknown    State = iota // never seen, or forgotten
	Processing              // held under a lease
	Final                   // claimed without a lease
	Completed
	Released // also once a lease has expired
	Queued
	Dead
	Waiting // for an earlier event with the same ordering key
)

// DefaultTTL is how long an ID is remembered unless something says otherwise.
const DefaultTTL = 7 * 24 * time.Hour

// Record is all that is known of an event. Its zero value is an unknown event.
type Record struct {
	State   State
	Attempt uint32
	// Owner is kept after the lease expires, so that a slow handler can still
	// finish if nobody has taken over.
	Owner     Token
	FirstSeen time.Time
	ClaimedAt time.Time
	// Due is when the lease expires or the next attempt starts. In other states
	// it is when the state began.
	Due time.Time
	// TTL counts from Due, outside the inbox.
	TTL      time.Duration
	Result   []byte
	Failures []Failure
	// Inbox is set from Enqueue until completion.
	Inbox *Inbox
	// Push is what the URL answered to the attempt that completed a pushed event.
	Push *PushResult
	// KeepUntil is when history stops needing the record. Until then completion keeps
	// its failures, and the store keeps it even if the ID has been forgotten.
	KeepUntil time.Time

	// fanOut is set on an endpoint's own record of an event that went to its subscriptions.
	fanOut *fanOut
	// fingerprint identifies the event's body, if its ID was only a guess.
	fingerprint uint64
	// extended is set once the current attempt's lease has been extended.
	extended bool
	// damaged marks the dead letter that stands in for a record that could not be read.
	damaged  bool
	enqueuer Token
	releases []release
	payload  []byte // to be stored with the record
}

// Inbox is the part of a record that only inbox events have.
type Inbox struct {
	Retry Retry
	// Tries counts the pulls since the event was enqueued or redriven.
	Tries uint32
	// Size is the payload's length.
	Size int
	// Type is the event's type, if it has one.
	Type string
	// Order is the zero Order for an event that is not ordered.
	Order Order
}

// Failure is an attempt that did not complete the event.
type Failure struct {
	Attempt uint32
	At      time.Time
	// Expired is set when the lease ran out, as opposed to being released.
	Expired bool
	Message string
	// Push is set if the attempt was a request to a URL.
	Push *PushResult
}

// PushResult is the outcome of one request to a subscription's URL.
type PushResult struct {
	// Status is 0 if there was no answer.
	Status int
	Took   time.Duration
	// Reply is the start of the answer's body.
	Reply []byte
}

// release remembers a token that gave the event up, and what it was told.
type release struct {
	token Token
	state State
}

// Records stay small however often an event fails.
const (
	keptFailures = 16
	keptReleases = 256
)

// Token is a hash of a caller's token, so that neither the disk nor a backup
// holds a usable one. The zero Token belongs to nobody.
type Token uint64

// NewToken returns the Token that stands for text.
func NewToken(text string) Token {
	sum := sha256.Sum256([]byte(text))
	return Token(binary.BigEndian.Uint64(sum[:]) | 1)
}

// Active reports whether an inbox or a handler holds the event.
func (r *Record) Active() bool { return r.Inbox != nil || r.State == Processing }

// Damaged reports whether the record stands in for one that could not be read.
func (r *Record) Damaged() bool { return r.damaged }

// Expires is when the ID is forgotten: the zero time for an inbox event.
func (r *Record) Expires() time.Time {
	if r.Inbox != nil {
		return time.Time{}
	}
	return r.Due.Add(r.TTL)
}

// Predates reports whether the event was last claimed before a time, and has not been enqueued or fanned out since.
func (r *Record) Predates(t time.Time) bool {
	return r.Inbox == nil && r.ClaimedAt.Before(t) && (r.enqueuer == 0 || r.Due.Before(t))
}

// age applies the time that has passed since the record was stored: it forgets
// an event that has outlived its ttl, and fails an attempt whose lease has expired.
func (r *Record) age(now time.Time) (leaseExpired bool) {
	if r.Inbox == nil && !now.Before(r.Expires()) {
		*r = Record{}
	}
	return r.expireLease(now)
}

func (r *Record) expireLease(now time.Time) (expired bool) {
	if expired = r.State == Processing && !now.Before(r.Due); expired {
		r.fail(Failure{At: r.Due, Expired: true, Message: "the lease expired"})
	}
	return expired
}

// fail ends the current attempt and decides what comes next.
func (r *Record) fail(f Failure) {
	f.Attempt = r.Attempt
	r.Failures = keepLast(append(r.Failures, f), keptFailures)
	r.Due = f.At
	switch {
	case r.Inbox == nil:
		r.State = Released
	case r.Inbox.Tries >= r.Inbox.Retry.Attempts:
		r.die(f.At)
	default:
		r.State = Queued
		r.Due = f.At.Add(r.Inbox.Retry.delay(r.Inbox.Tries, uint64(r.Owner)))
	}
}

// die makes the event a dead letter.
func (r *Record) die(at time.Time) {
	r.State, r.Due = Dead, at
	if r.Inbox.Order.SkipDead {
		r.Owner = 0 // The key moves on, so an owner whose lease expired may no longer finish.
	}
}

func keepLast[T any](list []T, n int) []T {
	return list[max(0, len(list)-n):]
}
