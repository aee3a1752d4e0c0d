package client_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

var billing = client.Route{Endpoint: "billing"}

// endless is a body that never ends.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestTheLogIsToldWhatTheSenderIsNot(t *testing.T) {
	t.Parallel()
	server := start(t).Addr
	for _, test := range []struct {
		name, logged string
		status       int
		spoil        func(*http.Request)
	}{
		{"handler fails", "the ledger is down", 500, func(*http.Request) {}},
		{"forged", "SIGNATURE_MISMATCH", 401, func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader("{}")) }},
		{"body consumed", "before any middleware", 500, func(r *http.Request) { must(io.ReadAll(r.Body)) }},
		{"body cut short", "unexpected EOF", 400, func(r *http.Request) { r.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF)) }},
		{"body never ends", "too large", 413, func(r *http.Request) { r.Body, r.ContentLength = io.NopCloser(new(endless)), -1 }},
		{"body said to be too large", "too large", 413, func(r *http.Request) {
			r.Body, r.ContentLength = io.NopCloser(iotest.ErrReader(errors.New("was read"))), 32<<20+1
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var log journal
			c := connect(t, server, log.option())
			r := httpRequest(stripe(t, c, test.name))
			test.spoil(r)
			w := answer(c.Handler(billing, func(context.Context, *client.Event) error { return errors.New("the ledger is down") }), r)
			assert.Equal(t, test.status, w.Code)
			assert.Empty(t, w.Body.String())
			assert.Contains(t, log.String(), test.logged)
		})
	}
}

func TestTheRequestIsPassedAsItArrived(t *testing.T) {
	t.Parallel()
	s := &stub{failure: refuse}
	r := httpRequest(&pb.VerifyRequest{Method: http.MethodPut, Url: "/hooks/a%2Fb?z=1#x&a=\xff"})
	r.TLS = new(tls.ConnectionState)
	r.Header = http.Header{"X-Twice": {"a", "b"}, "Cookie": {"a=b"}, "X-City": {"Z\xfcrich"}}
	answer(http.StripPrefix("/hooks", connect(t, s.start(t)).Handler(billing, succeed)), r)
	sent := s.calls()[0].GetReceive().Webhook
	assert.Equal(t, "PUT https://example.com/hooks/a%2Fb?z=1%23x&a=\uFFFD", sent.Method+" "+sent.Url)
	assert.Equal(t, r.RemoteAddr, sent.RemoteAddr)
	assert.Equal(t, map[string]string{"Host": "example.com", "X-Twice": "a, b"}, sent.Headers)
}

func TestASenderThatHangsUpDoesNotStopTheHandler(t *testing.T) {
	t.Parallel()
	c := connect(t, start(t).Addr)
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	handler := c.Handler(billing, func(ctx context.Context, _ *client.Event) error { return ctx.Err() })
	answer(handler, httpRequest(stripe(t, c, "evt_1")).WithContext(ctx))
	wantState(t, stored(t, c, "billing", "evt_1"), pb.EventState_EVENT_STATE_COMPLETED, 1)
}

func TestSuccessThatCannotBeRecordedIsStillSuccess(t *testing.T) {
	t.Parallel()
	var log journal
	p := startProxy(t, start(t).Addr)
	c := connect(t, p.addr, log.option(), client.WithTimeout(3*time.Second))
	handler := c.Handler(client.Route{Endpoint: "billing", Lease: shortLease}, func(context.Context, *client.Event) error {
		p.stop()
		return nil
	})
	assert.Equal(t, http.StatusOK, answer(handler, httpRequest(stripe(t, c, "evt_1"))).Code)
	assert.NoError(t, c.Close())
	assert.Contains(t, log.String(), "could not be completed")
}

func TestMiddleware(t *testing.T) {
	t.Parallel()
	c := connect(t, start(t).Addr)
	var calls []string
	handler := c.Middleware(client.Route{Endpoint: "payments"})(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		event := client.EventFrom(r.Context())
		calls = append(calls, event.ID)
		if event.ID == "EV2" && event.Attempt == 1 {
			http.Error(w, "later", http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "text/xml")
		w.Header().Set("Content-Length", "1")
		must(io.Copy(w, r.Body))
	}))
	assert.Equal(t, http.StatusBadGateway, answer(handler, httpRequest(named(t, c, "three events"))).Code)
	w := answer(handler, httpRequest(named(t, c, "three events")))
	assert.Equal(t, []string{"EV1", "EV2", "EV3", "EV2"}, calls)
	assert.Equal(t, http.StatusOK, w.Code)
	assert.Equal(t, http.Header{"Content-Type": {"text/xml"}}, w.Header())
	assert.Equal(t, `{"id":"EV1","note":"café ☕"}`, w.Body.String(), "the first event's stored reply")
}

func TestMiddlewareDoesNotAcknowledgeAHandlerThatLostItsLease(t *testing.T) {
	t.Parallel()
	server := start(t).Addr
	direct, p := connect(t, server), startProxy(t, server)
	protect := connect(t, p.addr).Middleware(client.Route{Endpoint: "billing", Lease: shortLease})
	handler := protect(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		p.stop()
		<-r.Context().Done()
		p.down.Store(false)
	}))
	assert.Equal(t, http.StatusInternalServerError, answer(handler, httpRequest(stripe(t, direct, "evt_1"))).Code)
	wantState(t, stored(t, direct, "billing", "evt_1"), pb.EventState_EVENT_STATE_RELEASED, 1)
}

func TestPublicURL(t *testing.T) {
	t.Parallel()
	c := connect(t, start(t).Addr)
	const public = "https://shop.example/sms"
	secrets, body := []string{"the-auth-token"}, []byte("Body=hello")
	for _, test := range []struct {
		publicURL, query, called string
		status                   int
	}{
		{"", "", public, 401},
		{"shop.example/sms", "", public, 503},
		{public, "", public, 200},
		{public, "?name=a%20b&to=a@b.com", public + "?name=a%20b&to=a@b.com", 200},
		{public + "?shop=1", "", public + "?shop=1", 200},
		{public + "?shop=1", "?shop=2", public + "?shop=2", 200},
		{public + "?shop=1", "?shop=2", public + "?shop=1", 401},
	} {
		headers := map[string]string{"Content-Type": "application/x-www-form-urlencoded"}
		signed := must(c.Sign(t.Context(), &pb.SignRequest{Provider: "twilio", Secrets: secrets, Headers: headers, Body: body, Url: test.called}))
		maps.Copy(headers, signed.Headers)
		r := httpRequest(&pb.VerifyRequest{Method: http.MethodPost, Url: "/internal" + test.query, Headers: headers, Body: body})
		route := client.Route{Provider: "twilio", Secrets: secrets, Namespace: "sms", PublicURL: test.publicURL}
		assert.Equal(t, test.status, answer(c.Handler(route, succeed), r).Code, "%+v", test)
	}
}

func TestAReplyLeftOutOfALargeResponseIsFetched(t *testing.T) {
	t.Parallel()
	server := start(t).Addr
	direct := connect(t, server)
	const size = 60 << 10 // 60 such results are over the 3 MiB that one response holds
	deliver := func(c *client.Client, events int, handle client.HandlerFunc) []int {
		var list []string
		for i := range events {
			list = append(list, fmt.Sprintf(`{"id":"%d"}`, i+1))
		}
		body := []byte(`{"events":[` + strings.Join(list, ",") + `]}`)
		signed := must(direct.Sign(t.Context(), &pb.SignRequest{Provider: "gocardless", Secrets: []string{suite.Env["SCENARIO_SECRET"]}, Body: body}))
		r := httpRequest(&pb.VerifyRequest{Method: http.MethodPost, Url: "/", Headers: signed.Headers, Body: body})
		w := answer(c.Handler(client.Route{Endpoint: "payments"}, handle), r)
		return []int{w.Code, w.Body.Len()}
	}
	for range 2 {
		assert.Equal(t, []int{http.StatusCreated, size}, deliver(direct, 60, func(_ context.Context, event *client.Event) error {
			if event.Result = make([]byte, size); event.ID == "60" {
				event.Reply = &pb.HttpReply{Status: http.StatusCreated, Body: event.Result}
			}
			return nil
		}))
	}

	// The handler of a new event runs just before the fetch.
	forget := func(ctx context.Context, _ *client.Event) error {
		_, err := direct.ForgetEvent(ctx, &pb.ForgetEventRequest{Namespace: "payments", EventId: "60"})
		return err
	}
	assert.Equal(t, []int{http.StatusOK, 0}, deliver(direct, 61, forget), "the reply has been forgotten")
	wantState(t, stored(t, direct, "payments", "60"), pb.EventState_EVENT_STATE_RELEASED, 0)

	closing := connect(t, server)
	closeClient := func(context.Context, *client.Event) error { return closing.Close() }
	assert.Equal(t, []int{http.StatusServiceUnavailable, 0}, deliver(closing, 60, closeClient), "the fetch fails")
}
