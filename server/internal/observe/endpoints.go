package observe

import (
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
)

const (
	// endpointLabel is not "endpoint", because Prometheus Operator overwrites that label with the name of the port.
	endpointLabel = "webhook_endpoint"
	// labeledEndpoints caps the series, of which an endpoint has about 45.
	labeledEndpoints = 250
	// otherLabel stands for inline secrets, namespaces of no endpoint, and endpoints
	// past the cap. No endpoint's name has a space.
	otherLabel = "all others"
)

var rejectionReasons = func() map[pb.Reason]string {
	names := map[pb.Reason]string{}
	for number, name := range pb.Reason_name {
		names[pb.Reason(number)] = strings.TrimPrefix(name, "REASON_")
	}
	delete(names, pb.Reason_REASON_UNSPECIFIED)
	return names
}()

// series is all that is counted under one value of the endpoint label. Each
// starts at zero, because Prometheus sees no increase in a series that starts at one.
type series struct {
	label                   string
	valid                   prometheus.Counter
	rejected                map[pb.Reason]prometheus.Counter
	arrived                 [event.Duplicate + 1]prometheus.Counter
	released, retried, dead prometheus.Counter
	missed                  prometheus.Counter
	handling                prometheus.Observer
	push                    pushSeries
}

func (m *metrics) newSeries(label string) *series {
	s := &series{
		label:    label,
		valid:    m.valid.WithLabelValues(label),
		rejected: map[pb.Reason]prometheus.Counter{},
		arrived: [...]prometheus.Counter{
			event.Claimed:    m.events.WithLabelValues(label, "new"),
			event.InProgress: m.events.WithLabelValues(label, "in_progress"),
			event.Duplicate:  m.events.WithLabelValues(label, "duplicate"),
		},
		released: m.failedAttempts.WithLabelValues(label, "released"),
		retried:  m.failedAttempts.WithLabelValues(label, "retried"),
		dead:     m.failedAttempts.WithLabelValues(label, "dead"),
		missed:   m.missed.WithLabelValues(label),
		handling: m.handling.WithLabelValues(label),
		push:     m.newPushSeries(label),
	}
	for reason, name := range rejectionReasons {
		s.rejected[reason] = m.rejected.WithLabelValues(label, name)
	}
	return s
}

func (m *metrics) deleteSeries(label string) {
	for _, vec := range []*prometheus.MetricVec{
		m.valid.MetricVec, m.rejected.MetricVec, m.events.MetricVec, m.failedAttempts.MetricVec, m.missed.MetricVec, m.handling.MetricVec,
		m.pushes.MetricVec, m.pushSeconds.MetricVec,
	} {
		vec.DeletePartialMatch(prometheus.Labels{endpointLabel: label})
	}
}

// endpoints is the series for one version of the config. It never changes.
type endpoints struct {
	config *config.Config
	named  map[string]*series
	other  *series
}

// seriesOf takes an endpoint's name, or a namespace, which counts as the endpoint that owns it.
func (o *Observer) seriesOf(name string) *series { return o.current().of(name) }

func (e *endpoints) of(name string) *series {
	if s := e.named[event.Family(name)]; s != nil {
		return s
	}
	return e.other
}

func (o *Observer) current() *endpoints {
	if e := o.endpoints.Load(); e.config == o.config() {
		return e
	}
	return o.relabel()
}

// relabel updates the series after the config has been reloaded. An endpoint that has a label keeps it.
func (o *Observer) relabel() *endpoints {
	o.relabeling.Lock()
	defer o.relabeling.Unlock()
	last := o.endpoints.Load()
	next := &endpoints{config: o.config(), named: map[string]*series{}, other: last.other}
	if next.config == last.config {
		return last
	}
	for name, s := range last.named {
		if next.config.Endpoints[name] != nil || o.runTimeNames[name] {
			next.named[name] = s
		} else {
			o.deleteSeries(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(next.config.Endpoints)) {
		if next.named[name] == nil && len(next.named) < labeledEndpoints {
			next.named[name] = o.newSeries(name)
		}
	}
	o.endpoints.Store(next)
	return next
}

// Named implements service.Observer. All the tenants of a group share its label.
func (o *Observer) Named(name string, exists bool) {
	o.current() // The config file's endpoints get their labels first.
	o.relabeling.Lock()
	defer o.relabeling.Unlock()
	last := o.endpoints.Load()
	if exists == o.runTimeNames[name] || exists && len(last.named) >= labeledEndpoints || last.config.Endpoints[name] != nil {
		return
	}
	next := &endpoints{config: last.config, named: maps.Clone(last.named), other: last.other}
	if exists {
		o.runTimeNames[name], next.named[name] = true, o.newSeries(name)
	} else {
		delete(o.runTimeNames, name)
		delete(next.named, name)
		o.deleteSeries(name)
	}
	o.endpoints.Store(next)
}
