package service

import (
	"context"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/inboxes"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// shownBlockedKeys is how many of an inbox's blocked keys its status names.
const shownBlockedKeys = 20

// Status tells how full each of the caller's inboxes is.
func (s *Service) Status(ctx context.Context, call Call, req *pb.StatusRequest) (*pb.StatusResponse, error) {
	switch order := req.GetOrder(); {
	case pb.StatusOrder_name[int32(order)] == "":
		return nil, invalid("the order is not one that this server knows")
	case order != pb.StatusOrder_STATUS_ORDER_UNSPECIFIED && req.GetPageToken() != "":
		return nil, invalid("only the order by name has pages: leave out page_token, and raise page_size or give a prefix")
	}
	page, err := s.inboxes.Page(ctx, inboxes.Query{
		Caller: call.Caller, Prefix: req.GetPrefix(), Order: req.GetOrder(), After: req.GetPageToken(), Limit: int(req.GetPageSize()),
	})
	if err != nil {
		return nil, err
	}
	resp := &pb.StatusResponse{Namespaces: make([]*pb.NamespaceStatus, len(page.Inboxes)), NextPageToken: page.Next, Totals: page.Totals}
	return resp, event.ForEach(ctx, len(page.Inboxes), func(ctx context.Context, i int) (err error) {
		inbox := page.Inboxes[i]
		resp.Namespaces[i], err = s.inboxStatus(ctx, inbox.Name, inbox.Counts)
		if owner := s.endpoints.OwnerName(inbox.Name); err == nil && call.Caller.MayUse(owner) {
			resp.Namespaces[i].Endpoint = owner
		}
		return err
	})
}

// inboxStatus reads only the lanes that have rows.
func (s *Service) inboxStatus(ctx context.Context, namespace string, c event.Counts) (*pb.NamespaceStatus, error) {
	sub := s.endpoints.Subscription(namespace)
	status := &pb.NamespaceStatus{Namespace: namespace, Subscription: sub != nil, Pause: s.pauseOf(namespace)}
	status.Pushed, status.Hold = s.isPushed(namespace), s.holdOf(namespace)
	if c.Rows[event.LeasedLane] > 0 {
		moved, _, err := s.expireLeases(ctx, namespace)
		// A full disk is just when an operator needs the figures.
		if err != nil && fault.ReasonOf(err) != fault.DiskFull {
			return nil, err
		}
		c = c.Plus(moved, 1)
		if err := s.findLongestRunning(ctx, status); err != nil {
			return nil, err
		}
	}
	if c.Rows[event.QueuedLane] > 0 {
		head, err := s.opts.Store.Scan(ctx, event.Range{Namespace: namespace, Lane: event.QueuedLane, Limit: 1})
		if err != nil {
			return nil, err
		}
		status.OldestAge = durationOrNil(-untilFirst(head))
	}
	if c.Rows[event.DeadLane] > 0 && (c.Rows[event.WaitingLane] > 0 || sub != nil && sub.OrderBy != nil) {
		if err := s.findBlockedKeys(ctx, status); err != nil {
			return nil, err
		}
	}
	status.Waiting = uint64(c.Rows[event.WaitingLane])
	status.Queued = uint64(c.Rows[event.QueuedLane])
	status.Processing = uint64(max(0, c.Rows[event.LeasedLane]))
	status.Dead = uint64(c.Rows[event.DeadLane])
	return status, nil
}

func (s *Service) findBlockedKeys(ctx context.Context, status *pb.NamespaceStatus) error {
	page, found, err := s.readRange(ctx, event.Range{Namespace: status.GetNamespace(), Lane: event.DeadLane, Limit: limit.Page})
	for i, r := range found.Records {
		if r.State == event.Dead && r.IsHead() {
			if status.BlockedKeyCount++; len(status.BlockedKeys) < shownBlockedKeys {
				id, replay := event.SplitID(page.Places[i].ID)
				status.BlockedKeys = append(status.BlockedKeys, &pb.BlockedKey{OrderKey: r.Order().Key, EventId: id, Replay: replay})
			}
		}
	}
	return err
}

// readRange returns the places in a range, and the record at each.
func (s *Service) readRange(ctx context.Context, r event.Range) (page event.Page, found event.Snapshot, err error) {
	if page, err = s.opts.Store.Scan(ctx, r); err == nil {
		found, err = event.Get(ctx, s.opts.Store, event.KeysAt(r.Namespace, page.Places)).Wait(ctx)
	}
	return page, found, err
}

// findLongestRunning reads every event under a lease, of which there are only as many as handlers.
func (s *Service) findLongestRunning(ctx context.Context, status *pb.NamespaceStatus) error {
	var longest time.Duration
	for leased := (event.Range{Namespace: status.GetNamespace(), Lane: event.LeasedLane, Limit: limit.Page}); ; {
		page, found, err := s.readRange(ctx, leased)
		if err != nil {
			return err
		}
		for i, r := range found.Records {
			if running := found.Now.Sub(r.ClaimedAt); r.State == event.Processing && running > longest {
				longest, status.LongestRunning = running, durationOrNil(running)
				status.LongestRunningEventId, status.LongestRunningReplay = event.SplitID(page.Places[i].ID)
			}
		}
		if len(page.Places) < leased.Limit {
			return nil
		}
		leased.After = page.Places[len(page.Places)-1]
	}
}
