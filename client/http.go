package client

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// Handler returns an HTTP handler that verifies each delivery, and does as
// [Client.Handle] with its events. Mount it for GET too if the provider tests
// endpoints that way. A sender that hangs up does not end handle's context.
//
// It answers with the handler's reply, or else with the acknowledgement that the
// provider expects, which is usually an empty 200. It answers 401 to an invalid delivery; 413 to one
// over 32 MiB; 500 if the handler failed; and 503 while another caller holds
// an event, or if Hookseal failed.
func (c *Client) Handler(route Route, handle HandlerFunc) http.Handler {
	c.warnIfShared(route, identify(handle))
	return c.handler(route, handle)
}

func (c *Client) handler(route Route, handle HandlerFunc) http.Handler {
	return c.serve(route, func(ctx context.Context, webhook *pb.VerifyRequest) (*pb.HttpReply, error) {
		handled, err := c.Handle(ctx, &pb.ReceiveRequest{
			Webhook: webhook, Namespace: route.Namespace, Ttl: duration(route.TTL), Lease: duration(route.Lease),
		}, handle, MaxRunTime(route.MaxRunTime))
		if handled.Verification == nil {
			return nil, err
		}
		if reply := cmp.Or(handled.Verification.GetHandshake(), c.replyToUnhandled(ctx, handled.Outcomes)); reply != nil {
			return reply, nil
		}
		reply, err := c.firstReply(ctx, handled.Outcomes)
		return cmp.Or(reply, handled.Ack), err
	})
}

// EnqueueHandler is like [Client.Handler], but stores the events in the inbox
// for [Client.Work] and at once answers with the acknowledgement that the provider expects.
func (c *Client) EnqueueHandler(route Route) http.Handler {
	return c.serve(route, func(ctx context.Context, webhook *pb.VerifyRequest) (*pb.HttpReply, error) {
		res, err := c.Enqueue(ctx, &pb.EnqueueRequest{Webhook: webhook, Namespace: route.Namespace, Ttl: duration(route.TTL)})
		return cmp.Or(res.GetVerification().GetHandshake(), res.GetAck()), err
	})
}

// serve reads each request, passes it to accept, and writes the reply.
func (c *Client) serve(route Route, accept func(context.Context, *pb.VerifyRequest) (*pb.HttpReply, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Some senders never retry, so one that hangs up must not cancel the handler.
		ctx := context.WithoutCancel(r.Context())
		var reply *pb.HttpReply
		webhook, err := route.delivery(w, r)
		if err == nil {
			reply, err = accept(ctx, webhook)
		}
		if err != nil {
			reply = c.replyToError(ctx, err)
		}
		for name, value := range reply.GetHeaders() {
			w.Header().Set(name, value)
		}
		w.Header().Del("Content-Length") // a stored reply's length may be wrong, for example if it answered a HEAD request
		w.WriteHeader(cmp.Or(int(reply.GetStatus()), http.StatusOK))
		_, _ = w.Write(reply.GetBody()) // the sender may be gone
	})
}

// replyToError tells the log what went wrong, and the sender only a status.
func (c *Client) replyToError(ctx context.Context, err error) *pb.HttpReply {
	invalid, isInvalid := errors.AsType[*VerificationError](err)
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	status, log := http.StatusServiceUnavailable, c.log().ErrorContext
	switch {
	case isInvalid && invalid.Response.GetHandshake() != nil:
		return invalid.Response.GetHandshake()
	case isInvalid:
		status, log = http.StatusUnauthorized, c.log().WarnContext
	case isTooLarge:
		status, log = http.StatusRequestEntityTooLarge, c.log().WarnContext
	case errors.Is(err, errBodyCut):
		status, log = http.StatusBadRequest, c.log().WarnContext
	case errors.Is(err, errBodyConsumed):
		status = http.StatusInternalServerError
	}
	log(ctx, "hookseal: the delivery was not accepted", "status", status, "error", err)
	return emptyReply(status)
}

// replyToUnhandled returns the reply that makes the sender retry, or nil if every event has been handled.
func (c *Client) replyToUnhandled(ctx context.Context, outcomes []Outcome) *pb.HttpReply {
	var wait time.Duration
	var failure *pb.HttpReply
	for _, outcome := range outcomes {
		switch {
		case outcome.Err == nil:
		case outcome.Claim.GetStatus() != pb.ClaimStatus_CLAIM_STATUS_CLAIMED:
			wait = max(wait, outcome.Claim.GetRetryAfter().AsDuration(), time.Second)
		default:
			c.logFailure(ctx, outcome.Claim.GetNamespace(), outcome.Claim.GetEventId(), outcome.Err)
			failure = cmp.Or(failure, outcome.Reply, emptyReply(http.StatusInternalServerError))
		}
	}
	if wait > 0 {
		reply := emptyReply(http.StatusServiceUnavailable)
		reply.Headers = map[string]string{"Retry-After": strconv.Itoa(int((wait + time.Second - 1) / time.Second))}
		return reply
	}
	return failure
}

// firstReply returns the first reply that a handler gave, now or before, or nil if none did.
func (c *Client) firstReply(ctx context.Context, outcomes []Outcome) (*pb.HttpReply, error) {
	for _, outcome := range outcomes {
		if outcome.Reply != nil {
			return outcome.Reply, nil
		}
		if outcome.Claim.GetResultOmitted() {
			if reply, err := c.fetchReply(ctx, outcome.Claim); reply != nil || err != nil {
				return reply, err
			}
		}
	}
	return nil, nil
}

// fetchReply gets a stored reply that the server left out of a large response.
func (c *Client) fetchReply(ctx context.Context, duplicate *pb.ClaimEventResponse) (*pb.HttpReply, error) {
	// The ID may have been forgotten since. With a lease, claiming it does not mark it as handled, and it can be handed back.
	claim, err := c.ClaimEvent(ctx, &pb.ClaimEventRequest{
		Namespace: duplicate.GetNamespace(), EventId: duplicate.GetEventId(), Lease: duration(defaultLease),
	})
	if claim.GetStatus() == pb.ClaimStatus_CLAIM_STATUS_CLAIMED {
		_, err = c.ReleaseEvent(ctx, &pb.ReleaseEventRequest{
			Namespace: claim.GetNamespace(), EventId: claim.GetEventId(), ClaimToken: claim.GetClaimToken(), NotStarted: true,
		})
	}
	return storedReply(claim.GetResult()), err
}

func emptyReply(status int) *pb.HttpReply { return &pb.HttpReply{Status: uint32(status)} }
