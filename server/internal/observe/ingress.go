package observe

import (
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hookseal/hookseal/server/internal/transport/http/ingress"
)

// ingressObserver counts and logs the requests to the ingress port.
type ingressObserver struct {
	*Observer
	requests map[ingress.Outcome]prometheus.Counter
	duration prometheus.Observer
}

// Ingress adds the metrics of the ingress port, and returns its observer. It may be called once.
func (o *Observer) Ingress(connections func() int) ingress.Observer {
	metrics := promauto.With(o.registry)
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "hookseal_ingress_connections", Help: "Open connections to the ingress port."},
		func() float64 { return float64(connections()) })
	requests := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "hookseal_ingress_requests_total", Help: "Requests to the ingress port, by how they ended.",
	}, []string{"outcome"})
	i := &ingressObserver{Observer: o, requests: map[ingress.Outcome]prometheus.Counter{}}
	for _, outcome := range ingress.Outcomes {
		i.requests[outcome] = requests.WithLabelValues(string(outcome))
	}
	i.duration = metrics.NewHistogram(prometheus.HistogramOpts{
		Name: "hookseal_ingress_duration_seconds", Help: "How long accepted deliveries took, from their headers to the answer.", Buckets: callBuckets,
	})
	return i
}

// ingressAdvice has the outcomes that are logged here. The API logs rejections and its own failures.
var ingressAdvice = map[ingress.Outcome]string{
	ingress.NotFound:       "no endpoint with `ingress: true` is at this path",
	ingress.AddressRefused: "the sender is not in the endpoint's allow_from; if it is a proxy of yours, add it to --trusted-proxies",
	ingress.TooLarge:       "",
	ingress.TooSlow:        "",
	ingress.Unreadable:     "",
}

// IngressAnswered implements ingress.Observer.
func (i *ingressObserver) IngressAnswered(r ingress.Report) {
	i.requests[r.Outcome].Inc()
	if r.Outcome == ingress.Accepted {
		i.duration.Observe(r.Took.Seconds())
		return
	}
	detail, logged := ingressAdvice[r.Outcome]
	line := lineKind{slog.LevelWarn, "a request to the ingress port was refused", i.seriesOf(r.Endpoint).label, string(r.Outcome)}
	if r.Outcome == ingress.NotFound {
		line.level = slog.LevelInfo // Scanners cause these all day.
	}
	if !logged || !i.log.allow(line) {
		return
	}
	if r.Err != nil {
		detail = fmt.Sprintf("%.256s", r.Err)
	}
	i.log.write(line, "endpoint", r.Endpoint, "path", fmt.Sprintf("%.128s", r.Path), "sender", r.Sender.String(), "detail", detail)
}
