package redisstore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/store/redisstore/redistest"
	"github.com/hookseal/hookseal/server/internal/store/storetest"
)

// withLogins returns the URL of a user who may do only what the manual says.
func withLogins(t *testing.T, group *redistest.Group) string {
	url := strings.Replace(group.URL, "://", "://hookseal:"+secret+"@", 1)
	for _, shard := range group.Shards {
		shard[0].Do(manualsACL(t, secret)...)
		shard[1].Do(manualsACL(t, secret)...)
	}
	if len(group.Sentinels) == 0 {
		return url
	}
	for _, sentinel := range group.Sentinels {
		sentinel.Do("ACL", "SETUSER", "watcher", "on", ">other", "+@all", "allchannels")
	}
	wantRefusal(t, "redis://"+group.Sentinels[0].Addr, "it is a Sentinel")
	wantRefusal(t, url+"&master=other", "No such master")
	wantRefusal(t, url+"&sentinel_user=watcher&sentinel_password="+secret, "sentinel_password for the Sentinels")
	return url + "&sentinel_user=watcher&sentinel_password=other"
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) string{
		"Redis":              func(t *testing.T) string { return redistest.Start(t, redistest.Redis).URL() },
		"Valkey":             func(t *testing.T) string { return redistest.Start(t, redistest.Valkey).URL() },
		"Sentinel on Valkey": func(t *testing.T) string { return withLogins(t, redistest.StartSentinel(t, redistest.Valkey)) },
		"Cluster on Redis":   func(t *testing.T) string { return withLogins(t, redistest.StartCluster(t, redistest.Redis)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, stores := start(t), 0
			if strings.Contains(url, "&replicas=1") {
				wantRefusal(t, strings.Replace(url, "&replicas=1", "", 1), "add replicas=N")
			}
			storetest.Run(t, func(t *testing.T) event.Store {
				stores++
				return open(t, fmt.Sprintf("%s&prefix=hookseal:%d", url, stores))
			})

			t.Run("one store wakes another, and counts its writes", func(t *testing.T) {
				writer, watcher := open(t, url), open(t, url)
				queued := func() int64 {
					counts, err := watcher.Count(t.Context(), "shop").Wait(t.Context())
					require.NoError(t, err)
					return counts.Rows[event.QueuedLane]
				}
				require.Zero(t, queued())
				for i := range 20 {
					woken := watch(watcher)
					require.NoError(t, enqueue(t, writer, fmt.Sprint(i)))
					awaitWake(t, woken)
				}
				redistest.Await(t, "the count", func() bool { return queued() == 20 })
			})
		})
	}
}

func TestDamageAffectsOnlyItsRow(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Redis)
	s, ctx := open(t, server.URL()), t.Context()
	for i := range 2 * pageSize { // The search for a damaged row's place must get past these.
		s.Update(ctx, key(fmt.Sprint(i)), func(int, []byte, time.Time) (*event.Row, error) {
			return &event.Row{Record: []byte("r"), Lane: event.QueuedLane, Due: time.Unix(1, 0)}, nil
		})
	}
	others := event.Counts{Rows: [event.Lanes]int64{event.QueuedLane: 2 * pageSize}}
	redistest.Await(t, "the other rows", func() bool { all, _ := s.Counts(ctx, ""); return all["shop"] == others })

	due := time.UnixMicro(1_800_000_000_000_000)
	for garbage, row := range map[string]event.Row{
		"not a cell":        {},
		"\x00\x02rtrailing": {Lane: event.QueuedLane, Due: due, Payload: []byte("payload")},
		"\x7f\x02\x02\x02r": {Lane: event.WaitingLane, Group: "g\x00", Due: due, Payload: []byte("payload")},
	} {
		row.Record = []byte("r")
		require.NoError(t, put(t, s, "a", row))
		server.Do("SET", s.partitions[0].keys.record(key("a")[0]), garbage)

		found, err := s.Get(ctx, append(key("a"), key("0")...)).Wait(ctx)
		require.NoError(t, err)
		require.Equal(t, [][]byte{event.DamagedRecord, []byte("r")}, found.Records)
		walked := map[string]event.Row{}
		require.NoError(t, s.Walk(ctx, func(k event.Key, row event.Row) error {
			walked[k.ID] = row
			return nil
		}))
		row.Record = event.DamagedRecord
		require.Equal(t, row, walked["a"])
		require.Len(t, walked, 2*pageSize+1)

		require.NoError(t, put(t, s, "a", event.Row{Record: []byte("replaced")}))
		wantClaim(t, s, "a", "me", "replaced")
		all, err := s.Counts(ctx, "")
		require.NoError(t, err)
		require.Equal(t, others, all["shop"])
		page, err := s.Scan(ctx, queuedRange(3*pageSize))
		require.NoError(t, err)
		require.Len(t, page.Places, 2*pageSize)
		require.NotRegexp(t, ":p:|:groups:", server.Do("KEYS", "*"))
	}
}

func TestCountsAndGroupsAreReadInPages(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Redis)
	s, ctx := open(t, server.URL()), t.Context()
	const n = 5 * pageSize
	var keys []event.Key
	for i := range n {
		keys = append(keys, event.Key{Namespace: fmt.Sprint("tenant/", i), ID: "a"}, event.Key{Namespace: "shop", ID: fmt.Sprint(i)})
	}
	require.NoError(t, s.Update(ctx, keys, func(i int, _ []byte, now time.Time) (*event.Row, error) {
		return &event.Row{Record: []byte("r"), Lane: event.WaitingLane, Group: keys[i].ID, Due: now}, nil
	}).Wait(ctx))
	require.Equal(t, "[hookseal:{18}:groups:4:shop]", server.Do("KEYS", "*:groups:*shop*"), "all groups of a lane share one key")

	server.Do("CONFIG", "RESETSTAT")
	counts, err := s.Counts(ctx, "")
	require.NoError(t, err)
	require.Len(t, counts, n+1)
	require.Regexp(t, `cmdstat_hscan:calls=[4-6],`, server.Do("INFO", "commandstats"))
	groups, err := s.Groups(ctx, "shop", event.WaitingLane, "", 2*n)
	require.NoError(t, err)
	require.Len(t, groups, n)
	require.IsIncreasing(t, groups)
}
