package client

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// pullWait is short because a worker that is told to stop lets its Pull return:
// cutting it off could cost the events in its reply an attempt.
const pullWait = time.Second

// Worker says which inbox to work on, and how.
type Worker struct {
	// Namespace is the inbox: by default, a receiver's endpoint.
	Namespace string
	// Concurrency is how many handlers may run at once. It defaults to 8.
	Concurrency int
	// Lease is how long an event stays with a worker that has died. It defaults to 60 seconds.
	Lease time.Duration
}

// Work handles the events of an inbox until ctx ends. It then hands back what has
// not started, waits for the handlers that run, whose contexts stay open, and
// returns nil. It waits out an outage, but returns an [ErrMisconfigured].
func (c *Client) Work(ctx context.Context, w Worker, handle HandlerFunc) error {
	if w.Concurrency < 0 {
		return misconfigured("the worker's concurrency is %d: give a positive one", w.Concurrency)
	}
	w.Lease = leaseOrDefault(w.Lease)
	slots := &slots{size: int64(cmp.Or(w.Concurrency, 8)), changed: make(chan struct{}, 1)}
	var running sync.WaitGroup
	defer running.Wait()

	for away := false; slots.await(ctx, slots.hasRoom); {
		runtime.Gosched() // slots come free in groups, and one Pull should fill them all
		deliveries, err := c.pull(w, slots.free())
		switch {
		case errors.Is(err, ErrMisconfigured):
			return err
		case err != nil:
			if !away {
				c.log().Warn("hookseal: cannot pull events, and will keep trying", "namespace", w.Namespace, "error", err)
			}
			sleep(ctx, lastPause)
		}
		away = err != nil
		pulled := time.Now() // the wait hides when the leases began, but it was just before the reply
		for _, delivery := range deliveries {
			if delivery.GetSuspect() { // it may crash the process, and take with it whatever is unfinished
				slots.await(ctx, slots.settled)
			}
			returned, settled := slots.take()
			unfinished, finish := context.WithCancel(ctx)
			running.Go(func() {
				defer settled()
				defer finish()
				c.work(ctx, delivery, w.Lease, pulled, func(ctx context.Context, event *Event) error {
					defer returned()
					return handle(ctx, event)
				})
			})
			if delivery.GetSuspect() {
				sleep(unfinished, w.Lease)
			}
		}
	}
	return nil
}

// pull makes one attempt, so that a worker can stop promptly during an outage.
func (c *Client) pull(w Worker, n int) ([]*pb.Delivery, error) {
	ctx := context.Background()
	res, err := invoke[pb.PullResponse](ctx, c, c.deadline(ctx, pullWait), pb.InboxService_Pull_FullMethodName, &pb.PullRequest{
		Namespace: w.Namespace, MaxEvents: uint32(n), Lease: durationpb.New(w.Lease), Wait: durationpb.New(pullWait),
	})
	if err != nil {
		return nil, err
	}
	return res.GetDeliveries(), nil
}

// work sees one delivery through, or hands it back if the worker is stopping.
func (c *Client) work(ctx context.Context, delivery *pb.Delivery, length time.Duration, since time.Time, handle HandlerFunc) {
	stored := delivery.GetEvent()
	event := &Event{
		Namespace: stored.GetNamespace(), ID: stored.GetEventId(), Attempt: int(stored.GetAttempt()),
		Body: stored.GetBody(), Headers: stored.GetHeaders(), URL: stored.GetUrl(), Method: stored.GetMethod(),
	}
	lease := c.hold(context.WithoutCancel(ctx), event, delivery.GetClaimToken(), length, since)
	if ctx.Err() != nil {
		lease.end()
		lease.release(&pb.ReleaseEventRequest{NotStarted: true})
		return
	}
	if err := lease.run(event, checkingStatus(handle)); err != nil {
		c.logFailure(ctx, event.Namespace, event.ID, err)
	}
}

// checkingStatus takes a handler's reply, which no sender will see, as a downstream service's answer.
func checkingStatus(handle HandlerFunc) HandlerFunc {
	return func(ctx context.Context, event *Event) error {
		if err := handle(ctx, event); err != nil || event.Reply.GetStatus() == 0 {
			return err
		}
		return CheckStatus(int(event.Reply.GetStatus()), header(event.Reply.GetHeaders(), "Retry-After"))
	}
}

func (c *Client) logFailure(ctx context.Context, namespace, eventID string, err error) {
	c.log().ErrorContext(ctx, "hookseal: the event was not handled", "namespace", namespace, "event_id", eventID, "error", err)
}
