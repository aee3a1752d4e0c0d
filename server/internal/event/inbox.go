package event

import "time"

// Enqueue asks the inbox to keep an event.
type Enqueue struct {
	Token Token
	TTL   time.Duration
	Retry Retry
	Type  string
	// Order, if it has a key, makes the event wait for the earlier events of that key.
	Order Order
	// KeepUntil is when history stops needing the event's record.
	KeepUntil time.Time
	Payload   []byte
	// Refusal, if it is set, is the answer for an event that is not a duplicate.
	Refusal error
}

// Enqueue puts the event in the inbox, unless it is done or already there.
func (r *Record) Enqueue(e Enqueue, now time.Time) (duplicate bool, err error) {
	r.dropIfDamaged()
	switch {
	case r.enqueuer == e.Token:
		return false, nil // a repeat after a lost reply
	case r.Inbox != nil, r.State == Final, r.State == Completed:
		return true, nil
	case e.Refusal != nil:
		return false, e.Refusal
	}
	if r.State == Unknown {
		r.FirstSeen, r.ClaimedAt = now, now
	}
	// A live claim stands. The inbox takes over if it fails.
	if r.State != Processing {
		r.State, r.Due = Queued, now
	}
	r.TTL, r.enqueuer, r.payload = e.TTL, e.Token, e.Payload
	r.KeepUntil = e.KeepUntil
	r.Inbox = &Inbox{Retry: e.Retry, Size: len(r.payload), Type: e.Type, Order: e.Order}
	if e.Order.Key != "" {
		r.wait(e.Order.Joined)
	}
	return false, nil
}

// IsDue reports whether the event is waiting for a worker.
func (r *Record) IsDue(now time.Time) bool {
	return r.State == Queued && !now.Before(r.Due)
}

// Suspect reports whether the leases of the last two attempts both expired, as
// they do when an event crashes its worker.
func (r *Record) Suspect() bool {
	last := keepLast(r.Failures, 2)
	return len(last) == 2 && last[0].Expired && last[1].Expired
}

// Pull leases the event to token if it is due, and reports whether token holds it.
func (r *Record) Pull(token Token, lease time.Duration, now time.Time) bool {
	if r.IsDue(now) {
		r.Inbox.Tries++
		r.take(token, lease, now)
	}
	return r.State == Processing && r.Owner == token
}

// Redrive gives a dead event a fresh set of attempts, and reports whether it was dead.
func (r *Record) Redrive(now time.Time) bool {
	if r.State != Dead {
		return false
	}
	r.State, r.Due, r.Owner = Queued, now, 0
	r.Attempt, r.Inbox.Tries, r.damaged = 0, 0, false
	if r.Inbox.Order.SkipDead {
		r.wait(now) // Its key has moved on, so it joins the back.
	}
	return true
}

// Discard drops an inbox event that no worker holds, and reports whether it did.
// The ID goes too: the event was never handled, so a new copy is no duplicate.
func (r *Record) Discard() bool {
	if r.Inbox == nil || r.State == Processing {
		return false
	}
	*r = Record{}
	return true
}
