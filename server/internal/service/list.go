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
	found, err := s.scanLanes(ctx, namespace, from, lanes[1], n+1) // one more, to see whether a page follows
	if err != nil {
		return nil, err
	}
	views, used, err := s.viewPage(ctx, call, namespace, found[:min(n, len(found))], !req.GetOmitPayload())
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

// scanLanes returns the first n positions after a cursor, up to the end of the last lane.
func (s *Service) scanLanes(ctx context.Context, namespace string, from cursor, last event.Lane, n int) ([]cursor, error) {
	var found []cursor
	for from.lane <= last && len(found) < n {
		page, err := s.opts.Store.Scan(ctx, event.Range{
			Namespace: namespace, Lane: from.lane, Group: from.group, After: from.place, Limit: n - len(found),
		})
		if err != nil {
			return nil, err
		}
		for _, place := range page.Places {
			found = append(found, cursor{from.lane, from.group, place})
		}
		if from, err = s.nextList(ctx, namespace, from); err != nil {
			return nil, err
		}
	}
	return found, nil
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

// viewPage reads the events at the cursors, for as many of those as one reply holds.
func (s *Service) viewPage(ctx context.Context, call Call, namespace string, at []cursor, withPayloads bool) (views []*view, used int, err error) {
	keys := make([]event.Key, len(at))
	for i, c := range at {
		keys[i] = event.Key{Namespace: namespace, ID: c.place.ID}
	}
	found, err := event.Get(ctx, s.opts.Store, keys).Wait(ctx)
	if err != nil {
		return nil, 0, err
	}
	var reply replySize
	for i, r := range found.Records {
		// A damaged record reads as a dead letter in whichever lane it is. Any other mismatch has just moved.
		if r.Inbox != nil && (r.Lane() == at[i].lane || r.Damaged()) {
			if !reply.add(sizeInReply(keys[i], r, withPayloads)) {
				break
			}
			views = append(views, newView(keys[i], r))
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
