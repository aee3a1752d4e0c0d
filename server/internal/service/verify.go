package service

import (
	"context"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/diagnose"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/rejections"
	"github.com/hookseal/hookseal/server/internal/scheme"
	"github.com/hookseal/hookseal/server/internal/tracing"
)

// delivery is a request that has been judged.
type delivery struct {
	endpoint *config.Endpoint
	request  scheme.Request
	clock    scheme.Clock
	result   scheme.Result
	verdict  *pb.VerifyResponse
}

// Verify checks a delivery's signature and timestamp.
func (s *Service) Verify(ctx context.Context, call Call, req *pb.VerifyRequest) commit.Pending[*pb.VerifyResponse] {
	return commit.Then(s.verify(ctx, call, s.opts.Config(), req), func(d *delivery) (*pb.VerifyResponse, error) {
		if req.GetReceivedAt() != nil { // A stored request that is judged again is no new delivery.
			return d.verdict, nil
		}
		s.countDelivery(d, true)
		if !d.result.Valid() {
			s.keepRejection(d, req, rejections.Rejection{})
		}
		return d.verdict, nil
	})
}

// verify judges a delivery. The usual case takes microseconds and is done at
// once. Whatever is slower is left to the goroutine that waits for this call.
func (s *Service) verify(ctx context.Context, call Call, cfg *config.Config, req *pb.VerifyRequest) commit.Pending[*delivery] {
	d, err := s.readDelivery(req)
	if err != nil {
		return commit.Failed[*delivery](err)
	}
	return withEndpoint(s, cfg, req, d.request, d.clock.Tolerance, func(endpoint *config.Endpoint) commit.Pending[*delivery] {
		d.endpoint, d.request.AddressAllowed = endpoint, addressAllowed(call, endpoint, req)
		if window := endpoint.Scheme.Window(); window > 0 && d.clock.Tolerance > window {
			return commit.Failed[*delivery](invalid("tolerance is %v, which is wider than the endpoint's %v: "+
				"leave it unset, or raise tolerance on the endpoint in the server's config", d.clock.Tolerance, window))
		}
		if err := d.check(ctx); err != nil {
			return commit.Failed[*delivery](err)
		}
		if d.result.Valid() {
			return commit.Ready(s.judged(call, req, d, accepted(d)), nil)
		}
		return commit.Then(s.explain(call, cfg, d), func(hints []diagnose.Hint) (*delivery, error) {
			return s.judged(call, req, d, rejected(&d.result, hints)), nil
		})
	})
}

// explain returns the hints for a delivery that is not valid.
func (s *Service) explain(call Call, cfg *config.Config, d *delivery) commit.Pending[[]diagnose.Hint] {
	if hints, done := s.doctor.ExplainQuickly(d.asCase(nil)); done {
		return commit.Ready(hints, nil)
	}
	return commit.Later(func(ctx context.Context) ([]diagnose.Hint, error) {
		return s.doctor.Explain(ctx, d.asCase(otherEndpoints(call.Caller, cfg, d.endpoint.Name))), nil
	})
}

func (d *delivery) asCase(others iter.Seq2[string, *scheme.Scheme]) diagnose.Case {
	return diagnose.Case{Scheme: d.endpoint.Scheme, Request: d.request, Clock: d.clock, Result: d.result, Others: others}
}

// addressAllowed reports whether a delivery came to the ingress port from an address in its endpoint's
// allow_from. Ingress has checked that already, but the endpoint may have changed while the body arrived.
func addressAllowed(call Call, endpoint *config.Endpoint, req *pb.VerifyRequest) bool {
	if call.Caller != auth.IngressPort || endpoint.AllowFrom == nil {
		return false
	}
	sender, err := netip.ParseAddr(req.GetRemoteAddr())
	return err == nil && endpoint.Lists(sender)
}

// check verifies the delivery's signature and timestamp.
func (d *delivery) check(ctx context.Context) (err error) {
	span := tracing.Step(ctx, "verify")
	d.result, err = d.endpoint.Scheme.Verify(ctx, d.request, d.clock)
	span.Set("hookseal.provider", d.endpoint.Scheme.Provider().ID)
	span.Set("hookseal.rejection", string(d.result.Reason))
	if len(d.result.Events) == 1 {
		span.Set("messaging.message.id", d.result.Events[0].ID)
	}
	span.End(string(fault.ReasonOf(err)))
	return err
}

func (s *Service) readDelivery(req *pb.VerifyRequest) (d *delivery, err error) {
	d = &delivery{clock: scheme.Clock{Now: s.opts.Now()}}
	if d.clock.Received, err = moment("received_at", req.GetReceivedAt(), d.clock.Now); err != nil {
		return nil, err
	}
	if d.clock.Tolerance, err = duration("tolerance", req.GetTolerance(), 0, limit.Tolerance); err != nil {
		return nil, err
	}
	d.request, err = checkRequest(req)
	return d, err
}

// judged gives a delivery its verdict, and reports that.
func (s *Service) judged(call Call, req *pb.VerifyRequest, d *delivery, verdict *pb.VerifyResponse) *delivery {
	d.verdict = verdict
	if reply := d.result.Handshake; reply != nil {
		verdict.Handshake = httpReply(*reply)
	}
	if d.result.SetupToken != "" && d.endpoint.Name != "" {
		s.setupTokens.add(s.endpoints.Identity(d.endpoint.Name), d.result.SetupToken, req.GetRemoteAddr(), d.clock.Now)
	}
	s.opts.Observer.Verified(call.Caller, d.endpoint.Scheme.Provider().ID, req, verdict)
	return d
}

func httpReply(reply scheme.Reply) *pb.HttpReply {
	return &pb.HttpReply{Status: uint32(reply.Status), Headers: reply.Headers, Body: reply.Body}
}

func accepted(d *delivery) *pb.VerifyResponse {
	r := &d.result
	v := &pb.VerifyResponse{
		Valid:         true,
		EventIds:      make([]string, len(r.Events)),
		KeyId:         r.KeyID,
		SignedAt:      timestampOrNil(r.SignedAt),
		BodySigned:    r.BodySigned,
		EventIdSigned: r.EventIDSigned,
		Ttl:           durationpb.New(ttl(d.endpoint, 0)),
		SignedPayload: r.Payload,
	}
	for i, e := range r.Events {
		v.EventIds[i] = e.ID
		if e.Type != "" {
			if v.EventTypes == nil {
				v.EventTypes = make([]string, len(r.Events))
			}
			v.EventTypes[i] = e.Type
		}
		if len(r.Events) > 1 || e.Length != len(d.request.Body) {
			v.EventSpans = append(v.EventSpans, &pb.Span{Offset: uint32(e.Offset), Length: uint32(e.Length)})
		}
	}
	if slices.Contains(v.EventIds, "") {
		v.Hints = []*pb.Hint{{Code: "no_event_id", Advice: "An event has no usable ID, so a retry of it will not be " +
			"recognised. Make its handler safe to repeat, or say where the ID is with the event_id option."}}
	}
	return v
}

func rejected(r *scheme.Result, hints []diagnose.Hint) *pb.VerifyResponse {
	v := &pb.VerifyResponse{
		Reason: pb.Reason(pb.Reason_value["REASON_"+strings.ToUpper(string(r.Reason))]),
		Detail: r.Detail,
	}
	for _, h := range hints {
		v.Hints = append(v.Hints, &pb.Hint{Code: h.Code, Advice: h.Advice, Proved: h.Proved})
	}
	return v
}
