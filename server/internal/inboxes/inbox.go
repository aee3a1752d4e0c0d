package inboxes

import (
	"cmp"
	"slices"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/event"
)

// Inbox is a namespace that holds events, or whose subscription is paused.
type Inbox struct {
	Name   string
	Counts event.Counts

	held, paused bool
}

// inbox reports whether a namespace with some counts is an Inbox.
func (x *Index) inbox(name string, counts event.Counts) (_ Inbox, ok bool) {
	if event.IsInternal(name) {
		return Inbox{}, false
	}
	in := Inbox{Name: name, Counts: counts}
	_, in.held = x.registry.Held(name)
	_, in.paused = x.registry.Paused(name)
	return in, in.paused || counts.Events() > 0
}

func (in *Inbox) dead() int64 { return in.Counts.Rows[event.DeadLane] }

// backlog counts the events that are still to be handled.
func (in *Inbox) backlog() int64 {
	rows := &in.Counts.Rows
	return rows[event.QueuedLane] + rows[event.WaitingLane] + max(0, rows[event.LeasedLane])
}

// urgency is greater for an inbox that comes earlier in an order other than by name.
func (in *Inbox) urgency(order pb.StatusOrder) (u [4]int64) {
	u[1], u[3] = in.dead(), in.backlog()
	if order == pb.StatusOrder_STATUS_ORDER_ATTENTION && in.held {
		u[0] = 1
	}
	if order == pb.StatusOrder_STATUS_ORDER_ATTENTION && in.paused {
		u[2] = 1
	}
	return u
}

// compareUrgency puts the most urgent inbox first.
func compareUrgency(order pb.StatusOrder, a, b *Inbox) int {
	ua, ub := a.urgency(order), b.urgency(order)
	return cmp.Or(slices.Compare(ub[:], ua[:]), cmp.Compare(a.Name, b.Name))
}
