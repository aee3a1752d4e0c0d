package admit

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/hookseal/hookseal/server/internal/fault"
)

// Window is how much a client may send on a stream before the server asks for
// it. It must be static: gRPC's own estimate grows to 16 MiB for each stream.
const Window = 128 << 10

// A client that has been given room must fill it at a step for each patience.
const (
	step     = 1 << 20
	patience = 10 * time.Second
)

// wire is how grpc-go's own parser reads a stream. RecvMsg does both in one go,
// and so has taken a message's memory before anyone learns its size.
type wire interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
}

// Reader reads the messages of one call, in place of grpc.ServerStream.RecvMsg.
type Reader struct {
	Budget *Budget
	Caller string
	// Largest is the size of the largest message that the call may send.
	Largest int
	// Abort ends the context that the tap handle returned, which alone interrupts a read.
	Abort context.CancelCauseFunc
}

var errStalled = fault.New(fault.Overloaded, "the request arrived too slowly, and its room was given to others; send it again")

func (r Reader) watch() *time.Timer {
	return time.AfterFunc(patience, func() { r.Abort(errStalled) })
}

// Next reads a stream's next message into m, and returns the function that
// gives its room back. After the last message it returns io.EOF.
func (r Reader) Next(ctx context.Context, m proto.Message) (release func(), err error) {
	return r.next(ctx, into(m))
}

// Calls is Next for a BatchRequest.
func (r Reader) Calls(ctx context.Context) (calls []Call, release func(), err error) {
	release, err = r.next(ctx, func(message []byte) (err error) {
		calls, err = SplitCalls(message)
		return err
	})
	return calls, release, err
}

func into(m proto.Message) func([]byte) error {
	return func(message []byte) error { return decode(message, m) }
}

func (r Reader) next(ctx context.Context, take func([]byte) error) (release func(), err error) {
	w := grpc.ServerTransportStreamFromContext(ctx).(wire)
	size, err := r.readSize(w)
	if err != nil {
		return nil, err
	}
	return r.readMessage(ctx, w, size, take)
}

// Only is Next for a call that sends one message. It also reads the end of the
// stream, so that nothing more can pile up while the call runs.
func (r Reader) Only(ctx context.Context, m proto.Message) (release func(), err error) {
	w := grpc.ServerTransportStreamFromContext(ctx).(wire)
	stall := r.watch()
	size, err := r.readSize(w)
	stall.Stop()
	if errors.Is(err, io.EOF) {
		return nil, errNotOne
	} else if err != nil {
		return nil, err
	}
	if release, err = r.readMessage(ctx, w, size, into(m)); err != nil {
		return nil, err
	}
	stall.Reset(patience)
	defer stall.Stop()
	if _, err = r.readSize(w); errors.Is(err, io.EOF) {
		return release, nil
	} else if err == nil {
		err = errNotOne
	}
	release()
	return nil, err
}

var (
	errNotOne   = fault.New(fault.InvalidArgument, "this method takes one request message")
	errCutShort = fault.New(fault.InvalidArgument, "the stream ended in the middle of a message")
)

func (r Reader) readSize(w wire) (int, error) {
	var header [5]byte
	if err := w.ReadMessageHeader(header[:]); errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, errCutShort
	} else if err != nil {
		return 0, err
	}
	if header[0] != 0 {
		return 0, fault.New(fault.InvalidArgument, "the request is compressed; turn gRPC compression off")
	}
	size := int64(binary.BigEndian.Uint32(header[1:]))
	if size > int64(r.Largest) {
		return 0, fault.New(fault.BodyTooLarge,
			"the request is %d bytes, and this method takes %d with all its fields; send a smaller one", size, r.Largest)
	}
	return int(size), nil
}

func (r Reader) readMessage(ctx context.Context, w wire, size int, take func([]byte) error) (release func(), err error) {
	if release, err = r.Budget.Take(ctx, r.Caller, size); err != nil {
		return nil, err
	}
	message := make([]byte, size)
	if err = r.fill(w, message); err == nil {
		err = take(message)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (r Reader) fill(w wire, rest []byte) error {
	stall := r.watch()
	defer stall.Stop()
	for ; len(rest) > 0; stall.Reset(patience) {
		frames, err := w.Read(min(len(rest), step))
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errCutShort
		} else if err != nil {
			return err
		}
		rest = rest[frames.CopyTo(rest):]
		frames.Free()
	}
	return nil
}
