package service

import (
	"cmp"
	"context"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/rejections"
)

// intakeRequest is the part that ReceiveRequest and EnqueueRequest share.
type intakeRequest interface {
	GetWebhook() *pb.VerifyRequest
	GetNamespace() string
	GetTtl() *durationpb.Duration
}

// intake is a delivery whose events are ready to be stored.
type intake struct {
	*delivery
	caller    *auth.Caller
	namespace string
	ttl       time.Duration
	// keepUntil is when history stops needing the events' records. It is zero where history is off.
	keepUntil time.Time
	// keys has a key for each event, and none unless the delivery is valid.
	keys []event.Key
	// only, unless nil, is the one subscription that gets the events, whatever its filters.
	only *config.Subscription
}

// accept verifies a delivery and names its events.
func (s *Service) accept(ctx context.Context, call Call, req intakeRequest, token string) commit.Pending[*intake] {
	fail := commit.Failed[*intake]
	webhook, cfg := req.GetWebhook(), s.opts.Config()
	if webhook.GetReceivedAt() != nil {
		return fail(invalid("received_at is for Verify only: a delivery that is stored is judged by the server's clock"))
	}
	askedTTL, err := duration("ttl", req.GetTtl(), 0, limit.TTL)
	if err != nil {
		return fail(err)
	}
	namespace, err := s.intakeNamespace(call.Caller, req.GetNamespace(), webhook.GetEndpoint())
	if err != nil {
		return fail(err)
	}
	return commit.Chain(s.verify(ctx, call, cfg, webhook), func(d *delivery) commit.Pending[*intake] {
		in := &intake{delivery: d, caller: call.Caller, namespace: namespace}
		if !d.result.Valid() {
			s.countDelivery(d, false)
			_, forInbox := req.(*pb.EnqueueRequest)
			s.keepRejection(d, webhook, rejections.Rejection{Namespace: req.GetNamespace(), TTL: askedTTL, ForInbox: forInbox})
			return commit.Ready(in, nil)
		}
		in.ttl = ttl(d.endpoint, askedTTL)
		return s.nameEvents(ctx, in, token)
	})
}

// intakeNamespace keeps other senders out of an endpoint's namespaces, where
// they could use up the IDs of its events to come.
func (s *Service) intakeNamespace(caller *auth.Caller, namespace, endpoint string) (string, error) {
	namespace = cmp.Or(namespace, endpoint)
	if owner := s.endpoints.OwnerName(namespace); owner != "" && owner != endpoint {
		if !caller.MayUse(owner) {
			return "", fault.New(fault.NamespaceReserved, "namespace %.64q is reserved: use another namespace", namespace)
		}
		return "", fault.New(fault.NamespaceReserved,
			"namespace %.64q takes deliveries from endpoint %q only: use that endpoint, or another namespace", namespace, owner)
	}
	// A store may keep the name, which must not keep its whole request alive.
	return strings.Clone(namespace), cmp.Or(checkNamespace(namespace), s.checkNotSubscription(namespace))
}

// ack is the HTTP answer that acknowledges the delivery, or nil if it is not valid.
func (in *intake) ack() *pb.HttpReply {
	if !in.result.Valid() {
		return nil
	}
	return httpReply(in.endpoint.Scheme.Ack())
}

// body is event i's own part of the delivery's body.
func (in *intake) body(i int) []byte {
	e := in.result.Events[i]
	return in.request.Body[e.Offset:][:e.Length]
}
