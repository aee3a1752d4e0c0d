package grpc

import (
	"sync/atomic"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/api"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/tracing"
	"github.com/hookseal/hookseal/server/internal/transport/grpc/codec"
)

// callsPerGoroutine is how many calls of a message one goroutine starts. Most
// calls are a few microseconds of work and then a wait for the disk, so a
// goroutine for each would cost more than the work. A longer message is spread over the cores.
const callsPerGoroutine = 32

// batchMessage is one message of a Batch stream. Its memory stays reserved until
// the last of its calls has been answered.
type batchMessage struct {
	batch      *batch
	unanswered atomic.Int32
	release    func()
}

// startedCall is a batched call that is waiting for its commit.
type startedCall struct {
	api.Call
	id      uint64
	headers codec.Headers
}

// serve starts the calls one after another, and then waits for each distinct
// commit on a goroutine of its own, so that a slow call holds up no other.
func (m *batchMessage) serve(calls []codec.Call) {
	ctx := m.batch.stream.Context()
	var ready []*pb.Outcome
	waiting := make([]startedCall, 0, len(calls))
	for i := range calls {
		id := calls[i].ID
		call, err := m.start(&calls[i])
		calls[i] = codec.Call{} // Otherwise a large message would be kept beside its decoded copy.
		switch {
		case err != nil:
			ready = append(ready, failedOutcome(ctx, id, err))
		case call.Commit() == commit.Done:
			ready = append(ready, m.outcome(&call))
		default:
			waiting = append(waiting, call)
		}
	}
	m.deliver(ready)
	for len(waiting) > 0 {
		together, rest := splitByCommit(waiting)
		if waiting = rest; len(rest) == 0 {
			m.answer(together)
		} else {
			m.batch.workers.start(func() { m.answer(together) })
		}
	}
}

// start fails for a call that names no method, which is also how clients probe a stream.
func (m *batchMessage) start(encoded *codec.Call) (startedCall, error) {
	call, headers, err := encoded.Decode()
	if err != nil {
		return startedCall{}, err
	}
	method, req, err := unwrap(call)
	if err != nil {
		return startedCall{}, err
	}
	parent := tracing.Parent{Traceparent: call.GetTraceparent(), Tracestate: call.GetTracestate()}
	return startedCall{m.batch.stream.session.Start(m.batch.stream.Context(), method, req, parent), encoded.ID, headers}, nil
}

// firstWait returns the commit that the call waits for first.
func (c *startedCall) firstWait() commit.Commit {
	if stepped, ok := c.Commit().(commit.Stepped); ok {
		return stepped.SharedStep()
	}
	return c.Commit()
}

// splitByCommit moves the calls that wait for the same commit as the first one to the front.
func splitByCommit(calls []startedCall) (together, rest []startedCall) {
	n, first := 1, calls[0].firstWait()
	for i := 1; i < len(calls); i++ {
		if calls[i].firstWait() == first {
			calls[n], calls[i] = calls[i], calls[n]
			n++
		}
	}
	return calls[:n], calls[n:]
}

// answer waits for calls that share a commit, or the first step of one.
func (m *batchMessage) answer(calls []startedCall) {
	outcomes := make([]*pb.Outcome, 0, len(calls))
	for i := range calls {
		if call := &calls[i]; len(calls) > 1 && m.needsMoreSteps(call) {
			m.batch.workers.start(func() { m.answer(calls[i : i+1]) })
		} else {
			outcomes = append(outcomes, m.outcome(call))
		}
	}
	m.deliver(outcomes)
}

// needsMoreSteps waits for the step that a call shares with others, if it has one, and reports whether that was not its last.
func (m *batchMessage) needsMoreSteps(call *startedCall) bool {
	stepped, ok := call.Commit().(commit.Stepped)
	if !ok || stepped.IsFinished() {
		return false
	}
	_ = stepped.SharedStep().Wait(m.batch.stream.Context()) // The call's own Wait reports any error.
	return !stepped.IsFinished()
}

func (m *batchMessage) outcome(call *startedCall) *pb.Outcome {
	resp, err := call.Wait()
	call.headers.Recycle()
	if err != nil {
		return failedOutcome(m.batch.stream.Context(), call.id, err)
	}
	return wrap(call.id, resp)
}

func (m *batchMessage) deliver(outcomes []*pb.Outcome) {
	if len(outcomes) == 0 {
		return
	}
	if m.unanswered.Add(-int32(len(outcomes))) == 0 {
		m.release()
	}
	m.batch.deliver(outcomes)
}
