// Package console serves the web console: pages rendered on the server, with a
// little script. It holds no rule of its own. Everything that it shows or does is
// a call through package api, made with the credentials of whoever signed in.
//
// Every page is one path segment deep and every link is relative, so the console
// works under any path prefix without being told of it.
package console

import (
	"log/slog"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/hookseal/hookseal/server/internal/api"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/transport/http/browser"
)

// Options are what the console works with.
type Options struct {
	API   *api.API
	Guard browser.Guard
	// Callers returns the callers in force, or nil if the server has none.
	Callers func() *auth.Directory
	// IngressAddress is where the ingress port listens, or "" if there is none.
	IngressAddress string
	// Now is the server's clock.
	Now func() time.Time
	Log *slog.Logger
}

type console struct {
	Options
	signIns signIns
}

// handler answers a request with a page. It returns a nil page if it has written the answer itself.
type handler func(*request) (*page, error)

// routes are the pages and actions that need a caller. A GET changes nothing.
var routes = map[string]handler{
	"GET /{$}":        showOverview,
	"GET /events":     showEvents,
	"GET /event":      showEvent,
	"GET /body":       downloadBody,
	"GET /inbox":      showInbox,
	"GET /dead":       showDeadLetters,
	"GET /rejections": showRejections,
	"GET /bulk":       stepBulkAction,
	"POST /bulk":      stepBulkAction,
	"GET /endpoints":  showEndpoints,
	"GET /endpoint":   showEndpoint,
	"POST /endpoint":  actOnEndpoint,
	"GET /edit":       showEditor,
	"POST /edit":      saveDefinition,
	"GET /debugger":   showDebugger,
	"POST /debugger":  debugRequest,
}

// Register adds the console's routes.
func Register(mux *http.ServeMux, opts Options) {
	c := &console{Options: opts}
	for pattern, h := range routes {
		mux.Handle(pattern, c.serve(needsCaller(h)))
	}
	mux.Handle("GET /sign-in", c.serve(func(r *request) (*page, error) { return r.redirect("") }))
	mux.Handle("POST /sign-in", c.serve(signIn))
	mux.Handle("POST /sign-out", c.serve(signOut))
	registerStatic(mux)
}

const (
	// The policy allows nothing inline and nothing from another origin.
	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// writeTimeout is how long a browser has to get a page or a download.
	writeTimeout = 2 * time.Minute
)

func (c *console) serve(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, httpRequest *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // It fails only if the client has gone.

		r := &request{Request: httpRequest, console: c, w: w, releaseForm: func() {}}
		defer func() { r.releaseForm() }()
		var p *page
		err := c.Guard.Check(httpRequest)
		if err == nil {
			r.identify()
			p, err = h(r)
		}
		if err != nil {
			p = r.withProblem(&page{template: "problem", Title: "That did not work"}, err)
		}
		if p != nil {
			r.render(p)
		}
	})
}

// needsCaller shows the sign-in page to a stranger, and reads the form of anyone else.
func needsCaller(h handler) handler {
	return func(r *request) (*page, error) {
		if r.caller == nil {
			return signInPage(r.relativeURL()), nil
		}
		if err := r.reserveForm(); err != nil {
			return nil, err
		}
		if err := r.readForm(maxForm); err != nil {
			return nil, err
		}
		return h(r)
	}
}

// withProblem puts an error's message at the top of a page, as the API would word it.
func (r *request) withProblem(p *page, err error) *page {
	failure := api.FailureOf(r.Context(), err)
	p.Problem = sentence(failure.Message)
	switch failure.Code {
	case codes.NotFound:
		p.status = http.StatusNotFound
	case codes.Unauthenticated, codes.PermissionDenied:
		p.status = http.StatusForbidden
	case codes.InvalidArgument, codes.FailedPrecondition:
		p.status = http.StatusBadRequest
	case codes.Internal:
		p.status = http.StatusInternalServerError
	default:
		p.status = http.StatusServiceUnavailable
	}
	return p
}

func invalid(format string, args ...any) error {
	return fault.New(fault.InvalidArgument, format, args...)
}
