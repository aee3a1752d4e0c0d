package faults

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/testenv"
)

// slowSync is added to each sync, so that an answer that does not wait has time to leave.
const slowSync = 200 * time.Millisecond

func TestNoAnswerLeavesBeforeItsSync(t *testing.T) {
	t.Parallel()
	require.NoError(t, traceAnswers(newNode(t)))
}

func TestTraceCatchesPlantedFaults(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"no sync", "no hold", "no wait for another's sync"} {
		t.Run(fault, func(t *testing.T) {
			require.ErrorContains(t, traceAnswers(newNode(t).plant(fault)), "before a sync")
		})
	}
}

func TestFailedSyncIsNeverAcknowledged(t *testing.T) {
	t.Parallel()
	// strace counts each thread's calls. A large payload syncs the value log, and then the write-ahead log.
	for _, c := range []struct {
		failing string
		size    int
		logs    []string
	}{{"3+2", 0, []string{".mem"}}, {"3+2", largeBody, []string{".mem", ".vlog"}}, {"4+2", largeBody, []string{".mem", ".vlog"}}} {
		n := newNode(t)
		trace := n.traceSyncs("error=EIO:when=" + c.failing)
		stream := must(pb.NewWebhookServiceClient(n.start().client().Conn()).Batch(t.Context()))
		failure := func(id int) string {
			call := &pb.Call{Request: &pb.Call_Enqueue{Enqueue: &pb.EnqueueRequest{Webhook: delivery(fmt.Sprint(id), c.size)}}}
			require.NoError(t, stream.Send(&pb.BatchRequest{Calls: []*pb.Call{call}}))
			return must(stream.Recv()).GetOutcomes()[0].GetFailure().GetReason()
		}
		acknowledged := 0
		for ; failure(acknowledged) == ""; acknowledged++ {
			require.Less(t, acknowledged, 1000, "a sync should have failed by now")
		}
		require.Equal(t, "STORE_UNAVAILABLE", failure(acknowledged), "the event is in memory, but is no duplicate")
		n.crash()
		for _, log := range c.logs {
			require.LessOrEqual(t, acknowledged, len(readSyncs(trace)[log]), log)
		}
	}
}

// traceSyncs has strace run the server and tamper with its syncs. It returns where the trace goes.
func (n *node) traceSyncs(tampering string) string {
	trace := filepath.Join(n.t.TempDir(), "trace")
	// -D leaves the server as our own child. -ff gives each thread a file, so that no line is split.
	n.command = append([]string{
		testenv.Need(n.t, "strace", "apt-get install strace"), "-D", "-ff", "-o", trace, "-y", "-ttt", "-T",
		"-e", "trace=mmap,msync", "-e", "inject=msync:" + tampering,
	}, n.command...)
	return trace
}

// change is a write, and the first moment that any answer showed it.
type change struct {
	name        string
	logs        []string
	sent, shown time.Time
}

// traceAnswers makes every kind of write under strace, and returns an error if
// its own answer, a duplicate's or a reader's came before a sync of its log.
func traceAnswers(n *node) error {
	t, trace := n.t, n.traceSyncs(fmt.Sprint("delay_enter=", slowSync.Microseconds()))
	ctx, c := t.Context(), n.start().client()

	var changes []change
	step := func(name, id, state string, write func() error, logs ...string) {
		sent, shown := time.Now(), make([]time.Time, 3)
		var calls sync.WaitGroup
		for i := range 2 { // the second meets the first before it is synced
			calls.Go(func() {
				time.Sleep(time.Duration(i) * slowSync / 4)
				assert.NoError(t, write(), name)
				shown[i] = time.Now()
			})
		}
		await(t, "a reader sees "+name, func() bool {
			resp, _ := c.GetEvent(ctx, &pb.GetEventRequest{Namespace: endpoint, EventId: id})
			return phaseOf(resp.GetEvent().GetState()) == state
		})
		shown[2] = time.Now()
		calls.Wait()
		changes = append(changes, change{name, append(logs, ".mem"), sent, slices.MinFunc(shown, time.Time.Compare)})
	}
	hour := durationpb.New(time.Hour)
	step("claim", "a", "COMPLETED", func() error {
		return only(c.ClaimEvent(ctx, &pb.ClaimEventRequest{Namespace: endpoint, EventId: "a"}))
	})
	step("receive", "b", "PROCESSING", func() error {
		return only(c.Receive(ctx, &pb.ReceiveRequest{Webhook: delivery("b", 0), ClaimToken: "t", Lease: hour}))
	})
	step("unary receive", "d", "PROCESSING", func() error {
		return only(pb.NewWebhookServiceClient(c.Conn()).Receive(ctx, &pb.ReceiveRequest{Webhook: delivery("d", 0), ClaimToken: "t", Lease: hour}))
	})
	step("complete with a large result", "d", "COMPLETED", func() error {
		return only(c.CompleteEvent(ctx, &pb.CompleteEventRequest{Namespace: endpoint, EventId: "d", ClaimToken: "t", Result: make([]byte, largeBody)}))
	}, ".vlog")
	step("complete", "b", "COMPLETED", func() error {
		return only(c.CompleteEvent(ctx, &pb.CompleteEventRequest{Namespace: endpoint, EventId: "b", ClaimToken: "t"}))
	})
	step("enqueue", "c", "QUEUED", func() error {
		return only(c.Enqueue(ctx, &pb.EnqueueRequest{Webhook: delivery("c", 20<<10)}))
	}, ".vlog")
	pull := sync.OnceValues(func() (*pb.PullResponse, error) {
		return c.Pull(ctx, &pb.PullRequest{Namespace: endpoint, Lease: hour})
	})
	step("pull", "c", "PROCESSING", func() error { return only(pull()) })
	token := must(pull()).GetDeliveries()[0].GetClaimToken()
	step("release", "c", "DEAD", func() error {
		return only(c.ReleaseEvent(ctx, &pb.ReleaseEventRequest{Namespace: endpoint, EventId: "c", ClaimToken: token, Permanent: true}))
	})
	step("redrive", "c", "QUEUED", func() error {
		return only(c.RedriveEvents(ctx, &pb.RedriveEventsRequest{Namespace: endpoint, EventIds: []string{"c"}}))
	})
	step("discard", "c", "UNSPECIFIED", func() error {
		return only(c.DiscardEvents(ctx, &pb.DiscardEventsRequest{Namespace: endpoint, EventIds: []string{"c"}}))
	})
	n.crash()

	syncs := readSyncs(trace)
	var early error
	for _, c := range changes {
		for _, log := range c.logs {
			if !slices.ContainsFunc(syncs[log], func(s [2]time.Time) bool { return s[0].After(c.sent) && s[1].Before(c.shown) }) {
				early = errors.Join(early, fmt.Errorf("%s was shown before a sync of the %s file", c.name, log))
			}
		}
	}
	return early
}

var (
	mapLine  = regexp.MustCompile(`mmap\(.*(\.mem|\.vlog)>, 0\) += (0x\w+)`)
	syncLine = regexp.MustCompile(`(\S+) msync\((0x\w+), \d+, MS_SYNC\) += 0 .*<(\S+)>`)
)

// readSyncs returns when each successful sync began and ended, by the ending of its file's name.
func readSyncs(trace string) map[string][][2]time.Time {
	var text string
	for _, path := range must(filepath.Glob(trace + ".*")) {
		text += string(must(os.ReadFile(path)))
	}
	mapped := map[string]string{}
	for _, m := range mapLine.FindAllStringSubmatch(text, -1) {
		mapped[m[2]] = m[1]
	}
	syncs := map[string][][2]time.Time{}
	for _, m := range syncLine.FindAllStringSubmatch(text, -1) {
		began := time.Unix(0, 0).Add(must(time.ParseDuration(m[1] + "s")))
		syncs[mapped[m[2]]] = append(syncs[mapped[m[2]]], [2]time.Time{began, began.Add(must(time.ParseDuration(m[3] + "s")))})
	}
	return syncs
}
