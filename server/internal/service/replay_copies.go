package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/history"
	"github.com/hookseal/hookseal/server/internal/order"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

// replayer replays one page of a run.
type replayer struct {
	service  *Service
	call     Call
	endpoint *config.Endpoint
	run      *history.Run
	dryRun   bool

	replays []*replay
	// pending is what the replays will add to each inbox.
	pending map[string]event.Counts
}

// replay is one event on its way back into some inboxes.
type replay struct {
	history.Plan
	read reader
}

// add plans an event's replay, and reports whether the event can have one.
func (r *replayer) add(ctx context.Context, e *history.Event) (bool, error) {
	stored := e.Request()
	if stored == nil {
		return false, nil
	}
	request := requestOf(stored)
	result := &scheme.Result{Events: []scheme.Event{{Length: len(request.Body)}}}
	if r.endpoint.Scheme != nil {
		result.Payload = r.endpoint.Scheme.SignedPayload(request)
	}
	next := &replay{Plan: history.Plan{Event: e}, read: func(source scheme.Source) (string, bool) { return source.Read(request, result, 0) }}
	if number := e.Entry.ReplayBy(r.run.Token()); number > 0 {
		next.Copies = e.Entry.Replays[number-1].Copies // A call that was cut short has planned them.
	} else if len(e.Entry.Replays) < history.MaxReplays {
		next.Copies = r.copiesOf(next)
	}
	for _, c := range next.Copies {
		if err := r.admit(ctx, c.Namespace, len(e.Payload)); err != nil {
			return false, err
		}
	}
	if len(next.Copies) > 0 {
		r.replays = append(r.replays, next)
	}
	return len(next.Copies) > 0, nil
}

// copiesOf returns a copy for each inbox that the run replays an event into.
func (r *replayer) copiesOf(e *replay) (copies []history.Copy) {
	wanted := r.run.Request.GetFilter().GetState()
	anyState := wanted == pb.HistoryState_HISTORY_STATE_UNSPECIFIED || wanted == pb.HistoryState_HISTORY_STATE_UNMATCHED
	for _, namespace := range r.destinations(e) {
		has := func(state pb.HistoryState) bool {
			return slices.ContainsFunc(e.Outcomes, func(o *history.Outcome) bool { return o.Namespace == namespace && o.State == state })
		}
		if anyState || has(wanted) {
			// A copy that was missed takes the original's key, so that the sender's retry is a duplicate of it.
			copies = append(copies, history.Copy{Namespace: namespace, Missed: has(pb.HistoryState_HISTORY_STATE_MISSED)})
		}
	}
	return copies
}

// destinations returns the inboxes that an event would go to if it arrived now, or only the run's subscription.
func (r *replayer) destinations(e *replay) (namespaces []string) {
	only, origin := r.run.Request.GetSubscription(), e.Entry.Namespace
	if only == "" && (origin != r.endpoint.Name || len(r.endpoint.Subscriptions) == 0) {
		if _, err := r.service.intakeNamespace(r.call.Caller, origin, r.endpoint.Name); err != nil {
			return nil // The namespace has since been given to a subscription or to another endpoint.
		}
		return []string{origin}
	}
	for _, sub := range r.endpoint.Subscriptions {
		wanted := sub.Matches(e.Entry.Type, e.read)
		// A value that looks like a credential was not stored, so then the match at its arrival stands.
		unreadable := slices.ContainsFunc(sub.Where, func(c config.Condition) bool { _, found := e.read(c.Source); return !found })
		if e.Entry.Addressed || unreadable {
			wanted = slices.ContainsFunc(e.Entry.Copies, func(c history.Copy) bool { return c.Namespace == sub.Namespace })
		}
		if wanted && (only == "" || only == sub.Name) {
			namespaces = append(namespaces, sub.Namespace)
		}
	}
	return namespaces
}

// admit checks that one more copy may go to an inbox. A replay fills only half of
// an inbox's backlog, so that it never makes Hookseal refuse a new delivery.
func (r *replayer) admit(ctx context.Context, namespace string, size int) error {
	if !r.call.Caller.MayUse(namespace) {
		return beyondNames(r.call, "the replay would go to", r.endpoint.Name)
	}
	if r.dryRun {
		return nil
	}
	s, pending := r.service, r.pending[namespace]
	held, err := s.opts.Store.Count(ctx, namespace).Wait(ctx)
	if err != nil {
		return err
	}
	full, err := s.checkBacklogPlus(ctx, r.call.Caller, r.endpoint, namespace, s.endpoints.Subscription(namespace), held.Plus(pending, 2)).Wait(ctx)
	if full != nil {
		return fault.New(fault.BacklogFull,
			"a replay fills only half of the backlog of %q, and it is that full: call again when its workers have caught up", namespace)
	}
	pending.Rows[event.QueuedLane]++
	pending.Bytes += int64(size)
	r.pending[namespace] = pending
	return err
}

// store records each replay in its entry, and then enqueues its copies. It returns how many events that was.
func (r *replayer) store(ctx context.Context) (count uint32, _ error) {
	s, token := r.service, r.run.Token()
	keepFor := cmp.Or(r.endpoint.History, config.DefaultHistory) + time.Minute
	plans := make([]*history.Plan, len(r.replays))
	for i, e := range r.replays {
		plans[i] = &e.Plan
	}
	now, err := history.RecordReplays(ctx, s.opts.Store, token, plans, keepFor)
	if err != nil {
		return 0, err
	}

	ordered := r.orderKeys()
	joiner, err := order.NewJoiner(s.opts.Store, ordered).Wait(ctx)
	if err != nil {
		return 0, err
	}
	var writes []write
	for i, e := range r.replays {
		count += min(1, e.Number)
		for _, c := range e.Copies {
			enqueue := event.Enqueue{
				Token: token, TTL: ttl(r.endpoint, 0), Retry: r.endpoint.Retry, Type: e.Entry.Type, Payload: e.Payload, KeepUntil: now.Add(keepFor),
			}
			if sub := s.endpoints.Subscription(c.Namespace); sub != nil {
				enqueue.Retry, enqueue.Order = sub.Retry, joinOrder(joiner, sub, e.read, now)
			}
			writes = append(writes, e.write(c, enqueue, inOrder(now, i)))
		}
	}
	defer s.sequencer.Changed(ordered...)
	return count, s.writeAll(ctx, writes).Wait(ctx)
}

// orderKeys returns the ordering key of each copy that has one.
func (r *replayer) orderKeys() (keys []order.Key) {
	for _, e := range r.replays {
		for _, c := range e.Copies {
			if key, ordered := orderKey(r.service.endpoints.Subscription(c.Namespace), e.read); ordered {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// write returns the write of one copy, which is due at a given time.
func (e *replay) write(c history.Copy, enqueue event.Enqueue, due time.Time) write {
	key, put := event.Key{Namespace: c.Namespace, ID: e.Position.ID}, (*event.Record).Enqueue
	if !c.Missed {
		key, put = key.ReplayKey(e.Number), (*event.Record).Replay
	}
	return write{key, func(stored []byte, now time.Time) (*event.Row, error) {
		return event.Apply(stored, now, func(r *event.Record) error {
			_, err := put(r, enqueue, due)
			return err
		})
	}}
}
