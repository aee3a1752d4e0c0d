package service

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/rotation"
)

// recountEvery is how often a prefix's inboxes are all looked for again, in case
// a change was missed or a reload has made one pullable.
const recountEvery = 10 * time.Second

// prefixPulls has what the pulls of each prefix and caller share.
type prefixPulls struct {
	mu       sync.RWMutex
	byPrefix map[string][]*prefixPull
}

// prefixPull is the inboxes under a prefix that one caller may use.
type prefixPull struct {
	*rotation.Rotation
	caller *auth.Caller
	// counted is when the inboxes were last looked for, and used is when a pull last began. Both are in Unix nanoseconds.
	counted, used atomic.Int64
}

// of returns the state for a prefix that ends in a slash, and drops any that nobody pulls from any more.
func (p *prefixPulls) of(prefix string, caller *auth.Caller) *prefixPull {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now().UnixNano()
	for _, pull := range p.byPrefix[prefix] {
		if pull.caller == caller {
			pull.used.Store(now)
			return pull
		}
	}
	if p.byPrefix == nil {
		p.byPrefix = map[string][]*prefixPull{}
	}
	for other, pulls := range p.byPrefix {
		p.byPrefix[other] = slices.DeleteFunc(pulls, func(pull *prefixPull) bool { return time.Duration(now-pull.used.Load()) > 2*limit.Wait })
	}
	maps.DeleteFunc(p.byPrefix, func(_ string, pulls []*prefixPull) bool { return len(pulls) == 0 })
	pull := &prefixPull{Rotation: rotation.New(), caller: caller}
	pull.used.Store(now)
	p.byPrefix[prefix] = append(p.byPrefix[prefix], pull)
	return pull
}

// changed puts a namespace in the rotation of each prefix that it starts with.
func (p *prefixPulls) changed(namespace string) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if namespace == "" {
		for _, pulls := range p.byPrefix {
			for _, pull := range pulls {
				pull.counted.Store(0)
				pull.Add("") // This only wakes a pull: no caller's inbox has the empty name.
			}
		}
	}
	for end := 0; len(p.byPrefix) > 0 && end < len(namespace); end++ {
		if namespace[end] == '/' {
			for _, pull := range p.byPrefix[namespace[:end+1]] {
				pull.Add(namespace)
			}
		}
	}
}

// pullPrefix leases events from the inboxes under a prefix, taking them in turn.
func (s *Service) pullPrefix(ctx context.Context, call Call, prefix string, want pull) ([]*pb.Delivery, error) {
	p, cfg := s.prefixPulls.of(prefix, call.Caller), s.opts.Config()
	// A reload may narrow the caller's names, so it ends the wait.
	for s.opts.Config() == cfg {
		if err := s.recount(ctx, p, prefix); err != nil {
			return nil, err
		}
		namespaces := p.Take(want.n)
		if len(namespaces) == 0 {
			if again, err := s.await(ctx, p.NonEmpty(), recountEvery, want.deadline); !again {
				return nil, err
			}
			continue
		}
		namespaces = slices.DeleteFunc(namespaces, func(name string) bool {
			return name == "" || !call.Caller.MayUse(name) || !s.isPullable(name)
		})
		deliveries, next, err := s.pullDue(ctx, call, namespaces, want)
		for i, namespace := range namespaces {
			if err != nil {
				p.Add(namespace)
			} else if next[i] < never {
				p.AddAfter(namespace, next[i])
			}
		}
		if err != nil || len(deliveries) > 0 {
			return deliveries, err
		}
	}
	p.Add("") // Pass on a wake-up that this pull may have taken.
	return nil, nil
}

// recount adds every inbox under the prefix that has events to its rotation, unless that was done recently.
func (s *Service) recount(ctx context.Context, p *prefixPull, prefix string) error {
	last, now := p.counted.Load(), time.Now().UnixNano()
	if time.Duration(now-last) < recountEvery || !p.counted.CompareAndSwap(last, now) {
		return nil
	}
	counts, err := s.opts.Store.Counts(ctx, prefix)
	if err != nil {
		p.counted.Store(0)
		return err
	}
	for namespace, c := range counts {
		if mayBecomeDue(c) {
			p.Add(namespace)
		}
	}
	return nil
}
