package server_test

import (
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server"
	"github.com/hookseal/hookseal/server/internal/store/redisstore/redistest"
	"github.com/hookseal/hookseal/server/internal/testenv"
	"github.com/hookseal/hookseal/server/servertest"
)

// transcript keeps what several goroutines write.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// newLoggedFixture keeps the log at its default level. redisURL may be empty.
func newLoggedFixture(t *testing.T, redisURL string) (*fixture, *transcript) {
	log := &transcript{}
	return fixtureWith(t, func(o *server.Options) { o.Log, o.Redis = slog.New(slog.NewTextHandler(log, nil)), redisURL }), log
}

func adminGet(t *testing.T, s *servertest.Server, path string) (status int, body string) {
	t.Helper()
	resp, err := http.Get("http://" + s.AdminAddr + path)
	require.NoError(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, string(text)
}

func scrape(t *testing.T, s *servertest.Server) string {
	t.Helper()
	status, text := adminGet(t, s, "/metrics")
	require.Equal(t, http.StatusOK, status, text)
	return text
}

func (f *fixture) requireMetrics(lines ...string) {
	f.t.Helper()
	text := scrape(f.t, f.Server)
	for _, line := range lines {
		require.Contains(f.t, text, "\nhookseal_"+line+"\n")
	}
}

func (f *fixture) awaitMetric(line string) {
	f.t.Helper()
	redistest.Await(f.t, line, func() bool { return strings.Contains(scrape(f.t, f.Server), "\nhookseal_"+line+"\n") })
}

func TestMetricsCountWhatHappened(t *testing.T) {
	f, log := newLoggedFixture(t, "")
	webhook := f.signed("billing", `{"id":"evt_1"}`)
	claim := f.receive(webhook)[0]
	f.receive(webhook)
	require.NoError(t, f.complete(claim))
	f.receive(webhook)
	webhook.Body, webhook.RemoteAddr = []byte(`{"id":"evt_2"}`), "192.0.2.7"
	f.receive(webhook)

	f.kill("hasty", "evt_dead")
	f.enqueueID("hasty", "evt_retried")
	f.release(f.pull("hasty", 1, time.Hour, time.Minute)[0], &pb.ReleaseEventRequest{})
	stream, err := f.Batch(t.Context())
	require.NoError(t, err)
	exchange(t, stream, claimCall("a"), claimCall(""))

	f.requireMetrics(
		`deliveries_valid_total{webhook_endpoint="billing"} 3`,
		`deliveries_valid_total{webhook_endpoint="repo"} 0`,
		`deliveries_rejected_total{reason="SIGNATURE_MISMATCH",webhook_endpoint="billing"} 1`,
		`events_total{status="new",webhook_endpoint="billing"} 1`,
		`events_total{status="in_progress",webhook_endpoint="billing"} 1`,
		`events_total{status="duplicate",webhook_endpoint="billing"} 1`,
		`events_total{status="new",webhook_endpoint="all others"} 1`,
		`handling_duration_seconds_count{webhook_endpoint="billing"} 1`,
		`attempts_failed_total{outcome="dead",webhook_endpoint="hasty"} 1`,
		`attempts_failed_total{outcome="retried",webhook_endpoint="hasty"} 1`,
		`inbox_events{state="dead",webhook_endpoint="hasty"} 1`,
		`inbox_events{state="queued",webhook_endpoint="hasty"} 1`,
		`inbox_events{state="queued",webhook_endpoint="billing"} 0`,
		`call_duration_seconds_count{method="Receive"} 4`,
		`call_duration_seconds_count{method="ClaimEvent"} 2`,
		`call_failures_total{method="ClaimEvent",reason="INVALID_ARGUMENT"} 1`,
		`store_up 1`,
	)
	redistest.Await(t, "the queued event to age", func() bool {
		return !strings.Contains(scrape(t, f.Server), `hookseal_inbox_oldest_age_seconds{webhook_endpoint="hasty"} 0`+"\n")
	})
	assert.Regexp(t, `WARN msg="a delivery was rejected" reason=SIGNATURE_MISMATCH endpoint=billing provider=stripe .* sender=192.0.2.7`, log)
	assert.Contains(t, log.String(), `WARN msg="an event went to the dead letters" namespace=hasty`)
}

func TestMetricsShowBrokenFiles(t *testing.T) {
	f := newFixture(t)
	f.requireMetrics(`stale_secrets{webhook_endpoint="billing"} 0`, `reload_failed{files="config"} 0`)

	f.write("secret", "")
	require.Error(t, f.Reload())
	f.requireMetrics(`stale_secrets{webhook_endpoint="billing"} 1`, `reload_failed{files="config"} 0`)

	f.write("hookseal.yaml", "endpoints: [")
	require.Error(t, f.Reload())
	f.requireMetrics(`reload_failed{files="config"} 1`, `reload_failed{files="tls"} 0`)
}

func TestNormalUseAndAStopLogNoWarning(t *testing.T) {
	f, log := newLoggedFixture(t, "")
	watch, err := healthpb.NewHealthClient(f.Conn).Watch(t.Context(), &healthpb.HealthCheckRequest{})
	require.NoError(t, err)
	_, err = watch.Recv()
	require.NoError(t, err)
	batch, err := f.Batch(t.Context())
	require.NoError(t, err)
	exchange(t, batch, claimCall("a"), claimCall("a"))
	require.NoError(t, f.complete(f.receive(f.signed("billing", `{"id":"evt_1"}`))[0]))
	_, err = f.GetEvent(t.Context(), &pb.GetEventRequest{Namespace: "billing", EventId: "never"})
	requireFailure(t, err, codes.NotFound, "UNKNOWN_EVENT")

	f.Stop()
	for err = nil; err == nil; {
		_, err = watch.Recv()
	}
	requireFailure(t, err, codes.Unavailable, "SHUTTING_DOWN") // one that held up the stop would have been cut off
	require.Regexp(t, `^[^\n]*INFO msg=listening[^\n]*\n$`, log)
}

func TestReadinessFollowsTheStore(t *testing.T) {
	redis := redistest.Start(t, redistest.Redis)
	f, log := newLoggedFixture(t, "redis://"+redis.Addr)
	awaitReady := func(want bool) {
		t.Helper()
		redistest.Await(t, "readiness to change", func() bool {
			status, _ := adminGet(t, f.Server, "/readyz")
			return want == (status == http.StatusOK)
		})
		for _, service := range []string{"", "hookseal.v1.InboxService"} {
			require.Eventually(t, func() bool {
				resp, err := healthpb.NewHealthClient(f.Conn).Check(t.Context(), &healthpb.HealthCheckRequest{Service: service})
				return err == nil && want == (resp.GetStatus() == healthpb.HealthCheckResponse_SERVING)
			}, time.Minute, time.Millisecond)
		}
		status, _ := adminGet(t, f.Server, "/healthz")
		require.Equal(t, http.StatusOK, status)
	}
	awaitReady(true)
	f.enqueueID("billing", "evt_1")

	redis.Do("CONFIG", "SET", "maxmemory", "1")
	f.awaitMetric("store_full 1")
	f.requireMetrics("store_up 1", `inbox_events{state="queued",webhook_endpoint="billing"} 1`)
	awaitReady(true)

	redis.Kill()
	awaitReady(false)
	f.requireMetrics("store_up 0")
	require.NotContains(t, scrape(t, f.Server), "hookseal_inbox_events")

	redis.Restart()
	awaitReady(true)
	f.requireMetrics("store_up 1", "store_full 0")
	require.Regexp(t, `(?s)the store is full.*the store does not work.*the store works again`, log)
}

func TestFailedStartFreesWhatItTook(t *testing.T) {
	taken := newFixture(t)
	opts := server.Options{Listen: testenv.FreeAddress(t), AdminListen: taken.AdminAddr, Data: t.TempDir()}
	_, err := server.Start(opts)
	require.ErrorContains(t, err, "--admin-listen")

	opts.AdminListen, opts.Log = "", slog.New(slog.DiscardHandler)
	s, err := server.Start(opts)
	require.NoError(t, err)
	require.Empty(t, s.AdminAddr())
	require.NoError(t, s.Stop())
}

func TestStopEndsABackup(t *testing.T) {
	f := newFixture(t)
	f.enqueue(f.signed("billing", `{"id":"large","pad":"`+strings.Repeat("x", 24<<20)+`"}`)) // more than gRPC sends ahead
	parts, err := f.Backup(t.Context(), &pb.BackupRequest{})
	require.NoError(t, err)
	_, err = parts.Recv()
	require.NoError(t, err)
	batch, err := f.Batch(t.Context())
	require.NoError(t, err)
	exchange(t, batch, claimCall("a"))

	var stop sync.WaitGroup
	stop.Go(f.Stop)
	defer stop.Wait()
	_, _ = batch.Recv() // which ends as the stop begins
	for err == nil {
		_, err = parts.Recv()
	}
	requireFailure(t, err, codes.Unavailable, "SHUTTING_DOWN")
}
