package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/endpoints"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// defaultKeepOld is how long a secret stays in use after it was rotated.
const defaultKeepOld = 24 * time.Hour

// PutEndpoint creates an endpoint, or replaces its definition.
func (s *Service) PutEndpoint(ctx context.Context, call Call, req *pb.PutEndpointRequest) (*pb.PutEndpointResponse, error) {
	given, err := parseDefinition(req.GetDefinition())
	if err != nil {
		return nil, err
	}
	stored, generated, err := s.redefine(ctx, call, req.GetEndpoint(), false, func(old *endpoints.Stored) (*config.Definition, error) {
		if req.IfVersion != nil && req.GetIfVersion() != old.Version() {
			return nil, endpoints.ErrChanged
		}
		return given.Copy(), nil
	})
	if err != nil {
		return nil, err
	}
	return &pb.PutEndpointResponse{Endpoint: s.describeEndpoint(stored), GeneratedSecrets: generated}, nil
}

// PutSubscription creates one subscription, or replaces its definition.
func (s *Service) PutSubscription(ctx context.Context, call Call, req *pb.PutSubscriptionRequest) (*pb.PutSubscriptionResponse, error) {
	name := req.GetSubscription()
	given, err := parseDefinition(req.GetDefinition())
	if err = cmp.Or(err, checkText("subscription", name, limit.Namespace)); err != nil {
		return nil, err
	}
	stored, generated, err := s.edit(ctx, call, req.GetEndpoint(), false, func(d *config.Definition) error {
		d.SetSubscription(name, given.Copy())
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &pb.PutSubscriptionResponse{
		Subscription: s.describeSubscription(stored, stored.Definition.Redacted(), stored.Endpoint.Subscription(name)), GeneratedSecrets: generated,
	}, nil
}

// DeleteSubscription deletes one subscription with its events.
func (s *Service) DeleteSubscription(ctx context.Context, call Call, req *pb.DeleteSubscriptionRequest) (*pb.DeleteSubscriptionResponse, error) {
	_, _, err := s.edit(ctx, call, req.GetEndpoint(), req.GetForce(), func(d *config.Definition) error {
		if d.Subscription(req.GetSubscription()) == nil {
			return unknownSubscription(req)
		}
		d.DeleteSubscription(req.GetSubscription())
		return nil
	})
	return &pb.DeleteSubscriptionResponse{}, err
}

// RotateSecret adds a secret, and sets the time at which the older ones expire.
func (s *Service) RotateSecret(ctx context.Context, call Call, req *pb.RotateSecretRequest) (*pb.RotateSecretResponse, error) {
	owner := config.SecretOwner{Subscription: req.GetSubscription(), Forward: req.GetForward()}
	rotation, err := s.readRotation(req)
	if err != nil {
		return nil, err
	}
	stored, generated, err := s.edit(ctx, call, req.GetEndpoint(), false, func(d *config.Definition) error {
		if owner.Subscription != "" && d.Subscription(owner.Subscription) == nil {
			return unknownSubscription(req)
		}
		return d.Rotate(owner, rotation)
	})
	if err != nil {
		return nil, err
	}
	resp := &pb.RotateSecretResponse{Secrets: describeSecrets(stored.Definition, owner)}
	if len(generated) > 0 {
		resp.GeneratedSecret = generated[0]
	}
	return resp, nil
}

func (s *Service) readRotation(req *pb.RotateSecretRequest) (r config.Rotation, err error) {
	r = config.Rotation{Value: req.GetValue(), Generate: req.GetGenerate(), Now: s.opts.Now(), KeepOld: defaultKeepOld}
	if req.GetKeepOld() != nil {
		r.KeepOld, err = duration("keep_old", req.GetKeepOld(), 0, limit.TTL)
	}
	switch {
	case req.GetForward() && req.GetSubscription() != "":
		return r, invalid("forward and subscription name different secrets: give one of the two")
	case r.Value != "" && r.Generate != "":
		return r, invalid("value and generate contradict each other: give one of the two")
	}
	return r, cmp.Or(err, checkText("value", r.Value, limit.Definition), checkText("generate", r.Generate, limit.Token))
}

// DeleteEndpoint deletes an endpoint. Its data is purged in the background.
func (s *Service) DeleteEndpoint(ctx context.Context, call Call, req *pb.DeleteEndpointRequest) (*pb.DeleteEndpointResponse, error) {
	name := req.GetEndpoint()
	return &pb.DeleteEndpointResponse{}, s.change(ctx, name, func(old *endpoints.Stored) (again bool, err error) {
		if old == nil {
			return false, unknownEndpoint(name)
		}
		if !req.GetForce() {
			if err := s.checkEndpointEmpty(ctx, call, old); err != nil {
				return false, err
			}
		}
		err = s.endpoints.Delete(ctx, old)
		return errors.Is(err, endpoints.ErrChanged), err
	})
}

// RewrapEndpoints encrypts every stored endpoint with the newest key.
func (s *Service) RewrapEndpoints(ctx context.Context, _ Call, _ *pb.RewrapEndpointsRequest) (*pb.RewrapEndpointsResponse, error) {
	count, err := s.endpoints.Rewrap(ctx)
	if err != nil {
		return nil, err
	}
	newest := s.opts.Keyring().Newest()
	inUse, err := s.endpoints.KeysInUse(ctx)
	others := slices.DeleteFunc(inUse, func(id string) bool { return id == newest })
	return &pb.RewrapEndpointsResponse{Count: uint64(count), KeyId: newest, OtherKeyIds: others}, err
}

func parseDefinition(text string) (*config.Definition, error) {
	if !utf8.ValidString(text) {
		return nil, invalid("definition is not UTF-8: save it in that encoding")
	}
	if err := checkSize("definition", len(text), limit.Definition); err != nil {
		return nil, err
	}
	return config.ParseDefinition([]byte(text))
}
