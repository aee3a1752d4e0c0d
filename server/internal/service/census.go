package service

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/event"
)

// censuses counts every inbox once a second, because that is too slow to do for
// each enqueue. Only the inbox that is being written is counted afresh.
type censuses struct {
	last     atomic.Pointer[census]
	counting sync.Mutex
}

// censusRest is how long a census lasts for each inbox in it, so that
// counting takes a small part of the server's time however many tenants there are.
const censusRest = 50 * time.Microsecond

// census is the size of every inbox at one time.
type census struct {
	at      time.Time
	inboxes map[string]event.Counts
	// totals adds up the inboxes under each first segment, and under each first two.
	totals map[string]event.Counts
}

func (c *censuses) latest(store event.Store) commit.Pending[*census] {
	last := c.last.Load()
	if last != nil && time.Since(last.at) < max(time.Second, time.Duration(len(last.inboxes))*censusRest) {
		return commit.Ready(last, nil)
	}
	return commit.Later(func(ctx context.Context) (*census, error) {
		if last == nil {
			c.counting.Lock()
		} else if !c.counting.TryLock() {
			return last, nil // Another call is counting.
		}
		defer c.counting.Unlock()
		if latest := c.last.Load(); latest != last {
			return latest, nil
		}
		inboxes, err := store.Counts(ctx, "")
		if err != nil {
			return nil, err
		}
		c.last.Store(newCensus(inboxes))
		return c.last.Load(), nil
	})
}

func newCensus(inboxes map[string]event.Counts) *census {
	totals := map[string]event.Counts{}
	for namespace, counts := range inboxes {
		if event.IsInternal(namespace) {
			continue
		}
		first, rest, nested := strings.Cut(namespace, "/")
		totals[first] = totals[first].Plus(counts, 1)
		if nested {
			firstTwo := namespace[:len(first)+1+len(event.Family(rest))]
			totals[firstTwo] = totals[firstTwo].Plus(counts, 1)
		}
	}
	return &census{at: time.Now(), inboxes: inboxes, totals: totals}
}
