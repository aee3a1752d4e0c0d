package rpc

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/hookseal/hookseal/server/internal/admit"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/observe"
)

// smallMessage is all that is needed by health checks, which anyone may send,
// and by streams other than Batch.
const smallMessage = 4 << 10

// serverOptions bound what a connection can make the server hold.
func (g *Guard) serverOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.InTapHandle(g.greet),
		grpc.ForceServerCodecV2(admit.Codec{}),
		grpc.StaticStreamWindowSize(admit.Window),
		grpc.StaticConnWindowSize(16 << 20), // takes no memory: only streams hold data
		grpc.MaxHeaderListSize(limit.Metadata),
		grpc.MaxConcurrentStreams(limit.OpenCalls),
		grpc.ConnectionTimeout(20 * time.Second),
	}
}

// guardedServer puts the guard before the reading of each unary request, which
// no interceptor can do.
type guardedServer struct{ *grpc.Server }

func (s guardedServer) RegisterService(desc *grpc.ServiceDesc, impl any) {
	guarded := *desc
	guarded.Methods = slices.Clone(desc.Methods)
	for i, method := range desc.Methods {
		guarded.Methods[i].Handler = admitUnary(method.Handler)
	}
	s.Server.RegisterService(&guarded, impl)
}

func admitUnary(handler grpc.MethodHandler) grpc.MethodHandler {
	return func(impl any, ctx context.Context, _ func(any) error, chain grpc.UnaryServerInterceptor) (any, error) {
		v := visitOf(ctx)
		defer v.leave()
		ctx, reply := admit.NewReply(ctx, v.guard.budget, v.callerName())
		var release func()
		defer func() {
			if release != nil {
				release()
			}
		}()
		// A refusal goes on to guardUnary, so that the interceptors outside it see it.
		return reply.Send(handler(impl, ctx, func(request any) error {
			release, v.refusal = v.readRequest(ctx, request.(proto.Message))
			return nil
		}, chain))
	}
}

// readRequest reads a unary call's request, unless its caller may not make the call.
func (v *visit) readRequest(ctx context.Context, request proto.Message) (release func(), err error) {
	if err = v.enter(target{}); err != nil {
		return nil, err
	}
	if release, err = v.reader(methods[v.method].public).Only(ctx, request); err != nil {
		return nil, err
	}
	return release, v.enter(targetOf(request))
}

// batchMessage holds its room until the last of its calls is done.
type batchMessage struct {
	calls    []admit.Call
	began    time.Duration
	finished atomic.Int32
	release  func()
}

func (m *batchMessage) done(calls int) {
	if int(m.finished.Add(int32(calls))) == len(m.calls) {
		m.release()
	}
}

// readBatch reads a Batch stream's next message.
func (v *visit) readBatch(ctx context.Context) (*batchMessage, error) {
	calls, releaseBytes, err := v.reader(false).Calls(ctx)
	if err != nil {
		return nil, err
	}
	var releaseCalls func()
	switch n := len(calls); {
	case n == 0:
		releaseBytes()
		return &batchMessage{release: func() {}}, nil
	case n > limit.BatchCalls:
		err = fault.New(fault.InvalidArgument, "a message holds %d calls, and the limit is %d: split it", n, limit.BatchCalls)
	default:
		releaseCalls, err = v.guard.budget.TakeCalls(ctx, v.callerName(), n)
	}
	if err != nil {
		releaseBytes()
		return nil, err
	}
	return &batchMessage{calls: calls, began: observe.Now(), release: func() { releaseCalls(); releaseBytes() }}, nil
}

func (v *visit) reader(small bool) admit.Reader {
	r := admit.Reader{Budget: v.guard.budget, Caller: v.callerName(), Largest: limit.Message, Abort: v.abort}
	if small {
		r.Largest = smallMessage
	}
	return r
}

func (v *visit) callerName() string {
	if caller := v.Caller(); caller != nil {
		return caller.Name
	}
	return ""
}

// guardUnary also sees each call inside a Batch stream, under its own method.
func guardUnary(ctx context.Context, req any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	v := visitOf(ctx)
	if v.refusal != nil {
		return nil, explain(ctx, v.refusal)
	}
	if err := authorize(v.Caller(), info.FullMethod, targetOf(req)); err != nil {
		return nil, err
	}
	resp, err := next(ctx, req)
	return resp, explain(ctx, err)
}

func guardStream(impl any, stream grpc.ServerStream, info *grpc.StreamServerInfo, next grpc.StreamHandler) error {
	ctx := stream.Context()
	v := visitOf(ctx)
	defer v.leave()
	if !info.IsClientStream {
		ctx = v.abortGently(ctx)
	}
	if err := v.enter(target{}); err != nil {
		return err
	}
	return explain(ctx, next(impl, guardedStream{stream, ctx, v, info.IsClientStream}))
}

// abortGently has an abort end the returned context first, and the transport's a
// little later. A send that is interrupted tells the client only "cancelled", so
// one that is under way may finish.
func (v *visit) abortGently(ctx context.Context) context.Context {
	interrupt := v.abort
	ctx, cancel := context.WithCancelCause(ctx)
	v.abort = func(why error) {
		cancel(why)
		time.AfterFunc(5*time.Second, func() { interrupt(why) })
	}
	return ctx
}

type guardedStream struct {
	grpc.ServerStream
	ctx          context.Context
	visit        *visit
	manyRequests bool
}

func (s guardedStream) Context() context.Context { return s.ctx }

func (s guardedStream) RecvMsg(m any) error {
	read := s.visit.reader(true).Only
	if s.manyRequests {
		read = s.visit.reader(true).Next
	}
	release, err := read(s.Context(), m.(proto.Message))
	if err != nil {
		return err
	}
	release()
	return s.visit.enter(targetOf(m))
}

// SendMsg sends nothing more on a stream that the guard has ended.
func (s guardedStream) SendMsg(m any) error {
	if err := s.Context().Err(); err != nil {
		return err
	}
	return s.ServerStream.SendMsg(m)
}
