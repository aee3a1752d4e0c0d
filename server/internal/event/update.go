package event

import (
	"bytes"
	"context"
	"time"

	"github.com/hookseal/hookseal/server/internal/commit"
)

// Snapshot is some records as they stood at one time.
type Snapshot struct {
	Records []*Record
	Now     time.Time
}

// Get reads the record of each key as it stands now. Changing a record stores nothing.
func Get(ctx context.Context, s Store, keys []Key) commit.Pending[Snapshot] {
	return get(ctx, s, keys, func(r *Record, now time.Time) { r.age(now) })
}

// GetKept is Get for history. It also shows a record whose ID has been forgotten.
func GetKept(ctx context.Context, s Store, keys []Key) commit.Pending[Snapshot] {
	return get(ctx, s, keys, func(r *Record, now time.Time) { r.expireLease(now) })
}

// GetStored reads each record as it was last written. A lease that has run out still shows as held until its
// expiry is stored, because until then its owner may extend it through a server whose clock is a little behind.
func GetStored(ctx context.Context, s Store, keys []Key) commit.Pending[Snapshot] {
	return get(ctx, s, keys, func(*Record, time.Time) {})
}

func get(ctx context.Context, s Store, keys []Key, age func(*Record, time.Time)) commit.Pending[Snapshot] {
	return commit.Then(s.Get(ctx, keys), func(stored Records) (_ Snapshot, err error) {
		records := make([]*Record, len(keys))
		for i := range records {
			if records[i], err = decode(stored.Records[i], stored.Now); err != nil {
				return Snapshot{}, err
			}
			age(records[i], stored.Now)
		}
		return Snapshot{records, stored.Now}, nil
	})
}

// Change alters the record of keys[i], and returns what the caller needs to
// know of it. Like a Rule it may run again for a key, and then the last run counts.
type Change[T any] func(i int, r *Record, now time.Time) (T, error)

// Update applies change to the record of each distinct key as it stands now, and
// stores the outcome. A change that alters nothing writes nothing. What change
// returned for each key can be read only once the write is durable.
func Update[T any](ctx context.Context, s Store, keys []Key, change Change[T]) commit.Pending[[]T] {
	results := make([]T, len(keys))
	written := s.Update(ctx, keys, func(i int, stored []byte, now time.Time) (*Row, error) {
		return Apply(stored, now, func(r *Record) (err error) {
			results[i], err = change(i, r, now)
			return err
		})
	})
	return commit.After(written, func() ([]T, error) { return results, nil })
}

// Apply runs change on a stored record as it stands now, and returns the row to
// store, or nil if nothing changed. It is for a Rule that writes events beside other rows.
func Apply(stored []byte, now time.Time, change func(*Record) error) (*Row, error) {
	r, err := decode(stored, now)
	if err != nil {
		return nil, err
	}
	if leaseExpired := r.age(now); leaseExpired || r.State == Unknown {
		stored = r.encode() // Time alone is no reason to write.
	}
	if err := change(r); err != nil {
		return nil, err
	}
	if row := r.row(); !bytes.Equal(row.Record, stored) {
		return row, nil
	}
	return nil, nil
}

// ExpireLeases stores the failure of each attempt whose lease has expired, which
// moves its event out of the leased lane. It gives each event's record if it moved.
func ExpireLeases(ctx context.Context, s Store, keys []Key) commit.Pending[[]*Record] {
	moved := make([]*Record, len(keys))
	written := s.Update(ctx, keys, func(i int, stored []byte, now time.Time) (*Row, error) {
		moved[i] = nil
		r, err := decode(stored, now)
		if err != nil {
			return nil, err
		}
		wasLeased := r.Lane() == LeasedLane
		if r.age(now); !r.damaged && (!wasLeased || r.Lane() == LeasedLane) {
			return nil, nil
		}
		moved[i] = r
		return r.row(), nil
	})
	return commit.After(written, func() ([]*Record, error) { return moved, nil })
}

func (r *Record) row() *Row {
	if r.State == Unknown {
		return &Row{}
	}
	row := &Row{Record: r.encode(), Payload: r.payload, Lane: r.Lane()}
	if row.Lane == NoLane {
		if row.Expires = r.Expires(); r.KeepUntil.After(row.Expires) {
			row.Expires = r.KeepUntil
		}
		return row
	}
	row.Due = r.Due
	if row.Lane == WaitingLane {
		row.Group = r.Inbox.Order.Key
	}
	return row
}

// Lane is where the event is listed. A claim outside the inbox is listed only
// once its lease has been extended, which is enough to show a handler that hangs.
func (r *Record) Lane() Lane {
	switch {
	case r.State == Queued:
		return QueuedLane
	case r.State == Processing && (r.Inbox != nil || r.extended):
		return LeasedLane
	case r.State == Dead:
		return DeadLane
	case r.State == Waiting:
		return WaitingLane
	default:
		return NoLane
	}
}
