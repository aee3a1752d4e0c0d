package observe

import (
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hookseal/hookseal/server/internal/history"
)

var (
	historyBytes = prometheus.NewDesc("hookseal_history_bytes",
		"What history holds, of events and of rejections.", []string{"kind"}, nil)
	historyCap = prometheus.NewDesc("hookseal_history_cap_bytes",
		"The most that history may hold. A nearly full disk lowers it.", []string{"kind"}, nil)
	historyDropped = prometheus.NewDesc("hookseal_history_dropped_total",
		"Events and rejections that history has dropped, or not taken, because of a cap.", []string{"kind"}, nil)
)

// historyGauges reads history's usage at each scrape.
type historyGauges func() history.Usage

func (g historyGauges) Describe(descs chan<- *prometheus.Desc) {
	prometheus.DescribeByCollect(g, descs)
}

func (g historyGauges) Collect(metrics chan<- prometheus.Metric) {
	collect := func(kind string, used, most int64, dropped uint64) {
		sink(metrics).gauge(historyBytes, float64(used), kind)
		sink(metrics).gauge(historyCap, float64(most), kind)
		metrics <- prometheus.MustNewConstMetric(historyDropped, prometheus.CounterValue, float64(dropped), kind)
	}
	usage := g()
	collect("events", usage.Used.Bytes, usage.Caps.Bytes, usage.Evicted)
	collect("rejections", usage.Used.RejectedBytes, usage.Caps.RejectedBytes, usage.NotKept)
}

// Missed implements service.Observer.
func (o *Observer) Missed(namespace string) {
	s := o.seriesOf(namespace)
	s.missed.Inc()
	line := lineKind{level: slog.LevelError, message: "a full subscription missed an event that has no ID", subject: s.label}
	if o.log.allow(line) {
		o.log.write(line, "namespace", namespace, "remedy", "once it has space, run `hookseal history replay ENDPOINT --state missed`")
	}
}
