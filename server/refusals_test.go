package server_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

func TestARefusalNamesNoNamespaceBeyondTheCallersNames(t *testing.T) {
	f := newFixture(t)
	inline := f.stripeDelivery("", "whsec_inline", "a")
	inline.Provider, inline.Secrets = "stripe", []string{"whsec_inline"}
	_, err := f.Enqueue(t.Context(), &pb.EnqueueRequest{Namespace: "taken/hidden", Webhook: inline})
	require.NoError(t, err)
	f.put("shop", shopDefinition("whsec_shop")+"subscriptions: {hidden: {}}")
	f.postEvent("shop", "whsec_shop", "a")
	f.setCallers(caller("narrow", "admin, inbox, claim, manage", "shop, taken"))

	ctx := f.as("narrow")
	refused := func(want codes.Code) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			assert.Equal(t, want, status.Code(err), err)
			assert.NotContains(t, status.Convert(err).Message(), "hidden")
			assert.Contains(t, status.Convert(err).Message(), "caller's names")
		}
	}
	refused(codes.PermissionDenied)(f.EraseEvents(ctx, &pb.EraseEventsRequest{Endpoint: "shop", Filter: &pb.HistoryFilter{EventIds: []string{"a"}}}))
	refused(codes.PermissionDenied)(f.ReplayEvents(ctx, &pb.ReplayEventsRequest{Endpoint: "shop", RunId: "run"}))
	refused(codes.PermissionDenied)(f.ForgetEvent(ctx, &pb.ForgetEventRequest{Namespace: "shop", EventId: "a"}))
	refused(codes.FailedPrecondition)(f.DeleteEndpoint(ctx, &pb.DeleteEndpointRequest{Endpoint: "shop"}))
	refused(codes.FailedPrecondition)(f.PutEndpoint(ctx, &pb.PutEndpointRequest{Endpoint: "taken"}))
}
