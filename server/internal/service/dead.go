package service

import (
	"cmp"
	"context"
	"math"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/order"
)

// RedriveEvents queues dead events again.
func (s *Service) RedriveEvents(ctx context.Context, _ Call, req *pb.RedriveEventsRequest) (*pb.RedriveEventsResponse, error) {
	count, err := s.actOn(ctx, req, (*event.Record).Redrive)
	return &pb.RedriveEventsResponse{Count: count}, err
}

// DiscardEvents deletes events unhandled.
func (s *Service) DiscardEvents(ctx context.Context, _ Call, req *pb.DiscardEventsRequest) (*pb.DiscardEventsResponse, error) {
	count, err := s.actOn(ctx, req, func(r *event.Record, _ time.Time) bool {
		// "All" means the dead: one that has just been redriven is spared.
		return (!req.GetAll() || r.State == event.Dead) && r.Discard()
	})
	return &pb.DiscardEventsResponse{Count: count}, err
}

// choice is how a request picks events from an inbox.
type choice interface {
	GetNamespace() string
	GetEventIds() []string
	GetReplay() uint32
	GetAll() bool
	GetDryRun() bool
	GetLimit() uint32
}

// action changes a record, if it applies to it.
type action func(*event.Record, time.Time) (applied bool)

func (s *Service) actOn(ctx context.Context, c choice, act action) (uint32, error) {
	keys, err := chosenKeys(c)
	if err != nil {
		return 0, err
	}
	if _, _, err := s.expireLeases(ctx, c.GetNamespace()); err != nil {
		return 0, err
	}
	if !c.GetAll() {
		return s.actOnKeys(ctx, keys, act, c.GetDryRun())
	}
	most := cmp.Or(c.GetLimit(), math.MaxUint32)
	if c.GetDryRun() {
		counts, err := s.opts.Store.Count(ctx, c.GetNamespace()).Wait(ctx)
		return uint32(min(counts.Rows[event.DeadLane], int64(most))), err
	}
	return s.actOnDead(ctx, c.GetNamespace(), most, act)
}

func chosenKeys(c choice) ([]event.Key, error) {
	ids := c.GetEventIds()
	if c.GetAll() == (len(ids) > 0) {
		return nil, invalid("give either event_ids, or all for every dead event")
	}
	if c.GetAll() && c.GetReplay() > 0 {
		return nil, invalid("replay goes with event_ids: all takes every dead event, whether it is a replay or not")
	}
	if len(ids) > limit.DeliveryEvents {
		return nil, invalid("there are %d event_ids, and the limit is %d: split them between calls", len(ids), limit.DeliveryEvents)
	}
	keys := make([]event.Key, len(ids))
	for i, id := range ids {
		var err error
		if keys[i], err = checkKey(c.GetNamespace(), id); err != nil {
			return nil, err
		}
		keys[i] = keys[i].ReplayKey(c.GetReplay())
	}
	return keys, checkNamespace(c.GetNamespace())
}

// actOnDead stops at the events that died after it began, or a redrive could
// chase failing events for ever.
func (s *Service) actOnDead(ctx context.Context, namespace string, most uint32, act action) (count uint32, err error) {
	var began time.Time
	for after := (event.Place{}); count < most; {
		dead := event.Range{Namespace: namespace, Lane: event.DeadLane, After: after, Limit: int(min(most-count, limit.Page))}
		page, err := s.opts.Store.Scan(ctx, dead)
		began = cmp.Or(began, page.Now)
		places := dueBy(page.Places, began)
		if err != nil || len(places) == 0 {
			return count, err
		}
		keys := event.KeysAt(namespace, places)
		if _, err := event.Repair(ctx, s.opts.Store, dead, keys); err != nil {
			return count, err
		}
		n, err := s.actOnKeys(ctx, keys, act, false)
		if err != nil {
			return count, err
		}
		count, after = count+n, places[len(places)-1]
	}
	return count, nil
}

func (s *Service) actOnKeys(ctx context.Context, keys []event.Key, act action, dryRun bool) (count uint32, err error) {
	found, err := event.Get(ctx, s.opts.Store, keys).Wait(ctx)
	if err != nil {
		return 0, err
	}
	if dryRun {
		for _, i := range firstOfEach(keys) {
			if act(found.Records[i], found.Now) {
				count++
			}
		}
		return count, nil
	}
	rejoinAt, err := s.rejoinTimes(ctx, keys, found)
	if err != nil {
		return 0, err
	}
	applied, err := updateDistinct(ctx, s, keys, func(i int, r *event.Record, now time.Time) (bool, error) {
		return act(r, cmp.Or(rejoinAt[i], now)), nil
	}).Wait(ctx)
	for _, yes := range applied {
		if yes {
			count++
		}
	}
	return count, err
}

// rejoinTimes returns when each event that a redrive would put at the back of its ordering key joins
// it, and the zero time for the others. The events of one key join it in the order of keys.
func (s *Service) rejoinTimes(ctx context.Context, keys []event.Key, found event.Snapshot) ([]time.Time, error) {
	var positions []int
	var orderKeys []order.Key
	for i, r := range found.Records {
		if r.Order().SkipDead {
			positions, orderKeys = append(positions, i), append(orderKeys, order.Key{Namespace: keys[i].Namespace, Value: r.Order().Key})
		}
	}
	joiner, err := order.NewJoiner(s.opts.Store, orderKeys).Wait(ctx)
	if err != nil {
		return nil, err
	}
	times := make([]time.Time, len(keys))
	for n, i := range positions {
		times[i] = joiner.Join(orderKeys[n], found.Now)
	}
	return times, nil
}
