package service

import (
	"context"
	"slices"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
)

// GetEvent tells what is known of one event.
func (s *Service) GetEvent(ctx context.Context, call Call, req *pb.GetEventRequest) (*pb.GetEventResponse, error) {
	key, err := keyOf(req)
	if err != nil {
		return nil, err
	}
	found, err := event.Get(ctx, s.opts.Store, []event.Key{key}).Wait(ctx)
	if err != nil {
		return nil, err
	}
	r := found.Records[0]
	if err := r.Known(); err != nil {
		return nil, err
	}
	v := newView(key, r)
	if !call.Caller.Has(auth.Inbox) {
		for _, attempt := range v.event.GetErrors() {
			if push := attempt.GetPush(); push != nil {
				push.Reply = nil // A reply may repeat the payload.
			}
		}
	} else if r.Inbox != nil {
		err = s.addPayloads(ctx, call, []*view{v})
	}
	return &pb.GetEventResponse{Event: v.event}, err
}

// ForgetEvent lets a completed event be delivered again.
func (s *Service) ForgetEvent(ctx context.Context, call Call, req *pb.ForgetEventRequest) commit.Pending[*pb.ForgetEventResponse] {
	return commit.Chain(s.forgetCopies(ctx, call, req), func(forgotten []bool) commit.Pending[*pb.ForgetEventResponse] {
		forget := func(_ int, r *event.Record, _ time.Time) (none struct{}, _ error) {
			if r.State == event.Unknown && slices.Contains(forgotten, true) {
				return none, nil // A copy had outlived this record.
			}
			return none, r.Forget()
		}
		return updateOne(ctx, s, req, forget, func(struct{}) *pb.ForgetEventResponse { return &pb.ForgetEventResponse{} })
	})
}

// forgetCopies forgets the completed copies of an event in an endpoint's own namespace, because they would
// take its next delivery for a duplicate. It reports for each subscription whether there was such a copy.
func (s *Service) forgetCopies(ctx context.Context, call Call, req *pb.ForgetEventRequest) commit.Pending[[]bool] {
	key, err := keyOf(req)
	if err != nil {
		return commit.Failed[[]bool](err)
	}
	copies := keysOfCopies(s.endpoints.Get(key.Namespace), []event.Key{key})
	for _, c := range copies {
		if !call.Caller.MayUse(c.Namespace) {
			return commit.Failed[[]bool](beyondNames(call, "the event may have a copy in", key.Namespace))
		}
	}
	return event.Update(ctx, s.opts.Store, copies, func(_ int, r *event.Record, _ time.Time) (bool, error) { return r.Forget() == nil, nil })
}
