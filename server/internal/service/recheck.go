package service

import (
	"context"
	"slices"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/rejections"
)

// recheckPage is small because deliveries are recovered one commit at a time, to keep their order.
const recheckPage = 100

// RecheckRejections verifies the next page of an endpoint's rejections again, and enqueues those that are now valid.
func (s *Service) RecheckRejections(ctx context.Context, call Call, req *pb.RecheckRejectionsRequest) (*pb.RecheckRejectionsResponse, error) {
	if req.GetEndpoint() == "" {
		return nil, errNoEndpoint
	}
	endpoint, err := s.namedEndpoint(req.GetEndpoint())
	if err != nil {
		return nil, err
	}
	if endpoint.Scheme == nil {
		return nil, invalid("endpoint %q has no provider, so it rejects no deliveries", endpoint.Name)
	}
	span, err := spanOf(req)
	if err != nil {
		return nil, err
	}
	if err := readPageToken(req.GetPageToken(), &span.After); err != nil {
		return nil, err
	}
	now := s.opts.Now()
	page, err := s.readRejections(ctx, call, []string{endpoint.Name}, span, recheckPage, func(r *rejections.Rejection) bool {
		return whySkipped(endpoint, r, now) == pb.RecheckSkip_RECHECK_SKIP_UNSPECIFIED
	})
	if err != nil {
		return nil, err
	}
	resp := &pb.RecheckRejectionsResponse{NextPageToken: page.nextToken()}
	if resp.NotKept, err = s.countNotKept(ctx, call, endpoint.Name, span); err != nil {
		return nil, err
	}
	var recovered []*rejections.Rejection
	for _, r := range page.rejections {
		if r.Request == nil {
			countSkipped(resp, whySkipped(endpoint, r, now))
			continue
		}
		var valid bool
		if valid, err = s.recheck(ctx, call, endpoint, r, req.GetDryRun(), resp); err != nil {
			break
		}
		if valid && !req.GetDryRun() {
			r.Summary.RecoveredAt, recovered = storedTime(now), append(recovered, r)
		}
	}
	if marked := rejections.MarkRecovered(ctx, s.opts.Store, recovered); err == nil {
		err = marked
	}
	return resp, err
}

// whySkipped says why a recheck passes over a rejection, if it does.
func whySkipped(endpoint *config.Endpoint, r *rejections.Rejection, now time.Time) pb.RecheckSkip {
	switch {
	case r.Summary.GetRecoveredAt() != nil:
		return pb.RecheckSkip_RECHECK_SKIP_ALREADY_RECOVERED
	case r.Summary.GetAddressRefused():
		return pb.RecheckSkip_RECHECK_SKIP_ADDRESS_REFUSED
	case !r.ForInbox:
		return pb.RecheckSkip_RECHECK_SKIP_NOT_FOR_INBOX
	case !r.HasRequest():
		return pb.RecheckSkip_RECHECK_SKIP_REQUEST_NOT_KEPT
	case now.Sub(r.Summary.GetReceivedAt().AsTime()) >= ttl(endpoint, r.TTL):
		return pb.RecheckSkip_RECHECK_SKIP_TOO_OLD
	default:
		return pb.RecheckSkip_RECHECK_SKIP_UNSPECIFIED
	}
}

func countSkipped(resp *pb.RecheckRejectionsResponse, reason pb.RecheckSkip) {
	if reason == pb.RecheckSkip_RECHECK_SKIP_UNSPECIFIED {
		reason = pb.RecheckSkip_RECHECK_SKIP_REQUEST_NOT_KEPT // The request is damaged, or has just been trimmed.
	}
	i := slices.IndexFunc(resp.GetSkipped(), func(s *pb.SkippedRejections) bool { return s.GetReason() == reason })
	if i < 0 {
		i, resp.Skipped = len(resp.Skipped), append(resp.Skipped, &pb.SkippedRejections{Reason: reason})
	}
	resp.Skipped[i].Count++
}

// recheck verifies one rejection again, enqueues it if it is valid, and counts the outcome.
func (s *Service) recheck(
	ctx context.Context, call Call, endpoint *config.Endpoint, r *rejections.Rejection, dryRun bool, resp *pb.RecheckRejectionsResponse,
) (valid bool, err error) {
	d := &delivery{endpoint: endpoint, request: requestOf(r.Request), clock: clockOf(r, s.opts.Now())}
	if d.result, err = endpoint.Scheme.Verify(ctx, d.request, d.clock); err == nil && d.result.Valid() {
		duplicate := false
		if !dryRun && len(d.result.Events) > 0 {
			duplicate, err = s.enqueueRejected(ctx, call, d, r)
		}
		switch {
		case err == nil && duplicate:
			resp.Duplicates++
			return true, nil
		case err == nil:
			resp.Recovered++
			return true, nil
		}
	}
	if err != nil && !isDeliveryFault(err) {
		return false, err
	}
	resp.StillRejected++
	return false, nil
}

// isDeliveryFault reports whether an error is about one delivery alone, so that it must not hold up the rest.
func isDeliveryFault(err error) bool {
	return slices.Contains([]fault.Reason{fault.TooManyEvents, fault.HeadersTooLarge, fault.InvalidArgument, fault.NamespaceReserved}, fault.ReasonOf(err))
}

// enqueueRejected enqueues a rejected delivery that has turned out to be valid, and reports whether all its events were duplicates.
func (s *Service) enqueueRejected(ctx context.Context, call Call, d *delivery, r *rejections.Rejection) (duplicate bool, err error) {
	d.verdict = accepted(d)
	in := &intake{delivery: d, caller: call.Caller, ttl: ttl(d.endpoint, r.TTL)}
	if in.namespace, err = s.intakeNamespace(call.Caller, r.Namespace, d.endpoint.Name); err != nil {
		return false, err
	}
	// The same token each time makes a repeat harmless, even for events that have no ID.
	token := "recheck " + r.Summary.GetRejectionId()
	if _, err := s.nameEvents(ctx, in, token).Wait(ctx); err != nil {
		return false, err
	}
	receipts, err := s.enqueue(ctx, in, event.NewToken(token), r.Namespace == "" && len(d.endpoint.Subscriptions) > 0).Wait(ctx)
	return !slices.ContainsFunc(receipts, func(r *pb.Receipt) bool { return !r.GetDuplicate() }), err
}
