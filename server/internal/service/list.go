package service

import (
	"context"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/pack"
)

// listed has the first and last lane to list for each state.
var listed = map[pb.EventState][2]event.Lane{
	pb.EventState_EVENT_STATE_UNSPECIFIED: {event.QueuedLane, event.WaitingLane},
	pb.EventState_EVENT_STATE_QUEUED:      {event.QueuedLane, event.QueuedLane},
	pb.EventState_EVENT_STATE_PROCESSING:  {event.LeasedLane, event.LeasedLane},
	pb.EventState_EVENT_STATE_DEAD:        {event.DeadLane, event.DeadLane},
	pb.EventState_EVENT_STATE_WAITING:     {event.WaitingLane, event.WaitingLane},
}

// cursor is a position among all of a namespace's lanes.
type cursor struct {
	lane event.Lane
	// group is the ordering key, in the waiting lane.
	group string
	place event.Place
}

// listEntry is a position, the range in which it was found, and the event that was read for it afterwards.
type listEntry struct {
	cursor
	scanned event.Range
	record  *event.Record
}

func (e listEntry) key() event.Key { return event.Key{Namespace: e.scanned.Namespace, ID: e.place.ID} }

// ListEvents returns a page of an inbox.
func (s *Service) ListEvents(ctx context.Context, call Call, req *pb.ListEventsRequest) (*pb.ListEventsResponse, error) {
	namespace := req.GetNamespace()
	if err := checkNamespace(namespace); err != nil {
		return nil, err
	}
	lanes, ok := listed[req.GetState()]
	if !ok {
		return nil, invalid("only inbox events are listed: give the state QUEUED, PROCESSING, DEAD or WAITING, or none for all four")
	}
	from := cursor{lane: lanes[0]}
	if req.GetPageToken() != "" {
		if from, ok = parseCursor(req.GetPageToken()); !ok || from.lane < lanes[0] || from.lane > lanes[1] {
			return nil, invalid("page_token is not from this listing: pass next_page_token as it came, with the same state")
		}
	}
	if _, _, err := s.expireLeases(ctx, namespace); err != nil {
		return nil, err
	}
	n := pageSize(req.GetPageSize())
	found, err := s.readLanes(ctx, namespace, from, lanes[1], n+1) // one more, to see whether a page follows
	if err == nil && s.repairListed(ctx, found) {
		found, err = s.readLanes(ctx, namespace, from, lanes[1], n+1)
	}
	if err != nil {
		return nil, err
	}
	views, used, err := s.viewPage(ctx, call, found[:min(n, len(found))], !req.GetOmitPayload())
	if err != nil {
		return nil, err
	}
	resp := &pb.ListEventsResponse{}
	for _, v := range views {
		resp.Events = append(resp.Events, v.event)
	}
	if used < len(found) {
		resp.NextPageToken = found[used-1].String()
	}
	return resp, nil
}

// readLanes returns the first n entries after a cursor, up to the end of the last lane.
func (s *Service) readLanes(ctx context.Context, namespace string, from cursor, last event.Lane, n int) ([]listEntry, error) {
	var found []listEntry
	var keys []event.Key
	for from.lane <= last && len(found) < n {
		scanned := event.Range{Namespace: namespace, Lane: from.lane, Group: from.group, After: from.place, Limit: n - len(found)}
		page, err := s.opts.Store.Scan(ctx, scanned)
		if err != nil {
			return nil, err
		}
		for _, place := range page.Places {
			found = append(found, listEntry{cursor: cursor{from.lane, from.group, place}, scanned: scanned})
		}
		keys = append(keys, event.KeysAt(namespace, page.Places)...)
		if from, err = s.nextList(ctx, namespace, from); err != nil {
			return nil, err
		}
	}
	stored, err := event.Get(ctx, s.opts.Store, keys).Wait(ctx)
	for i, r := range stored.Records {
		found[i].record = r
	}
	return found, err
}

// repairListed calls event.Repair for the entries whose event is not at their place, and reports whether that changed any.
func (s *Service) repairListed(ctx context.Context, entries []listEntry) (changed bool) {
	suspects := map[event.Range][]event.Key{}
	for _, e := range entries {
		if !e.record.IsAt(e.lane, e.place) {
			suspects[e.scanned] = append(suspects[e.scanned], e.key())
		}
	}
	for scanned, keys := range suspects {
		// An inbox can still be listed while the store refuses writes.
		repaired, _ := event.Repair(ctx, s.opts.Store, scanned, keys)
		changed = changed || repaired
	}
	return changed
}

// nextList returns the start of the next ordering key in the waiting lane, or else of the next lane.
func (s *Service) nextList(ctx context.Context, namespace string, c cursor) (cursor, error) {
	if c.lane != event.WaitingLane {
		return cursor{lane: c.lane + 1}, nil
	}
	groups, err := s.opts.Store.Groups(ctx, namespace, c.lane, c.group, 1)
	if len(groups) == 0 {
		return cursor{lane: c.lane + 1}, err
	}
	return cursor{lane: c.lane, group: groups[0]}, nil
}

// viewPage shows the events of as many entries as one reply holds.
func (s *Service) viewPage(ctx context.Context, call Call, entries []listEntry, withPayloads bool) (views []*view, used int, err error) {
	var reply replySize
	for _, e := range entries {
		// A damaged record reads as a dead letter in whichever lane it is. Any other mismatch has just moved.
		if r := e.record; r.Inbox != nil && (r.Lane() == e.lane || r.Damaged()) {
			if !reply.add(sizeInReply(e.key(), r, withPayloads)) {
				break
			}
			views = append(views, newView(e.key(), r))
		}
		used++
	}
	if withPayloads {
		err = s.addPayloads(ctx, call, views)
	}
	return views, used, err
}

func (c cursor) String() string {
	var w pack.Writer
	w.Int(int64(c.lane))
	w.Int(c.place.Due.UnixMicro())
	w.String(c.place.ID)
	w.String(c.group)
	return encodeToken(w)
}

func parseCursor(token string) (c cursor, ok bool) {
	ok = decodeToken(token, func(p *pack.Reader) {
		c = cursor{lane: event.Lane(p.Int()), place: event.Place{Due: time.UnixMicro(p.Int()), ID: string(p.Bytes())}, group: string(p.Bytes())}
	})
	return c, ok
}
