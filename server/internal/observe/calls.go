package observe

import (
	"log/slog"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/codes"

	"github.com/hookseal/hookseal/server/internal/api"
	"github.com/hookseal/hookseal/server/internal/fault"
)

// CallFinished implements api.Observer.
func (o *Observer) CallFinished(method *api.Method, took time.Duration) {
	if duration := o.durations[method]; duration != nil {
		duration.Observe(took.Seconds())
	}
}

// CallFailed implements api.Observer.
func (o *Observer) CallFailed(method *api.Method, session *api.Session, failure *api.Failure) {
	reason := string(failure.Reason)
	if reason == "" {
		reason = code.Code(failure.Code).String()
	}
	o.failures.WithLabelValues(method.Name, reason).Inc()
	if line := (lineKind{levelOf(method, failure), "a call failed", method.Name, reason}); o.log.allow(line) {
		o.log.write(line, "grpc.method", method.Name, "grpc.code", failure.Code.String(), "grpc.error", failure.Error(),
			"peer.address", session.Address(), "caller", session.Caller().String())
	}
}

func levelOf(method *api.Method, f *api.Failure) slog.Level {
	switch {
	case f.Reason == fault.UnknownEvent, f.Reason == fault.EventActive, f.Reason == fault.ShuttingDown:
		return slog.LevelDebug // These are answers, more than failures.
	case f.Reason == "" && (f.Code == codes.Canceled || f.Code == codes.Unavailable):
		return slog.LevelDebug // The caller has gone.
	case f.Code == codes.DeadlineExceeded && method.Name == "Pull":
		return slog.LevelDebug // A Pull lasts for as long as the caller likes.
	case f.Code == codes.Internal, f.Code == codes.Unknown:
		return slog.LevelError
	default:
		return slog.LevelWarn
	}
}
