package service

import (
	"context"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/fault"
)

// PauseSubscription stops a subscription's events from being pulled or pushed.
func (s *Service) PauseSubscription(ctx context.Context, _ Call, req *pb.PauseSubscriptionRequest) (*pb.PauseSubscriptionResponse, error) {
	sub, err := s.namedSubscription(req)
	if err != nil {
		return nil, err
	}
	return &pb.PauseSubscriptionResponse{}, s.endpoints.Pause(ctx, sub.Namespace, shortText(req.GetReason()))
}

// ResumeSubscription ends a pause.
func (s *Service) ResumeSubscription(ctx context.Context, _ Call, req *pb.ResumeSubscriptionRequest) (*pb.ResumeSubscriptionResponse, error) {
	sub, err := s.namedSubscription(req)
	if err != nil {
		return nil, err
	}
	return &pb.ResumeSubscriptionResponse{}, s.endpoints.Resume(ctx, sub.Namespace)
}

// subscriptionRequest is a request that names one subscription.
type subscriptionRequest interface {
	GetEndpoint() string
	GetSubscription() string
}

func (s *Service) namedSubscription(req subscriptionRequest) (*config.Subscription, error) {
	endpoint, err := s.namedEndpoint(req.GetEndpoint())
	if err != nil {
		return nil, err
	}
	if sub := endpoint.Subscription(req.GetSubscription()); sub != nil {
		return sub, nil
	}
	return nil, unknownSubscription(req)
}

func unknownSubscription(req subscriptionRequest) error {
	return fault.New(fault.UnknownSubscription, "endpoint %q has no subscription %.64q: check its spelling", req.GetEndpoint(), req.GetSubscription())
}

// checkNotSubscription keeps everything but fan-out and replay from writing to a subscription's inbox.
func (s *Service) checkNotSubscription(namespace string) error {
	if !s.endpoints.IsSubscription(namespace) {
		return nil
	}
	return fault.New(fault.NamespaceReserved,
		"namespace %.64q is a subscription's inbox, which only its endpoint fills: enqueue with no namespace, and pull from this one", namespace)
}

// isPullable reports whether workers may take the namespace's events now.
func (s *Service) isPullable(namespace string) bool {
	_, paused := s.endpoints.Paused(namespace)
	return !paused && !s.endpoints.IsWithheld(namespace) && !s.isPushed(namespace)
}

func (s *Service) pauseOf(namespace string) *pb.Pause {
	if p, paused := s.endpoints.Paused(namespace); paused {
		return &pb.Pause{Since: storedTime(p.Since), Reason: p.Reason}
	}
	return nil
}

// isPushed reports whether the namespace is the inbox of a subscription that has a push.
func (s *Service) isPushed(namespace string) bool {
	sub := s.endpoints.Subscription(namespace)
	return sub != nil && sub.Push != nil
}

// checkNotPushed refuses a Pull that would compete with the push worker.
func (s *Service) checkNotPushed(namespace string) error {
	if !s.isPushed(namespace) {
		return nil
	}
	return fault.New(fault.NamespaceReserved,
		"the events of %.64q are pushed to a URL: remove the subscription's push, or add another subscription to pull from", namespace)
}

func (s *Service) holdOf(namespace string) *pb.Hold {
	if h, held := s.endpoints.Held(namespace); held {
		return &pb.Hold{Since: storedTime(h.Since), Reason: h.Reason}
	}
	return nil
}
