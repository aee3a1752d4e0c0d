package rpc

import (
	"context"
	"errors"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/fault"
)

func codeOf(reason fault.Reason) codes.Code {
	switch reason {
	case fault.UnknownEndpoint, fault.UnknownEvent:
		return codes.NotFound
	case fault.LeaseLost, fault.EventActive:
		return codes.FailedPrecondition
	case fault.Unauthenticated:
		return codes.Unauthenticated
	case fault.PermissionDenied, fault.NamespaceReserved, fault.SignDisabled:
		return codes.PermissionDenied
	case fault.DiskFull, fault.BacklogFull, fault.Overloaded:
		return codes.ResourceExhausted
	case fault.StoreUnavailable, fault.KeyUnavailable, fault.ShuttingDown:
		return codes.Unavailable
	default:
		return codes.InvalidArgument
	}
}

// statusError tells the log everything, and the caller only what is meant for it.
type statusError struct {
	error
	status *status.Status
}

func (e statusError) GRPCStatus() *status.Status { return e.status }
func (e statusError) Unwrap() error              { return e.error }

func toStatus(err error) error {
	withReason := func(code codes.Code, reason fault.Reason, message string) *status.Status {
		s, _ := status.New(code, message).WithDetails(&errdetails.ErrorInfo{Reason: string(reason), Domain: "hookseal"})
		return s
	}
	if f, ok := errors.AsType[*fault.Error](err); ok && f.Reason != fault.Internal {
		return statusError{err, withReason(codeOf(f.Reason), f.Reason, f.Message)}
	}
	if _, ok := status.FromError(err); ok { // nil too
		return err
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err).Err()
	}
	// Without a reason, a client would take this for a broken connection.
	return statusError{
		fault.Wrap(err, fault.Internal, "internal error"),
		withReason(codes.Internal, fault.Internal, "something went wrong inside Hookseal: see the server's log"),
	}
}

func unaryStatus(ctx context.Context, req any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	resp, err := next(ctx, req)
	if err != nil {
		return nil, toStatus(err)
	}
	return resp, nil
}

func streamStatus(srv any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
	return toStatus(next(srv, stream))
}

// failure is a status as the Batch stream carries it.
func failure(err error) *pb.Outcome_Failure {
	s := status.Convert(err)
	return &pb.Outcome_Failure{Failure: &pb.Failure{
		Code: int32(s.Code()), Message: s.Message(), Reason: string(fault.ReasonOf(err)),
	}}
}
