package remote

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/wake"
)

const (
	inspectEvery = 5 * time.Second
	retryEvery   = 100 * time.Millisecond
)

// shard has one goroutine, which sends the waiting jobs to a backend in batches.
type shard[Q any] struct {
	store   *Store[Q]
	backend Backend[Q]
	queue   *queue[Q]
	clock   clock
	counts  countCache
	// outage is the error with which jobs are refused while the backend is unavailable.
	outage atomic.Pointer[error]
}

func (s *shard[Q]) newJob(ctx context.Context) *job[Q] {
	return &job[Q]{load: load{items: 1}, ctx: ctx, shard: s, done: make(chan struct{})}
}

// ready returns the error that a call is sure to meet.
func (s *shard[Q]) ready(ctx context.Context) error {
	if err := s.outage.Load(); err != nil {
		return *err
	}
	return ctx.Err()
}

// serve sends batches until the store is closed.
func (s *shard[Q]) serve(ctx context.Context) {
	inspections := time.NewTicker(inspectEvery)
	defer inspections.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-inspections.C:
			s.counts.prune()
			if err := s.backend.Inspect(ctx); err != nil {
				s.refuseUntilRecovered(ctx, err, nil)
			}
		case <-s.queue.waiting:
			if jobs := s.queue.take(); len(jobs) > 0 {
				if err := s.send(ctx, jobs); err != nil {
					s.refuseUntilRecovered(ctx, err, jobs)
				}
			}
		}
	}
}

// send runs jobs as one batch, and finishes them if it succeeds.
func (s *shard[Q]) send(ctx context.Context, jobs []*job[Q]) error {
	b, sent := newBatch(jobs), time.Now()
	if err := s.backend.Send(ctx, b); err != nil {
		return err
	}
	s.clock.learn(b.Now, sent)
	s.counts.set(b.Counts)
	changed := map[string]bool{}
	for _, swap := range b.Swaps {
		s.store.recent.remember(swap.Key, swap.Current)
		if swap.Held && swap.Wakes() {
			changed[swap.Key.Namespace] = true
		}
	}
	for namespace := range changed {
		s.store.Changed(namespace)
	}
	for _, j := range jobs {
		j.now, j.errFull = b.Now, b.errFull
	}
	finish(jobs, nil)
	return nil
}

func newBatch[Q any](jobs []*job[Q]) *Batch[Q] {
	b := &Batch[Q]{Counts: map[string]event.Counts{}}
	for _, j := range jobs {
		b.Swaps, b.Queries, b.Bytes = append(b.Swaps, j.swaps...), append(b.Queries, j.queries...), b.Bytes+j.bytes
		for _, namespace := range j.counted {
			b.Counts[namespace] = event.Counts{}
		}
	}
	for _, s := range b.Swaps {
		if s.Write != nil && (s.Write.Lane != event.NoLane || s.Old.Lane != event.NoLane) {
			b.Counts[s.Key.Namespace] = event.Counts{}
		}
	}
	return b
}

// refuseUntilRecovered fails the given jobs, and all that come after them, until
// the backend passes inspection again. It may be another server by then.
func (s *shard[Q]) refuseUntilRecovered(ctx context.Context, cause error, jobs []*job[Q]) {
	if ctx.Err() != nil {
		return
	}
	name, log := s.store.options.Name, s.store.options.Log
	if s.store.outages.Add(1) == 1 {
		log.Error(name+" is unavailable: claims and the inbox are refused until it recovers", "error", cause)
	}
	for ; cause != nil; cause = s.backend.Inspect(ctx) {
		err := s.store.Unavailable(cause)
		s.outage.Store(&err)
		for jobs = append(jobs, s.queue.take()...); len(jobs) > 0; jobs = s.queue.take() {
			finish(jobs, err)
		}
		if !PauseBeforeRetry(ctx) {
			return
		}
	}
	s.outage.Store(nil)
	s.store.Changed("")
	if s.store.outages.Add(-1) == 0 {
		log.Info(name + " is available again")
	}
}

// PauseBeforeRetry waits until the database may be tried again, and returns false if ctx ends first.
func PauseBeforeRetry(ctx context.Context) bool { return wake.Sleep(ctx, retryEvery) }
