package event

import "time"

// Erase returns the row that keeps a stored record's ID and times, but nothing that a
// sender or a handler wrote. It completes an active event if discard is set, and otherwise
// refuses. It also returns the ordering key that the event has left, if there is one.
func Erase(stored []byte, discard bool, now time.Time) (_ *Row, orderKey string, _ error) {
	r, err := decode(stored, now)
	if err != nil || r.State == Unknown {
		return nil, "", err
	}
	r.expireLease(now)
	orderKey = r.Order().Key
	for i := range r.Failures {
		r.Failures[i].Message, r.Failures[i].Push = "erased", nil
	}
	if r.Active() {
		if !discard {
			return nil, "", errActive
		}
		r.Failures = keepLast(append(r.Failures, Failure{Attempt: r.Attempt, At: now, Message: "erased before it was handled"}), keptFailures)
		r.State, r.Due, r.Owner, r.Inbox, r.extended, r.damaged = Completed, now, 0, nil, false, false
	}
	r.Result, r.Push = nil, nil
	return r.row(), orderKey, nil
}
