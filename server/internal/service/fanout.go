package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/history"
	"github.com/hookseal/hookseal/server/internal/order"
)

// fanOut is one delivery on its way to its endpoint's subscriptions. Each event
// is de-duplicated once, in the endpoint's own namespace, and then copied.
type fanOut struct {
	*intake
	service  *Service
	token    event.Token
	payloads [][]byte
	// full has the refusal of each subscription whose backlog is full.
	full   map[*config.Subscription]error
	copies []*eventCopy
	// joiner is nil unless some copy may be ordered.
	joiner *order.Joiner
}

// eventCopy is an event's copy for one subscription.
type eventCopy struct {
	position     int
	subscription *config.Subscription
	enqueue      event.Enqueue
	// These are set when the copy is written.
	duplicate bool
	refusal   error
}

func (s *Service) fanOut(ctx context.Context, in *intake, token event.Token, payloads [][]byte) commit.Pending[[]*pb.Receipt] {
	f := &fanOut{intake: in, service: s, token: token, payloads: payloads}
	matched := make([][]string, len(in.keys))
	for i := range matched {
		matched[i] = in.matches(i)
	}
	name := func(i int, r *event.Record, now time.Time) (*pb.Receipt, error) {
		subscriptions, duplicate := r.FanOut(token, matched[i], in.ttl, now)
		if !duplicate {
			r.KeepUntil = cmp.Or(r.KeepUntil, in.keepUntil)
		}
		return &pb.Receipt{Duplicate: duplicate, Subscriptions: subscriptions}, nil
	}
	return commit.Chain(s.checkBacklogs(ctx, in), func(full map[*config.Subscription]error) commit.Pending[[]*pb.Receipt] {
		f.full = full
		if err := f.checkRepeatable(matched); err != nil {
			return commit.Failed[[]*pb.Receipt](err)
		}
		return commit.Chain(f.newJoiner(), func(joiner *order.Joiner) commit.Pending[[]*pb.Receipt] {
			f.joiner = joiner
			return commit.Then(storeWithHistory(ctx, s, in, payloads, name, f.copyEvent, f.copiesInHistory), f.finish)
		})
	})
}

// newJoiner covers the subscriptions that do not match too, because a repeat goes to those that matched the first time.
func (f *fanOut) newJoiner() commit.Pending[*order.Joiner] {
	var keys []order.Key
	for _, sub := range f.endpoint.Subscriptions {
		for i := 0; i < len(f.keys) && sub.OrderBy != nil; i++ {
			if key, ordered := orderKey(sub, f.reader(i)); ordered {
				keys = append(keys, key)
			}
		}
	}
	if keys == nil {
		return commit.Ready[*order.Joiner](nil, nil)
	}
	return order.NewJoiner(f.service.opts.Store, keys)
}

// keysOfCopies returns the keys that some events of one namespace have in an endpoint's first subscription, then
// in its second, and so on. It returns none if the endpoint is nil, or if that namespace is not its own.
func keysOfCopies(e *config.Endpoint, keys []event.Key) (copies []event.Key) {
	if e == nil || keys[0].Namespace != e.Name {
		return nil
	}
	for _, sub := range e.Subscriptions {
		for _, key := range keys {
			copies = append(copies, event.Key{Namespace: sub.Namespace, ID: key.ID})
		}
	}
	return copies
}

// matches names the subscriptions that want event i.
func (in *intake) matches(i int) (names []string) {
	if in.only != nil {
		return []string{in.only.Name}
	}
	read := in.reader(i)
	for _, sub := range in.endpoint.Subscriptions {
		if sub.Matches(in.result.Events[i].Type, read) {
			names = append(names, sub.Name)
		}
	}
	return names
}

// isRepeatable reports whether the sender can deliver this again without harm. If an
// event has no ID, its retry would be a new event for the subscriptions that have it already.
func (f *fanOut) isRepeatable() bool { return !slices.Contains(f.verdict.GetEventIds(), "") }

// checkRepeatable refuses the whole delivery if a subscription is full, and
// neither a retry nor a replay from history could give it its copy later.
func (f *fanOut) checkRepeatable(matched [][]string) error {
	if len(f.full) == 0 || f.isRepeatable() || f.endpoint.History > 0 {
		return nil
	}
	for _, names := range matched {
		for _, name := range names {
			if err := f.full[f.endpoint.Subscription(name)]; err != nil {
				return err
			}
		}
	}
	return nil
}

// copyEvent returns the writes that give each subscription on the receipt its copy of event i.
func (f *fanOut) copyEvent(i int, receipt *pb.Receipt, now time.Time) (writes []write) {
	for _, name := range receipt.GetSubscriptions() {
		sub := f.endpoint.Subscription(name)
		if sub == nil {
			continue // It has been removed since the event first arrived.
		}
		c := &eventCopy{position: i, subscription: sub, enqueue: event.Enqueue{
			Token: f.token, TTL: f.ttl, Retry: sub.Retry, Type: f.result.Events[i].Type, Payload: f.payloads[i], Refusal: f.full[sub],
			Order: joinOrder(f.joiner, sub, f.reader(i), now), KeepUntil: f.keepUntil,
		}}
		f.copies = append(f.copies, c)
		writes = append(writes, write{event.Key{Namespace: sub.Namespace, ID: f.keys[i].ID}, c.write})
	}
	return writes
}

// copiesInHistory lists the copies on a receipt for the event's entry in history.
func (f *fanOut) copiesInHistory(receipt *pb.Receipt) (copies []history.Copy) {
	for _, name := range receipt.GetSubscriptions() {
		if sub := f.endpoint.Subscription(name); sub != nil {
			copies = append(copies, history.Copy{Namespace: sub.Namespace, Missed: f.full[sub] != nil})
		}
	}
	return copies
}

// write does not fail for a full subscription, so that the other copies are still stored.
func (c *eventCopy) write(stored []byte, now time.Time) (*event.Row, error) {
	return event.Apply(stored, now, func(r *event.Record) error {
		c.duplicate, c.refusal = r.Enqueue(c.enqueue, inOrder(now, c.position))
		return nil
	})
}

// finish runs once every copy is durable. If a subscription was full it fails, so
// that the sender tries again, or else it reports the copy that needs a replay.
func (f *fanOut) finish(receipts []*pb.Receipt) (_ []*pb.Receipt, refusal error) {
	for _, c := range f.copies {
		switch {
		case c.refusal != nil && f.isRepeatable():
			refusal = cmp.Or(refusal, c.refusal)
		case c.refusal != nil:
			f.service.opts.Observer.Missed(c.subscription.Namespace)
		case !c.duplicate:
			receipts[c.position].Duplicate = false // This repeat finished a fan-out that was cut short.
		}
		if key := c.enqueue.Order.Key; key != "" {
			f.service.sequencer.Changed(order.Key{Namespace: c.subscription.Namespace, Value: key})
		}
	}
	return receipts, refusal
}
