package grpc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hookseal/hookseal/server/internal/api"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/transport/grpc/codec"
)

var (
	errStalled  = fault.New(fault.Overloaded, "the request arrived too slowly, and its memory was given to others; send it again")
	errNotOne   = fault.New(fault.InvalidArgument, "this method takes one request message")
	errCutShort = fault.New(fault.InvalidArgument, "the stream ended in the middle of a message")
)

// rawStream is how grpc-go's own parser reads a stream. RecvMsg does both steps in
// one go, and so has taken a message's memory before anyone learns its size.
type rawStream interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
}

// checkRawStream makes one call to a throw-away server in memory, to see that
// this version of grpc-go still has the methods of rawStream.
func checkRawStream() error {
	listener := bufconn.Listen(1 << 10)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if _, ok := grpc.ServerTransportStreamFromContext(stream.Context()).(rawStream); !ok {
			return errors.New("its streams no longer have ReadMessageHeader and Read")
		}
		return stream.SendMsg(&emptypb.Empty{})
	}))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	conn, err := grpc.NewClient("passthrough:///memory", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Invoke(context.Background(), "/check/Stream", &emptypb.Empty{}, &emptypb.Empty{}); err != nil {
		return fmt.Errorf("this build cannot use grpc-go %s; build with the version in Hookseal's go.mod: %w", grpc.Version, err)
	}
	return nil
}

// reader reads the messages of one call, in place of grpc.ServerStream.RecvMsg.
// It reserves memory for each message before it reads it.
type reader struct {
	session *api.Session
	stream  rawStream
	// largest is the size of the largest message that the call may send.
	largest int
	// abort ends the context that the tap handle returned, which alone interrupts a read.
	abort context.CancelCauseFunc
}

func newReader(ctx context.Context, session *api.Session, largest int) reader {
	return reader{session, grpc.ServerTransportStreamFromContext(ctx).(rawStream), largest, peerOf(ctx).Abort}
}

func decodeInto(m proto.Message) func([]byte) error {
	return func(message []byte) error { return codec.Decode(message, m) }
}

// next passes a stream's next message to decode, and returns the function that
// frees its memory. After the last message it returns io.EOF.
func (r reader) next(ctx context.Context, decode func([]byte) error) (release func(), err error) {
	size, err := r.readSize()
	if err != nil {
		return nil, err
	}
	return r.readMessage(ctx, size, decode)
}

// only is next for a call that sends one message. It also reads the end of the
// stream, so that nothing more can pile up while the call runs.
func (r reader) only(ctx context.Context, decode func([]byte) error) (release func(), err error) {
	stall := r.abortIfStalled()
	size, err := r.readSize()
	stall.Stop()
	if errors.Is(err, io.EOF) {
		return nil, errNotOne
	} else if err != nil {
		return nil, err
	}
	if release, err = r.readMessage(ctx, size, decode); err != nil {
		return nil, err
	}
	stall.Reset(limit.ReadTimeout)
	defer stall.Stop()
	if _, err = r.readSize(); errors.Is(err, io.EOF) {
		return release, nil
	} else if err == nil {
		err = errNotOne
	}
	release()
	return nil, err
}

func (r reader) abortIfStalled() *time.Timer {
	abort := r.abort
	return time.AfterFunc(limit.ReadTimeout, func() { abort(errStalled) })
}

func (r reader) readSize() (int, error) {
	var header [5]byte
	if err := r.stream.ReadMessageHeader(header[:]); errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, errCutShort
	} else if err != nil {
		return 0, err
	}
	if header[0] != 0 {
		return 0, fault.New(fault.InvalidArgument, "the request is compressed; turn gRPC compression off")
	}
	size := int64(binary.BigEndian.Uint32(header[1:]))
	if size > int64(r.largest) {
		return 0, fault.New(fault.BodyTooLarge,
			"the request is %d bytes, and this method takes %d with all its fields; send a smaller one", size, r.largest)
	}
	return int(size), nil
}

func (r reader) readMessage(ctx context.Context, size int, decode func([]byte) error) (release func(), err error) {
	if release, err = r.session.ReserveRequest(ctx, size); err != nil {
		return nil, err
	}
	message := make([]byte, size)
	if err = r.fill(message); err == nil {
		err = decode(message)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (r reader) fill(rest []byte) error {
	stall := r.abortIfStalled()
	defer stall.Stop()
	for ; len(rest) > 0; stall.Reset(limit.ReadTimeout) {
		frames, err := r.stream.Read(min(len(rest), limit.ReadStep))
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
