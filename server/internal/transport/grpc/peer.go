package grpc

import (
	"context"
	"strings"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/tap"

	"github.com/hookseal/hookseal/server/internal/api"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/tracing"
)

type peerKey struct{}

// identifyPeer reads a call's credentials as its headers arrive. It refuses
// nothing itself, since that would bypass logs and metrics.
func identifyPeer(ctx context.Context, info *tap.Info) (context.Context, error) {
	p := &api.Peer{Credentials: auth.Credentials{Token: auth.TokenOf(info.Header["authorization"])}}
	if parents := info.Header["traceparent"]; len(parents) == 1 {
		p.Trace = tracing.Parent{Traceparent: parents[0], Tracestate: strings.Join(info.Header["tracestate"], ",")}
	}
	if remote, ok := peer.FromContext(ctx); ok {
		p.Address = remote.Addr
		if secure, ok := remote.AuthInfo.(credentials.TLSInfo); ok {
			p.Credentials.Certificate = auth.CertificateOf(&secure.State)
		}
	}
	ctx, p.Abort = context.WithCancelCause(ctx)
	return context.WithValue(ctx, peerKey{}, p), nil
}

func peerOf(ctx context.Context) api.Peer { return *ctx.Value(peerKey{}).(*api.Peer) }
