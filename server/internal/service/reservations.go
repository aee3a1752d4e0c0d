package service

import (
	"context"
	"sync"

	"github.com/hookseal/hookseal/server/internal/event"
)

// reservations steers this server's concurrent pulls to different events, so
// that they share a commit rather than compete for the head of the queue. It is
// only for speed: the rules decide who gets a lease.
type reservations struct {
	mu sync.Mutex
	// held has the reservation of each event, by namespace and ID.
	held map[string]map[string]*reservation
}

// reservation is the events that one pull is about to lease.
type reservation struct {
	all      *reservations
	keys     []event.Key
	released chan struct{}
	// other is another reservation that held an event which this one wanted.
	other *reservation
}

func (all *reservations) count(namespace string) int {
	all.mu.Lock()
	defer all.mu.Unlock()
	return len(all.held[namespace])
}

// begin returns an empty reservation, which must be released.
func (all *reservations) begin() *reservation {
	return &reservation{all: all, released: make(chan struct{})}
}

// add reserves up to n of the places that no other pull has reserved, and returns their keys.
func (r *reservation) add(namespace string, places []event.Place, n int) []event.Key {
	if len(places) == 0 {
		return nil
	}
	before := len(r.keys)
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	if r.all.held == nil {
		r.all.held = map[string]map[string]*reservation{}
	}
	if r.all.held[namespace] == nil {
		r.all.held[namespace] = map[string]*reservation{}
	}
	for _, p := range places {
		if holder := r.all.held[namespace][p.ID]; holder != nil {
			r.other = holder
		} else if n > 0 {
			r.all.held[namespace][p.ID] = r
			r.keys, n = append(r.keys, event.Key{Namespace: namespace, ID: p.ID}), n-1
		}
	}
	return r.keys[before:]
}

// awaitOthers waits until it is worth looking again for events that were reserved by another pull.
func (r *reservation) awaitOthers(ctx context.Context) error {
	if r.other != nil {
		select {
		case <-r.other.released:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (r *reservation) release() {
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	for _, key := range r.keys {
		if delete(r.all.held[key.Namespace], key.ID); len(r.all.held[key.Namespace]) == 0 {
			delete(r.all.held, key.Namespace)
		}
	}
	r.other = nil
	close(r.released)
}
