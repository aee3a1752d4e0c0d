package service

import (
	"context"
	"slices"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
)

// Enqueue verifies a delivery and keeps each of its events in the inbox, or in
// the inbox of each subscription that matches it.
func (s *Service) Enqueue(ctx context.Context, call Call, req *pb.EnqueueRequest) commit.Pending[*pb.EnqueueResponse] {
	token, err := tokenOrNew("request_token", req.GetRequestToken())
	if err != nil {
		return commit.Failed[*pb.EnqueueResponse](err)
	}
	return commit.Chain(s.accept(ctx, call, req, token), func(in *intake) commit.Pending[*pb.EnqueueResponse] {
		ack := in.ack()
		resp := &pb.EnqueueResponse{Verification: in.verdict, Ack: ack, HttpStatus: ack.GetStatus()}
		if len(in.keys) == 0 {
			return commit.Ready(resp, nil)
		}
		fanOut := req.GetNamespace() == "" && len(in.endpoint.Subscriptions) > 0
		return commit.Then(s.enqueue(ctx, in, event.NewToken(token), fanOut), func(receipts []*pb.Receipt) (*pb.EnqueueResponse, error) {
			resp.Receipts = receipts
			return resp, nil
		})
	})
}

// enqueue stores a delivery's events, and returns a receipt for each.
func (s *Service) enqueue(ctx context.Context, in *intake, token event.Token, fanOut bool) commit.Pending[[]*pb.Receipt] {
	payloads, err := in.payloads(ctx)
	if err != nil {
		return commit.Failed[[]*pb.Receipt](err)
	}
	in.keepUntil = s.keepUntil(in.endpoint)
	store := s.enqueueOnce
	if fanOut {
		store = s.fanOut
	}
	return commit.Then(store(ctx, in, token, payloads), func(receipts []*pb.Receipt) ([]*pb.Receipt, error) {
		for i, key := range in.keys {
			if receipts[i] == nil { // Its ID came earlier in the same delivery.
				receipts[i] = &pb.Receipt{Duplicate: true}
			}
			receipts[i].EventId = key.ID
			status := event.Claimed
			if receipts[i].GetDuplicate() {
				status = event.Duplicate
			}
			s.opts.Observer.Arrived(in.namespace, status)
		}
		s.countDelivery(in.delivery, slices.ContainsFunc(receipts, func(r *pb.Receipt) bool { return !r.GetDuplicate() }))
		return receipts, nil
	})
}

// enqueueOnce stores each event in the delivery's own namespace.
func (s *Service) enqueueOnce(ctx context.Context, in *intake, token event.Token, payloads [][]byte) commit.Pending[[]*pb.Receipt] {
	return commit.Chain(s.checkBacklog(ctx, in, in.namespace, nil), func(full error) commit.Pending[[]*pb.Receipt] {
		enqueue := func(i int, r *event.Record, now time.Time) (*pb.Receipt, error) {
			duplicate, err := r.Enqueue(event.Enqueue{
				Token: token, TTL: in.ttl, Retry: in.endpoint.Retry, Type: in.result.Events[i].Type, Payload: payloads[i], Refusal: full,
				KeepUntil: in.keepUntil,
			}, inOrder(now, i))
			return &pb.Receipt{Duplicate: duplicate}, err
		}
		return storeWithHistory(ctx, s, in, payloads, enqueue, nil, onlyCopy[*pb.Receipt](in))
	})
}

// inOrder puts a delivery's events a microsecond apart, so that they are pulled in the order they were sent.
func inOrder(now time.Time, i int) time.Time { return now.Add(time.Duration(i) * time.Microsecond) }
