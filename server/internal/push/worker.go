// Package push sends events to URLs: a subscription's events from its inbox, and
// an endpoint's forwarded deliveries while their sender waits.
//
// The Worker is one more user of the inbox. It leases events as a Pull does, and
// completes or releases them. Only a subscription with work under way has a goroutine.
package push

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/endpoints"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/wake"
)

const (
	// recountEvery is how often every inbox is looked for, in case a wake-up was missed.
	recountEvery = 30 * time.Second
	// tryAgainAfter is the wait after the store has failed, or when a tenant has used up its share.
	tryAgainAfter = 250 * time.Millisecond
	// maxLeasing is how many subscriptions lease events at once.
	maxLeasing = 256
	// When the server stops, requests get stopGrace to finish, and their outcomes then get recordGrace to be stored.
	stopGrace   = 8 * time.Second
	recordGrace = 2 * time.Second
)

// Inbox is where the worker gets events and records what became of them.
type Inbox interface {
	// NonEmpty returns the namespaces that have a queued or leased event.
	NonEmpty(ctx context.Context) ([]string, error)
	// Lease takes events that are due, and says how long until another may be.
	Lease(ctx context.Context, req LeaseRequest) (deliveries []*pb.Delivery, next time.Duration, err error)
	// Record ends leases. It may be called again with the same outcomes.
	Record(ctx context.Context, outcomes []Outcome) error
}

// LeaseRequest asks for some of one subscription's events.
type LeaseRequest struct {
	Namespace string
	Most      int
	Lease     time.Duration
	// Probe asks for one event, the least tried.
	Probe bool
	// Admit is asked whether there is memory for each event, and must not block.
	Admit func(size int) bool
}

// Outcome is how one lease ended.
type Outcome struct {
	Key event.Key
	event.PushOutcome
}

// Observer is told what happened, for metrics and logs. It must not block.
type Observer interface {
	// Pushed is told of each request. The problem is empty if it succeeded.
	Pushed(namespace string, result event.PushResult, problem string)
	// PushChanged is told when the worker holds or pauses a subscription, or ends a hold.
	PushChanged(namespace string, change Change, reason string)
}

// Options are the settings of a Worker.
type Options struct {
	Client   *Client
	Observer Observer
	// FirstProbe is the wait before a held subscription's first probe, by default 5 seconds.
	FirstProbe time.Duration
}

// Worker pushes the events of every subscription that has a destination.
type Worker struct {
	Options
	inbox    Inbox
	registry *endpoints.Registry
	recorder *recorder
	// events and bytes bound what has been leased and not yet answered.
	events, bytes *pool
	recountNow    wake.Signal
	tasks         sync.WaitGroup

	// mu guards what follows, and every subscription. It is never held during a call to the store or a URL.
	mu sync.Mutex
	// ctx ends when work under way is abandoned. It is nil unless the worker may start more.
	ctx           context.Context
	subscriptions map[string]*subscription
	// waiting has the subscriptions that want to lease events, and leasing counts those that are doing so.
	waiting fairQueue
	leasing int
}

// NewWorker returns a Worker, which does nothing until it is run.
func NewWorker(inbox Inbox, registry *endpoints.Registry, opts Options) *Worker {
	opts.FirstProbe = cmp.Or(opts.FirstProbe, defaultFirstProbe)
	return &Worker{
		Options: opts, inbox: inbox, registry: registry, recorder: newRecorder(inbox),
		events: newPool(maxEvents, maxEvents/4), bytes: newPool(maxBytes, 0), recountNow: wake.NewSignal(),
		subscriptions: map[string]*subscription{}, waiting: fairQueue{of: map[string][]*subscription{}},
	}
}

// Run pushes events until ctx ends. It then lets the requests under way finish, and records their outcomes.
func (w *Worker) Run(ctx context.Context) {
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	stopRecorder := w.recorder.start(context.WithoutCancel(ctx))
	defer stopRecorder()
	for w.setContext(working); ctx.Err() == nil; {
		wait := recountEvery
		if w.recount(ctx) != nil { // The server's readiness check reports a store that fails.
			wait = tryAgainAfter
		}
		select {
		case <-ctx.Done():
		case <-w.recountNow:
		case <-time.After(wait):
		}
	}
	w.setContext(nil) //nolint:staticcheck // Nil stands for a worker that has stopped.
	defer time.AfterFunc(stopGrace, abandon).Stop()
	w.tasks.Wait()
}

func (w *Worker) setContext(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ctx = ctx
	for _, s := range w.subscriptions {
		w.advance(s)
	}
}

// Wake reports that a namespace may have an event due. The empty namespace stands for all. It does not block.
func (w *Worker) Wake(namespace string) {
	if namespace == "" {
		w.recountNow.Notify()
		return
	}
	if w.pushed(namespace) == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.subscriptions[namespace]
	if s == nil {
		namespace = strings.Clone(namespace) // The caller's string may be part of a whole request.
		s = &subscription{namespace: namespace, tenant: namespace[:strings.LastIndexByte(namespace, '/')]}
		w.subscriptions[namespace] = s
	}
	s.due, s.woken = true, true
	w.advance(s)
}

// recount wakes each subscription that has events, and forgets those that have been idle since the last time.
func (w *Worker) recount(ctx context.Context) error {
	namespaces, err := w.inbox.NonEmpty(ctx)
	if err != nil {
		return err
	}
	for _, namespace := range namespaces {
		w.Wake(namespace)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for namespace, s := range w.subscriptions {
		if !s.woken && !s.isBusy() && (w.pushed(namespace) == nil || !s.remembersAnything()) {
			s.cancelReminder()
			delete(w.subscriptions, namespace)
		}
		s.woken = false
	}
	return nil
}

// pushed returns the subscription with a namespace, or nil unless its events should be pushed now.
func (w *Worker) pushed(namespace string) *config.Subscription {
	sub := w.registry.Subscription(namespace)
	if sub == nil || sub.Push == nil {
		return nil
	}
	if _, paused := w.registry.Paused(namespace); paused {
		return nil
	}
	return sub
}
