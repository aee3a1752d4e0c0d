package observe

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hookseal/hookseal/server/internal/api"
)

// Both histograms have a bucket that ends at 3 seconds, which is when some providers time out.
var (
	callBuckets     = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 3, 10}
	handlingBuckets = []float64{.01, .05, .1, .25, .5, 1, 2, 3, 5, 10, 30, 60, 300}
)

// metrics are those that are counted as things happen. The rest are in scrape.go.
type metrics struct {
	registry *prometheus.Registry
	// durations has each unary method of the API.
	durations map[*api.Method]prometheus.Observer
	failures  *prometheus.CounterVec

	valid, rejected, events, failedAttempts *prometheus.CounterVec
	missed                                  *prometheus.CounterVec
	handling                                *prometheus.HistogramVec
	pushMetrics
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewBuildInfoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, label string) *prometheus.HistogramVec {
		return promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{label})
	}
	return &metrics{
		registry:    registry,
		pushMetrics: newPushMetrics(registry),
		durations: byMethod(histogram("hookseal_call_duration_seconds",
			"How long calls took, those inside Batch too.", callBuckets, "method")),
		failures: counter("hookseal_call_failures_total",
			"Calls that ended in an error. A rejected delivery is not one.", "method", "reason"),
		valid: counter("hookseal_deliveries_valid_total",
			"Deliveries whose signature and timestamp held.", endpointLabel),
		rejected: counter("hookseal_deliveries_rejected_total",
			"Deliveries that were not valid.", endpointLabel, "reason"),
		events: counter("hookseal_events_total",
			"Events offered for a claim or to the inbox: new, in_progress or duplicate.", endpointLabel, "status"),
		failedAttempts: counter("hookseal_attempts_failed_total",
			"Failed attempts, by what became of the event: released, retried or dead.", endpointLabel, "outcome"),
		missed: counter("hookseal_copies_missed_total",
			"Acknowledged events that a full subscription did not get, and that need a replay.", endpointLabel),
		handling: histogram("hookseal_handling_duration_seconds",
			"How long it took from claim to completion.", handlingBuckets, endpointLabel),
	}
}

func byMethod(vec *prometheus.HistogramVec) map[*api.Method]prometheus.Observer {
	children := map[*api.Method]prometheus.Observer{}
	for method := range api.Methods() {
		if method.IsUnary() {
			children[method] = vec.WithLabelValues(method.Name)
		}
	}
	return children
}
