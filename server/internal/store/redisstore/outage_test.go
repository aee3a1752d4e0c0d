package redisstore

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/store/redisstore/redistest"
)

func TestLostReply(t *testing.T) {
	t.Parallel()
	l := startLink(t, redistest.Start(t, redistest.Redis))
	s := open(t, "redis://"+l.addr+"?timeout=30s")
	losing := func(text string, call func()) {
		t.Helper()
		l.cut.Store(&text)
		call()
		require.Nil(t, l.cut.Load(), "no reply was lost")
	}

	losing("shop:claimed", func() { wantClaim(t, s, "claimed", "me", "me") })
	wantClaim(t, s, "claimed", "you", "me")

	losing("shop:queued", func() { require.NoError(t, enqueue(t, s, "queued")) })
	counts, err := s.Count(t.Context(), "shop").Wait(t.Context())
	require.NoError(t, err)
	require.Equal(t, event.Counts{Rows: [event.Lanes]int64{event.QueuedLane: 1}, Bytes: 6}, counts)

	// A deletion leaves nothing by which the rule could know its own work.
	var found bool
	losing("ZREM\r\n", func() {
		require.NoError(t, s.Update(t.Context(), key("queued"), func(_ int, record []byte, _ time.Time) (*event.Row, error) {
			found = record != nil
			return &event.Row{}, nil
		}).Wait(t.Context()))
	})
	require.True(t, found)
}

func TestCrashAndRecovery(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Redis)
	s, log := openLogged(t, server.URL())
	other := open(t, server.URL())
	wantClaim(t, s, "before", "me", "me")
	require.NoError(t, enqueue(t, s, "queued"))

	server.Kill()
	_, claimErr := claim(t, s, "during", "me")
	_, scanErr := s.Scan(t.Context(), queuedRange(1))
	_, getErr := s.Get(t.Context(), key("before")).Wait(t.Context())
	_, groupsErr := s.Groups(t.Context(), "shop", event.WaitingLane, "", 1)
	_, payloadsErr := s.Payloads(t.Context(), key("queued"))
	_, countsErr := s.Counts(t.Context(), "")
	_, countErr := s.Count(t.Context(), "shop").Wait(t.Context())
	walkErr := s.Walk(t.Context(), func(event.Key, event.Row) error { return nil })
	for _, err := range []error{claimErr, getErr, groupsErr, scanErr, payloadsErr, countsErr, countErr, walkErr, s.Check(t.Context())} {
		wantReason(t, err, fault.StoreUnavailable)
	}

	server.Restart()
	awaitRecovery(t, s)
	awaitRecovery(t, other)
	wantClaim(t, s, "before", "you", "me")
	wantClaim(t, s, "during", "you", "you")
	payloads, err := s.Payloads(t.Context(), key("queued"))
	require.NoError(t, err)
	require.Equal(t, "queued", string(payloads[0]))
	redistest.Await(t, "the log", func() bool { return log.count("Redis is available again") == 1 })
	require.Equal(t, 1, log.count("Redis is unavailable"))

	redistest.Await(t, "both to subscribe", func() bool { return server.Says(" 2]", "PUBSUB", "NUMSUB", s.channel()) })
	woken := watch(other)
	require.NoError(t, enqueue(t, s, "after"))
	awaitWake(t, woken)
}

func TestSilentServer(t *testing.T) {
	t.Parallel()
	l := startLink(t, redistest.Start(t, redistest.Redis))
	s := open(t, "redis://"+l.addr+"?timeout=3s")
	resume := l.silence(t)
	_, first := claim(t, s, "a", "me")
	wantReason(t, first, fault.StoreUnavailable)
	_, second := claim(t, s, "b", "me")
	wantReason(t, second, fault.StoreUnavailable)
	require.NotErrorIs(t, first, context.DeadlineExceeded, "it would pass for the caller's deadline")

	resume()
	awaitRecovery(t, s)
	wantClaim(t, s, "a", "me", "me")
	// The second call was refused without being sent.
	wantClaim(t, s, "b", "you", "you")
}

func TestNoAnswerWithoutTheReplica(t *testing.T) {
	t.Parallel()
	for _, program := range []redistest.Program{redistest.Redis, redistest.Valkey} {
		t.Run(string(program), func(t *testing.T) {
			t.Parallel()
			master := redistest.Start(t, program)
			l := startLink(t, master)
			redistest.Start(t, program, "replicaof "+strings.Replace(l.addr, ":", " ", 1))
			redistest.Await(t, "the replica", func() bool { return master.Says("state=online", "INFO") })
			url := master.URL() + "&replicas=1&timeout=4s"
			first, second, reader, scanner := open(t, url), open(t, url), open(t, url), open(t, url)

			// The replica stays connected, and hears nothing.
			resume := l.silence(t)
			wantClaim(t, open(t, url+"&replicas=0"), "unreplicated", "me", "me")
			_, err := claim(t, first, "unreplicated", "you")
			wantReason(t, err, fault.StoreUnavailable)
			_, err = claim(t, second, "new", "me")
			wantReason(t, err, fault.StoreUnavailable)
			_, err = reader.Get(t.Context(), key("unreplicated")).Wait(t.Context())
			wantReason(t, err, fault.StoreUnavailable)
			_, err = scanner.Scan(t.Context(), queuedRange(1))
			wantReason(t, err, fault.StoreUnavailable)

			resume()
			awaitRecovery(t, first)
			wantClaim(t, first, "unreplicated", "you", "me")
		})
	}
}

// A managed service fails over by pointing its address at another server. The old
// master stays up as a replica, and keeps its connections.
func TestAddressMovesToAnotherMaster(t *testing.T) {
	t.Parallel()
	old, promoted := redistest.Start(t, redistest.Redis), redistest.Start(t, redistest.Redis)
	l := startLink(t, old)
	s := open(t, "redis://"+l.addr+"?timeout=30s")
	l.server.Store(promoted)
	stalled := startLink(t, promoted)
	stalled.silence(t)
	old.Do(append([]string{"REPLICAOF"}, strings.Split(stalled.addr, ":")...)...)

	awaitRecovery(t, s)
	require.NoError(t, enqueue(t, s, "a"))
	payloads, err := s.Payloads(t.Context(), key("a"))
	require.NoError(t, err)
	require.Equal(t, "a", string(payloads[0]))
}

func TestFullMemory(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Redis)
	s := open(t, server.URL())
	wantClaim(t, s, "done", "me", "me")
	require.NoError(t, enqueue(t, s, "queued"))

	server.Do("CONFIG", "SET", "maxmemory", "1")
	_, err := claim(t, s, "new", "me")
	wantReason(t, err, fault.DiskFull)
	wantReason(t, enqueue(t, s, "new"), fault.DiskFull)
	wantReason(t, s.Check(t.Context()), fault.DiskFull)
	wantClaim(t, s, "done", "you", "me")

	// The inbox drains, also through a server that starts now.
	s = open(t, server.URL())
	require.NoError(t, put(t, s, "queued", event.Row{Record: []byte("leased"), Lane: event.LeasedLane, Due: time.Now()}))
	require.NoError(t, put(t, s, "queued", event.Row{Record: []byte("done"), Expires: time.Now().Add(time.Hour)}))
	require.NotRegexp(t, ":p:|:lane:|counts", server.Do("KEYS", "*"), "an empty inbox leaves nothing")

	server.Do("CONFIG", "SET", "maxmemory", "0")
	wantClaim(t, s, "new", "you", "you")
}
