package rpc

import (
	"fmt"
	"runtime/debug"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"google.golang.org/grpc"
)

// interceptors is what every call passes through, outermost first. Each call
// inside a Batch stream passes through the unary ones. Outside those comes the
// observer, which sees a call only once its commit is over.
func interceptors(opts Options) ([]grpc.UnaryServerInterceptor, []grpc.StreamServerInterceptor) {
	// Like any error without a reason, this one reaches the log and not the caller.
	recovered := recovery.WithRecoveryHandler(func(cause any) error {
		return fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	})
	return []grpc.UnaryServerInterceptor{
			unaryStatus,
			recovery.UnaryServerInterceptor(recovered),
			guardUnary,
		}, []grpc.StreamServerInterceptor{
			opts.Observer.Stream,
			streamStatus,
			recovery.StreamServerInterceptor(recovered),
			guardStream,
		}
}
