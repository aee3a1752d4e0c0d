package service

import (
	"net/netip"
	"slices"
	"strings"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/diagnose"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/rejections"
	"github.com/hookseal/hookseal/server/internal/traffic"
)

// keepRejection records a delivery that is not valid. The rejection says which call brought it.
func (s *Service) keepRejection(d *delivery, webhook *pb.VerifyRequest, r rejections.Rejection) {
	if s.opts.Store == nil || d.endpoint.Name == "" || d.result.Handshake != nil || d.result.SetupToken != "" {
		return
	}
	size := len(d.request.Body) // Finding the claimed ID reads the body, even where it is not kept.
	if d.endpoint.History > 0 {
		headers, _ := measure(d.request.Headers)
		size += headers + len(d.request.URL)
	}
	s.rejections.Add(d.endpoint.Name, d.clock.Now, size, func() *rejections.Rejection {
		address := webhook.GetRemoteAddr()
		r.Summary = &pb.Rejection{
			ReceivedAt: storedTime(d.clock.Now), Reason: d.verdict.GetReason(), Detail: shortText(d.verdict.GetDetail()),
			RemoteAddr:        strings.ToValidUTF8(address[:min(len(address), limit.Token)], ""),
			UnverifiedEventId: d.endpoint.Scheme.ClaimedEventID(d.request), BodySize: uint32(len(d.request.Body)),
			// Whoever reads this may not be allowed to know of the other endpoint.
			Hints: slices.DeleteFunc(slices.Clone(d.verdict.GetHints()), func(h *pb.Hint) bool { return h.GetCode() == diagnose.OtherEndpointCode }),
		}
		if d.endpoint.History == 0 {
			return &r
		}
		if kept, ok := d.endpoint.Scheme.KeepForRecheck(d.request); ok {
			r.Request = &pb.VerifyRequest{Headers: kept.Headers, Body: kept.Body, Url: kept.URL, Method: kept.Method, Tolerance: webhook.GetTolerance()}
		}
		return &r
	})
}

// AddressRefused records a delivery that an endpoint's allow_from has refused. It does not block.
func (s *Service) AddressRefused(endpoint *config.Endpoint, sender netip.Addr) {
	now := s.opts.Now()
	s.traffic.Add(endpoint.Name, traffic.Rejected, now)
	s.rejections.Add(endpoint.Name, now, 0, func() *rejections.Rejection {
		summary := &pb.Rejection{ReceivedAt: storedTime(now), AddressRefused: true, Detail: "the sender's address is not in the endpoint's allow_from"}
		if sender.IsValid() {
			summary.RemoteAddr = sender.String()
		}
		return &rejections.Rejection{Summary: summary}
	})
}
