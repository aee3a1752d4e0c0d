package client

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// worthSending is how many calls go without waiting for those of waking callers.
const worthSending = 32

// stream is one Batch stream, with the calls that wait on it.
type stream struct {
	ctx    context.Context
	cancel context.CancelFunc
	wake   chan struct{}
	// waking counts callers who have an outcome and have yet to run. Many will
	// call again at once, and a message for each would cost more than the call.
	waking atomic.Int32

	mu      sync.Mutex
	waiting map[uint64]*waiter
	unsent  []uint64
	owed    int  // outcomes, of withdrawn calls too
	quiet   int  // ticks of the watchdog since the server last spoke, or last owed nothing
	probe   bool // whether to send one
	err     *Error
	// One alarm, set for the first deadline, spares each call a timer.
	alarm   *time.Timer
	alarmAt time.Time // zero while it is not set
}

func newStream() *stream {
	ctx, cancel := context.WithCancel(context.Background())
	s := &stream{ctx: ctx, cancel: cancel, wake: make(chan struct{}, 1), waiting: map[uint64]*waiter{}}
	s.alarm = time.AfterFunc(time.Hour, s.expire)
	return s
}

// add queues w, unless the stream has ended.
func (s *stream) add(w *waiter) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return false
	}
	s.waiting[w.id] = w
	s.wakeBy(w.deadline)
	s.unsent = append(s.unsent, w.id)
	if alone := len(s.unsent) == 1 && s.waking.Load() == 0; alone || len(s.unsent) == worthSending {
		nudge(s.wake)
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
	case overdue:
		return nil, errorOf(context.DeadlineExceeded)
	}
	if s.waking.Add(-1) == 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.unsent) > 0 {
			nudge(s.wake)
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
		// The first caller's nudge puts this goroutine ahead of the other callers
		// that are ready to run. Yielding lets them into the same message.
		runtime.Gosched()
		if calls = s.take(calls[:0]); len(calls) == 0 {
			continue
		}
		if batch.SendMsg(encoded(calls)) != nil {
			return // receive gets the reason
		}
	}
}

// take appends one message's worth of unsent calls.
func (s *stream) take(calls []byte) []byte {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owed == 0 {
		s.quiet = 0
	}
	if s.probe {
		s.probe = false
		s.owed++
		nudge(s.wake)
		return append(calls, callsField<<3|2, 0) // an empty call, which the server refuses at once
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
		s.owed++
	}
	if s.unsent = append(s.unsent[:0], s.unsent[taken:]...); len(s.unsent) > 0 {
		nudge(s.wake)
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
		s.owed, s.quiet = s.owed-len(outcomes), 0
		for _, outcome := range outcomes {
			w := s.waiting[outcome.GetId()]
			if answered = append(answered, w); w != nil {
				delete(s.waiting, w.id)
				s.waking.Add(1)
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
	if err.Reason == "" && errors.Is(err, ErrUnavailable) && !err.passing() {
		err = &Error{Code: codes.Unavailable, Message: "lost the stream to the server: " + err.Message}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return
	}
	s.err = err
	s.cancel()
	s.alarm.Stop()
	for _, w := range s.waiting {
		w.done <- nil
	}
	clear(s.waiting)
}
