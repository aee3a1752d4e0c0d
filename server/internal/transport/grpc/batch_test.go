package grpc

import (
	"context"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/api"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/commit"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/observe"
	"github.com/hookseal/hookseal/server/internal/service"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore"
)

// heldCommit finishes when the test says so.
type heldCommit struct {
	done chan struct{}
	err  error
}

func (c *heldCommit) Wait(context.Context) error { <-c.done; return c.err }

func held(err error) *heldCommit { return &heldCommit{make(chan struct{}), err} }

// steppedCommit finishes with its last step, which may be the shared one.
type steppedCommit struct{ shared, last *heldCommit }

func (c *steppedCommit) Wait(ctx context.Context) error { return c.last.Wait(ctx) }
func (c *steppedCommit) SharedStep() commit.Commit      { return c.shared }

func (c *steppedCommit) IsFinished() bool {
	select {
	case <-c.last.done:
		return true
	default:
		return false
	}
}

// heldStore gives each update the commit that its event ID names.
type heldStore struct {
	event.Store
	commits map[string]commit.Commit
}

func (s heldStore) Update(_ context.Context, keys []event.Key, rule event.Rule) commit.Commit {
	_, _ = rule(0, nil, time.Now())
	return s.commits[keys[0].ID]
}

func openBatch(t *testing.T, commits map[string]commit.Commit) pb.WebhookService_BatchClient {
	settings := func() *config.Config { return &config.Config{} }
	empty, err := badgerstore.Open(t.TempDir(), badgerstore.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, empty.Close()) })
	useCases := service.New(service.Options{Config: settings, Store: heldStore{empty, commits}})
	require.NoError(t, useCases.Load(t.Context()))
	server, err := NewServer(Options{Credentials: insecure.NewCredentials(), API: api.New(api.Options{
		Service:  useCases,
		Observer: observe.New(settings, slog.New(slog.DiscardHandler)),
		Callers:  func() *auth.Directory { return nil },
	})})
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	stream, err := pb.NewWebhookServiceClient(conn).Batch(t.Context())
	require.NoError(t, err)
	return stream
}

// claimAll sends the claims in one message. It returns a function that reads n outcomes, as the failure reason of each call.
func claimAll(t *testing.T, stream pb.WebhookService_BatchClient, ids ...string) func(n int) map[uint64]string {
	var calls []*pb.Call
	for i, id := range ids {
		claim := &pb.ClaimEventRequest{Namespace: "n", EventId: id}
		calls = append(calls, &pb.Call{Id: uint64(i), Request: &pb.Call_ClaimEvent{ClaimEvent: claim}})
	}
	require.NoError(t, stream.Send(&pb.BatchRequest{Calls: calls}))
	return func(n int) map[uint64]string {
		reasons := map[uint64]string{}
		for len(reasons) < n {
			resp, err := stream.Recv()
			require.NoError(t, err)
			for _, outcome := range resp.GetOutcomes() {
				reasons[outcome.GetId()] = outcome.GetFailure().GetReason()
			}
		}
		return reasons
	}
}

func TestABatchedCallIsAnsweredWithItsOwnCommitAndNoSooner(t *testing.T) {
	slow, first, failing := held(nil), held(nil), held(fault.New(fault.StoreUnavailable, "the disk failed"))
	stream := openBatch(t, map[string]commit.Commit{"slow": slow, "first": first, "failing": failing, "done": commit.Done})
	next := claimAll(t, stream, "slow", "first", "done", "failing", "first", "done")

	require.Equal(t, map[uint64]string{2: "", 5: ""}, next(2))
	close(first.done)
	require.Equal(t, map[uint64]string{1: "", 4: ""}, next(2))
	close(failing.done)
	require.Equal(t, map[uint64]string{3: "STORE_UNAVAILABLE"}, next(1))
	close(slow.done)
	require.Equal(t, map[uint64]string{0: ""}, next(1))
}

func TestACallThatNeedsASecondStepHoldsUpNoOther(t *testing.T) {
	shared, second := held(nil), held(fault.New(fault.StoreUnavailable, "Redis is down"))
	stream := openBatch(t, map[string]commit.Commit{
		"a": &steppedCommit{shared, shared}, "again": &steppedCommit{shared, second}, "b": &steppedCommit{shared, shared}, "done": commit.Done,
	})
	next := claimAll(t, stream, "again", "a", "b", "done")

	require.Equal(t, map[uint64]string{3: ""}, next(1))
	close(shared.done)
	require.Equal(t, map[uint64]string{1: "", 2: ""}, next(2))
	close(second.done)
	require.Equal(t, map[uint64]string{0: "STORE_UNAVAILABLE"}, next(1))
}
