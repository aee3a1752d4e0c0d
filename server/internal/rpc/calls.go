package rpc

import (
	"context"
	"slices"

	"google.golang.org/grpc"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/admit"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/service"
)

// calls has the methods that Batch carries, each behind the unary interceptors.
type calls struct {
	verify        method[*pb.VerifyRequest, *pb.VerifyResponse]
	sign          method[*pb.SignRequest, *pb.SignResponse]
	claimEvent    method[*pb.ClaimEventRequest, *pb.ClaimEventResponse]
	receive       method[*pb.ReceiveRequest, *pb.ReceiveResponse]
	extendClaim   method[*pb.ExtendClaimRequest, *pb.ExtendClaimResponse]
	completeEvent method[*pb.CompleteEventRequest, *pb.CompleteEventResponse]
	releaseEvent  method[*pb.ReleaseEventRequest, *pb.ReleaseEventResponse]
	enqueue       method[*pb.EnqueueRequest, *pb.EnqueueResponse]
}

type method[Req, Resp any] struct {
	name string
	call grpc.UnaryHandler
}

func newCalls(s *service.Service, chain []grpc.UnaryServerInterceptor) *calls {
	return &calls{
		verify:        intercept(chain, pb.WebhookService_Verify_FullMethodName, s.Verify),
		sign:          intercept(chain, pb.WebhookService_Sign_FullMethodName, s.Sign),
		claimEvent:    intercept(chain, pb.WebhookService_ClaimEvent_FullMethodName, s.ClaimEvent),
		receive:       intercept(chain, pb.WebhookService_Receive_FullMethodName, s.Receive),
		extendClaim:   intercept(chain, pb.WebhookService_ExtendClaim_FullMethodName, s.ExtendClaim),
		completeEvent: intercept(chain, pb.WebhookService_CompleteEvent_FullMethodName, s.CompleteEvent),
		releaseEvent:  intercept(chain, pb.WebhookService_ReleaseEvent_FullMethodName, s.ReleaseEvent),
		enqueue:       intercept(chain, pb.InboxService_Enqueue_FullMethodName, s.Enqueue),
	}
}

// intercept builds the chain around a method once, rather than for each call.
func intercept[Req, Resp any](chain []grpc.UnaryServerInterceptor, name string, inner func(context.Context, Req) (Resp, error)) method[Req, Resp] {
	info := &grpc.UnaryServerInfo{FullMethod: name}
	handler := func(ctx context.Context, req any) (any, error) { return inner(ctx, req.(Req)) }
	for _, interceptor := range slices.Backward(chain) {
		next := handler
		handler = func(ctx context.Context, req any) (any, error) { return interceptor(ctx, req, info, next) }
	}
	return method[Req, Resp]{name, handler}
}

// into makes the call, and notes in m its name and any error.
func (f method[Req, Resp]) into(ctx context.Context, m *made, req Req) Resp {
	answer, err := f.call(ctx, req)
	resp, _ := answer.(Resp)
	m.method, m.err = f.name, err
	return resp
}

var errUnknownCall = fault.New(fault.InvalidArgument, "the call holds no request that this server knows: set one, or upgrade the server")

func (c *calls) make(ctx context.Context, decoder *admit.Decoder, encoded admit.Call) (m made) {
	out := &pb.Outcome{Id: encoded.ID}
	call, err := decoder.Decode(encoded)
	if err != nil {
		return made{outcome: out, err: toStatus(err)}
	}
	switch req := call.GetRequest().(type) {
	case *pb.Call_Verify:
		out.Response = &pb.Outcome_Verify{Verify: c.verify.into(ctx, &m, req.Verify)}
	case *pb.Call_Sign:
		out.Response = &pb.Outcome_Sign{Sign: c.sign.into(ctx, &m, req.Sign)}
	case *pb.Call_ClaimEvent:
		out.Response = &pb.Outcome_ClaimEvent{ClaimEvent: c.claimEvent.into(ctx, &m, req.ClaimEvent)}
	case *pb.Call_Receive:
		out.Response = &pb.Outcome_Receive{Receive: c.receive.into(ctx, &m, req.Receive)}
	case *pb.Call_ExtendClaim:
		out.Response = &pb.Outcome_ExtendClaim{ExtendClaim: c.extendClaim.into(ctx, &m, req.ExtendClaim)}
	case *pb.Call_CompleteEvent:
		out.Response = &pb.Outcome_CompleteEvent{CompleteEvent: c.completeEvent.into(ctx, &m, req.CompleteEvent)}
	case *pb.Call_ReleaseEvent:
		out.Response = &pb.Outcome_ReleaseEvent{ReleaseEvent: c.releaseEvent.into(ctx, &m, req.ReleaseEvent)}
	case *pb.Call_Enqueue:
		out.Response = &pb.Outcome_Enqueue{Enqueue: c.enqueue.into(ctx, &m, req.Enqueue)}
	default:
		m.err = toStatus(errUnknownCall)
	}
	m.outcome = out
	return m
}
