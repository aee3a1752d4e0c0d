package service

import (
	"context"
	"slices"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/push"
)

// probeChoices is how many events at each end of the queue a probe chooses from.
const probeChoices = 32

// pushInbox gives the push worker the leases that Pull gives other workers.
type pushInbox struct{ *Service }

// ownMemory is the Memory of a caller that bounds its memory itself.
type ownMemory struct{}

func (ownMemory) ReserveReply(context.Context, int) error { return nil }

// NonEmpty implements push.Inbox.
func (s pushInbox) NonEmpty(ctx context.Context) (namespaces []string, _ error) {
	counts, err := s.opts.Store.Counts(ctx, "")
	for namespace, c := range counts {
		if mayBecomeDue(c) {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces, err
}

// Lease implements push.Inbox.
func (s pushInbox) Lease(ctx context.Context, req push.LeaseRequest) ([]*pb.Delivery, time.Duration, error) {
	call, want := Call{Memory: ownMemory{}}, pull{n: req.Most, lease: req.Lease, admitPush: req.Admit}
	if req.Probe {
		keys, next, err := s.leastTried(ctx, req.Namespace)
		if err != nil {
			return nil, 0, err
		}
		deliveries, err := s.lease(ctx, call, keys, want)
		return deliveries, next, err
	}
	deliveries, next, err := s.pullDue(ctx, call, []string{req.Namespace}, want)
	if err != nil {
		return nil, 0, err
	}
	return deliveries, next[0], nil
}

// leastTried returns the event with the fewest attempts among the oldest and the newest
// that are due, so that events which always fail cannot keep a subscription held.
func (s pushInbox) leastTried(ctx context.Context, namespace string) (_ []event.Key, next time.Duration, _ error) {
	pages, nextExpiry, err := s.scanQueues(ctx, []string{namespace}, probeChoices)
	if err != nil {
		return nil, 0, err
	}
	oldest := pages[0]
	next, places := min(nextExpiry[0], untilFirst(oldest)), dueBy(oldest.Places, oldest.Now)
	if len(places) == 0 {
		return nil, next, nil
	}
	newest, err := s.opts.Store.Scan(ctx, event.Range{
		Namespace: namespace, Lane: event.QueuedLane, After: event.Place{Due: oldest.Now}, Reverse: true, Limit: probeChoices,
	})
	if err != nil {
		return nil, 0, err
	}
	keys := event.KeysAt(namespace, slices.Concat(places, newest.Places))
	found, err := event.Get(ctx, s.opts.Store, keys).Wait(ctx)
	if err != nil {
		return nil, 0, err
	}
	least := -1
	for i, r := range found.Records {
		if r.IsDue(found.Now) && (least < 0 || r.Attempt < found.Records[least].Attempt) {
			least = i
		}
	}
	if least < 0 {
		return nil, next, s.repairQueue(ctx, keys, len(places))
	}
	return keys[least : least+1], next, nil
}

// Record implements push.Inbox. An event has several outcomes if its lease expired and it was leased again.
func (s pushInbox) Record(ctx context.Context, outcomes []push.Outcome) error {
	var keys []event.Key
	positions := make(map[event.Key][]int, len(outcomes))
	for i, o := range outcomes {
		if positions[o.Key] == nil {
			keys = append(keys, o.Key)
		}
		positions[o.Key] = append(positions[o.Key], i)
	}
	applied, states := make([]bool, len(outcomes)), make([]event.State, len(outcomes))
	_, err := update(ctx, s.Service, keys, func(k int, r *event.Record, now time.Time) (none struct{}, _ error) {
		for _, i := range positions[keys[k]] {
			applied[i] = r.EndPush(outcomes[i].PushOutcome, now)
			states[i] = r.State
		}
		return none, nil
	}).Wait(ctx)
	if err != nil {
		return err
	}
	for i, o := range outcomes {
		switch {
		case !applied[i] || o.Ending == event.PushNotSent:
		case o.Ending == event.PushCompleted:
			s.opts.Observer.Completed(o.Key.Namespace, o.Result.Took)
		default:
			s.opts.Observer.Failed(o.Key.Namespace, states[i])
		}
	}
	return nil
}
