package server_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server"
	"github.com/hookseal/hookseal/server/internal/store/pgstore/pgtest"
	"github.com/hookseal/hookseal/server/internal/store/redisstore/redistest"
	"github.com/hookseal/hookseal/server/servertest"
)

const ledger = "shop/ledger"

// tamperedRedis is a server whose subscription "ledger" loses records in Redis.
type tamperedRedis struct {
	*fixture
	redis *redistest.Server
	log   *transcript
}

func newTamperedRedis(t *testing.T, subscription string) tamperedRedis {
	t.Parallel()
	redis, log := redistest.Start(t, redistest.Redis), &transcript{}
	return tamperedRedis{fixtureOf(t, servertest.Options{Config: shopWith("ledger: {" + subscription + "}"), Adjust: func(o *server.Options) {
		o.Redis, o.Log, o.FirstProbe = redis.URL(), slog.New(slog.NewTextHandler(log, nil)), time.Millisecond
	}}), redis, log}
}

func (f tamperedRedis) lose(id string) {
	f.t.Helper()
	require.Equal(f.t, "1", f.redis.Do("DEL", fmt.Sprintf("hookseal:{18}:e:%d:%s:%s", len(ledger), ledger, id)))
}

func (f *fixture) listLedger() []*pb.Event {
	f.t.Helper()
	listed, err := f.ListEvents(f.t.Context(), &pb.ListEventsRequest{Namespace: ledger})
	require.NoError(f.t, err)
	return listed.GetEvents()
}

// requireOnlyDeadLetter checks that a lost event is all that is left, and that discarding it leaves nothing.
func (f tamperedRedis) requireOnlyDeadLetter(id string) {
	f.t.Helper()
	f.awaitStatus(ledger, func(s *pb.NamespaceStatus) bool {
		return s.GetDead() == 1 && s.GetQueued()+s.GetProcessing()+s.GetWaiting() == 0
	})
	dead := f.event(ledger, id)
	require.Contains(f.t, dead.GetLastError(), "record was damaged")
	require.Contains(f.t, string(dead.GetBody()), id, "the payload is kept")
	f.discardAll()
	f.requireNoTrace(id)
}

func (f tamperedRedis) discardAll() {
	f.t.Helper()
	discarded, err := f.DiscardEvents(f.t.Context(), &pb.DiscardEventsRequest{Namespace: ledger, All: true})
	require.NoError(f.t, err)
	require.EqualValues(f.t, 1, discarded.GetCount())
}

func (f tamperedRedis) requireNoTrace(id string) {
	f.t.Helper()
	require.NotContains(f.t, f.redis.Do("HKEYS", "hookseal:{18}:counts"), ":"+ledger)
	require.NotRegexp(f.t, `:(p|lane|groups):\d+:`+ledger, f.redis.Do("KEYS", "*"))
	require.Regexp(f.t, "level=ERROR.*namespace="+ledger+" event_id="+id, f.log.String())
}

func TestALostQueuedRecordHidesNoOtherEvent(t *testing.T) {
	t.Parallel()
	for _, pulled := range []string{ledger, "shop/*"} {
		t.Run(pulled, func(t *testing.T) {
			f := newTamperedRedis(t, "")
			f.enqueueEvents(2)
			f.lose("e0")
			next := f.take(pulled, 1, time.Minute)
			require.Equal(t, []string{"e1"}, idsOf(next))
			require.NoError(t, f.succeed(next[0]))
			f.requireOnlyDeadLetter("e0")
		})
	}
}

func TestALostLeasedRecordHidesNoOtherEvent(t *testing.T) {
	f := newTamperedRedis(t, "")
	f.enqueueEvents(1)
	require.Len(t, f.pull(ledger, 1, time.Millisecond, time.Minute), 1)
	f.lose("e0")
	f.requireOnlyDeadLetter("e0")
}

func TestAnEventThatIsSentAgainAfterItsRecordWasLostIsHandledOnce(t *testing.T) {
	f := newTamperedRedis(t, "")
	f.enqueueEvents(2)
	f.lose("e0")
	f.enqueueEvents(1)
	var handled []string
	for range 2 {
		next := f.take(ledger, 1, time.Minute)
		require.NoError(t, f.succeed(next[0]))
		handled = append(handled, idsOf(next)...)
	}
	require.ElementsMatch(t, []string{"e0", "e1"}, handled)
	require.Empty(t, f.take(ledger, 9, 0))
	f.requireNoTrace("e0")
}

func TestALostRecordDoesNotBlockItsOrderingKey(t *testing.T) {
	t.Parallel()
	for lost, want := range map[string][]string{"head": {"waiting", "last"}, "waiting": {"head", "last"}} {
		t.Run(lost, func(t *testing.T) {
			f := newTamperedRedis(t, ordered)
			f.order("acme", "head", "waiting", "last")
			f.awaitState(ledger, "head", pb.EventState_EVENT_STATE_QUEUED)
			f.lose(lost)
			for _, id := range want {
				require.NoError(t, f.succeed(f.next(id)))
			}
			f.requireOnlyDeadLetter(lost)
		})
	}
}

func TestALostRecordDoesNotStopAPush(t *testing.T) {
	t.Parallel()
	for name, held := range map[string]bool{"healthy": false, "held": true} {
		t.Run(name, func(t *testing.T) {
			d := newDestination(t, answering(http.StatusBadGateway))
			f := newTamperedRedis(t, "retry: {attempts: 1000, base: 1ms, max: 1ms}, push: "+d.config("concurrency: 1"))
			if held {
				f.order("acme", "first")
				f.awaitStatus(ledger, isHeld)
			}
			_, err := f.PauseSubscription(t.Context(), &pb.PauseSubscriptionRequest{Endpoint: "shop", Subscription: "ledger"})
			require.NoError(t, err)
			f.enqueueEvents(2)
			f.lose("e0")
			d.handle(answering(http.StatusOK))
			_, err = f.ResumeSubscription(t.Context(), &pb.ResumeSubscriptionRequest{Endpoint: "shop", Subscription: "ledger"})
			require.NoError(t, err)
			f.requireOnlyDeadLetter("e0")
		})
	}
}

func TestALostRecordIsListedWithoutAWorker(t *testing.T) {
	f := newTamperedRedis(t, "")
	f.enqueueEvents(1)
	f.lose("e0")
	listed := f.listLedger()
	require.Len(t, listed, 1)
	require.Equal(t, pb.EventState_EVENT_STATE_DEAD, listed[0].GetState())
	f.requireOnlyDeadLetter("e0")
}

func TestALostDeadLetterCanBeDiscarded(t *testing.T) {
	f := newTamperedRedis(t, "")
	f.enqueueEvents(1)
	require.NoError(t, f.giveUp(f.next("e0"), true))
	f.lose("e0")
	f.discardAll()
	f.requireNoTrace("e0")
}

func TestALostEntryOfHistoryIsTrimmedLikeAnyOther(t *testing.T) {
	f := newTamperedRedis(t, "")
	f.enqueueEvents(2)
	require.Equal(t, "1", f.redis.Do("EVAL", `return redis.call('DEL', redis.call('KEYS', '*:e:*history*:e0')[1])`, "0"))
	f.reconfigure(shopWith("ledger: {}") + "history: {bytes: 1}")
	redistest.Await(t, "history to be empty", func() bool { return !strings.Contains(f.redis.Do("KEYS", "*"), "history") })
}

func TestARowThatIsMovedByHandInPostgresHidesNoOtherEvent(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Shared(t)
	url := postgres.URL()
	f := fixtureOf(t, servertest.Options{Config: shopWith("ledger: {}"), Adjust: func(o *server.Options) { o.Postgres = url }})
	f.enqueueEvents(3)
	require.NoError(t, f.giveUp(f.take(ledger, 1, time.Minute)[0], true))

	// The dead letter goes to the front of the queue, though its record still says that it is dead.
	schema := regexp.MustCompile(`schema=(\w+)`).FindStringSubmatch(url)[1]
	postgres.Do(t, fmt.Sprintf(`UPDATE %[1]s.records SET lane = 1, due = (SELECT min(due) FROM %[1]s.records WHERE lane = 1) WHERE lane = 3`, schema))
	for _, id := range []string{"e1", "e2"} {
		next := f.take(ledger, 1, time.Minute)
		require.Equal(t, []string{id}, idsOf(next))
		require.NoError(t, f.succeed(next[0]))
	}
	require.Len(t, f.listLedger(), 1)
	f.awaitStatus(ledger, func(s *pb.NamespaceStatus) bool { return s.GetDead() == 1 && s.GetQueued() == 0 })
}
