// Package jsonapi serves each unary method of package api over plain HTTP, by
// the Connect protocol (https://connectrpc.com/docs/protocol).
//
// It does not use connect-go's handlers, because they read a request before any
// interceptor runs, and package api has to agree to the caller and the memory first.
package jsonapi

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/hookseal/hookseal/server/internal/api"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/tracing"
	"github.com/hookseal/hookseal/server/internal/transport/http/browser"
)

// Options are what the handlers work with.
type Options struct {
	API   *api.API
	Guard browser.Guard
}

// Register adds a route for each service, and /openapi.json. It leaves every other path free.
func Register(mux *http.ServeMux, opts Options) {
	for _, service := range api.Services {
		mux.Handle("/"+service.ServiceName+"/", handler{opts})
	}
	mux.HandleFunc("GET /openapi.json", handler{opts}.serveOpenAPI)
}

type handler struct{ Options }

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	method, encoding := api.Lookup(r.URL.Path), encodingOf(r)
	if status, err := h.check(w.Header(), r, method, encoding); err != nil {
		writeFailure(w, status, api.FailureOf(r.Context(), err))
	} else if err := h.serve(w, r, method, encoding); err != nil {
		failure := api.FailureOf(r.Context(), err)
		writeFailure(w, statuses[failure.Code].http, failure)
	}
}

// check refuses a request that is not a call of a unary method, and adds the headers that say what would be.
func (h handler) check(reply http.Header, r *http.Request, method *api.Method, encoding *encoding) (status int, err error) {
	if err := h.Guard.Check(r); err != nil {
		return http.StatusForbidden, err
	}
	switch compression := r.Header.Get("Content-Encoding"); {
	case !method.IsUnary():
		return http.StatusNotFound, unimplemented("there is no unary method at this path; /openapi.json lists them, and streams need gRPC")
	case r.Method != http.MethodPost:
		reply.Set("Allow", http.MethodPost)
		return http.StatusMethodNotAllowed, unimplemented("every method is called with POST")
	case encoding == nil:
		// This also keeps out HTML forms, which cannot send these types.
		reply.Set("Accept-Post", jsonEncoding.mediaType+", "+protoEncoding.mediaType)
		return http.StatusUnsupportedMediaType, fault.New(fault.InvalidArgument, `send the header "Content-Type: application/json"`)
	case compression != "" && compression != "identity":
		reply.Set("Accept-Encoding", "identity")
		return http.StatusNotImplemented, unimplemented("the request is compressed; turn compression off")
	}
	return http.StatusOK, nil
}

func unimplemented(message string) error {
	return &api.Failure{Code: codes.Unimplemented, Message: message, Cause: errors.New(message)}
}

// serve makes the call and writes its response. It has written nothing if it returns an error.
func (h handler) serve(w http.ResponseWriter, r *http.Request, method *api.Method, encoding *encoding) error {
	ctx, abort := context.WithCancelCause(r.Context())
	defer abort(nil)
	address, _ := netip.ParseAddrPort(r.RemoteAddr) // It comes from a TCP connection.
	peer := api.Peer{Address: address, Abort: abort}
	peer.Trace = tracing.Parent{Traceparent: r.Header.Get("Traceparent"), Tracestate: r.Header.Get("Tracestate")}
	peer.Credentials = auth.Credentials{Token: auth.TokenOf(r.Header["Authorization"]), Certificate: auth.CertificateOf(r.TLS)}
	session, err := h.API.Open(method, peer)
	if err != nil {
		return err
	}
	defer session.Close()

	resp, err := call(ctx, session, w, r, encoding, method.NewRequest())
	if err != nil {
		return err
	}
	body, err := encoding.marshal(resp)
	if err != nil {
		return session.Fail(ctx, err)
	}
	write(w, http.StatusOK, encoding.mediaType, body)
	return nil
}

// call reads the request into req, and runs it within the caller's deadline.
func call(
	ctx context.Context, session *api.Session, w http.ResponseWriter, r *http.Request, encoding *encoding, req proto.Message,
) (proto.Message, error) {
	if text := r.Header.Get("Connect-Timeout-Ms"); text != "" {
		const bits = 34 // The protocol allows ten digits.
		milliseconds, err := strconv.ParseUint(text, 10, bits)
		if err != nil {
			return nil, session.Fail(ctx, fault.New(fault.InvalidArgument, "Connect-Timeout-Ms must be a whole number of milliseconds"))
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(milliseconds)*time.Millisecond)
		defer cancel()
	}
	release, err := readRequest(ctx, session, w, r, encoding, req)
	if err != nil {
		return nil, session.Fail(ctx, err)
	}
	defer release()
	return session.Call(ctx, req)
}
