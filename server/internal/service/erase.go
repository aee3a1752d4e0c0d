package service

import (
	"bytes"
	"context"
	"math"
	"slices"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/history"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/order"
	"github.com/hookseal/hookseal/server/internal/rejections"
	"github.com/hookseal/hookseal/server/internal/timeline"
)

// EraseEvents erases the next page of the chosen events or, once those are done, of the rejections that go with them.
func (s *Service) EraseEvents(ctx context.Context, call Call, req *pb.EraseEventsRequest) (*pb.EraseEventsResponse, error) {
	if req.GetEndpoint() == "" {
		return nil, errNoEndpoint
	}
	if req.GetFilter().SizeVT() == 0 {
		return nil, invalid("the filter is empty: say which events to erase, or give until with the present time to erase them all")
	}
	search, err := s.newSearch(ctx, call, req.GetEndpoint(), req.GetFilter())
	if err != nil {
		return nil, err
	}
	var rejected timeline.Span
	if err := readPageToken(req.GetPageToken(), &search.Span.After, &rejected.After); err != nil {
		return nil, err
	}
	resp := &pb.EraseEventsResponse{}
	if rejected.After.IsZero() {
		page, err := search.Page(ctx, limit.Page)
		if err != nil {
			return nil, err
		}
		if err := s.eraseEvents(ctx, call, req, page.Events, resp); err != nil {
			return nil, err
		}
		if !page.Done {
			resp.NextPageToken = pageToken(page.Last, rejected.After)
			return resp, nil
		}
	}
	page, err := s.readRejections(ctx, call, search.Endpoints, rejected, limit.Page, func(*rejections.Rejection) bool { return search.Contains != "" })
	if err != nil {
		return nil, err
	}
	if !page.done {
		resp.NextPageToken = pageToken(timeline.Position{}, page.last)
	}
	resp.Rejections, err = s.eraseRejections(ctx, *search, page.rejections, req.GetDryRun())
	return resp, err
}

// eraseEvents erases the copies before the entries, so that a call which is cut short leaves the entry to find them by.
func (s *Service) eraseEvents(ctx context.Context, call Call, req *pb.EraseEventsRequest, events []*history.Event, resp *pb.EraseEventsResponse) error {
	var entries, copies []event.Key
	for _, e := range events {
		active := false
		for _, o := range e.Outcomes {
			switch {
			case !call.Caller.MayUse(o.Namespace):
				return beyondNames(call, "an event to erase has a copy in", req.GetEndpoint())
			case o.Record.Active() && !req.GetDiscard() && !req.GetDryRun():
				return fault.New(fault.EventActive,
					"event %.64q is still in %q: wait until it is handled, or set discard to erase it unhandled", e.Position.ID, o.Namespace)
			}
			active, copies = active || o.Record.Active(), append(copies, e.Key(o))
		}
		if active {
			resp.Active++
		}
		if active || !e.Entry.Erased {
			entries = append(entries, history.Entries(s.opts.Store).Key(e.Position.Endpoint, e.Position.ID))
		}
	}
	if resp.Count = uint32(len(entries)); req.GetDryRun() {
		return nil
	}
	var freed []order.Key
	err := s.opts.Store.Update(ctx, copies, func(i int, stored []byte, now time.Time) (*event.Row, error) {
		row, orderKey, err := event.Erase(stored, req.GetDiscard(), now)
		if orderKey != "" {
			freed = append(freed, order.Key{Namespace: copies[i].Namespace, Value: orderKey})
		}
		return row, err
	}).Wait(ctx)
	if err != nil {
		return err
	}
	s.sequencer.Changed(freed...)
	return s.opts.Store.Update(ctx, entries, func(_ int, stored []byte, _ time.Time) (*event.Row, error) {
		return history.Erase(stored), nil
	}).Wait(ctx)
}

// eraseRejections deletes the rejections that match the search themselves, or that claim the ID of an event which it erases.
func (s *Service) eraseRejections(ctx context.Context, search history.Search, all []*rejections.Rejection, dryRun bool) (uint32, error) {
	search.Span.After = timeline.Position{}
	erased, err := erasedAmongClaimed(ctx, search, all, dryRun)
	if err != nil {
		return 0, err
	}
	var chosen []timeline.Position
	for _, r := range all {
		id := r.Summary.GetUnverifiedEventId()
		matches := len(search.Types) == 0 && search.State == pb.HistoryState_HISTORY_STATE_UNSPECIFIED &&
			search.Span.Holds(r.Position()) && (len(search.IDs) == 0 || slices.Contains(search.IDs, id)) &&
			bytes.Contains(r.Request.GetBody(), []byte(search.Contains))
		if matches || erased[id] {
			chosen = append(chosen, r.Position())
		}
	}
	if !dryRun {
		chosen, _, err = rejections.Kept(s.opts.Store).Delete(ctx, chosen, math.MaxInt64)
	}
	return uint32(len(chosen)), err
}

// erasedAmongClaimed returns the IDs, of those that some rejections claim, whose events the search has erased or would erase.
func erasedAmongClaimed(ctx context.Context, search history.Search, all []*rejections.Rejection, dryRun bool) (map[string]bool, error) {
	wanted := search.IDs
	search.IDs = nil
	for _, r := range all {
		if id := r.Summary.GetUnverifiedEventId(); id != "" && (len(wanted) == 0 || slices.Contains(wanted, id)) {
			search.IDs = append(search.IDs, id)
		}
	}
	if !dryRun {
		search.Contains, search.State = "", pb.HistoryState_HISTORY_STATE_UNSPECIFIED // Erasing has changed both.
	}
	erased := map[string]bool{}
	for done := len(search.IDs) == 0; !done; {
		page, err := search.Page(ctx, limit.Page)
		if err != nil {
			return nil, err
		}
		for _, e := range page.Events {
			erased[e.Position.ID] = dryRun || e.Entry.Erased
		}
		search.Span.After, done = page.Last, page.Done
	}
	return erased, nil
}
