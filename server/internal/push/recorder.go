package push

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/wake"
)

// recorder stores outcomes in the background. Those that arrive during one commit share the next.
// Its list cannot grow far, because no event is leased while the store is failing.
type recorder struct {
	inbox Inbox
	added wake.Signal

	mu       sync.Mutex
	outcomes []Outcome
}

func newRecorder(inbox Inbox) *recorder {
	return &recorder{inbox: inbox, added: wake.NewSignal()}
}

func (r *recorder) add(outcome Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes = append(r.outcomes, outcome)
	r.added.Notify()
}

// start begins to store outcomes. The function that it returns stores the last of them, and then stops.
func (r *recorder) start(ctx context.Context) (stop func()) {
	ctx, abandon := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for range r.added {
			for batch := range slices.Chunk(r.take(), limit.Page) {
				r.record(ctx, batch)
			}
		}
	})
	return func() {
		defer abandon()
		defer time.AfterFunc(recordGrace, abandon).Stop()
		close(r.added)
		running.Wait()
	}
}

func (r *recorder) take() []Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	outcomes := r.outcomes
	r.outcomes = nil
	return outcomes
}

// record keeps trying, because an event whose success is not stored would be sent again.
func (r *recorder) record(ctx context.Context, batch []Outcome) {
	for r.inbox.Record(ctx, batch) != nil {
		if !wake.Sleep(ctx, tryAgainAfter) {
			return
		}
	}
}
