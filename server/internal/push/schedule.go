package push

import (
	"context"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
)

const (
	// An event that has not been sent within maxReadyTime of its lease is given back.
	maxReadyTime = 5 * time.Second
	// leaseMargin is how much longer than the timeout a lease lasts. It covers maxReadyTime and storing the outcome.
	leaseMargin = 15 * time.Second
)

// job is a leased event.
type job struct {
	*pb.Delivery
	// to is the subscription as it was configured when the event was leased.
	to      *config.Subscription
	probe   bool
	size    int
	staleAt time.Time
}

// leasedAt is when the lease began, by the store's clock.
func (j job) leasedAt() time.Time { return j.GetEvent().GetDueAt().AsTime().Add(-leaseFor(j.to.Push)) }

func leaseFor(d *config.Destination) time.Duration { return d.Timeout + leaseMargin }

// advance starts whatever a subscription can do next. It is called, with the lock held, after every change to one.
func (w *Worker) advance(s *subscription) {
	for j, ok := w.nextJob(s); ok; j, ok = w.nextJob(s) {
		ctx := w.ctx
		w.tasks.Go(func() { w.send(ctx, s, j) })
	}
	sub, held := w.stateOf(s)
	if sub != nil && s.due && !s.waiting && !s.leasing && w.wanted(s, sub, held) > 0 {
		s.waiting = true
		w.waiting.add(s)
	}
	for !w.waiting.isEmpty() && w.leasing < maxLeasing && !w.events.isEmpty() {
		w.startLease(w.waiting.next())
	}
}

// nextJob returns a ready event if another request may start, and counts it as being sent.
// It gives back the events before it that may no longer be sent.
func (w *Worker) nextJob(s *subscription) (_ job, ok bool) {
	for len(s.ready) > 0 {
		sub, held := w.stateOf(s)
		j := s.ready[0]
		sendable := sub != nil && (!held || j.probe) && time.Now().Before(j.staleAt)
		if sendable && s.sending >= sub.Push.Concurrency {
			break
		}
		s.ready[0], s.ready = job{}, s.ready[1:]
		if sendable {
			s.sending++
			return j, true
		}
		w.end(s, j, event.PushOutcome{Ending: event.PushNotSent})
	}
	return job{}, false
}

// stateOf returns a nil subscription if nothing may be started for it now.
func (w *Worker) stateOf(s *subscription) (sub *config.Subscription, held bool) {
	if w.ctx == nil || s.changing {
		return nil, false
	}
	_, held = w.registry.Held(s.namespace)
	return w.pushed(s.namespace), held
}

// wanted returns how many events a subscription should lease now, and sets its reminder if it is too early.
func (w *Worker) wanted(s *subscription, sub *config.Subscription, held bool) int {
	n, wait := s.wanted(sub.Push, held)
	if wait > 0 {
		w.remind(s, wait)
	}
	return n
}

// remind has a subscription look at its inbox after a wait, unless it will do so sooner anyway.
func (w *Worker) remind(s *subscription, wait time.Duration) {
	at := time.Now().Add(wait)
	if s.reminder != nil && s.remindAt.Before(at.Add(time.Millisecond)) {
		return
	}
	s.cancelReminder()
	var timer *time.Timer
	timer = time.AfterFunc(wait, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if s.reminder == timer {
			s.reminder, s.due = nil, true
			w.advance(s)
		}
	})
	s.reminder, s.remindAt = timer, at
}

// startLease leases events for a subscription that has reached the front of the queue.
func (w *Worker) startLease(s *subscription) {
	s.waiting = false
	sub, held := w.stateOf(s)
	if sub == nil {
		return
	}
	n := w.events.takeUpTo(s.tenant, w.wanted(s, sub, held))
	if n == 0 && w.wanted(s, sub, held) > 0 && s.inMemory() == 0 {
		n = 1 // However many other destinations hang, each subscription gets one request from the reserve.
		w.events.adjust(s.tenant, n)
	}
	if n == 0 {
		w.remind(s, tryAgainAfter)
		return
	}
	s.due, s.leasing = false, true
	w.leasing++
	ctx := w.ctx
	w.tasks.Go(func() { w.lease(ctx, s, sub, n, held) })
}

// lease fills a subscription's list of ready events. The worker has already counted n events against its tenant.
func (w *Worker) lease(ctx context.Context, s *subscription, sub *config.Subscription, n int, probe bool) {
	memory := admission{pool: w.bytes, tenant: s.tenant}
	staleAt := time.Now().Add(maxReadyTime)
	deliveries, next, err := w.inbox.Lease(ctx, LeaseRequest{
		Namespace: s.namespace, Most: n, Lease: leaseFor(sub.Push), Probe: probe, Admit: memory.admit,
	})
	jobs, size := make([]job, len(deliveries)), 0
	for i, d := range deliveries {
		jobs[i] = job{Delivery: d, to: sub, probe: probe, size: d.SizeVT(), staleAt: staleAt}
		size += jobs[i].size
	}
	w.bytes.adjust(s.tenant, size-memory.taken)
	w.events.adjust(s.tenant, len(jobs)-n)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.leasing--
	s.leasing, s.ready, s.lastBatch = false, append(s.ready, jobs...), len(jobs)
	if s.limiter != nil {
		s.limiter.ReserveN(time.Now(), len(jobs))
	}
	switch {
	case err != nil || memory.refused && len(jobs) == 0:
		s.due, s.notBefore = true, time.Now().Add(tryAgainAfter)
	case next <= 0:
		s.due = true
	case next <= 2*recountEvery: // A recount comes before anything later.
		w.remind(s, next)
	}
	w.advance(s)
}

// admission takes memory for the events of one lease. After one that does not fit it takes none, so none overtakes it.
type admission struct {
	pool    *pool
	tenant  string
	taken   int
	refused bool
}

func (a *admission) admit(size int) bool {
	if a.refused = a.refused || !a.pool.take(a.tenant, size); !a.refused {
		a.taken += size
	}
	return !a.refused
}

// send makes one request, and then others for as long as events are ready.
func (w *Worker) send(ctx context.Context, s *subscription, j job) {
	for more := true; more; {
		a := w.Client.push(ctx, j.to.Push, j.GetEvent())
		w.Observer.Pushed(s.namespace, a.PushResult, a.problem)
		j, more = w.finish(ctx, s, j, a)
	}
}

// finish acts on the outcome of a request, and returns the next job if there is one.
func (w *Worker) finish(ctx context.Context, s *subscription, j job, a attempt) (next job, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.sending--
	s.observeLatency(a.Took)
	ending := event.PushExcused
	if ctx.Err() == nil || a.Status != 0 {
		ending = w.judge(ctx, s, j, a)
	}
	w.end(s, j, event.PushOutcome{Ending: ending, Result: &a.PushResult, Message: a.problem, RetryAfter: a.retryAfter})
	next, ok = w.nextJob(s)
	w.advance(s)
	return next, ok
}

// end frees what a job holds, and has its outcome stored without waiting for that.
func (w *Worker) end(s *subscription, j job, outcome event.PushOutcome) {
	w.events.adjust(s.tenant, -1)
	w.bytes.adjust(s.tenant, -j.size)
	outcome.Token = event.NewToken(j.GetClaimToken())
	key := event.Key{Namespace: s.namespace, ID: j.GetEvent().GetEventId()}
	w.recorder.add(Outcome{key.ReplayKey(j.GetEvent().GetReplay()), outcome})
}
