package server_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/servertest"
)

func TestARefusalTellsNothingOfNamespacesBeyondTheCallersNames(t *testing.T) {
	f := fixtureOf(t, servertest.Options{Config: `
backlog: {events: 1}
endpoints:
  billing: {provider: stripe, secrets: [{file: secret}]}
  shop: {backlog: {events: 100}, subscriptions: {ledger: {backlog: {events: 1}}}}
callers:
` + caller("all", allGrants, `"*"`) + caller("narrow", allGrants, `teams, teams/b, billing/eu, shop`)})
	enqueue := func(token, namespace string) error {
		body := []byte(`{"id":"` + rand.Text() + `"}`)
		signed, err := f.Sign(f.as("all"), &pb.SignRequest{Provider: "stripe", Secrets: []string{"whsec_inline"}, Body: body})
		require.NoError(t, err)
		_, err = f.Enqueue(f.as(token), &pb.EnqueueRequest{Namespace: namespace, Webhook: &pb.VerifyRequest{
			Provider: "stripe", Secrets: []string{"whsec_inline"}, Headers: signed.GetHeaders(), Body: body,
		}})
		return err
	}
	publish := func(token string) error {
		_, err := f.Publish(f.as(token), &pb.PublishRequest{Endpoint: "shop", EventType: "t", EventId: rand.Text()})
		return err
	}
	require.NoError(t, enqueue("all", "teams/a"))
	require.NoError(t, publish("all"))
	f.Restart() // The sizes of the other inboxes are counted afresh.

	for _, c := range []struct {
		call           func(token string) error
		code           codes.Code
		reason, detail string
	}{
		{func(token string) error { return enqueue(token, "teams/b") }, codes.ResourceExhausted, "BACKLOG_FULL", `"teams" is full, with 1 events`},
		{func(token string) error { return enqueue(token, "teams") }, codes.ResourceExhausted, "BACKLOG_FULL", `"teams" is full, with 1 events`},
		{publish, codes.ResourceExhausted, "BACKLOG_FULL", `"shop/ledger" is full, with 1 events`},
		{func(token string) error { return enqueue(token, "billing/eu") }, codes.PermissionDenied, "NAMESPACE_RESERVED", `endpoint "billing"`},
	} {
		err := c.call("narrow")
		requireFailure(t, err, c.code, c.reason)
		require.NotRegexp(t, `\d|ledger|"teams"|"billing"`, status.Convert(err).Message())
		require.ErrorContains(t, c.call("all"), c.detail)
	}
}
