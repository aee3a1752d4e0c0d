package service

import (
	"context"
	"slices"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/admit"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
)

var eventStates = [...]pb.EventState{
	event.Processing: pb.EventState_EVENT_STATE_PROCESSING,
	event.Final:      pb.EventState_EVENT_STATE_COMPLETED,
	event.Completed:  pb.EventState_EVENT_STATE_COMPLETED,
	event.Released:   pb.EventState_EVENT_STATE_RELEASED,
	event.Queued:     pb.EventState_EVENT_STATE_QUEUED,
	event.Dead:       pb.EventState_EVENT_STATE_DEAD,
}

// GetEvent tells what is known of one event.
func (s *Service) GetEvent(ctx context.Context, req *pb.GetEventRequest) (*pb.GetEventResponse, error) {
	var found view
	err := s.change(ctx, req.GetNamespace(), req.GetEventId(), func(r *event.Record, _ time.Time) error {
		found = newView(event.Key{Namespace: req.GetNamespace(), ID: req.GetEventId()}, r)
		return r.Known()
	})
	if err == nil && found.payloadSize > 0 && auth.From(ctx).Has(auth.Inbox) {
		_, err = s.addPayloads(ctx, []view{found})
	}
	return &pb.GetEventResponse{Event: found.event}, err
}

// ForgetEvent lets a completed event be delivered again.
func (s *Service) ForgetEvent(ctx context.Context, req *pb.ForgetEventRequest) (*pb.ForgetEventResponse, error) {
	return &pb.ForgetEventResponse{}, s.change(ctx, req.GetNamespace(), req.GetEventId(), func(r *event.Record, _ time.Time) error {
		return r.Forget()
	})
}

// view is an event as a caller sees it, before its payload is added.
type view struct {
	key         event.Key
	event       *pb.Event
	payloadSize int
	suspect     bool
}

func newView(key event.Key, r *event.Record) view {
	e := &pb.Event{
		Namespace:   key.Namespace,
		EventId:     key.ID,
		State:       eventStates[r.State],
		Attempt:     r.Attempt,
		FirstSeenAt: microseconds(r.FirstSeen),
		ExpiresAt:   microseconds(r.Expires()),
	}
	if r.State.Lane() != event.NoLane {
		e.DueAt = microseconds(r.Due)
	}
	for _, f := range r.Failures {
		e.Errors = append(e.Errors, &pb.FailedAttempt{Attempt: f.Attempt, FailedAt: microseconds(f.At), Message: f.Message})
		e.LastError = f.Message
	}
	v := view{key: key, event: e, suspect: r.Suspect()}
	if r.Inbox != nil {
		v.payloadSize = r.Inbox.Size
	}
	return v
}

// size is at least what the event takes up in a reply, with or without its payload.
func size(key event.Key, r *event.Record, withPayload bool) int {
	n := len(key.Namespace) + len(key.ID) + 256
	for _, f := range r.Failures {
		n += 2*len(f.Message) + 32
	}
	if withPayload {
		n += r.Inbox.Size
	}
	return n
}

// replyRoom fills a reply in order. The first event always fits.
type replyRoom struct {
	used int
	full bool
}

func (r *replyRoom) take(size int) bool {
	r.full = r.full || r.used > 0 && r.used+size > limit.Reply
	r.used += size
	return !r.full
}

// addPayloads completes the views, and says of each whether it could. A payload
// is missing if its event has just left the inbox, or if the disk has lost it.
func (s *Service) addPayloads(ctx context.Context, views []view) (whole []bool, err error) {
	keys := make([]event.Key, len(views))
	total := 0
	for i, v := range views {
		keys[i] = v.key
		total += v.payloadSize
	}
	if err := admit.Reserve(ctx, total); err != nil {
		return nil, err
	}
	payloads, err := s.opts.Store.Payloads(ctx, keys)
	if err != nil {
		return nil, err
	}
	whole = make([]bool, len(views))
	for i, v := range views {
		// It names its event, because a store that has lost a file can put another in its place.
		var p pb.Event
		whole[i] = len(payloads[i]) == v.payloadSize && p.UnmarshalVTUnsafe(payloads[i]) == nil &&
			v.key == event.Key{Namespace: p.GetNamespace(), ID: p.GetEventId()}
		if whole[i] {
			v.event.Body, v.event.Headers, v.event.Url, v.event.Method = p.GetBody(), p.GetHeaders(), p.GetUrl(), p.GetMethod()
		}
	}
	return whole, nil
}

// present drops the views that were never filled in.
func present(views []view) []view {
	return slices.DeleteFunc(views, func(v view) bool { return v.event == nil })
}

func keysOf(namespace string, places []event.Place) []event.Key {
	keys := make([]event.Key, len(places))
	for i, p := range places {
		keys[i] = event.Key{Namespace: namespace, ID: p.ID}
	}
	return keys
}

// until returns the leading places that are due by t.
func until(places []event.Place, t time.Time) []event.Place {
	if i := slices.IndexFunc(places, func(p event.Place) bool { return p.Due.After(t) }); i >= 0 {
		return places[:i]
	}
	return places
}
