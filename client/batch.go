package client

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

const (
	maxBatchedCall  = 64 << 10
	maxMessageBytes = 1 << 20
	maxMessageCalls = 1024
	callsField      = 1 // of BatchRequest

	// A stream stays with one replica, so it is replaced after this long to spread the load.
	streamLifetime = time.Minute
)

// batcher puts calls on a Batch stream, and opens another when that one ends or grows old.
type batcher struct {
	conn           *grpc.ClientConn
	streamLifetime time.Duration
	lastID         atomic.Uint64

	mu      sync.Mutex
	current *stream
}

// waiter is a call and the means to wait for it. Waiters are reused, so that a
// call allocates no buffer or channel.
type waiter struct {
	id       uint64
	deadline time.Time
	// encoded is a BatchRequest of this call alone. Concatenating several gives a BatchRequest of them all.
	encoded []byte
	// done gets the outcome, timedOut, or nil if the stream ended without one.
	done chan *pb.Outcome
}

var timedOut = new(pb.Outcome)

var waiters = sync.Pool{New: func() any { return &waiter{done: make(chan *pb.Outcome, 1)} }}

func (w *waiter) recycle() { waiters.Put(w) }

// prepare encodes a call of the given size. Encoding it here, and not in the
// stream, lets a caller that gave up reuse its request.
func (b *batcher) prepare(call *pb.Call, size int, deadline time.Time) *waiter {
	w := waiters.Get().(*waiter)
	w.id, w.deadline = call.GetId(), deadline
	prefix := appendCallPrefix(w.encoded[:0], size)
	w.encoded = slices.Grow(prefix, size)[:len(prefix)+size]
	_, _ = call.MarshalToSizedBufferVT(w.encoded) // it fills from the end, and cannot fail
	return w
}

// appendCallPrefix appends the bytes that come before a call of the given size in a BatchRequest.
func appendCallPrefix(message []byte, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, callsField, protowire.BytesType), uint64(size))
}

// do makes one attempt at w's call.
func (b *batcher) do(ctx context.Context, w *waiter) (*pb.Outcome, *Error) {
	if err := ctx.Err(); err != nil {
		return nil, errorOf(err)
	}
	if time.Until(w.deadline) <= 0 {
		return nil, errorOf(context.DeadlineExceeded)
	}
	s := b.add(w)
	select {
	case outcome := <-w.done:
		return s.result(outcome)
	case <-ctx.Done():
	}
	if s.withdraw(w) {
		return nil, errorOf(ctx.Err())
	}
	return s.result(<-w.done)
}

// add queues w on a stream that takes new calls.
func (b *batcher) add(w *waiter) *stream {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.current == nil || !b.current.add(w) {
		b.current = newStream(b.streamLifetime)
		b.current.add(w)
		go b.current.run(b.conn)
	}
	return b.current
}
