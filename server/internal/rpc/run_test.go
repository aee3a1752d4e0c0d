package rpc

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/admit"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/observe"
	"github.com/hookseal/hookseal/server/internal/turn"
)

type commit chan error

func (c commit) Wait(context.Context) error { return <-c }

type idleStream struct{ pb.WebhookService_BatchServer }

func (idleStream) Context() context.Context { return context.Background() }

// startRun makes a call for each step, numbered from 0, and returns the function that waits for n more outcomes.
func startRun(t *testing.T, steps ...func(context.Context) error) func(n int) map[uint64]string {
	var toMake []*pb.Call
	for i := range steps {
		claim := &pb.ClaimEventRequest{EventId: string(rune(i))}
		toMake = append(toMake, &pb.Call{Id: uint64(i), Request: &pb.Call_ClaimEvent{ClaimEvent: claim}})
	}
	claim := func(ctx context.Context, req *pb.ClaimEventRequest) (*pb.ClaimEventResponse, error) {
		return &pb.ClaimEventResponse{}, steps[req.GetEventId()[0]](ctx)
	}
	wire, err := (&pb.BatchRequest{Calls: toMake}).MarshalVT()
	require.NoError(t, err)
	split, err := admit.SplitCalls(wire)
	require.NoError(t, err)
	cfg := &config.Config{}
	b := &batch{stream: idleStream{}, changed: make(chan struct{}, 1), server: &webhookServer{
		calls:    &calls{claimEvent: intercept(nil, pb.WebhookService_ClaimEvent_FullMethodName, claim)},
		workers:  newWorkers(t.Context().Done()),
		observer: observe.New(func() *config.Config { return cfg }, slog.New(slog.DiscardHandler)),
	}}
	b.server.workers.start(&run{batch: b, message: &batchMessage{calls: split, release: func() {}}, toMake: split})
	return func(n int) map[uint64]string {
		failures := map[uint64]string{}
		for len(failures) < n {
			<-b.changed
			for _, outcome := range b.take() {
				failures[outcome.GetId()] = outcome.GetFailure().GetReason()
			}
		}
		return failures
	}
}

func TestRunAnswersEachCallWhenItCan(t *testing.T) {
	first, second, download := make(commit), make(commit), make(chan error)
	quick := func(context.Context) error { return nil }
	slow := func(ctx context.Context) error { turn.Pass(ctx); return <-download }
	writing := func(c commit) func(context.Context) error {
		return func(ctx context.Context) error { return turn.Await(ctx, c) }
	}
	next := startRun(t, writing(first), quick, slow, writing(first), writing(second), quick)

	require.Equal(t, map[uint64]string{1: "", 5: ""}, next(2))
	first <- nil
	require.Equal(t, map[uint64]string{0: "", 3: ""}, next(2))
	second <- fault.New(fault.StoreUnavailable, "the disk failed")
	require.Equal(t, map[uint64]string{4: "STORE_UNAVAILABLE"}, next(1))
	download <- nil
	require.Equal(t, map[uint64]string{2: ""}, next(1))
}
