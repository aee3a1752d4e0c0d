// Package observe turns what the server does into metrics and log lines.
//
// A call that succeeds costs a few map look-ups and atomic adds, and allocates
// nothing. No label takes its value from what a caller sent.
package observe

import (
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/service"
)

// Observer is both a service.Observer and an api.Observer.
type Observer struct {
	*metrics
	log    *throttle
	config func() *config.Config

	endpoints  atomic.Pointer[endpoints]
	relabeling sync.Mutex
	// runTimeNames has the labels that are not from the config file. The lock above guards it.
	runTimeNames map[string]bool
}

var _ service.Observer = (*Observer)(nil)

// New returns an Observer that labels by the endpoints of the config in force.
func New(config func() *config.Config, log *slog.Logger) *Observer {
	o := &Observer{metrics: newMetrics(), log: newThrottle(log), config: config, runTimeNames: map[string]bool{}}
	o.endpoints.Store(&endpoints{other: o.newSeries(otherLabel)})
	return o
}

// Close logs how many lines were dropped in the current window.
func (o *Observer) Close() { o.log.flush() }

// Verified implements service.Observer.
func (o *Observer) Verified(caller *auth.Caller, provider string, req *pb.VerifyRequest, verdict *pb.VerifyResponse) {
	s := o.seriesOf(req.GetEndpoint())
	switch {
	case verdict.GetValid():
		s.valid.Inc()
	case verdict.GetHandshake() != nil: // a provider's unsigned test of the URL
	default:
		s.rejected[verdict.GetReason()].Inc()
		o.logRejection(caller, s.label, provider, req, verdict)
	}
}

func (o *Observer) logRejection(caller *auth.Caller, label, provider string, req *pb.VerifyRequest, verdict *pb.VerifyResponse) {
	line := lineKind{slog.LevelWarn, "a delivery was rejected", label, rejectionReasons[verdict.GetReason()]}
	if !o.log.allow(line) {
		return
	}
	var hints []string
	for _, hint := range verdict.GetHints() {
		hints = append(hints, hint.GetCode()+": "+hint.GetAdvice())
	}
	o.log.write(line, "endpoint", req.GetEndpoint(), "provider", provider, "detail", verdict.GetDetail(), "hints", hints,
		"sender", fmt.Sprintf("%.128s", req.GetRemoteAddr()), "caller", caller.String())
}

// Arrived implements service.Observer.
func (o *Observer) Arrived(namespace string, status event.Status) {
	o.seriesOf(namespace).arrived[status].Inc()
}

// Completed implements service.Observer.
func (o *Observer) Completed(namespace string, took time.Duration) {
	o.seriesOf(namespace).handling.Observe(took.Seconds())
}

// Failed implements service.Observer.
func (o *Observer) Failed(namespace string, state event.State) {
	s := o.seriesOf(namespace)
	switch state {
	case event.Queued:
		s.retried.Inc()
	case event.Dead:
		s.dead.Inc()
		line := lineKind{level: slog.LevelWarn, message: "an event went to the dead letters", subject: s.label}
		if o.log.allow(line) {
			o.log.write(line, "namespace", namespace)
		}
	default:
		s.released.Inc()
	}
}
