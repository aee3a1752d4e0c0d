package observe

import (
	"context"
	"log/slog"
	"path"
	"time"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hookseal/hookseal/server/internal/fault"
)

var epoch = time.Now()

// Now times calls by the monotonic clock alone. time.Now reads two.
func Now() time.Duration { return time.Since(epoch) }

// Unary is the outermost interceptor: it needs errors to have become statuses.
func (o *Observer) Unary(ctx context.Context, req any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	began := Now()
	resp, err := next(ctx, req)
	o.Finished(ctx, info.FullMethod, Now()-began, err)
	return resp, err
}

// Finished counts a call, and logs it if it failed.
func (o *Observer) Finished(ctx context.Context, fullMethod string, took time.Duration, err error) {
	if duration := o.durations[fullMethod]; duration != nil {
		duration.Observe(took.Seconds())
	}
	if err != nil {
		o.callFailed(ctx, fullMethod, err)
	}
}

// Stream is Unary for streams. Their length says nothing, and one that its caller ends has not failed.
func (o *Observer) Stream(impl any, stream grpc.ServerStream, info *grpc.StreamServerInfo, next grpc.StreamHandler) error {
	err := next(impl, stream)
	if code := status.Code(err); code != codes.OK && code != codes.Canceled && code != codes.DeadlineExceeded {
		o.callFailed(stream.Context(), info.FullMethod, err)
	}
	return err
}

func (o *Observer) callFailed(ctx context.Context, fullMethod string, err error) {
	method, reason := path.Base(fullMethod), reasonOf(err)
	o.failures.WithLabelValues(method, reason).Inc()
	line := kind{levelOf(method, reason), "a call failed", method, reason}
	if !o.log.admits(ctx, line) {
		return
	}
	// The logging middleware costs 3 µs a call even when it has nothing to say,
	// so it is shown only the failures that are to be written.
	write := logging.LoggerFunc(func(ctx context.Context, _ logging.Level, _ string, fields ...any) {
		o.log.write(ctx, line, append(fields, "caller", callerOf(ctx))...)
	})
	failed := func(context.Context, any) (any, error) { return nil, err }
	_, _ = logging.UnaryServerInterceptor(write, failureOnly...)(ctx, nil, &grpc.UnaryServerInfo{FullMethod: fullMethod}, failed)
}

var failureOnly = []logging.Option{
	logging.WithLogOnEvents(logging.FinishCall),
	logging.WithDurationField(func(time.Duration) logging.Fields { return nil }),
	logging.WithDisableLoggingFields(logging.SystemTag[0], logging.ComponentFieldKey, logging.MethodTypeFieldKey),
}

// reasonOf falls back on the name of the gRPC code.
func reasonOf(err error) string {
	if reason := fault.ReasonOf(err); reason != "" {
		return string(reason)
	}
	return code.Code(status.Convert(err).Code()).String()
}

func levelOf(method, reason string) slog.Level {
	switch reason {
	case string(fault.UnknownEvent), string(fault.EventActive), string(fault.ShuttingDown):
		return slog.LevelDebug // an answer, more than a failure
	case code.Code_CANCELLED.String(), code.Code_UNAVAILABLE.String():
		return slog.LevelDebug // the caller has gone
	case code.Code_DEADLINE_EXCEEDED.String():
		if method == "Pull" {
			return slog.LevelDebug // it lasts for as long as the caller likes
		}
	case code.Code_INTERNAL.String(), code.Code_UNKNOWN.String():
		return slog.LevelError
	}
	return slog.LevelWarn
}
