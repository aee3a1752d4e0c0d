package service

import (
	"context"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// Sign makes the headers that a sender attaches.
func (s *Service) Sign(ctx context.Context, req *pb.SignRequest) (*pb.SignResponse, error) {
	now := time.Now()
	signedAt, err := moment("signed_at", req.GetSignedAt(), now)
	if err != nil {
		return nil, err
	}
	if err := checkText("event_id", req.GetEventId(), limit.EventID); err != nil {
		return nil, err
	}
	request, err := checkRequest(req)
	if err != nil {
		return nil, err
	}
	endpoint, err := s.endpoint(ctx, s.opts.Config(), req, 0)
	if err != nil {
		return nil, err
	}
	if !endpoint.Sign {
		return nil, fault.New(fault.SignDisabled,
			"endpoint %q only receives, and signing for it would forge deliveries: set \"sign: true\" on it if you are the sender",
			endpoint.Name)
	}
	passIfCostly(ctx, endpoint, request)
	signed, err := endpoint.Scheme.Sign(request, req.GetEventId(), signedAt, now)
	if err != nil {
		return nil, err
	}
	return &pb.SignResponse{Headers: signed.Headers, Body: signed.Body, EventId: signed.EventID}, nil
}
