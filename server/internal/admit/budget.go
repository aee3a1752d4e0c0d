// Package admit bounds the memory that callers' messages take, by deciding
// whether there is room for each before it is read.
package admit

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
)

const (
	// maxWaiting bounds the line for one class, where each stream holds a Window.
	maxWaiting = 512
	maxWait    = 30 * time.Second
)

// Budget is room for messages in flight. Each class of size has its own, so
// that a small message never queues behind a large one.
type Budget struct {
	classes [3]*class
	calls   *class // counts calls and not bytes: however small, each may have a goroutine
}

// NewBudget returns a budget of 163 MiB.
func NewBudget() *Budget {
	return &Budget{
		classes: [...]*class{newClass(64<<10, 32<<20), newClass(2<<20, 32<<20), newClass(limit.Message, 3*limit.Message)},
		calls:   newClass(limit.BatchCalls, 12*limit.BatchCalls),
	}
}

// Take waits for room for size bytes, and returns the function that gives it
// back. No caller gets more than two thirds of a class, so one that floods or
// stalls holds up only itself.
func (b *Budget) Take(ctx context.Context, caller string, size int) (release func(), err error) {
	c := b.classes[0]
	for _, larger := range b.classes[1:] {
		if size > c.largest {
			c = larger
		}
	}
	return c.take(ctx, caller, size)
}

// TakeCalls is Take for the calls in a Batch message.
func (b *Budget) TakeCalls(ctx context.Context, caller string, count int) (release func(), err error) {
	return b.calls.take(ctx, caller, count)
}

func (c *class) take(ctx context.Context, caller string, amount int) (release func(), err error) {
	n, share := int64(min(amount, c.largest)), c.shareOf(caller)
	if err := c.acquire(ctx, share, n); err != nil {
		return nil, err
	}
	if err := c.acquire(ctx, c.room, n); err != nil {
		share.Release(n)
		return nil, err
	}
	return func() {
		c.room.Release(n)
		share.Release(n)
	}, nil
}

type class struct {
	largest int
	total   int64
	room    *semaphore.Weighted
	shares  sync.Map // a *semaphore.Weighted for each caller's name
	waiting atomic.Int32
}

func newClass(largest int, total int64) *class {
	return &class{largest: largest, total: total, room: semaphore.NewWeighted(total)}
}

func (c *class) shareOf(caller string) *semaphore.Weighted {
	share, ok := c.shares.Load(caller)
	if !ok {
		share, _ = c.shares.LoadOrStore(caller, semaphore.NewWeighted(c.total/3*2))
	}
	return share.(*semaphore.Weighted)
}

var errNoRoom = fault.New(fault.Overloaded,
	"the server has no room for another message of this size; try again shortly, with fewer at once")

func (c *class) acquire(ctx context.Context, room *semaphore.Weighted, n int64) error {
	if room.TryAcquire(n) {
		return nil
	}
	defer c.waiting.Add(-1)
	if c.waiting.Add(1) > maxWaiting {
		return errNoRoom
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxWait, errNoRoom)
	defer cancel()
	if room.Acquire(ctx, n) != nil {
		return context.Cause(ctx)
	}
	return nil
}
