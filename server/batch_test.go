package server_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// exchange sends the calls in one message, and returns their outcomes in order.
func exchange(t *testing.T, stream pb.WebhookService_BatchClient, calls ...*pb.Call) []*pb.Outcome {
	for i, call := range calls {
		call.Id = uint64(i)
	}
	require.NoError(t, stream.Send(&pb.BatchRequest{Calls: calls}))
	outcomes := make([]*pb.Outcome, len(calls))
	for left := len(calls); left > 0; {
		msg, err := stream.Recv()
		require.NoError(t, err)
		for _, outcome := range msg.GetOutcomes() {
			outcomes[outcome.GetId()] = outcome
			left--
		}
	}
	return outcomes
}

func claimCall(id string) *pb.Call {
	return &pb.Call{Request: &pb.Call_ClaimEvent{ClaimEvent: &pb.ClaimEventRequest{Namespace: "ns", EventId: id}}}
}

func TestOneMessageMayClaimAnIDManyTimes(t *testing.T) {
	onEachStore(t, "", func(t *testing.T, f *fixture) {
		stream, err := f.Batch(t.Context())
		require.NoError(t, err)
		var calls []*pb.Call
		for i := range 200 {
			calls = append(calls, claimCall(fmt.Sprint(i%5)))
		}
		counts := map[pb.ClaimStatus]int{}
		for _, outcome := range exchange(t, stream, calls...) {
			counts[outcome.GetClaimEvent().GetStatus()]++
		}
		require.Equal(t, map[pb.ClaimStatus]int{claimed: 5, duplicate: 195}, counts)
	})
}

func TestCallsOfOneMessageShareNoHeaders(t *testing.T) {
	f := newFixture(t)
	stream, err := f.Batch(t.Context())
	require.NoError(t, err)
	signed := f.signed("billing", `{"id":"evt_1"}`)
	bare := &pb.VerifyRequest{Endpoint: "billing", Body: signed.GetBody()}
	verify := func(r *pb.VerifyRequest) *pb.Call { return &pb.Call{Request: &pb.Call_Verify{Verify: r}} }
	outcomes := exchange(t, stream,
		verify(signed), verify(bare),
		verify(signed), &pb.Call{Request: &pb.Call_Receive{Receive: &pb.ReceiveRequest{Webhook: bare}}},
		verify(signed), &pb.Call{Request: &pb.Call_Enqueue{Enqueue: &pb.EnqueueRequest{Webhook: bare}}})
	for i, verdict := range []*pb.VerifyResponse{
		outcomes[1].GetVerify(), outcomes[3].GetReceive().GetVerification(), outcomes[5].GetEnqueue().GetVerification(),
	} {
		require.True(t, outcomes[2*i].GetVerify().GetValid())
		require.Equal(t, pb.Reason_REASON_MISSING_HEADER, verdict.GetReason())
	}
}

func TestUndecodableCallIsNotMade(t *testing.T) {
	f := newFixture(t)
	stream, err := f.Batch(t.Context())
	require.NoError(t, err)
	cutShort := []byte{0x7a, 9} // promises nine more bytes

	bad := claimCall("a")
	bad.GetClaimEvent().ProtoReflect().SetUnknown(cutShort)
	outcomes := exchange(t, stream, claimCall("b"), bad)
	require.Equal(t, claimed, outcomes[0].GetClaimEvent().GetStatus())
	require.Equal(t, "INVALID_ARGUMENT", outcomes[1].GetFailure().GetReason())

	nameless := claimCall("a") // its ID cannot be trusted, so only the stream can fail
	nameless.ProtoReflect().SetUnknown(cutShort)
	require.NoError(t, stream.Send(&pb.BatchRequest{Calls: []*pb.Call{nameless}}))
	require.NoError(t, stream.CloseSend())
	_, err = stream.Recv()
	requireFailure(t, err, codes.InvalidArgument, "INVALID_ARGUMENT")
	require.Equal(t, claimed, f.claim("ns", "a", time.Minute).GetStatus())
}

func TestBatchedCallsFailAlone(t *testing.T) {
	f := newFixture(t)
	stream, err := f.Batch(t.Context())
	require.NoError(t, err)
	verify := &pb.Call{Request: &pb.Call_Verify{Verify: f.signed("billing", `{"id":"a"}`)}}
	outcomes := exchange(t, stream, claimCall(""), claimCall("a"), &pb.Call{}, verify)

	require.EqualValues(t, codes.InvalidArgument, outcomes[0].GetFailure().GetCode())
	require.Contains(t, outcomes[0].GetFailure().GetMessage(), "event_id is empty")
	require.Equal(t, claimed, outcomes[1].GetClaimEvent().GetStatus())
	require.Equal(t, "INVALID_ARGUMENT", outcomes[2].GetFailure().GetReason())
	require.True(t, outcomes[3].GetVerify().GetValid())

	require.NoError(t, stream.CloseSend())
	_, err = stream.Recv()
	require.ErrorIs(t, err, io.EOF)
}

// The stream's client decodes by reflection, so one bad string in a reply would end it.
func TestStringThatIsNotUTF8FailsOnlyItsCall(t *testing.T) {
	const bad = "\xff"
	f := newFixture(t)
	stream, err := f.Batch(t.Context())
	require.NoError(t, err)
	send := func(call *pb.Call) *pb.Outcome {
		wire, err := (&pb.BatchRequest{Calls: []*pb.Call{call}}).MarshalVT()
		require.NoError(t, err)
		msg := &pb.BatchRequest{}
		msg.ProtoReflect().SetUnknown(wire)
		require.NoError(t, stream.Send(msg))
		reply, err := stream.Recv()
		require.NoError(t, err)
		return reply.GetOutcomes()[0]
	}
	claim := func(req *pb.ClaimEventRequest) *pb.Call {
		return &pb.Call{Request: &pb.Call_ClaimEvent{ClaimEvent: req}}
	}
	sign := func(req *pb.SignRequest) *pb.Call { return &pb.Call{Request: &pb.Call_Sign{Sign: req}} }
	enqueue := func(change func(*pb.VerifyRequest)) *pb.Call {
		webhook := f.signed("billing", `{"id":"a"}`)
		change(webhook)
		return &pb.Call{Request: &pb.Call_Enqueue{Enqueue: &pb.EnqueueRequest{Webhook: webhook, Namespace: "ns"}}}
	}
	for _, call := range []*pb.Call{
		claim(&pb.ClaimEventRequest{Namespace: bad, EventId: "a"}),
		claim(&pb.ClaimEventRequest{Namespace: "ns", EventId: bad}),
		claim(&pb.ClaimEventRequest{Namespace: "ns", EventId: "a", ClaimToken: bad}),
		sign(&pb.SignRequest{Provider: bad}),
		sign(&pb.SignRequest{Provider: "gitlab", Secrets: []string{bad}}),
		sign(&pb.SignRequest{Provider: "hmac-body", Secrets: []string{"s"}, Options: map[string]string{"prefix": bad}}),
		sign(&pb.SignRequest{Endpoint: "repo", EventId: bad}),
		enqueue(func(r *pb.VerifyRequest) { r.Endpoint = bad }),
		enqueue(func(r *pb.VerifyRequest) { r.Url = bad }),
		enqueue(func(r *pb.VerifyRequest) { r.Method = bad }),
	} {
		require.NotEmpty(t, send(call).GetFailure().GetReason(), "%v", call)
	}

	stray := enqueue(func(r *pb.VerifyRequest) { r.Headers[bad], r.Headers["X"] = "x", bad })
	require.True(t, send(stray).GetEnqueue().GetVerification().GetValid())
	require.Empty(t, f.event("ns", "a").GetHeaders())
}

func TestBatchSplitsLargeRepliesAndRefusesLargeMessages(t *testing.T) {
	f := newFixture(t)
	_, err := f.CompleteEvent(t.Context(), &pb.CompleteEventRequest{
		Namespace: "ns", EventId: "a", ClaimToken: f.claim("ns", "a", time.Hour).GetClaimToken(), Result: make([]byte, 64<<10),
	})
	require.NoError(t, err)
	calls := make([]*pb.Call, 1025)
	for i := range calls {
		calls[i] = claimCall("a")
	}
	stream, err := f.Batch(t.Context(), defaultReceiveLimit)
	require.NoError(t, err)
	for _, outcome := range exchange(t, stream, calls[:1024]...) {
		require.Len(t, outcome.GetClaimEvent().GetResult(), 64<<10)
	}

	require.NoError(t, stream.Send(&pb.BatchRequest{Calls: calls}))
	_, err = stream.Recv()
	requireFailure(t, err, codes.InvalidArgument, "INVALID_ARGUMENT")
}

func TestStopEndsOpenStreams(t *testing.T) {
	f := newFixture(t)
	stream, err := f.Batch(t.Context())
	require.NoError(t, err)
	exchange(t, stream, claimCall("a"))
	f.Stop()
	_, err = stream.Recv()
	requireFailure(t, err, codes.Unavailable, "SHUTTING_DOWN")
}
