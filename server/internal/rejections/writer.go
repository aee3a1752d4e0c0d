package rejections

import (
	"context"
	"crypto/rand"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/wake"
)

// A rejection costs the size of its request, and baseCost besides.
const (
	baseCost = 4 << 10
	// costPerSecond is shared equally by the endpoints that have had rejections lately.
	costPerSecond = 4 << 20
	// burstCost is what one endpoint may spend at once. It covers the largest request.
	burstCost = limit.Message
	// Once queuedCost waits to be written, only an endpoint that has nothing
	// waiting is let in, and nothing is let in beyond twice that.
	queuedCost = burstCost
	// writePause gathers the rejections of a burst into few commits.
	writePause = 100 * time.Millisecond
)

// Writer stores rejections in the background. It is safe for concurrent use.
type Writer struct {
	store event.Store
	wake  wake.Signal
	// unkeptTotal counts what the caps have not kept since the server started.
	unkeptTotal atomic.Uint64

	mu       sync.Mutex
	limiters map[string]*rate.Limiter
	next     batch
}

// batch is what waits to be written.
type batch struct {
	rows []queued
	// cost is that of all the admitted rejections, and endpoints has their endpoints.
	cost      int
	endpoints map[string]bool
	unkept    map[hour]uint64
}

// queued is a rejection that no longer points into its request's memory.
type queued struct {
	Rejection
	key              event.Key
	summary, request []byte
}

func newBatch() batch { return batch{endpoints: map[string]bool{}, unkept: map[hour]uint64{}} }

// NewWriter returns a Writer, which stores nothing until it is run.
func NewWriter(store event.Store) *Writer {
	return &Writer{store: store, wake: wake.NewSignal(), limiters: map[string]*rate.Limiter{}, next: newBatch()}
}

// Add keeps a rejection whose request has about some size, or else counts it. It never
// waits for the store, and calls describe only for a rejection that the caps let in.
func (w *Writer) Add(endpoint string, at time.Time, size int, describe func() *Rejection) {
	if !w.admit(endpoint, min(burstCost, baseCost+size)) {
		w.NotKept(endpoint, at)
		return
	}
	r := describe()
	r.Summary.Endpoint, r.Summary.RejectionId = endpoint, rand.Text()
	row := queued{Rejection: Rejection{Namespace: strings.Clone(r.Namespace), TTL: r.TTL, ForInbox: r.ForInbox}, key: r.key(w.store)}
	row.summary, _ = r.Summary.MarshalVT() // Encoding these messages cannot fail.
	row.request, _ = r.Request.MarshalVT()
	w.mu.Lock()
	w.next.rows = append(w.next.rows, row)
	w.mu.Unlock()
	w.wake.Notify()
}

func (w *Writer) admit(endpoint string, cost int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.next.cost >= 2*queuedCost || w.next.cost >= queuedCost && w.next.endpoints[endpoint] {
		return false
	}
	limiter := w.limiters[endpoint]
	if limiter == nil {
		limiter = rate.NewLimiter(costPerSecond/rate.Limit(len(w.limiters)+1), burstCost)
		w.limiters[endpoint] = limiter
	}
	if !limiter.AllowN(time.Now(), cost) {
		return false
	}
	w.next.cost += cost
	w.next.endpoints[endpoint] = true
	return true
}

// NotKept counts a rejection, from some time, that a cap has turned away or pushed out.
func (w *Writer) NotKept(endpoint string, at time.Time) {
	w.unkeptTotal.Add(1)
	w.mu.Lock()
	w.next.unkept[hourOf(endpoint, at)]++
	w.mu.Unlock()
	w.wake.Notify()
}

// NotKeptTotal is how many rejections this server has not kept since it started.
func (w *Writer) NotKeptTotal() uint64 { return w.unkeptTotal.Load() }

// Run writes until ctx ends, and then writes what is left.
func (w *Writer) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-w.wake:
		case <-ctx.Done():
		}
		// The pause also bounds the server's rate when many endpoints spend their bursts together.
		wake.Sleep(ctx, max(writePause, time.Duration(w.write(ctx))*time.Second/(4*costPerSecond)))
	}
	w.write(ctx)
}

// write stores the waiting batch, even if the server is stopping, and returns its cost.
func (w *Writer) write(ctx context.Context) int {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	b := w.take()
	keys := make([]event.Key, len(b.rows))
	for i, row := range b.rows {
		keys[i] = row.key
	}
	var first time.Time
	err := w.store.Update(ctx, keys, func(i int, _ []byte, now time.Time) (*event.Row, error) {
		if first.IsZero() {
			first = now
		}
		row := b.rows[i]
		row.At, row.Size = first.Add(time.Duration(i)*time.Microsecond), len(row.request)
		return row.row(row.summary, row.request), nil
	}).Wait(ctx)
	if err != nil { // The server's readiness check reports a store that fails.
		for _, key := range keys {
			w.NotKept(strings.TrimPrefix(key.Namespace, Kept(w.store).Prefix), time.Now())
		}
	}
	if addUnkept(ctx, w.store, b.unkept) != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		for h, count := range b.unkept {
			w.next.unkept[h] += count
		}
	}
	return b.cost
}

// take starts a new batch, and shares the rate out again between the endpoints that are using it.
func (w *Writer) take() batch {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.limiters, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= burstCost })
	for _, limiter := range w.limiters {
		limiter.SetLimit(costPerSecond / rate.Limit(len(w.limiters)))
	}
	b := w.next
	w.next = newBatch()
	return b
}
