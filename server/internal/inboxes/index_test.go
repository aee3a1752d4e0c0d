package inboxes

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/endpoints"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore"
)

// meteredStore is a real store that tells how many namespaces it has counted.
type meteredStore struct {
	event.Store
	counted int
}

func (s *meteredStore) Count(ctx context.Context, namespace string) commit.Pending[event.Counts] {
	s.counted++
	return s.Store.Count(ctx, namespace)
}

func (s *meteredStore) Counts(ctx context.Context, prefix string) (map[string]event.Counts, error) {
	counts, err := s.Store.Counts(ctx, prefix)
	s.counted += len(counts)
	return counts, err
}

// crowd is an index of 3,000 inboxes with one event each, of which every seventh is dead.
type crowd struct {
	*Index
	t     *testing.T
	store *meteredStore
	// lanes has the lane of each inbox's event.
	lanes map[string]event.Lane
}

func newCrowd(t *testing.T) crowd {
	disk, err := badgerstore.Open(t.TempDir(), badgerstore.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, disk.Close()) })
	store := &meteredStore{Store: disk}
	c := crowd{New(store, endpoints.New(endpoints.Options{Config: func() *config.Config { return &config.Config{} }})), t, store, map[string]event.Lane{}}
	disk.Watch(c.Changed)
	lanes := map[string]event.Lane{}
	for i := range 3000 {
		if lanes[nameOf(i)] = event.QueuedLane; i%7 == 0 {
			lanes[nameOf(i)] = event.DeadLane
		}
	}
	c.move(lanes)
	require.NoError(t, c.renew(t.Context()))
	return c
}

func nameOf(i int) string { return fmt.Sprint([]string{"shops/", "shops2/", "depots/"}[i%3], i) }

// move puts the event of each inbox in a lane. NoLane empties the inbox.
func (c crowd) move(lanes map[string]event.Lane) {
	var keys []event.Key
	for name, lane := range lanes {
		keys, c.lanes[name] = append(keys, event.Key{Namespace: name, ID: "id"}), lane
	}
	require.NoError(c.t, c.store.Update(c.t.Context(), keys, func(i int, _ []byte, now time.Time) (*event.Row, error) {
		return &event.Row{Record: []byte("r"), Lane: lanes[keys[i].Namespace], Due: now}, nil
	}).Wait(c.t.Context()))
}

// pages returns the names on all of a query's pages, and its totals.
func (c crowd) pages(q Query) (names []string, _ *pb.StatusTotals) {
	for {
		page, err := c.Page(c.t.Context(), q)
		require.NoError(c.t, err)
		for _, in := range page.Inboxes {
			names = append(names, in.Name)
		}
		if q.After = page.Next; q.After == "" {
			return names, page.Totals
		}
	}
}

// expected returns in order of name the inboxes that a query covers, whose event is in one of some lanes.
func (c crowd) expected(q Query, lanes ...event.Lane) (names []string) {
	for name, lane := range c.lanes {
		if q.covers(name) && slices.Contains(lanes, lane) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func eachQuery(test func(Query)) {
	for _, names := range [][]string{{"*"}, {"shops/*"}, {"shops*", "shops/3*", "shops/3", "depots/2", "depots/2*"}, {"shops/3", "none"}, {}} {
		for _, prefix := range []string{"", "shops", "shops/3", "zoo"} {
			test(Query{Caller: auth.NewCaller("caller", auth.Admin, names), Prefix: prefix, Limit: 37})
		}
	}
}

func TestPagesByNameShowEveryChangeSinceTheSnapshot(t *testing.T) {
	c, random := newCrowd(t), rand.New(rand.NewPCG(1, 2))
	lanes := map[string]event.Lane{}
	for range 2000 {
		lanes[nameOf(random.IntN(4000))] = []event.Lane{event.NoLane, event.QueuedLane}[random.IntN(2)]
	}
	c.move(lanes)
	eachQuery(func(q Query) {
		names, _ := c.pages(q)
		require.Equal(t, c.expected(q, event.QueuedLane, event.DeadLane), names)
	})
}

func TestRankingsAndTotalsCoverOnlyWhatTheCallerMayUse(t *testing.T) {
	c := newCrowd(t)
	eachQuery(func(q Query) {
		q.Order = pb.StatusOrder_STATUS_ORDER_MOST_DEAD
		dead, queued := c.expected(q, event.DeadLane), c.expected(q, event.QueuedLane)
		all := slices.Concat(dead, queued)
		names, totals := c.pages(q)
		require.True(t, slices.Equal(all[:min(q.Limit, len(all))], names), names)
		require.Equal(t, []int{len(all), len(queued), len(dead)}, []int{int(totals.GetInboxes()), int(totals.GetBacklog()), int(totals.GetDead())})
	})
}

func TestAFirstPageCountsOnlyItsOwnInboxes(t *testing.T) {
	c := newCrowd(t)
	for order := range pb.StatusOrder_name {
		c.store.counted = 0
		page, err := c.Page(t.Context(), Query{Caller: auth.Unrestricted, Order: pb.StatusOrder(order), Limit: 100})
		require.NoError(t, err)
		require.Len(t, page.Inboxes, 100)
		require.Equal(t, 101, c.store.counted)
	}
}
