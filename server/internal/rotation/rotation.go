// Package rotation serves many inboxes in turn, without looking at those that have nothing due.
package rotation

import (
	"sync"
	"time"

	"github.com/hookseal/hookseal/server/internal/wake"
)

// Rotation is a queue of the namespaces that may have an event due. It is safe for concurrent use.
type Rotation struct {
	mu     sync.Mutex
	queue  []string
	queued map[string]bool
	// reminders bring back the namespaces whose next event is not due yet.
	reminders map[string]*reminder
	nonEmpty  wake.Signal
}

type reminder struct {
	at    time.Time
	timer *time.Timer
}

// New returns an empty Rotation.
func New() *Rotation {
	return &Rotation{queued: map[string]bool{}, reminders: map[string]*reminder{}, nonEmpty: wake.NewSignal()}
}

// Add puts a namespace at the back of the queue, unless it is in the queue already.
func (r *Rotation) Add(namespace string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.queued[namespace] {
		r.queued[namespace], r.queue = true, append(r.queue, namespace)
		r.nonEmpty.Notify()
	}
}

// AddAfter adds a namespace after a wait, unless it will be added sooner anyway.
func (r *Rotation) AddAfter(namespace string, wait time.Duration) {
	if wait <= 0 {
		r.Add(namespace)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	next := &reminder{at: time.Now().Add(wait)}
	if earlier := r.reminders[namespace]; earlier != nil {
		if !earlier.at.After(next.at) {
			return
		}
		earlier.timer.Stop()
	}
	r.reminders[namespace] = next
	next.timer = time.AfterFunc(wait, func() {
		r.mu.Lock()
		if r.reminders[namespace] == next {
			delete(r.reminders, namespace)
		}
		r.mu.Unlock()
		r.Add(namespace)
	})
}

// Take removes up to n namespaces from the front of the queue. Whoever takes a
// namespace must add it again if it may still have events.
func (r *Rotation) Take(n int) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	n = min(n, len(r.queue))
	taken := r.queue[:n:n]
	r.queue = r.queue[n:]
	for _, namespace := range taken {
		delete(r.queued, namespace)
	}
	if len(r.queue) > 0 {
		r.nonEmpty.Notify()
	}
	return taken
}

// NonEmpty yields to one receiver whenever the queue may have a namespace. That receiver must call Take.
func (r *Rotation) NonEmpty() <-chan struct{} { return r.nonEmpty }
