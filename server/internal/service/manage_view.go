package service

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/endpoints"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// GetEndpoint describes an endpoint as it is in the store now.
func (s *Service) GetEndpoint(ctx context.Context, _ Call, req *pb.GetEndpointRequest) (*pb.GetEndpointResponse, error) {
	if err := checkText("endpoint", req.GetEndpoint(), limit.Namespace); err != nil {
		return nil, err
	}
	stored, err := s.endpoints.Read(ctx, req.GetEndpoint())
	if err != nil || stored == nil {
		return nil, cmp.Or(err, unknownEndpoint(req.GetEndpoint()))
	}
	return &pb.GetEndpointResponse{Endpoint: s.describeEndpoint(stored)}, nil
}

// ListEndpoints pages through the endpoints that the caller may use.
func (s *Service) ListEndpoints(ctx context.Context, call Call, req *pb.ListEndpointsRequest) (*pb.ListEndpointsResponse, error) {
	if err := call.Memory.ReserveReply(ctx, limit.Reply); err != nil {
		return nil, err
	}
	most := pageSize(req.GetPageSize())
	names := s.endpoints.Names(strings.TrimSuffix(req.GetPrefix(), "*"), req.GetPageToken(), most+1, call.Caller.MayUse)
	resp, size := &pb.ListEndpointsResponse{}, 0
	if len(names) > most {
		names, resp.NextPageToken = names[:most], names[most-1]
	}
	for i, name := range names {
		stored := s.endpoints.Describe(name)
		if stored == nil {
			continue // It has just been deleted.
		}
		described := s.describeEndpoint(stored)
		if size += described.SizeVT(); len(resp.Endpoints) > 0 && size > limit.Reply {
			resp.NextPageToken = names[i-1]
			break
		}
		resp.Endpoints = append(resp.Endpoints, described)
	}
	return resp, nil
}

func (s *Service) describeEndpoint(stored *endpoints.Stored) *pb.Endpoint {
	described := &pb.Endpoint{Name: stored.Name, FromFile: stored.FromFile, Version: stored.Version()}
	if !stored.FromFile {
		described.CreatedAt, described.UpdatedAt = timestamppb.New(stored.Created()), timestamppb.New(stored.Updated())
	}
	if stored.Problem != nil {
		described.Problem = stored.Problem.Error()
	}
	if stored.Definition == nil {
		return described
	}
	redacted := stored.Definition.Redacted()
	described.Provider, described.Definition = redacted.Provider(), definitionText(redacted)
	described.Secrets = describeSecrets(stored.Definition, config.SecretOwner{})
	if e := stored.Endpoint; e != nil {
		described.Sign = e.Sign
		if described.Ingress = e.Ingress; e.Ingress {
			described.IngressUrl = s.opts.PublicURL + (&url.URL{Path: "/hooks/" + e.Name}).EscapedPath()
		}
		described.Forward = describeDestination(stored, config.SecretOwner{Forward: true})
		for _, sub := range e.Subscriptions {
			described.Subscriptions = append(described.Subscriptions, s.describeSubscription(stored, redacted, sub))
		}
	}
	return described
}

func (s *Service) describeSubscription(stored *endpoints.Stored, redacted *config.Definition, sub *config.Subscription) *pb.Subscription {
	return &pb.Subscription{
		Name: sub.Name, Namespace: sub.Namespace, Types: sub.Types, Pause: s.pauseOf(sub.Namespace),
		Push:       describeDestination(stored, config.SecretOwner{Subscription: sub.Name}),
		Definition: definitionText(redacted.Subscription(sub.Name)),
	}
}

// definitionText is empty for a definition that cannot be written, which only the config file can hold.
func definitionText(redacted *config.Definition) string {
	text, _ := redacted.Text()
	return string(text)
}

func describeDestination(stored *endpoints.Stored, owner config.SecretOwner) *pb.Destination {
	to := stored.Endpoint.Destination(owner)
	if to == nil {
		return nil
	}
	described := &pb.Destination{Url: to.URL, Secrets: describeSecrets(stored.Definition, owner)}
	if to.Scheme != nil {
		described.Provider = to.Scheme.Provider().ID
	}
	return described
}

func describeSecrets(d *config.Definition, owner config.SecretOwner) (described []*pb.SecretInfo) {
	for _, secret := range d.Secrets(owner) {
		described = append(described, &pb.SecretInfo{Id: secret.ID, ExpiresAt: timestampOrNil(secret.Expires), PublicKey: secret.PublicKey})
	}
	return described
}

func describeGenerated(secrets []config.GeneratedSecret) (described []*pb.GeneratedSecret) {
	for _, secret := range secrets {
		described = append(described, &pb.GeneratedSecret{Subscription: secret.Subscription, Forward: secret.Forward, Id: secret.ID, Value: secret.Value})
	}
	return described
}
