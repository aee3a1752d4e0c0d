package servertest

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// timeout is how long the helpers wait for what should happen at once. A busy machine may be slow.
const timeout = time.Minute

// Drain runs a worker, one event at a time, until the inbox is empty. The namespace may be
// "prefix/*". An event that fails is tried again at once, without its backoff, until it succeeds
// or goes to the dead letters. Drain returns the last error of each event that went there.
func (s *Server) Drain(namespace string, handle client.HandlerFunc) error {
	s.t.Helper()
	type eventKey struct {
		namespace, id string
		replay        int
	}
	failures := map[eventKey]error{}
	worker := s.Client()
	defer worker.Close()
	for idleSince := time.Now(); s.hasWork(namespace); {
		if time.Since(idleSince) > timeout {
			s.t.Fatalf("servertest: the inbox %q is not empty: another worker holds an event, or one is not due yet", namespace)
		}
		s.handleOne(worker, namespace, func(ctx context.Context, event *client.Event) error {
			err := attempt(ctx, event, handle)
			failures[eventKey{event.Namespace, event.ID, event.Replay}], idleSince = err, time.Now()
			if client.IsPermanent(err) {
				return err
			}
			return client.RetryAfter(time.Millisecond, err)
		})
	}

	var dead []error
	for key, err := range failures {
		if err != nil {
			dead = append(dead, fmt.Errorf("the event %q of %q is dead: %w", key.id, key.namespace, err))
		}
	}
	slices.SortFunc(dead, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return errors.Join(dead...)
}

// handleOne runs a worker until it has handled one event, or has waited a second for one. A worker that
// ran on would have a Pull open at the end, and a cancelled Pull can still take the test's next event.
func (s *Server) handleOne(worker *client.Client, namespace string, handle client.HandlerFunc) {
	s.t.Helper()
	ctx, stop := context.WithTimeout(s.t.Context(), time.Second)
	defer stop()
	unfinished := false
	s.check(worker.Work(ctx, client.Worker{Namespace: namespace, Concurrency: 1}, func(ctx context.Context, event *client.Event) error {
		stop()
		unfinished = true
		err := handle(ctx, event)
		unfinished = false
		return err
	}))
	if unfinished { // A failed assertion has ended the handler's goroutine.
		s.t.Fatal("servertest: the handler called FailNow")
	}
}

// attempt calls a handler, and returns as an error whatever a worker counts as a failure.
func attempt(ctx context.Context, event *client.Event, handle client.HandlerFunc) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	if err := handle(ctx, event); err != nil || event.Reply.GetStatus() == 0 {
		return err
	}
	return client.CheckStatus(int(event.Reply.GetStatus()), "")
}

// hasWork reports whether an inbox that a worker on the namespace serves holds an event that it will get.
func (s *Server) hasWork(namespace string) bool {
	s.t.Helper()
	prefix, isPattern := strings.CutSuffix(namespace, "*")
	status, err := pb.NewAdminServiceClient(s.Conn).Status(s.t.Context(), &pb.StatusRequest{Prefix: prefix})
	s.check(err)
	return slices.ContainsFunc(status.GetNamespaces(), func(inbox *pb.NamespaceStatus) bool {
		served := inbox.GetNamespace() == namespace || isPattern && !inbox.GetPushed()
		pending := inbox.GetQueued()+inbox.GetProcessing() > 0 || inbox.GetWaiting() > 0 && inbox.GetBlockedKeyCount() == 0
		return served && pending && inbox.GetPause() == nil
	})
}
