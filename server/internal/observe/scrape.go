package observe

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/history"
)

// inboxTimeout is half of what Prometheus gives a scrape by default.
const inboxTimeout = 5 * time.Second

var (
	storeUp = prometheus.NewDesc("hookseal_store_up",
		"1 while the store answers, even if it is full.", nil, nil)
	storeFull = prometheus.NewDesc("hookseal_store_full",
		"1 while new events are refused for lack of space.", nil, nil)
	reloadFailed = prometheus.NewDesc("hookseal_reload_failed",
		"1 while the config or the TLS files are broken, and older ones are in use.", []string{"files"}, nil)
	staleSecrets = prometheus.NewDesc("hookseal_stale_secrets",
		"1 while an endpoint's secrets are broken, and older ones are in use.", []string{endpointLabel}, nil)
	inboxEvents = prometheus.NewDesc("hookseal_inbox_events",
		"Events in the inbox: queued, waiting, processing or dead.", []string{endpointLabel, "state"}, nil)
	inboxAge = prometheus.NewDesc("hookseal_inbox_oldest_age_seconds",
		"How long the first queued event has been due.", []string{endpointLabel}, nil)
	longestRunning = prometheus.NewDesc("hookseal_longest_running_seconds",
		"How long the attempt that has been processing longest has run.", []string{endpointLabel}, nil)
	stoppedSubscriptions = prometheus.NewDesc("hookseal_subscriptions_stopped",
		"Subscriptions whose events are not being delivered: held or paused.", []string{endpointLabel, "state"}, nil)
	blockedKeys = prometheus.NewDesc("hookseal_blocked_keys",
		"Ordering keys whose events wait behind a dead one.", []string{endpointLabel}, nil)
)

// Sources supply the gauges, and are called at each scrape.
type Sources struct {
	// Inboxes returns the status of every inbox. It logs its own errors.
	Inboxes func(context.Context) (*pb.StatusResponse, error)
	// Store returns the error of the store's last health check, or nil.
	Store func() error
	// History may be nil.
	History func() history.Usage
	// ConfigFailed and TLSFailed report whether the last reload of those files failed.
	ConfigFailed, TLSFailed func() bool
}

// Handler serves the metrics. It may be called once.
func (o *Observer) Handler(sources Sources) http.Handler {
	o.registry.MustRegister(gauges{o, sources})
	if sources.History != nil {
		o.registry.MustRegister(historyGauges(sources.History))
	}
	// The port is open to anyone, and each scrape reads the store.
	serve := promhttp.HandlerFor(o.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.current() // for endpoints that have yet to see a call
		serve.ServeHTTP(w, r)
	})
}

type gauges struct {
	observer *Observer
	sources  Sources
}

func (gauges) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		storeUp, storeFull, reloadFailed, staleSecrets, inboxEvents, inboxAge, longestRunning, stoppedSubscriptions, blockedKeys,
	} {
		descs <- desc
	}
}

func (g gauges) Collect(metrics chan<- prometheus.Metric) {
	out, endpoints := sink(metrics), g.observer.current()
	err := g.sources.Store()
	full := fault.ReasonOf(err) == fault.DiskFull
	up := err == nil || full
	out.flag(storeUp, up)
	out.flag(storeFull, full)
	out.flag(reloadFailed, g.sources.ConfigFailed(), "config")
	out.flag(reloadFailed, g.sources.TLSFailed(), "tls")

	stale := zeroBySeries[bool](endpoints)
	for _, name := range endpoints.config.Stale {
		stale[endpoints.of(name)] = true
	}
	for s, is := range stale {
		out.flag(staleSecrets, is, s.label)
	}
	if up {
		g.collectInboxes(out, endpoints)
	}
}

// collectInboxes gives nothing if it cannot read them, since zero would end an alert.
func (g gauges) collectInboxes(out sink, endpoints *endpoints) {
	ctx, cancel := context.WithTimeout(context.Background(), inboxTimeout)
	defer cancel()
	status, err := g.sources.Inboxes(ctx)
	if err != nil {
		return
	}
	totals := zeroBySeries[struct{ queued, waiting, processing, dead, age, running, held, paused, blocked float64 }](endpoints)
	for _, inbox := range status.GetNamespaces() {
		s := endpoints.of(inbox.GetNamespace())
		total := totals[s]
		total.queued += float64(inbox.GetQueued())
		total.processing += float64(inbox.GetProcessing())
		total.dead += float64(inbox.GetDead())
		total.running = max(total.running, inbox.GetLongestRunning().AsDuration().Seconds())
		total.waiting += float64(inbox.GetWaiting())
		total.blocked += float64(inbox.GetBlockedKeyCount())
		switch {
		case inbox.GetPause() != nil:
			total.paused++
		case inbox.GetHold() != nil:
			total.held++
		default: // The age tells whether workers keep up, and one customer's broken URL must not hide that.
			total.age = max(total.age, inbox.GetOldestAge().AsDuration().Seconds())
		}
		totals[s] = total
	}
	for s, total := range totals {
		out.gauge(inboxEvents, total.queued, s.label, "queued")
		out.gauge(inboxEvents, total.processing, s.label, "processing")
		out.gauge(inboxEvents, total.dead, s.label, "dead")
		out.gauge(inboxEvents, total.waiting, s.label, "waiting")
		out.gauge(stoppedSubscriptions, total.held, s.label, "held")
		out.gauge(stoppedSubscriptions, total.paused, s.label, "paused")
		out.gauge(blockedKeys, total.blocked, s.label)
		out.gauge(inboxAge, total.age, s.label)
		out.gauge(longestRunning, total.running, s.label)
	}
}

// zeroBySeries returns a zero for each series, so that a gauge is reported even where there is nothing to count.
func zeroBySeries[T any](e *endpoints) map[*series]T {
	var zero T
	zeros := map[*series]T{e.other: zero}
	for _, s := range e.named {
		zeros[s] = zero
	}
	return zeros
}

type sink chan<- prometheus.Metric

func (s sink) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s sink) flag(desc *prometheus.Desc, set bool, labels ...string) {
	var value float64
	if set {
		value = 1
	}
	s.gauge(desc, value, labels...)
}
