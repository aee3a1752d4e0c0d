package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// Route says how to check the deliveries to an HTTP route.
type Route struct {
	// Endpoint is one in the server's config file. Or give Provider, Secrets and Namespace.
	Endpoint string
	Provider string
	Secrets  []string
	Options  map[string]string
	// Namespace defaults to the endpoint's name.
	Namespace string
	// Zero durations mean the defaults. The inbox has no use for Lease.
	Tolerance, TTL, Lease time.Duration
	// MaxRunTime is how long a handler may run for one event. After that its context
	// ends, and its lease is left to expire. It defaults to one hour.
	MaxRunTime time.Duration
	// PublicURL is the URL that the sender calls, for providers that sign it. Set it if a
	// proxy changes the scheme, host or path. The request's query replaces any that it has.
	PublicURL string
}

var (
	errBodyConsumed = errors.New("hookseal: the request's body has already been read: " +
		"put Hookseal's handler before any middleware that parses JSON or forms")
	// errBodyCut means that the sender did not send the whole body.
	errBodyCut = errors.New("hookseal: cannot read the request's body")
)

// delivery reads a request as it arrived.
func (route *Route) delivery(w http.ResponseWriter, r *http.Request) (*pb.VerifyRequest, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	calledURL, err := route.calledURL(r)
	if err != nil {
		return nil, err
	}
	headers := make(map[string]string, len(r.Header)+1)
	add := func(name, value string) {
		if !isOmittedHeader(name, value) {
			headers[name] = value
		}
	}
	add("Host", r.Host) // net/http takes it out of the headers
	for name, values := range r.Header {
		add(name, strings.Join(values, ", "))
	}
	return &pb.VerifyRequest{
		Endpoint: route.Endpoint, Provider: route.Provider, Secrets: route.Secrets, Options: route.Options,
		Tolerance: duration(route.Tolerance),
		Headers:   headers, Body: body, Url: calledURL, Method: r.Method, RemoteAddr: strings.ToValidUTF8(r.RemoteAddr, "?"),
	}, nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > maxBody {
		return nil, &http.MaxBytesError{Limit: maxBody}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, cmp.Or[io.ReadCloser](r.Body, http.NoBody), maxBody))
	switch {
	case errors.Is(err, http.ErrBodyReadAfterClose), err == nil && len(body) == 0 && r.ContentLength > 0:
		return nil, errBodyConsumed
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errBodyCut, err)
	}
	return body, nil
}

// calledURL returns the URL that the sender called.
func (route *Route) calledURL(r *http.Request) (string, error) {
	seen, public := requestURL(r), strings.TrimSpace(route.PublicURL)
	if public == "" {
		return seen, nil
	}
	if parsed, err := url.Parse(public); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", misconfigured("the route's PublicURL is not a whole URL: write it as in https://example.com/webhooks")
	}
	_, query, hasQuery := strings.Cut(seen, "?")
	if !hasQuery {
		return public, nil
	}
	base, _, _ := strings.Cut(public, "#")
	base, _, _ = strings.Cut(base, "?")
	return base + "?" + query, nil
}

// requestURL returns the URL as the sender wrote it, even under http.StripPrefix.
// It trusts no forwarding header.
func requestURL(r *http.Request) string {
	scheme, target := "http://", r.RequestURI
	if r.TLS != nil {
		scheme = "https://"
	}
	if !strings.HasPrefix(target, "/") {
		target = r.URL.RequestURI()
	}
	// net/http reads a raw # as part of the path or query, where Hookseal would ignore it as a fragment.
	target = strings.ReplaceAll(target, "#", "%23")
	return strings.ToValidUTF8(scheme+r.Host+target, "\uFFFD")
}

func duration(d time.Duration) *durationpb.Duration {
	if d == 0 {
		return nil
	}
	return durationpb.New(d)
}
