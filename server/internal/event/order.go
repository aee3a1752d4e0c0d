package event

import (
	"crypto/sha256"
	"fmt"
	"time"
	"unicode/utf8"
)

// Order is an event's place among those that are handled one at a time.
// Package order decides which of them is the key's head, the one that may be handled.
type Order struct {
	// Key is shared by the events that are ordered together. It is empty for an unordered event.
	Key string
	// Joined is when the event joined the back of its key.
	Joined time.Time
	// SkipDead lets the key move on when this event dies.
	SkipDead bool
}

// OrderKey returns the Order.Key for the value of a subscription's order_by.
func OrderKey(value string) string {
	if len(value) > 128 || !utf8.ValidString(value) {
		return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(value)))
	}
	return value
}

// Order returns the event's place in its key, or the zero Order if it has none.
func (r *Record) Order() Order {
	if r.Inbox == nil {
		return Order{}
	}
	return r.Inbox.Order
}

// IsHead reports whether the event is at the head of its ordering key, so that the later ones must wait for it.
func (r *Record) IsHead() bool {
	order := r.Order()
	return order.Key != "" && (r.State == Queued || r.State == Processing || r.State == Dead && !order.SkipDead)
}

// QueueAsHead queues an event that has been waiting since it joined its key at the given time.
func (r *Record) QueueAsHead(joined time.Time) {
	if r.State == Waiting && r.Inbox.Order.Joined.Equal(joined) {
		r.State = Queued
	}
}

// wait puts the event at the back of its key.
func (r *Record) wait(joined time.Time) {
	joined = joined.Truncate(time.Microsecond)
	r.State, r.Due, r.Owner, r.Inbox.Order.Joined = Waiting, joined, 0, joined
}
