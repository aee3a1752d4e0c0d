// Package service holds the use cases. Each checks a request, applies the rules
// of packages scheme and event, and words the answer. It knows no transport, and
// package api has checked the caller's grant before any method here runs.
//
// A method that may travel in a Batch never blocks: it returns a commit.Pending.
// The others wait for their own commits.
package service

import (
	"context"
	"sync"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/diagnose"
	"github.com/hookseal/hookseal/server/internal/endpoints"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/history"
	"github.com/hookseal/hookseal/server/internal/inboxes"
	"github.com/hookseal/hookseal/server/internal/keyring"
	"github.com/hookseal/hookseal/server/internal/order"
	"github.com/hookseal/hookseal/server/internal/push"
	"github.com/hookseal/hookseal/server/internal/rejections"
	"github.com/hookseal/hookseal/server/internal/scheme"
	"github.com/hookseal/hookseal/server/internal/traffic"
	"github.com/hookseal/hookseal/server/internal/wake"
)

const defaultLease = time.Minute

// Options are what a Service works with.
type Options struct {
	// Config returns the configuration in force.
	Config func() *config.Config
	// Store may be nil if only Verify, Sign and ListProviders are called.
	Store event.Store
	// StoreInMemory is set for a store that holds everything in memory, where history gets smaller caps.
	StoreInMemory bool
	// Keys holds the keys downloaded for requests that name a provider.
	Keys scheme.KeySource
	// Keyring returns the keys of the key file. It is nil if there is none.
	Keyring func() *keyring.Ring
	// PublicURL is what senders put before /hooks/, if that is known.
	PublicURL string
	// Observer may be nil.
	Observer Observer
	// Now is the clock that timestamps are judged by. It defaults to time.Now.
	// Leases and ttls go by the store's clock.
	Now func() time.Time
	// Stopping is closed when calls that wait should give up.
	Stopping <-chan struct{}
	// Push is needed by Run.
	Push push.Options
}

// Call is what a use case knows of the call that it serves.
type Call struct {
	// Caller is who is calling. A nil Caller may see nothing.
	Caller *auth.Caller
	// Memory is needed by the methods whose reply may hold payloads.
	Memory Memory
}

// Memory bounds the size of all the replies that are being built at once.
type Memory interface {
	// ReserveReply waits until a reply of about size bytes fits in the server's
	// memory budget. It replaces what the call reserved before.
	ReserveReply(ctx context.Context, size int) error
}

// Observer is told what happened, for metrics and logs. It hears of a write
// only once that is durable, and must not block.
type Observer interface {
	// Verified is told of each verdict.
	Verified(caller *auth.Caller, provider string, req *pb.VerifyRequest, verdict *pb.VerifyResponse)
	// Arrived is told of each event that is claimed or enqueued, or turns out
	// to be in progress or a duplicate.
	Arrived(namespace string, status event.Status)
	// Completed is told how long the last attempt took.
	Completed(namespace string, took time.Duration)
	// Failed is told of each attempt that failed, and of the state that it left the event in.
	Failed(namespace string, state event.State)
	// Named is told when a group, or a run-time endpoint that is in no group, comes or goes.
	Named(name string, exists bool)
	// Missed is told of each copy that a full subscription did not get, and that no sender will deliver again.
	Missed(namespace string)
}

// Service answers the calls of the API.
type Service struct {
	opts        Options
	doctor      *diagnose.Doctor
	endpoints   *endpoints.Registry
	inboxes     *inboxes.Index
	sequencer   *order.Sequencer
	pusher      *push.Worker
	history     *history.Keeper
	rejections  *rejections.Writer
	changes     wake.Board
	pulls       reservations
	prefixPulls prefixPulls
	censuses    censuses
	setupTokens setupTokens
	changeLocks changeLocks
	traffic     traffic.Counter
}

// New returns a Service.
func New(opts Options) *Service {
	if opts.Observer == nil {
		opts.Observer = unobserved{}
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	s := &Service{opts: opts, doctor: diagnose.New(scheme.Builtin()), sequencer: order.New(opts.Store)}
	s.endpoints = endpoints.New(endpoints.Options{
		Config: opts.Config, Store: opts.Store, Keys: opts.Keys, Keyring: opts.Keyring, Changed: s.changed, FirstSegment: s.firstSegmentChanged,
	})
	s.inboxes = inboxes.New(opts.Store, s.endpoints)
	s.pusher = push.NewWorker(pushInbox{s}, s.endpoints, opts.Push)
	s.rejections = rejections.NewWriter(opts.Store)
	s.history = &history.Keeper{Store: opts.Store, Caps: s.historyCaps, KeepFor: s.endpoints.History, Rejections: s.rejections}
	if opts.Store != nil {
		opts.Store.Watch(s.changed)
	}
	return s
}

// Load reads what the service keeps in memory from the store. It must succeed before any call is made.
func (s *Service) Load(ctx context.Context) error { return s.endpoints.Load(ctx) }

// Run does the service's work that no call asks for, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var workers sync.WaitGroup
	workers.Go(func() { s.endpoints.Run(ctx) })
	_ = s.endpoints.AwaitLoaded(ctx) // If ctx has ended, the other workers stop at once.
	workers.Go(func() { s.inboxes.Run(ctx) })
	workers.Go(func() { s.sequencer.Run(ctx) })
	workers.Go(func() { s.pusher.Run(ctx) })
	workers.Go(func() { s.history.Run(ctx) })
	workers.Go(func() { s.rejections.Run(ctx) })
	workers.Wait()
}

// Endpoints returns the registry of the server's endpoints.
func (s *Service) Endpoints() *endpoints.Registry { return s.endpoints }

// Reloaded must be called after each reload of the config, which may have made events deliverable.
func (s *Service) Reloaded() { s.changed("") }

// changed wakes whoever waits for events in a namespace. The empty namespace wakes everyone.
func (s *Service) changed(namespace string) {
	s.inboxes.Changed(namespace)
	s.changes.Wake(namespace)
	s.prefixPulls.changed(namespace)
	s.pusher.Wake(namespace)
}

type unobserved struct{}

func (unobserved) Named(string, bool)                                                   {}
func (unobserved) Verified(*auth.Caller, string, *pb.VerifyRequest, *pb.VerifyResponse) {}
func (unobserved) Arrived(string, event.Status)                                         {}
func (unobserved) Completed(string, time.Duration)                                      {}
func (unobserved) Failed(string, event.State)                                           {}
func (unobserved) Missed(string)                                                        {}
