package client

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// eagerSendCalls is how many queued calls are sent at once, without waiting for callers that are about to resume.
const eagerSendCalls = 32

// stream is one Batch stream, with the calls that wait on it.
type stream struct {
	ctx    context.Context
	cancel context.CancelFunc
	wake   chan struct{}
	// resuming counts callers that have been given an outcome and have not run yet. Many
	// will call again at once, so sending waits for them to put their calls in one message.
	resuming atomic.Int32

	mu          sync.Mutex
	waiting     map[uint64]*waiter
	unsent      []uint64
	unanswered  int  // calls that were sent and have no outcome yet, including withdrawn ones
	silentTicks int  // ticks of watch for which the server has left calls unanswered and sent nothing
	probe       bool // whether the next message is a probe
	retireAt    time.Time
	retired     bool // whether new calls go to another stream
	err         *Error
	// One timer, set for the earliest deadline, serves all the calls.
	deadlineTimer   *time.Timer
	deadlineTimerAt time.Time // zero while it is not set
}

func newStream(lifetime time.Duration) *stream {
	ctx, cancel := context.WithCancel(context.Background())
	s := &stream{ctx: ctx, cancel: cancel, wake: make(chan struct{}, 1), waiting: map[uint64]*waiter{}, retireAt: time.Now().Add(lifetime)}
	s.deadlineTimer = time.AfterFunc(time.Hour, s.expire)
	return s
}

// add queues w, unless the stream has ended or been retired.
func (s *stream) add(w *waiter) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil || s.retired {
		return false
	}
	s.waiting[w.id] = w
	s.expireAt(w.deadline)
	s.unsent = append(s.unsent, w.id)
	if alone := len(s.unsent) == 1 && s.resuming.Load() == 0; alone || len(s.unsent) == eagerSendCalls {
		notify(s.wake)
	}
	return true
}

// withdraw forgets w. It returns false if w.done has its answer, or is about to.
func (s *stream) withdraw(w *waiter) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.waiting[w.id]
	delete(s.waiting, w.id)
	return ok
}

// result interprets what a waiter's done channel gave.
func (s *stream) result(outcome *pb.Outcome) (*pb.Outcome, *Error) {
	switch outcome {
	case nil:
		return nil, new(*s.err)
	case timedOut:
		return nil, errorOf(context.DeadlineExceeded)
	}
	if s.resuming.Add(-1) == 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.unsent) > 0 {
			notify(s.wake)
		}
	}
	return outcome, nil
}

// run opens the stream, and returns when it has ended.
func (s *stream) run(conn grpc.ClientConnInterface) {
	batch, err := pb.NewWebhookServiceClient(conn).Batch(s.ctx, withCodec)
	if err == nil {
		go s.send(batch)
		go s.watch()
		err = s.receive(batch)
	}
	s.end(err)
}

// send sends whatever is waiting, as soon as it can.
func (s *stream) send(batch pb.WebhookService_BatchClient) {
	var calls []byte
	for {
		select {
		case <-s.wake:
		case <-s.ctx.Done():
			return
		}
		if s.drained() {
			_ = batch.CloseSend() // the server then ends the stream, and receive returns
			return
		}
		if calls = s.take(calls[:0]); len(calls) == 0 {
			continue
		}
		if batch.SendMsg(encoded(calls)) != nil {
			return // receive gets the reason
		}
	}
}

// drained reports whether the stream has been retired and no call waits on it.
func (s *stream) drained() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.retired && len(s.waiting) == 0
}

// take appends one message's worth of unsent calls.
func (s *stream) take(calls []byte) []byte {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unanswered == 0 {
		s.silentTicks = 0
	}
	if s.probe {
		s.probe = false
		s.unanswered++
		notify(s.wake)
		return appendCallPrefix(calls, 0) // an empty call, which the server refuses at once
	}
	taken := 0
	for ; taken < min(len(s.unsent), maxMessageCalls); taken++ {
		w := s.waiting[s.unsent[taken]]
		if w == nil || now.After(w.deadline) {
			continue
		}
		if len(calls)+len(w.encoded) > maxMessageBytes {
			break
		}
		calls = append(calls, w.encoded...)
		s.unanswered++
	}
	if s.unsent = append(s.unsent[:0], s.unsent[taken:]...); len(s.unsent) > 0 {
		notify(s.wake)
	}
	return calls
}

// receive hands each outcome to its caller.
func (s *stream) receive(batch pb.WebhookService_BatchClient) error {
	var answered []*waiter
	for {
		message, err := batch.Recv()
		if err != nil {
			return err
		}
		outcomes := message.GetOutcomes()
		answered = answered[:0]
		s.mu.Lock()
		s.unanswered, s.silentTicks = s.unanswered-len(outcomes), 0
		for _, outcome := range outcomes {
			w := s.waiting[outcome.GetId()]
			if answered = append(answered, w); w != nil {
				delete(s.waiting, w.id)
				s.resuming.Add(1)
			}
		}
		s.mu.Unlock()
		for i, w := range answered {
			if w != nil {
				w.done <- outcomes[i]
			}
		}
	}
}

// end fails the calls that have no outcome. Unless the server refused the
// stream, the failure is one that they retry.
func (s *stream) end(cause error) {
	err := errorOf(cause)
	if err.Reason == "" && errors.Is(err, ErrUnavailable) && !err.transient() {
		err = &Error{Code: codes.Unavailable, Message: "lost the stream to the server: " + err.Message}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return
	}
	s.err = err
	s.cancel()
	s.deadlineTimer.Stop()
	for _, w := range s.waiting {
		w.done <- nil
	}
	clear(s.waiting)
}
