// Package inboxes lists a store's inboxes in pages, at a cost that does not grow with their number.
//
// A store can count all its namespaces, or one, but cannot list them in order. So the Index keeps a sorted snapshot
// of all counts, which it renews in the background, and the names that have been written to since. It chooses a
// page's names from those, and then reads their counts afresh. Only the totals and the ranking are as old as the snapshot.
package inboxes

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/btree"

	"github.com/hookseal/hookseal/server/internal/endpoints"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/wake"
)

const (
	// fewNamespaces is how many a store may have for each call to count them all, so that nothing in its page is old.
	fewNamespaces = 1000
	// The wait between snapshots is restFactor times as long as the last one took, within these bounds.
	shortestRest, longestRest = 2 * time.Second, 30 * time.Second
	restFactor                = 50
)

// Index is safe for concurrent use.
type Index struct {
	store    event.Store
	registry *endpoints.Registry

	mu sync.Mutex
	// latest is nil while the store has few namespaces.
	latest *snapshot
	// changed has the namespaces that have changed since the newest snapshot was begun.
	// Until that snapshot is finished, changedBefore has those that latest may lack besides.
	changed, changedBefore btree.Set[string]
}

// New returns an Index. Until it is run, each call counts every namespace.
func New(store event.Store, registry *endpoints.Registry) *Index {
	return &Index{store: store, registry: registry}
}

// Changed reports that a namespace may have got its first event, or has been paused. It does not block.
func (x *Index) Changed(namespace string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.changed.Contains(namespace) {
		x.changed.Insert(strings.Clone(namespace)) // The caller's string may be part of a whole request.
	}
}

// Run renews the snapshot until ctx ends.
func (x *Index) Run(ctx context.Context) {
	for {
		began := time.Now()
		_ = x.renew(ctx) // The server's readiness check reports a store that fails.
		if !wake.Sleep(ctx, min(max(shortestRest, restFactor*time.Since(began)), longestRest)) {
			return
		}
	}
}

func (x *Index) renew(ctx context.Context) error {
	x.mu.Lock()
	if x.changedBefore.Len() == 0 { // Otherwise the last try failed, and its names are still needed.
		x.changedBefore, x.changed = x.changed, btree.Set[string]{}
	}
	x.mu.Unlock()

	counts, err := x.store.Counts(ctx, "")
	if err != nil {
		return err
	}
	var next *snapshot
	if len(counts) > fewNamespaces {
		next = x.newSnapshot(counts)
		for _, ranking := range next.rankings {
			ranking() // No call should have to wait for the sorting.
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.latest, x.changedBefore = next, btree.Set[string]{}
	return nil
}

// current returns the latest snapshot, which may be nil, and the namespaces that it may lack.
func (x *Index) current() (*snapshot, []*btree.Set[string]) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.latest, []*btree.Set[string]{x.changed.Copy(), x.changedBefore.Copy()}
}
