package console

import (
	"context"
	"net/http"
	"net/netip"
	"regexp"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/hookseal/hookseal/server/internal/api"
	"github.com/hookseal/hookseal/server/internal/auth"
)

// request is a browser's request, and who made it.
type request struct {
	*http.Request
	*console
	w           http.ResponseWriter
	credentials auth.Credentials
	// caller is nil for a stranger.
	caller *auth.Caller
	// releaseForm frees the memory that is reserved for the form.
	releaseForm func()
}

// methods is the method table by short names, such as "Status".
var methods = func() map[string]*api.Method {
	byName := map[string]*api.Method{}
	for method := range api.Methods() {
		byName[method.Name] = method
	}
	return byName
}()

// call runs the method that takes req, as the request's caller.
func call[Response proto.Message](r *request, req proto.Message) (resp Response, err error) {
	err = r.callAndUse(req, func(reply proto.Message) { resp = reply.(Response) })
	return resp, err
}

// callAndUse is call for a large reply, which counts against the server's memory budget until use returns.
func (r *request) callAndUse(req proto.Message, use func(proto.Message)) error {
	ctx, abort := context.WithCancelCause(r.Context())
	defer abort(nil)
	method := methods[strings.TrimSuffix(string(proto.MessageName(req).Name()), "Request")]
	address, _ := netip.ParseAddrPort(r.RemoteAddr) // It comes from a TCP connection.
	session, err := r.API.Open(method, api.Peer{Credentials: r.credentials, Address: address, Abort: abort})
	if err != nil {
		return err
	}
	defer session.Close()
	reply, err := session.Call(ctx, req)
	if err == nil {
		use(reply)
	}
	return err
}

// named stands for a request that names an endpoint or an inbox.
type named string

func (n named) GetEndpoint() string { return string(n) }

// may reports whether the API would let the caller use a method on a name, which may be empty.
// It only decides what a page offers: the API judges each call for itself.
func (r *request) may(method, name string) bool { return methods[method].Allows(r.caller, named(name)) }

// relativeURL is the request's address within the console, such as "events?type=push".
func (r *request) relativeURL() string { return strings.TrimPrefix(r.URL.RequestURI(), "/") }

var consoleURL = regexp.MustCompile(`^[a-z]*(\?[!-~]*)?$`)

// withinConsole returns a link to an address that came in a parameter or, if that leads elsewhere, to the overview.
func withinConsole(address string) string {
	if !consoleURL.MatchString(address) {
		address = ""
	}
	return "./" + address
}

// redirect does not use http.Redirect, which would make the address absolute and so lose a proxy's prefix.
func (r *request) redirect(address string) (*page, error) {
	r.w.Header().Set("Location", withinConsole(address))
	r.w.WriteHeader(http.StatusSeeOther)
	return nil, nil
}
