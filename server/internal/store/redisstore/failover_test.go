package redisstore

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/store/redisstore/redistest"
)

// underLoad claims and enqueues through two stores while disturb runs, then
// checks that all that was acknowledged is there.
func underLoad(t *testing.T, url string, disturb func()) {
	stores := []*Store{open(t, url), open(t, url)}
	var (
		next, acknowledged atomic.Int64
		claimed, queued    sync.Map
		stopped            atomic.Bool
		callers            sync.WaitGroup
	)
	for caller := range 8 {
		callers.Go(func() {
			for s := stores[caller%2]; !stopped.Load(); time.Sleep(2 * time.Millisecond) {
				id, into := strconv.FormatInt(next.Add(1), 10), &claimed
				winner, err := id, error(nil)
				if caller < 4 {
					winner, err = claim(t, s, id, id)
				} else {
					into, err = &queued, enqueue(t, s, id)
				}
				switch {
				case err == nil && winner == id:
					into.Store(id, true)
					acknowledged.Add(1)
				case fault.ReasonOf(err) != fault.StoreUnavailable:
					t.Errorf("new event %s: owner %q and error %v", id, winner, err)
				}
			}
		})
	}
	stop := func() {
		stopped.Store(true)
		callers.Wait()
	}
	defer stop()
	progress := func() {
		goal := acknowledged.Load() + 500
		redistest.Await(t, "calls to succeed", func() bool { return acknowledged.Load() > goal })
	}
	progress()
	disturb()
	awaitRecovery(t, stores[0])
	awaitRecovery(t, stores[1])
	progress()
	stop()

	var rows event.Counts
	require.NoError(t, stores[0].Walk(t.Context(), func(key event.Key, row event.Row) error {
		claimed.Delete(key.ID)
		if row.Lane == event.QueuedLane && string(row.Payload) == key.ID {
			queued.Delete(key.ID)
			rows.Rows[event.QueuedLane]++
			rows.Bytes += int64(len(row.Payload))
		}
		return nil
	}))
	for _, lost := range []*sync.Map{&claimed, &queued} {
		for id := range lost.Range {
			t.Errorf("event %s was acknowledged and is lost", id)
		}
	}
	counts, err := stores[1].Counts(t.Context(), "")
	require.NoError(t, err)
	page, err := stores[1].Scan(t.Context(), queuedRange(int(next.Load())))
	require.NoError(t, err)
	require.Equal(t, rows, counts["shop"])
	require.Len(t, page.Places, int(rows.Rows[event.QueuedLane]))
	t.Logf("%d of %d calls acknowledged", acknowledged.Load(), next.Load())

	n := 0
	redistest.Await(t, "a wake to cross", func() bool {
		woken := watch(stores[1])
		n++
		_ = enqueue(t, stores[0], fmt.Sprint("wake", n))
		select {
		case <-woken:
			return true
		case <-time.After(time.Second):
			return false
		}
	})
}

// failOver interrupts a master under load, and resumes it once it has been replaced.
func failOver(t *testing.T, group *redistest.Group, interrupt, resume func(*redistest.Server)) {
	master, replica := group.Shards[0][0], group.Shards[0][1]
	underLoad(t, group.URL+"&timeout=6s", func() {
		interrupt(master)
		redistest.Await(t, "the promotion", func() bool { return replica.Says("role:master", "INFO", "replication") })
		resume(master)
		redistest.Await(t, "the old master to follow", func() bool { return master.Says("master_link_status:up", "INFO", "replication") })
	})
}

// crash cuts a master off from its replica and then kills it, so it dies with writes that the replica lacks.
func crash(master *redistest.Server) {
	master.Do("ACL", "SETUSER", "default", "-psync", "-sync")
	master.Do("CLIENT", "KILL", "TYPE", "replica")
	time.Sleep(200 * time.Millisecond)
	master.Kill()
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	failOver(t, redistest.StartSentinel(t, redistest.Redis), crash, (*redistest.Server).Restart)
}

func TestClusterFailover(t *testing.T) {
	t.Parallel()
	failOver(t, redistest.StartCluster(t, redistest.Valkey), crash, (*redistest.Server).Restart)
}

func TestResharding(t *testing.T) {
	t.Parallel()
	group := redistest.StartCluster(t, redistest.Redis)
	from, to := group.Shards[0][0], group.Shards[1][0]
	slot, toID := from.Do("CLUSTER", "KEYSLOT", tags[0]), to.Do("CLUSTER", "MYID")
	underLoad(t, group.URL, func() {
		to.Do("CLUSTER", "SETSLOT", slot, "IMPORTING", from.Do("CLUSTER", "MYID"))
		from.Do("CLUSTER", "SETSLOT", slot, "MIGRATING", toID)
		for {
			keys := strings.Fields(strings.Trim(from.Do("CLUSTER", "GETKEYSINSLOT", slot, "5"), "[]"))
			if len(keys) == 0 {
				break
			}
			from.Do(append([]string{"MIGRATE", "127.0.0.1", to.Port, "", "0", "60000", "KEYS"}, keys...)...)
		}
		to.Do("CLUSTER", "SETSLOT", slot, "NODE", toID)
		from.Do("CLUSTER", "SETSLOT", slot, "NODE", toID)
	})

	for _, shard := range group.Shards {
		require.Contains(t, shard[0].Do("KEYS", "*"), ":e:4:shop:", "one namespace spreads over every shard")
	}
	for i, tag := range tags {
		slot, _ := strconv.Atoi(from.Do("CLUSTER", "KEYSLOT", tag))
		require.Equal(t, i, slot/1024)
	}
}
