package faults

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// destination is a URL that remembers which events it has answered with 200.
type destination struct {
	t *testing.T
	// While stalling is set, requests get no answer. stalled counts them.
	stalling atomic.Bool
	stalled  atomic.Int64

	mu sync.Mutex
	// webhookIDs has the webhook-id of each event that has come, and taken those that were answered.
	webhookIDs map[string]string
	taken      map[string]bool
}

func (d *destination) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	got, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // The server was killed while it was sending.
	}
	id, webhookID, stall := r.Header.Get("Hookseal-Event-Id"), r.Header.Get("Webhook-Id"), d.stalling.Load()
	assert.True(d.t, bytes.Equal(body(id, eventSize), got), "%s came with another body", id)
	d.mu.Lock()
	if earlier, repeat := d.webhookIDs[id]; repeat {
		assert.Equal(d.t, earlier, webhookID, "the webhook-id of %s", id)
	}
	d.webhookIDs[id] = webhookID
	if !stall {
		d.taken[id] = true
	}
	d.mu.Unlock()
	if stall {
		d.stalled.Add(1)
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	}
}

func (d *destination) answered() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.taken)
}

// Most of this test's time is the wait for the killed server's leases, which last 15 seconds longer than the timeout.
func TestKillDuringPushesLosesNoEvent(t *testing.T) {
	t.Parallel()
	d := &destination{t: t, webhookIDs: map[string]string{}, taken: map[string]bool{}}
	url := httptest.NewServer(d)
	t.Cleanup(url.Close)
	n := newNode(t)
	n.env = []string{"HOOKSEAL_PUSH_ALLOW=127.0.0.1/32"}
	ctx, c := t.Context(), n.start().client()
	// With a single attempt, an event would die if a kill cost it one.
	must(c.PutEndpoint(ctx, &pb.PutEndpointRequest{
		Endpoint: "sent", Definition: fmt.Sprintf("subscriptions: {out: {retry: {attempts: 1}, push: {url: %q, timeout: 3s}}}", url.URL),
	}))

	const perKill = 200
	kills := size(4, 60)
	for kill := range kills {
		before, stalled := d.answered(), d.stalled.Load()
		publish := func(id string) error {
			id = fmt.Sprint(id, "_", kill)
			return only(c.Publish(ctx, &pb.PublishRequest{Endpoint: "sent", EventType: "t", EventId: id, Body: body(id, eventSize)}))
		}
		sent := make(chan error, 1)
		go func() { sent <- forEachEvent(perKill, publish) }()
		await(t, "events are pushed", func() bool { return d.answered() >= before+perKill/4 })
		// Every other kill is sure to cut off a request that was never answered.
		if d.stalling.Store(kill%2 == 0); d.stalling.Load() {
			require.NoError(t, publish("evt_stalled"))
			await(t, "a request is under way", func() bool { return d.stalled.Load() > stalled })
		}
		n.crash()
		d.stalling.Store(false)
		n.start()
		require.NoError(t, <-sent)
	}
	require.Zero(t, awaitDrained(t, c), "dead letters")
	events := kills*perKill + (kills+1)/2
	require.Equal(t, events, d.answered())
	report(t, "%d events and %d kills, which cut off at least %d requests: every event was delivered", events, kills, d.stalled.Load())
}
