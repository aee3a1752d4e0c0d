package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

// Publish gives an event of the caller's own to each subscription that matches it.
// An event that matches none is acknowledged, so a customer with no URL builds up no backlog.
func (s *Service) Publish(ctx context.Context, call Call, req *pb.PublishRequest) commit.Pending[*pb.PublishResponse] {
	in, err := s.acceptPublished(call, req)
	if err != nil {
		return commit.Failed[*pb.PublishResponse](err)
	}
	return commit.Then(s.enqueue(ctx, in, event.NewToken(rand.Text()), true), func(receipts []*pb.Receipt) (*pb.PublishResponse, error) {
		return &pb.PublishResponse{Receipt: receipts[0]}, nil
	})
}

// acceptPublished makes a published event look like a valid delivery of one event.
func (s *Service) acceptPublished(call Call, req *pb.PublishRequest) (*intake, error) {
	endpoint, err := s.namedEndpoint(req.GetEndpoint())
	if err != nil {
		return nil, err
	}
	if endpoint.Scheme != nil {
		return nil, invalid("endpoint %q has a provider, so it takes only deliveries that are signed: publish to an endpoint with no provider", endpoint.Name)
	}
	if err := checkPublished(req); err != nil {
		return nil, err
	}
	id, body := req.GetEventId(), slices.Clip(req.GetBody())
	if id == "" {
		id = "evt_" + rand.Text()
	}
	key, err := checkKey(endpoint.Name, id)
	if err != nil {
		return nil, err
	}
	headers := map[string]string{"content-type": cmp.Or(req.GetContentType(), "application/json")}
	in := &intake{caller: call.Caller, namespace: endpoint.Name, ttl: ttl(endpoint, 0), keys: []event.Key{key}, delivery: &delivery{
		endpoint: endpoint,
		request:  scheme.Request{Method: http.MethodPost, Headers: headers, Body: body},
		clock:    scheme.Clock{Now: s.opts.Now()},
		result:   scheme.Result{Events: []scheme.Event{{ID: id, Type: req.GetEventType(), Length: len(body)}}},
		verdict:  &pb.VerifyResponse{Valid: true, EventIds: []string{req.GetEventId()}},
	}}
	if req.GetSubscription() != "" {
		in.only, err = s.namedSubscription(req)
	}
	return in, err
}

func checkPublished(req *pb.PublishRequest) error {
	eventType, contentType := req.GetEventType(), req.GetContentType()
	switch {
	case eventType == "":
		return invalid(`event_type is empty: give one such as "invoice.paid"`)
	case eventType != strings.TrimSpace(eventType) || strings.ContainsFunc(eventType, unicode.IsControl):
		return invalid("event_type holds a line break, or starts or ends with a space, so no subscription's types could name it: remove that")
	case len(req.GetBody()) > limit.Body:
		return fault.New(fault.BodyTooLarge, "the body is %d bytes long, and the limit is %d: send a link to the data instead", len(req.GetBody()), limit.Body)
	case contentType != "" && !isMediaType(contentType):
		return invalid(`content_type is not a media type: give one such as "application/json", or leave it empty`)
	}
	return cmp.Or(checkText("event_type", eventType, limit.EventType), checkText("content_type", contentType, limit.Token))
}

func isMediaType(text string) bool {
	mediaType, _, err := mime.ParseMediaType(text)
	return err == nil && strings.Contains(mediaType, "/") && httpguts.ValidHeaderFieldValue(text)
}
