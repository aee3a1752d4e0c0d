package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/history"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/timeline"
)

// The limits of one filter.
const (
	filterTypes = 100
	// filterLookups bounds the IDs times the endpoints that they are looked up in.
	filterLookups = 200_000
)

// newSearch checks a filter, and returns the search for it in an endpoint or, given none, in all of the caller's.
func (s *Service) newSearch(ctx context.Context, call Call, endpoint string, filter *pb.HistoryFilter) (*history.Search, error) {
	span, err := spanOf(filter)
	if err != nil {
		return nil, err
	}
	if err := checkFilter(filter); err != nil {
		return nil, err
	}
	endpoints, err := s.endpointsIn(ctx, call, history.Entries(s.opts.Store), endpoint)
	if len(endpoints)*len(filter.GetEventIds()) > filterLookups {
		err = invalid("that is too many event_ids to look up in %d endpoints: name one endpoint", len(endpoints))
	}
	return &history.Search{
		Store: s.opts.Store, Endpoints: endpoints, MayUse: call.Caller.MayUse, Reserve: call.Memory.ReserveReply,
		Span: span, Types: filter.GetTypes(), IDs: filter.GetEventIds(), State: filter.GetState(), Contains: filter.GetContains(),
	}, err
}

func checkFilter(filter *pb.HistoryFilter) (err error) {
	switch types, ids := len(filter.GetTypes()), len(filter.GetEventIds()); {
	case types > filterTypes:
		return invalid(`there are %d types, and the limit is %d: use a pattern such as "invoice.*"`, types, filterTypes)
	case ids > limit.Page:
		return invalid("there are %d event_ids, and the limit is %d: split them between calls", ids, limit.Page)
	case pb.HistoryState_name[int32(filter.GetState())] == "":
		return invalid("the filter's state is not one that this server knows")
	case len(filter.ProtoReflect().GetUnknown()) > 0:
		return invalid("the filter has a field that this server does not know, and ignoring it would choose too many events: upgrade the server")
	case slices.Contains(filter.GetEventIds(), ""):
		return invalid("an event ID is empty, and no event has such an ID")
	}
	for _, eventType := range filter.GetTypes() {
		err = cmp.Or(err, checkText("a type", eventType, limit.EventType))
	}
	for _, id := range filter.GetEventIds() {
		err = cmp.Or(err, checkText("an event ID", id, limit.EventID))
	}
	return cmp.Or(err, checkText("contains", filter.GetContains(), limit.EventID))
}

// timeRange is the part of a request that chooses by time.
type timeRange interface {
	GetSince() *timestamppb.Timestamp
	GetUntil() *timestamppb.Timestamp
}

func spanOf(r timeRange) (span timeline.Span, err error) {
	if span.Since, err = moment("since", r.GetSince(), time.Time{}); err != nil {
		return span, err
	}
	if span.Until, err = moment("until", r.GetUntil(), time.Time{}); err == nil && !span.Until.IsZero() && span.Until.Before(span.Since) {
		err = invalid("until is before since, so nothing could match: swap them")
	}
	return span, err
}

// endpointsIn returns the named endpoint or, given none, all that have rows in a timeline and
// that the caller may use. An endpoint that has left the config can be named while it has rows.
func (s *Service) endpointsIn(ctx context.Context, call Call, t timeline.Timeline, endpoint string) ([]string, error) {
	_, unknown := s.namedEndpoint(endpoint)
	if unknown == nil {
		return []string{endpoint}, nil
	}
	counts, err := s.opts.Store.Counts(ctx, t.Prefix+endpoint)
	switch sizes := t.Sizes(counts); {
	case err != nil:
		return nil, err
	case endpoint == "":
		return slices.DeleteFunc(slices.Collect(maps.Keys(sizes)), func(name string) bool { return !call.Caller.MayUse(name) }), nil
	case sizes[endpoint] > 0:
		return []string{endpoint}, nil
	default:
		return nil, unknown
	}
}

var errNoEndpoint = invalid("endpoint is empty: name one")
