package server_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server"
	"github.com/hookseal/hookseal/server/servertest"
)

const ordered = `order_by: "json:customer", retry: {attempts: 1000, base: 1ms, max: 1ms}`

func (f *fixture) order(customer string, ids ...string) {
	f.t.Helper()
	for _, id := range ids {
		f.receipt("shop", fmt.Sprintf(`{"id":%q,"customer":%q}`, id, customer))
	}
}

// next pulls the one event that is due, and checks which it is.
func (f *fixture) next(id string) *pb.Delivery {
	f.t.Helper()
	pulled := f.take("shop/ledger", 9, time.Minute)
	require.Equal(f.t, []string{id}, idsOf(pulled))
	return pulled[0]
}

func (f *fixture) giveUp(d *pb.Delivery, permanent bool) error {
	_, err := f.ReleaseEvent(f.t.Context(), &pb.ReleaseEventRequest{
		Namespace: d.GetEvent().GetNamespace(), EventId: d.GetEvent().GetEventId(), ClaimToken: d.GetClaimToken(), Permanent: permanent,
	})
	return err
}

func (f *fixture) redriveAll() {
	f.t.Helper()
	_, err := f.RedriveEvents(f.t.Context(), &pb.RedriveEventsRequest{Namespace: "shop/ledger", All: true})
	require.NoError(f.t, err)
}

func TestAKeysEventsNeverOverlapOrSwap(t *testing.T) {
	const keys, each = 10, 20
	onEachStore(t, shopWith("ledger: {"+ordered+"}"), func(t *testing.T, f *fixture) {
		var next, running [keys]atomic.Int32
		var left atomic.Int32
		left.Store(keys * each)
		var workers sync.WaitGroup
		for seed := range uint64(4) {
			workers.Go(func() {
				for random := rand.New(rand.NewPCG(seed, 0)); left.Load() > 0 && !t.Failed(); {
					for _, d := range f.take("shop/ledger", 3, 20*time.Millisecond) {
						var key, position int32
						_, _ = fmt.Sscanf(d.GetEvent().GetEventId(), "%d-%d", &key, &position)
						assert.EqualValues(t, 1, running[key].Add(1))
						assert.Equal(t, next[key].Load(), position)
						time.Sleep(time.Millisecond)
						if running[key].Add(-1); random.IntN(4) == 0 {
							assert.NoError(t, f.giveUp(d, false))
							continue
						}
						next[key].Add(1)
						assert.NoError(t, f.succeed(d))
						left.Add(-1)
					}
				}
			})
		}
		for i := range keys * each {
			f.order(fmt.Sprint(i%keys), fmt.Sprint(i%keys, "-", i/keys))
		}
		workers.Wait()
	})
}

func TestADeadEventBlocksOnlyItsOwnKey(t *testing.T) {
	onEachStore(t, shopWith("ledger: {"+ordered+"}"), func(t *testing.T, f *fixture) {
		f.order("ann", "a1", "a2", "a3")
		require.NoError(t, f.giveUp(f.next("a1"), true))
		f.order("bob", "b1")
		require.NoError(t, f.succeed(f.next("b1")))
		f.receipt("shop", `{"id":"unordered"}`)
		require.NoError(t, f.succeed(f.next("unordered")))

		f.Restart()
		status := f.inbox("shop/ledger")
		require.EqualValues(t, 2, status.GetWaiting())
		require.EqualValues(t, 1, status.GetBlockedKeyCount())
		require.Equal(t, "ann", status.GetBlockedKeys()[0].GetOrderKey())
		require.Equal(t, "a1", status.GetBlockedKeys()[0].GetEventId())
		var listed []string
		for req := (&pb.ListEventsRequest{Namespace: "shop/ledger", PageSize: 1}); len(listed) == 0 || req.GetPageToken() != ""; {
			page, err := f.ListEvents(t.Context(), req)
			require.NoError(t, err)
			listed, req.PageToken = append(listed, page.GetEvents()[0].GetEventId()), page.GetNextPageToken()
		}
		require.Equal(t, []string{"a1", "a2", "a3"}, listed)

		f.redriveAll()
		require.NoError(t, f.succeed(f.next("a1")))
		require.NoError(t, f.giveUp(f.next("a2"), true))
		_, err := f.DiscardEvents(t.Context(), &pb.DiscardEventsRequest{Namespace: "shop/ledger", All: true})
		require.NoError(t, err)
		f.next("a3")
	})
}

func TestASkippedEventLosesItsOwnerAndRejoinsAtTheBack(t *testing.T) {
	onEachStore(t, shopWith(`ledger: {order_by: "json:customer", on_dead: skip, retry: {attempts: 1}}`), func(t *testing.T, f *fixture) {
		f.order("ann", "a1", "a2", "a3")
		slow, err := f.Pull(t.Context(), &pb.PullRequest{Namespace: "shop/ledger", Lease: durationpb.New(time.Millisecond), Wait: durationpb.New(time.Minute)})
		require.NoError(t, err)
		second := f.next("a2")
		requireFailure(t, f.succeed(slow.GetDeliveries()[0]), codes.FailedPrecondition, "LEASE_LOST")

		f.redriveAll()
		require.NoError(t, f.succeed(second))
		require.NoError(t, f.succeed(f.next("a3")))
		f.next("a1")
	})
}

func TestSkippedEventsThatAreRedrivenTogetherKeepTheirOrder(t *testing.T) {
	onEachStore(t, shopWith(`ledger: {order_by: "json:customer", on_dead: skip}`), func(t *testing.T, f *fixture) {
		ids := []string{"c", "b", "a"} // A lane lists events with the same time by their IDs.
		f.order("ann", ids...)
		for _, id := range ids {
			require.NoError(t, f.giveUp(f.next(id), true))
		}
		f.redriveAll()
		for _, id := range ids {
			require.NoError(t, f.succeed(f.next(id)))
		}
	})
}

func TestEventsJoinTheBackOfTheirKeyAfterARestartWithAnEarlierClock(t *testing.T) {
	for joins, join := range map[string]func(*fixture){
		"new":      func(f *fixture) { f.order("ann", "new") },
		"redriven": (*fixture).redriveAll,
		"replayed": func(f *fixture) {
			f.replay(&pb.ReplayEventsRequest{RunId: "run", Filter: &pb.HistoryFilter{EventIds: []string{"replayed"}}})
		},
	} {
		t.Run(joins, func(t *testing.T) {
			var ahead atomic.Int64
			f := fixtureOf(t, servertest.Options{
				Config: shopWith(`ledger: {order_by: "json:customer", on_dead: skip}`),
				Adjust: func(o *server.Options) {
					o.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
				},
			})
			f.order("ann", "replayed", "redriven")
			require.NoError(t, f.succeed(f.next("replayed")))
			require.NoError(t, f.giveUp(f.next("redriven"), true))
			ahead.Store(int64(time.Minute))
			f.order("ann", "a1", "a2")
			first := f.next("a1")

			ahead.Store(0)
			f.Restart()
			join(f)
			ahead.Store(int64(time.Minute + time.Second))
			require.NoError(t, f.succeed(first))
			require.NoError(t, f.succeed(f.next("a2")))
			f.next(joins)
		})
	}
}
