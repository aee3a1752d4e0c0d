package api

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/service"
	"github.com/hookseal/hookseal/server/internal/tracing"
)

// Call is a call that has been started. Its answer can be had only from Wait.
type Call struct {
	ctx     context.Context
	span    tracing.Span
	session *Session
	method  *Method
	began   time.Time
	answer  commit.Pending[proto.Message]
}

// Call runs the session's own method, which is unary, and returns its answer.
func (s *Session) Call(ctx context.Context, req proto.Message) (proto.Message, error) {
	call := s.Start(ctx, s.method, req, s.peer.Trace)
	return call.Wait()
}

// Invoke makes one unary call for a part of the server that acts on a caller's
// authority and has no request to read. The reply's memory is no longer counted once it returns.
func Invoke[Response proto.Message](ctx context.Context, a *API, caller *auth.Caller, fullName string, req proto.Message) (Response, error) {
	var none Response
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	session, err := a.Open(Lookup(fullName), Peer{Caller: caller, Abort: abort})
	if err != nil {
		return none, err
	}
	defer session.Close()
	resp, err := session.Call(ctx, req)
	if err != nil {
		return none, err
	}
	return resp.(Response), nil
}

// Start begins a unary method, if the caller may call it with this request. It
// never blocks, so one goroutine can start many calls that then share a commit.
func (s *Session) Start(ctx context.Context, method *Method, req proto.Message, parent tracing.Parent) Call {
	c := Call{ctx: ctx, session: s, method: method, began: time.Now()}
	// Polls and scrapes would bury the deliveries among traces of their own, so they only join a caller's.
	if tracer := s.api.opts.Tracer; tracer != nil && (!method.blocking || parent.Traceparent != "") {
		c.ctx, c.span = tracer.Serve(ctx, method.FullName[1:], parent)
		t := targetOf(req)
		c.span.Set("hookseal.endpoint", t.endpoint)
		c.span.Set("hookseal.namespace", t.namespace)
		c.span.Set("hookseal.caller", s.Caller().String())
	}
	if err := c.start(req); err != nil {
		c.answer = commit.Failed[proto.Message](err)
	}
	return c
}

func (c *Call) start(req proto.Message) (err error) {
	defer recoverInto(&err)
	call, err := c.session.authorize(c.method, req)
	if err != nil {
		return err
	}
	if s := c.session.api.opts.Service; s.Endpoints().IsLoaded() {
		c.answer = c.method.start(c.ctx, s, call, req)
	} else {
		c.answer = startWhileLoading(s, c.method, call, req)
	}
	return nil
}

// startWhileLoading serves a call that arrives while the server is still reading its
// stored endpoints. The ones that the call names are read first.
func startWhileLoading(s *useCases, method *Method, call service.Call, req proto.Message) commit.Pending[proto.Message] {
	return commit.Later(func(ctx context.Context) (_ proto.Message, err error) {
		t := targetOf(req)
		_, mayBeInline := req.(interface{ GetProvider() string })
		if name := cmp.Or(t.namespace, t.endpoint); name == "" && !mayBeInline || strings.HasSuffix(name, "*") {
			err = s.Endpoints().AwaitLoaded(ctx)
		} else {
			err = s.Endpoints().Prepare(ctx, t.endpoint, t.namespace)
		}
		if err != nil {
			return nil, err
		}
		return method.start(ctx, s, call, req).Wait(ctx)
	})
}

// Commit returns what the call is waiting for. Calls with equal commits finish together.
func (c *Call) Commit() commit.Commit { return c.answer.Commit() }

// Wait returns the call's answer once all that it rests on is durable. Every
// answer on every transport passes through here. Its error is a *Failure. Once Wait
// returns, no use case still reads the request's headers, so a transport may reuse their map.
func (c *Call) Wait() (proto.Message, error) {
	resp, err := c.wait()
	c.session.api.opts.Observer.CallFinished(c.method, time.Since(c.began))
	if err != nil {
		failure := c.session.fail(c.ctx, c.method, err)
		c.span.End(cmp.Or(string(failure.Reason), failure.Code.String()))
		return nil, failure
	}
	c.span.End("")
	return resp, nil
}

func (c *Call) wait() (_ proto.Message, err error) {
	defer recoverInto(&err)
	return c.answer.Wait(c.ctx)
}

// Stream runs the session's own method, which sends many responses. The
// transport passes its error to Fail.
func (s *Session) Stream(ctx context.Context, req proto.Message, send func(proto.Message) error) (err error) {
	defer recoverInto(&err)
	call, err := s.authorize(s.method, req)
	if err != nil {
		return err
	}
	return s.method.stream(ctx, s.api.opts.Service, call, req, send)
}

// authorize is the check of a call's grant and names against the method table.
func (s *Session) authorize(method *Method, req proto.Message) (service.Call, error) {
	t := targetOf(req)
	if method == s.method {
		// The call may last, so Recheck must know its target. Holding the lock keeps
		// a reload from slipping in between that and the check.
		s.api.mu.Lock()
		defer s.api.mu.Unlock()
		s.target = t
	}
	caller := s.Caller()
	return service.Call{Caller: caller, Memory: s}, method.authorize(caller, t)
}

// Fail reports an error that the transport met while it served the session's own
// method, and returns it as a *Failure.
func (s *Session) Fail(ctx context.Context, err error) error { return s.fail(ctx, s.method, err) }

func (s *Session) fail(ctx context.Context, method *Method, err error) *Failure {
	failure := FailureOf(ctx, err)
	s.api.opts.Observer.CallFailed(method, s, failure)
	return failure
}

// recoverInto turns a panic into an error. Like any error without a reason, that
// reaches the log and not the caller.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}
