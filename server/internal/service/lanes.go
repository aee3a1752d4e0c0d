package service

import (
	"context"
	"slices"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/order"
)

// never stands for a wait with no end in sight.
const never = limit.Wait

// expireLeases counts each expired lease in the namespace as a failed attempt.
// It returns how that changed the lanes, and how long until the next lease may
// expire. Whoever looks at an inbox does this first, so nothing has to run in
// the background.
func (s *Service) expireLeases(ctx context.Context, namespace string) (moved event.Counts, next time.Duration, err error) {
	// Usually no lease has expired, and one place is enough to know that.
	for n := 1; ; n = limit.Page {
		leased := event.Range{Namespace: namespace, Lane: event.LeasedLane, Limit: n}
		page, err := s.opts.Store.Scan(ctx, leased)
		expired := event.KeysAt(namespace, dueBy(page.Places, page.Now))
		if err != nil || len(expired) == 0 {
			return moved, untilFirst(page), err
		}
		records, err := event.ExpireLeases(ctx, s.opts.Store, expired).Wait(ctx)
		if err == nil && slices.Contains(records, nil) {
			_, err = event.Repair(ctx, s.opts.Store, leased, expired)
		}
		if err != nil {
			return moved, 0, err
		}
		for _, r := range records {
			if r != nil {
				moved.Rows[event.LeasedLane]--
				moved.Rows[r.Lane()]++
				s.opts.Observer.Failed(namespace, r.State)
				if key := r.Order().Key; key != "" && !r.IsHead() {
					s.sequencer.Changed(order.Key{Namespace: namespace, Value: key})
				}
			}
		}
	}
}

// mayBecomeDue reports whether an inbox has an event that is queued, or that will be if its lease expires.
func mayBecomeDue(c event.Counts) bool { return c.Rows[event.QueuedLane]+c.Rows[event.LeasedLane] > 0 }

// untilFirst is how long until the page's first place is due.
func untilFirst(page event.Page) time.Duration {
	if len(page.Places) == 0 {
		return never
	}
	return page.Places[0].Due.Sub(page.Now)
}

// dueBy returns the leading places that are due by t.
func dueBy(places []event.Place, t time.Time) []event.Place {
	if i := slices.IndexFunc(places, func(p event.Place) bool { return p.Due.After(t) }); i >= 0 {
		return places[:i]
	}
	return places
}
