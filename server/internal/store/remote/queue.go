package remote

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// load is the size of a job, a call or a part of a batch.
type load struct{ items, bytes int }

var (
	// batchLoad is where a job stops growing, and where a batch stops taking jobs from
	// one queue. A batch blocks the database for everyone while it runs, so it stays small.
	batchLoad = load{items: 512, bytes: 1 << 20}
	// largeCall is the load from which a call waits in the queue for large calls.
	largeCall = load{items: 64, bytes: 256 << 10}
)

func (l load) plus(m load) load    { return load{l.items + m.items, l.bytes + m.bytes} }
func (l load) reaches(m load) bool { return l.items >= m.items || l.bytes >= m.bytes }

// job is one call's part of a batch.
type job[Q any] struct {
	load
	ctx     context.Context
	shard   *shard[Q]
	swaps   []*Swap
	queries []Q
	// counted names the namespaces whose counts are wanted.
	counted []string
	// wave is nil for a job of a large call.
	wave *wave

	// The rest is set by the time done is closed.
	done         chan struct{}
	now          time.Time
	errFull, err error
}

func finish[Q any](jobs []*job[Q], err error) {
	for _, j := range jobs {
		j.err = err
		close(j.done)
		if j.wave != nil && j.wave.unfinished.Add(-1) == 0 {
			close(j.wave.done)
		}
	}
}

// wave is the jobs of small calls that were queued between two batches, and so finish at about the same time.
type wave struct {
	unfinished atomic.Int32
	done       chan struct{}
	// closed is closed with the store, which leaves its jobs unfinished.
	closed <-chan struct{}
}

// Wait implements commit.Commit. Each job has its own error.
func (w *wave) Wait(ctx context.Context) error {
	select {
	case <-w.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-w.closed:
		return errClosed
	}
}

// submit queues one call's jobs, and never blocks.
func submit[Q any](jobs []*job[Q]) error {
	var total load
	for _, j := range jobs {
		if err := j.shard.ready(j.ctx); err != nil {
			return err
		}
		total = total.plus(j.load)
	}
	for _, j := range jobs {
		j.shard.queue.add(j, total.reaches(largeCall))
	}
	return nil
}

// queue holds a shard's waiting jobs. Small calls and large ones wait apart, and
// each batch takes from both, so neither kind can hold the other up. A large
// Update queues one job at a time, so large ones take turns among themselves.
type queue[Q any] struct {
	mu           sync.Mutex
	small, large []*job[Q]
	// wave is the one that small jobs now join. It is nil until there is one.
	wave *wave
	// waiting has a value whenever there may be a job to take.
	waiting chan struct{}
}

func newQueue[Q any]() *queue[Q] { return &queue[Q]{waiting: make(chan struct{}, 1)} }

func (q *queue[Q]) add(j *job[Q], isLarge bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if isLarge {
		q.large = append(q.large, j)
	} else {
		if q.wave == nil {
			q.wave = &wave{done: make(chan struct{}), closed: j.shard.store.closed}
		}
		q.wave.unfinished.Add(1)
		j.wave, q.small = q.wave, append(q.small, j)
	}
	q.signal()
}

func (q *queue[Q]) signal() {
	select {
	case q.waiting <- struct{}{}:
	default:
	}
}

// take removes the jobs of the next batch. It fails those whose callers have left.
func (q *queue[Q]) take() (jobs []*job[Q]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.wave = nil
	for _, line := range []*[]*job[Q]{&q.small, &q.large} {
		var total load
		for len(*line) > 0 && !total.reaches(batchLoad) {
			j := (*line)[0]
			(*line)[0], *line = nil, (*line)[1:]
			if err := j.ctx.Err(); err != nil {
				finish([]*job[Q]{j}, err)
			} else {
				jobs, total = append(jobs, j), total.plus(j.load)
			}
		}
	}
	if len(q.small)+len(q.large) > 0 {
		q.signal()
	}
	return jobs
}
