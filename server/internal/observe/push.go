package observe

import (
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/push"
)

// pushMetrics count the requests to destinations, by push and by forward.
type pushMetrics struct {
	pushes      *prometheus.CounterVec
	pushSeconds *prometheus.CounterVec
}

func newPushMetrics(registry *prometheus.Registry) pushMetrics {
	return pushMetrics{
		pushes: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "hookseal_push_attempts_total", Help: "Requests to destinations, probes and forwards included: succeeded, failed or unanswered.",
		}, []string{endpointLabel, "outcome"}),
		pushSeconds: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "hookseal_push_seconds_total", Help: "The time that those requests took together.",
		}, []string{endpointLabel}),
	}
}

// pushSeries is the part of a series that counts requests to destinations.
type pushSeries struct{ succeeded, failed, unanswered, seconds prometheus.Counter }

func (m pushMetrics) newPushSeries(label string) pushSeries {
	return pushSeries{
		succeeded:  m.pushes.WithLabelValues(label, "succeeded"),
		failed:     m.pushes.WithLabelValues(label, "failed"),
		unanswered: m.pushes.WithLabelValues(label, "unanswered"),
		seconds:    m.pushSeconds.WithLabelValues(label),
	}
}

// Pushed implements push.Observer. It logs neither the URL nor the reply, since either may hold a secret.
func (o *Observer) Pushed(namespace string, result event.PushResult, problem string) {
	s := o.seriesOf(namespace)
	s.push.seconds.Add(result.Took.Seconds())
	switch {
	case problem == "":
		s.push.succeeded.Inc()
		return
	case result.Status == 0:
		s.push.unanswered.Inc()
	default:
		s.push.failed.Inc()
	}
	if line := (lineKind{level: slog.LevelInfo, message: "a request to a destination failed", subject: s.label}); o.log.allow(line) {
		o.log.write(line, "namespace", namespace, "detail", problem)
	}
}

var pushChanges = [...]lineKind{
	push.Held:      {level: slog.LevelWarn, message: "a subscription is held, and its destination gets only probes"},
	push.Recovered: {level: slog.LevelInfo, message: "a held subscription's destination has recovered"},
	push.Paused:    {level: slog.LevelWarn, message: "a subscription was paused; `hookseal subscriptions resume` starts it again"},
}

// PushChanged implements push.Observer.
func (o *Observer) PushChanged(namespace string, change push.Change, reason string) {
	line := pushChanges[change]
	if line.subject = o.seriesOf(namespace).label; o.log.allow(line) {
		o.log.write(line, "namespace", namespace, "detail", reason)
	}
}
