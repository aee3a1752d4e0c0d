package redistest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/hookseal/hookseal/server/internal/testenv"
)

// Group is servers that fail over. Each master has one replica.
type Group struct {
	// URL names the group for redisstore.Open, and waits for the replica.
	// More options may follow "&".
	URL string
	// Shards holds each first master, and its replica.
	Shards [][2]*Server
	// Sentinels is empty for a cluster.
	Sentinels []*Server
}

// failoverAfter is how many milliseconds a master may be silent before it is replaced.
const failoverAfter = "3000"

// StartSentinel runs a master, its replica and three Sentinels.
func StartSentinel(t testing.TB, program Program) *Group {
	t.Helper()
	master := Start(t, program)
	replica := Start(t, program, "replicaof 127.0.0.1 "+master.Port)
	awaitReplica(master, replica)
	var sentinels []*Server
	for range 3 {
		sentinels = append(sentinels, start(t, program, []string{
			"sentinel monitor main 127.0.0.1 " + master.Port + " 2",
			"sentinel down-after-milliseconds main " + failoverAfter,
			"sentinel failover-timeout main 5000",
		}, "--sentinel"))
	}
	for _, s := range sentinels {
		Await(t, "the Sentinels to meet", func() bool { return s.Says("slaves=1,sentinels=3", "INFO", "sentinel") })
	}
	return &Group{URL: groupURL("sentinel", sentinels) + "&master=main", Shards: [][2]*Server{{master, replica}}, Sentinels: sentinels}
}

// StartCluster runs three masters and their replicas.
func StartCluster(t testing.TB, program Program) *Group {
	t.Helper()
	const shards, slots = 3, 16384
	var nodes []*Server
	for i := range 2 * shards {
		bus := testenv.FreePort(t)
		node := Start(t, program, "cluster-enabled yes", "cluster-port "+bus, "cluster-node-timeout "+failoverAfter,
			"cluster-replica-validity-factor 0", "cluster-allow-replica-migration no")
		node.Do("CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		if i < shards {
			node.Do("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slots/shards), strconv.Itoa((i+1)*slots/shards-1))
		}
		for _, other := range nodes {
			other.Do("CLUSTER", "MEET", "127.0.0.1", node.Port, bus)
		}
		nodes = append(nodes, node)
	}
	g := &Group{URL: groupURL("cluster", nodes)}
	for i, master := range nodes[:shards] {
		replica, id := nodes[shards+i], master.Do("CLUSTER", "MYID")
		Await(t, "the nodes to meet", func() bool { return replica.Says("OK", "CLUSTER", "REPLICATE", id) })
		g.Shards = append(g.Shards, [2]*Server{master, replica})
	}
	for _, shard := range g.Shards {
		awaitReplica(shard[0], shard[1])
	}
	for _, node := range nodes {
		Await(t, "the cluster to agree", func() bool {
			view, _ := node.Try("CLUSTER", "NODES")
			return strings.Count(view, "slave") == shards && node.Says("cluster_state:ok", "CLUSTER", "INFO")
		})
	}
	return g
}

func awaitReplica(master, replica *Server) {
	Await(master.t, "the replica to catch up", func() bool {
		return replica.Says("master_link_status:up", "INFO", "replication") && master.Says("state=online", "INFO", "replication")
	})
}

func groupURL(mode string, servers []*Server) string {
	var addrs []string
	for _, s := range servers {
		addrs = append(addrs, s.Addr)
	}
	return fmt.Sprintf("redis+%s://%s?timeout=30s&replicas=1", mode, strings.Join(addrs, ","))
}
