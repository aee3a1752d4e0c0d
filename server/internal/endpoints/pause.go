package endpoints

import (
	"context"
	"iter"
	"time"

	"github.com/hookseal/hookseal/server/internal/pack"
)

// Pause says why and since when a subscription's events are neither pulled nor pushed.
type Pause struct {
	Since  time.Time
	Reason string
}

// Paused reports whether the subscription with a namespace is paused.
func (r *Registry) Paused(namespace string) (Pause, bool) {
	// The pause of a subscription that was removed must not lock its backlog in.
	if p, ok := r.pauses.Load(namespace); ok && r.Subscription(namespace) != nil {
		return p.(Pause), true
	}
	return Pause{}, false
}

// AllPaused yields the namespace of each subscription that is paused.
func (r *Registry) AllPaused() iter.Seq[string] {
	return func(yield func(string) bool) {
		for namespace := range r.pauses.Range {
			if _, paused := r.Paused(namespace.(string)); paused && !yield(namespace.(string)) {
				return
			}
		}
	}
}

// Pause pauses the subscription with a namespace. One that is paused already keeps its time and reason.
func (r *Registry) Pause(ctx context.Context, namespace, reason string) error {
	return r.pauseTable.Set(ctx, namespace, func(old []byte, now time.Time) ([]byte, error) {
		if len(old) > 0 {
			return old, nil
		}
		var w pack.Writer
		w.Int(now.UnixMicro())
		w.String(reason)
		return w, nil
	})
}

// Resume ends any pause and any hold of the subscription with a namespace.
func (r *Registry) Resume(ctx context.Context, namespace string) error {
	if err := r.EndHold(ctx, namespace); err != nil {
		return err
	}
	return r.pauseTable.Set(ctx, namespace, func([]byte, time.Time) ([]byte, error) { return nil, nil })
}

func (r *Registry) applyPause(namespace string, value []byte) {
	defer r.opts.Changed(namespace)
	if len(value) == 0 {
		r.pauses.Delete(namespace)
		return
	}
	p := pack.NewReader(value)
	r.pauses.Store(namespace, Pause{Since: time.UnixMicro(p.Int()), Reason: string(p.Bytes())})
}
