// Package api is the one way into the server. Every transport opens a Session
// here and starts its calls on it, so that all of them share one method table,
// one check of the caller's grants, one memory budget, the same metrics and
// errors, and the one place where an answer waits for its commit.
package api

import (
	"context"
	"sync"
	"time"

	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/budget"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/service"
	"github.com/hookseal/hookseal/server/internal/tracing"
)

// Options are what an API works with.
type Options struct {
	Service *service.Service
	// Callers returns the callers in force. If it returns nil, the server has
	// none, and anyone may call.
	Callers  func() *auth.Directory
	Observer Observer
	// Tracer may be nil.
	Tracer *tracing.Tracer
}

// Observer is told of calls, for metrics and logs. It must not block.
type Observer interface {
	// CallFinished is told of each call that is not a stream, once its answer is ready.
	CallFinished(method *Method, took time.Duration)
	// CallFailed is also told of each call or stream that failed.
	CallFailed(method *Method, session *Session, failure *Failure)
}

// API admits the calls that are allowed and fit in memory, and ends those that
// stop being allowed.
type API struct {
	opts   Options
	budget *budget.Budget

	mu sync.Mutex
	// Anyone may open a public call, so those are counted apart and never use up callers' places.
	private, public map[*Session]struct{}
	privateByCaller map[string]int
}

// New returns an API.
func New(opts Options) *API {
	return &API{
		opts: opts, budget: budget.New(),
		private: map[*Session]struct{}{}, public: map[*Session]struct{}{}, privateByCaller: map[string]int{},
	}
}

// Reserve is Session.ReserveRequest for a request that is not one call, such as a form in the console.
func (a *API) Reserve(ctx context.Context, caller *auth.Caller, size int) (release func(), err error) {
	return a.budget.Reserve(ctx, caller.String(), size)
}

// Recheck ends each open call that its caller may no longer make. Call it when the callers have changed.
func (a *API) Recheck() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for s := range a.private {
		if err := s.method.authorize(s.Caller(), s.target); err != nil {
			s.peer.Abort(err)
		}
	}
}

var errTooManyCalls = fault.New(fault.Overloaded, "too many calls are open; try again shortly, and share a client where you can")

// admit lists an open session, if its caller may use its method. It judges under
// the lock, so that a reload cannot slip in between the check and the listing.
func (a *API) admit(s *Session) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	caller := s.Caller()
	if err := s.method.authorize(caller, target{}); err != nil {
		return err
	}
	s.account = caller.String()
	if s.method.public {
		if len(a.public) >= limit.OpenHealthCalls {
			return errTooManyCalls
		}
		a.public[s] = struct{}{}
		return nil
	}
	// No caller gets more than two thirds of the places, so one that leaks streams cannot lock the others out.
	if len(a.private) >= limit.OpenCalls || a.privateByCaller[s.account] >= limit.OpenCalls/3*2 {
		return errTooManyCalls
	}
	a.private[s] = struct{}{}
	a.privateByCaller[s.account]++
	return nil
}

func (a *API) dismiss(s *Session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, listed := a.private[s]; listed {
		a.privateByCaller[s.account]--
	}
	delete(a.private, s)
	delete(a.public, s)
}
