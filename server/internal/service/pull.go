package service

import (
	"cmp"
	"context"
	"strings"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// pull is what a worker asks for.
type pull struct {
	// n is the most events to lease.
	n     int
	lease time.Duration
	// deadline is when to stop waiting for the first event.
	deadline time.Time
	// admitPush is set only by the push worker, and says whether it has memory for an event.
	admitPush func(size int) bool
}

// Pull leases the events that are due, waiting for the first if there is none.
func (s *Service) Pull(ctx context.Context, call Call, req *pb.PullRequest) (*pb.PullResponse, error) {
	namespace := req.GetNamespace()
	if err := checkNamespace(namespace); err != nil {
		return nil, err
	}
	lease, err := duration("lease", req.GetLease(), defaultLease, limit.Lease)
	if err != nil {
		return nil, err
	}
	wait, err := duration("wait", req.GetWait(), 0, limit.Wait)
	if err != nil {
		return nil, err
	}
	want := pull{n: int(min(cmp.Or(req.GetMaxEvents(), 1), limit.Page)), lease: lease, deadline: time.Now().Add(wait)}
	resp := &pb.PullResponse{}
	switch {
	case strings.HasSuffix(namespace, "/*"):
		resp.Deliveries, err = s.pullPrefix(ctx, call, strings.Clone(strings.TrimSuffix(namespace, "*")), want)
	case strings.HasSuffix(namespace, "*"):
		err = invalid(`a * in a namespace must follow a slash, as in "tenants/*"`)
	default:
		resp.Deliveries, err = s.pullOne(ctx, call, namespace, want)
	}
	return resp, err
}

func (s *Service) pullOne(ctx context.Context, call Call, namespace string, want pull) ([]*pb.Delivery, error) {
	for {
		if err := s.checkNotPushed(namespace); err != nil {
			return nil, err
		}
		changed, next := s.changes.Watch(namespace), never
		if s.isPullable(namespace) {
			deliveries, nextOfEach, err := s.pullDue(ctx, call, []string{namespace}, want)
			if err != nil || len(deliveries) > 0 {
				return deliveries, err
			}
			if next = nextOfEach[0]; next <= 0 {
				continue // Other pulls took what was due, and there may be more behind it.
			}
		}
		if again, err := s.await(ctx, changed, next, want.deadline); !again {
			return nil, err
		}
	}
}

// await waits for a change, for at most a while, and reports whether the pull should look again.
func (s *Service) await(ctx context.Context, changed <-chan struct{}, most time.Duration, deadline time.Time) (again bool, err error) {
	left := time.Until(deadline)
	if left <= 0 {
		return false, nil
	}
	select {
	case <-changed:
	case <-time.After(min(most, left)):
	case <-s.opts.Stopping:
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
	return true, nil
}

// pullDue leases the events that are due, an equal number from each of at most
// want.n namespaces. It also says how long until each may have another event due.
func (s *Service) pullDue(ctx context.Context, call Call, namespaces []string, want pull) ([]*pb.Delivery, []time.Duration, error) {
	if len(namespaces) == 0 {
		return nil, nil, nil
	}
	each := want.n / len(namespaces)
	pages, next, err := s.scanQueues(ctx, namespaces, each)
	if err != nil {
		return nil, nil, err
	}
	reserved := s.pulls.begin()
	defer reserved.release()
	tried := make([][]event.Key, len(namespaces))
	for i, page := range pages {
		tried[i] = reserved.add(namespaces[i], dueBy(page.Places, page.Now), each)
		next[i] = min(next[i], untilFirst(page))
	}
	if len(reserved.keys) == 0 {
		return nil, next, reserved.awaitOthers(ctx)
	}
	deliveries, err := s.lease(ctx, call, reserved.keys, want)
	if err == nil && len(deliveries) < len(reserved.keys) {
		err = event.ForEach(ctx, len(namespaces), func(ctx context.Context, i int) error {
			return s.repairQueue(ctx, tried[i], len(pages[i].Places))
		})
	}
	if len(deliveries) > 0 {
		err = nil // The leases stand, and the next pull tries a failed repair again.
	}
	return deliveries, next, err
}

// repairQueue is event.Repair for some keys of one namespace that were among the first n of its queue.
func (s *Service) repairQueue(ctx context.Context, keys []event.Key, n int) (err error) {
	if len(keys) > 0 {
		_, err = event.Repair(ctx, s.opts.Store, event.Range{Namespace: keys[0].Namespace, Lane: event.QueuedLane, Limit: n}, keys)
	}
	return err
}

// scanQueues returns enough of the front of each namespace's queue to find n events that
// no other pull has reserved, and how long until its next lease may expire.
func (s *Service) scanQueues(ctx context.Context, namespaces []string, n int) (pages []event.Page, nextExpiry []time.Duration, err error) {
	pages, nextExpiry = make([]event.Page, len(namespaces)), make([]time.Duration, len(namespaces))
	err = event.ForEach(ctx, len(namespaces), func(ctx context.Context, i int) (err error) {
		if _, nextExpiry[i], err = s.expireLeases(ctx, namespaces[i]); err != nil {
			return err
		}
		queue := event.Range{Namespace: namespaces[i], Lane: event.QueuedLane, Limit: n + s.pulls.count(namespaces[i])}
		pages[i], err = s.opts.Store.Scan(ctx, queue)
		return err
	})
	return pages, nextExpiry, err
}
