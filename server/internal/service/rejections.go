package service

import (
	"context"
	"slices"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/diagnose"
	"github.com/hookseal/hookseal/server/internal/rejections"
	"github.com/hookseal/hookseal/server/internal/scheme"
	"github.com/hookseal/hookseal/server/internal/timeline"
)

// ListRejections returns a page of rejected deliveries, newest first.
func (s *Service) ListRejections(ctx context.Context, call Call, req *pb.ListRejectionsRequest) (*pb.ListRejectionsResponse, error) {
	span, err := spanOf(req)
	if err != nil {
		return nil, err
	}
	span.NewestFirst = true
	if err := readPageToken(req.GetPageToken(), &span.After); err != nil {
		return nil, err
	}
	endpoints, err := s.endpointsIn(ctx, call, rejections.Kept(s.opts.Store), req.GetEndpoint())
	if err != nil {
		return nil, err
	}
	page, err := s.readRejections(ctx, call, endpoints, span, pageSize(req.GetPageSize()), needsHint)
	if err != nil {
		return nil, err
	}
	resp := &pb.ListRejectionsResponse{Rejections: s.rejectionViews(ctx, call, page.rejections), NextPageToken: page.nextToken()}
	resp.NotKept, err = s.countNotKept(ctx, call, req.GetEndpoint(), span)
	return resp, err
}

// countNotKept counts on the first page of a span only.
func (s *Service) countNotKept(ctx context.Context, call Call, endpoint string, span timeline.Span) (_ uint64, err error) {
	if !span.After.IsZero() {
		return 0, nil
	}
	endpoints := []string{endpoint}
	if endpoint == "" {
		if endpoints, err = s.endpointsIn(ctx, call, rejections.Unkept(s.opts.Store), ""); err != nil {
			return 0, err
		}
	}
	return rejections.CountUnkept(ctx, s.opts.Store, endpoints, span.Since, span.Until)
}

// rejectionPage is the next rejections of a span.
type rejectionPage struct {
	rejections []*rejections.Rejection
	last       timeline.Position
	done       bool
}

func (p rejectionPage) nextToken() string {
	if p.done {
		return ""
	}
	return pageToken(p.last)
}

// readRejections returns up to n rejections, or as many as one reply could hold, with the requests that the caller needs.
// It leaves out those that came for a namespace which the caller may not use.
func (s *Service) readRejections(
	ctx context.Context, call Call, endpoints []string, span timeline.Span, n int, needsRequest func(*rejections.Rejection) bool,
) (rejectionPage, error) {
	page := rejectionPage{last: span.After}
	positions, err := rejections.Kept(s.opts.Store).ScanEndpoints(ctx, endpoints, span, n+1) // One more shows whether a page follows.
	if err != nil {
		return page, err
	}
	found, err := rejections.Read(ctx, s.opts.Store, positions[:min(n, len(positions))])
	if err != nil {
		return page, err
	}
	var reply replySize
	var withRequests []*rejections.Rejection
	for i, r := range found {
		if r != nil && (r.Namespace == "" || call.Caller.MayUse(r.Namespace)) {
			size, withRequest := r.Summary.SizeVT(), r.HasRequest() && needsRequest(r)
			if withRequest {
				size += r.Size
			}
			if !reply.add(size) {
				reply.used -= size
				break
			}
			if page.rejections = append(page.rejections, r); withRequest {
				withRequests = append(withRequests, r)
			}
		}
		page.last = positions[i]
	}
	page.done = len(positions) <= n && !reply.full
	if err := call.Memory.ReserveReply(ctx, reply.used); err != nil {
		return page, err
	}
	return page, rejections.ReadRequests(ctx, s.opts.Store, withRequests)
}

// needsHint reports whether another endpoint's secret may explain a rejection.
func needsHint(r *rejections.Rejection) bool {
	reason := r.Summary.GetReason()
	return reason == pb.Reason_REASON_SIGNATURE_MISMATCH || reason == pb.Reason_REASON_MISSING_HEADER || reason == pb.Reason_REASON_MALFORMED_HEADER
}

// rejectionViews returns rejections as a caller sees them, with the hints that name its other endpoints.
func (s *Service) rejectionViews(ctx context.Context, call Call, all []*rejections.Rejection) []*pb.Rejection {
	views := make([]*pb.Rejection, len(all))
	now := s.opts.Now()
	for i, r := range all {
		views[i] = r.Summary
		endpoint := s.endpoints.Get(r.Summary.GetEndpoint())
		if endpoint == nil || endpoint.Scheme == nil {
			continue
		}
		if views[i].Skip = whySkipped(endpoint, r, now); r.Request == nil {
			continue
		}
		hint, found := s.doctor.FindOtherEndpoint(ctx, diagnose.Case{
			Scheme: endpoint.Scheme, Request: requestOf(r.Request), Clock: clockOf(r, now), Others: otherEndpoints(call.Caller, s.opts.Config(), endpoint.Name),
		})
		if found {
			views[i].Hints = slices.Insert(views[i].GetHints(), 0, &pb.Hint{Code: hint.Code, Advice: hint.Advice, Proved: hint.Proved})
		}
	}
	return views
}

// clockOf judges a rejection's timestamp as of its arrival, but by the secrets that are in force now.
func clockOf(r *rejections.Rejection, now time.Time) scheme.Clock {
	return scheme.Clock{Now: now, Received: r.Summary.GetReceivedAt().AsTime(), Tolerance: r.Request.GetTolerance().AsDuration()}
}
