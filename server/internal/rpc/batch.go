package rpc

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"

	"google.golang.org/grpc"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/observe"
	"github.com/hookseal/hookseal/server/internal/service"
)

var errStopping = fault.New(fault.ShuttingDown, "the server is stopping: repeat the calls that have no outcome on a new stream")

// webhookServer adds Batch to the service's own methods.
type webhookServer struct {
	*service.Service
	calls    *calls
	workers  *workers
	observer *observe.Observer
	stopping <-chan struct{}
}

func newWebhookServer(opts Options, chain []grpc.UnaryServerInterceptor) *webhookServer {
	return &webhookServer{opts.Service, newCalls(opts.Service, chain), newWorkers(opts.Stopping), opts.Observer, opts.Stopping}
}

// Batch runs the stream's calls side by side, and sends whatever outcomes are
// ready. It returns only once every call that it started has finished.
func (s *webhookServer) Batch(stream pb.WebhookService_BatchServer) error {
	b := &batch{server: s, stream: stream, changed: make(chan struct{}, 1)}
	b.room.L = &b.mu
	go b.read()

	for stopping := s.stopping; ; {
		select {
		case <-b.changed:
		case <-stopping:
			b.end(errStopping)
			stopping = nil
		}
		outcomes := b.take()
		if err := send(stream, outcomes); err != nil {
			b.end(err)
		}
		if err := b.sent(len(outcomes)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// batch is the state of one stream.
type batch struct {
	server  *webhookServer
	stream  pb.WebhookService_BatchServer
	changed chan struct{} // there are outcomes to send, or the stream has ended

	mu       sync.Mutex
	room     sync.Cond // open has fallen, or the stream has ended
	open     int       // calls whose outcome has not been sent
	outcomes []*pb.Outcome
	ended    error // why no more calls are taken
}

func (b *batch) read() {
	ctx := b.stream.Context()
	for b.admit(0) { // wait first, so that no message holds its room while the caller reads nothing
		msg, err := visitOf(ctx).readBatch(ctx)
		if err != nil {
			b.end(err)
			return
		}
		if !b.admit(len(msg.calls)) {
			msg.release()
			return
		}
		for calls := range slices.Chunk(msg.calls, runLength) {
			b.server.workers.start(&run{batch: b, message: msg, toMake: calls})
		}
	}
}

// admit waits while the stream has too many calls open, so that a caller which
// sends faster than it reads is slowed down by the transport.
func (b *batch) admit(calls int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.ended == nil && b.open > limit.BatchCalls {
		b.room.Wait()
	}
	if b.ended == nil {
		b.open += calls
	}
	return b.ended == nil
}

func (b *batch) deliver(outcomes []*pb.Outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.outcomes = append(b.outcomes, outcomes...)
	b.notify()
}

func (b *batch) take() []*pb.Outcome {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.outcomes) < min(b.open, runLength/2) {
		// Calls finish in bursts, after a commit. Let the rest of this burst run.
		b.mu.Unlock()
		runtime.Gosched()
		b.mu.Lock()
	}
	outcomes := b.outcomes
	b.outcomes = nil
	return outcomes
}

// sent closes n calls. Once the stream has ended and none is open, it returns why.
func (b *batch) sent(n int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open -= n
	b.room.Signal()
	if b.open > 0 {
		return nil
	}
	return b.ended
}

func (b *batch) end(why error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended == nil {
		b.ended = why
	}
	b.room.Signal()
	b.notify()
}

func (b *batch) notify() {
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// send splits outcomes that together would be too large for a client's defaults.
func send(stream pb.WebhookService_BatchServer, outcomes []*pb.Outcome) error {
	msg := &pb.BatchResponse{Outcomes: outcomes}
	switch half := len(outcomes) / 2; {
	case len(outcomes) == 0:
		return nil
	case half == 0 || msg.SizeVT() <= limit.Reply:
		return stream.Send(msg)
	default:
		return errors.Join(send(stream, outcomes[:half]), send(stream, outcomes[half:]))
	}
}
