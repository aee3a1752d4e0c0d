package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/store/redisstore/redistest"
)

// shopDefinition is a Stripe endpoint with ingress.
func shopDefinition(secret string) string {
	return fmt.Sprintf("provider: stripe\ningress: true\nsecrets: [{value: %s}]\n", secret)
}

func (f *fixture) tryPut(name, definition string) error {
	_, err := f.PutEndpoint(f.t.Context(), &pb.PutEndpointRequest{Endpoint: name, Definition: definition})
	return err
}

func (f *fixture) put(name, definition string) *pb.PutEndpointResponse {
	f.t.Helper()
	resp, err := f.PutEndpoint(f.t.Context(), &pb.PutEndpointRequest{Endpoint: name, Definition: definition})
	require.NoError(f.t, err)
	return resp
}

// putOncePurged waits for a name's old data to be gone.
func (f *fixture) putOncePurged(name, definition string) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		err := f.tryPut(name, definition)
		if err == nil {
			return
		}
		requireFailure(f.t, err, codes.FailedPrecondition, "NAME_IN_USE")
		require.True(f.t, time.Now().Before(deadline), err)
	}
}

func (f *fixture) described(name string) *pb.Endpoint {
	f.t.Helper()
	resp, err := f.GetEndpoint(f.t.Context(), &pb.GetEndpointRequest{Endpoint: name})
	require.NoError(f.t, err)
	return resp.GetEndpoint()
}

func (f *fixture) deleteEndpoint(name string, force bool) error {
	_, err := f.DeleteEndpoint(f.t.Context(), &pb.DeleteEndpointRequest{Endpoint: name, Force: force})
	return err
}

// stripeDelivery is a delivery for an endpoint, signed with a secret.
func (f *fixture) stripeDelivery(endpoint, secret, id string) *pb.VerifyRequest {
	f.t.Helper()
	body := fmt.Appendf(nil, `{"id":%q}`, id)
	signed, err := f.Sign(f.t.Context(), &pb.SignRequest{Provider: "stripe", Secrets: []string{secret}, Body: body})
	require.NoError(f.t, err)
	return &pb.VerifyRequest{Endpoint: endpoint, Headers: signed.GetHeaders(), Body: body}
}

// postEvent returns the status with which the ingress port answers a Stripe event.
func (f *fixture) postEvent(endpoint, secret, id string) int {
	f.t.Helper()
	return f.deliver(f.stripeDelivery(endpoint, secret, id)).status
}

func TestTenantsTakeDeliveriesAtOnceAndStayApart(t *testing.T) {
	onEachStore(t, "", func(t *testing.T, f *fixture) {
		require.Equal(t, http.StatusNotFound, f.postEvent("shops/acme", "whsec_acme", "evt_1"))
		acme := f.put("shops/acme", shopDefinition("whsec_acme")).GetEndpoint()
		require.Equal(t, "/hooks/shops/acme", acme.GetIngressUrl())
		f.put("shops/bolt", `{"provider": "stripe", "ingress": true, "secrets": [{"value": "whsec_bolt"}]}`)

		require.Equal(t, http.StatusOK, f.postEvent("shops/acme", "whsec_acme", "evt_1"))
		require.NotEqual(t, http.StatusOK, f.postEvent("shops/bolt", "whsec_acme", "forged"))
		require.Equal(t, http.StatusOK, f.postEvent("shops/bolt", "whsec_bolt", "evt_1"))
		require.Equal(t, http.StatusNotFound, f.postEvent("shops", "whsec_acme", "evt_1"))
		_, err := f.Enqueue(t.Context(), &pb.EnqueueRequest{Webhook: f.stripeDelivery("shops/acme", "whsec_acme", "evt_2"), Namespace: "shops/bolt/eu"})
		requireFailure(t, err, codes.PermissionDenied, "NAMESPACE_RESERVED")
		f.requireMetrics(`events_total{status="new",webhook_endpoint="shops"} 2`)
		require.NotContains(t, scrape(t, f.Server), "acme")

		f.Restart()
		require.Equal(t, http.StatusOK, f.postEvent("shops/acme", "whsec_acme", "evt_1"))
		require.Equal(t, []string{"evt_1", "evt_1"}, idsOf(f.take("shops/*", 9, 0)))
	})
}

func TestDeletingAnEndpointPurgesItBeforeItsNameIsFree(t *testing.T) {
	onEachStore(t, "", func(t *testing.T, f *fixture) {
		t.Parallel()
		definition := shopDefinition("whsec_old") + "subscriptions: {ledger: {}}"
		for _, name := range []string{"shops/acme", "shops/acme2", "solo/only"} {
			f.put(name, definition)
			require.Equal(t, http.StatusOK, f.postEvent(name, "whsec_old", "done"))
			require.NoError(t, f.succeed(f.take(name+"/ledger", 1, 0)[0]))
			require.Equal(t, http.StatusOK, f.postEvent(name, "whsec_old", "queued"))
		}
		_, err := f.PauseSubscription(t.Context(), &pb.PauseSubscriptionRequest{Endpoint: "shops/acme", Subscription: "ledger"})
		require.NoError(t, err)

		requireFailure(t, f.deleteEndpoint("shops/acme", false), codes.FailedPrecondition, "NOT_EMPTY")
		require.NoError(t, f.deleteEndpoint("solo/only", true))
		require.NoError(t, f.deleteEndpoint("shops/acme", true))
		requireFailure(t, f.tryPut("shops/acme", definition), codes.FailedPrecondition, "NAME_IN_USE")
		require.Equal(t, http.StatusNotFound, f.postEvent("shops/acme", "whsec_old", "late"))
		require.Empty(t, f.take("solo/*", 9, 0), "a deleted endpoint's events reached a worker")
		requireFailure(t, f.deleteEndpoint("shops/acme", true), codes.NotFound, "UNKNOWN_ENDPOINT")

		f.Restart() // The purge goes on.
		f.putOncePurged("shops/acme", definition)
		require.Nil(t, f.described("shops/acme").GetSubscriptions()[0].GetPause())
		for name, entries := range map[string]int{"shops/acme": 0, "shops/acme2": 2} {
			history, err := pb.NewHistoryServiceClient(f.Conn).SearchHistory(t.Context(), &pb.SearchHistoryRequest{Endpoint: name})
			require.NoError(t, err)
			require.Len(t, history.GetEntries(), entries, name)
		}
		require.Equal(t, http.StatusOK, f.postEvent("shops/acme", "whsec_old", "done"))
		require.Equal(t, []string{"done"}, idsOf(f.take("shops/acme/ledger", 9, 0)))
		require.Equal(t, http.StatusOK, f.postEvent("shops/acme2", "whsec_old", "done"))
		require.Equal(t, []string{"queued"}, idsOf(f.take("shops/acme2/ledger", 9, 0)))
		f.putOncePurged("solo", definition) // The group went with its last tenant.
	})
}

func TestAPurgeKeepsTheIDsThatMustStayDuplicates(t *testing.T) {
	onEachStore(t, "", func(t *testing.T, f *fixture) {
		t.Parallel()
		earlier := []string{"gone", "gone/eu", "gone/ledger", "stays/ledger"}
		for _, namespace := range earlier {
			require.NoError(t, f.complete(f.claim(namespace, "theirs", time.Minute)))
		}
		f.put("stays", shopDefinition("whsec_shop"))
		_, err := f.Enqueue(t.Context(), &pb.EnqueueRequest{Webhook: f.stripeDelivery("stays", "whsec_shop", "enqueued"), Namespace: "stays/ledger"})
		require.NoError(t, err)
		require.NoError(t, f.succeed(f.take("stays/ledger", 1, time.Minute)[0]))
		require.NoError(t, f.complete(f.claim("stays/ledger", "before the subscription", time.Minute)))
		definition := shopDefinition("whsec_shop") + "subscriptions: {ledger: {}}"
		for _, name := range []string{"gone", "stays"} {
			f.put(name, definition)
			require.Equal(t, http.StatusOK, f.postEvent(name, "whsec_shop", "own"))
			require.Equal(t, []string{"own"}, f.drain(name+"/ledger"))
		}
		require.NoError(t, f.deleteEndpoint("gone", false))
		require.Equal(t, http.StatusOK, f.postEvent("stays", "whsec_shop", "unhandled"))
		_, err = f.DeleteSubscription(t.Context(), &pb.DeleteSubscriptionRequest{Endpoint: "stays", Subscription: "ledger", Force: true})
		require.NoError(t, err)
		f.putOncePurged("gone", definition)
		f.putOncePurged("stays", definition)

		for _, namespace := range earlier {
			require.Equal(t, pb.EventState_EVENT_STATE_COMPLETED, f.event(namespace, "theirs").GetState())
		}
		for namespace, id := range map[string]string{"gone": "own", "gone/ledger": "own", "stays/ledger": "unhandled"} {
			_, err := f.GetEvent(t.Context(), &pb.GetEventRequest{Namespace: namespace, EventId: id})
			requireFailure(t, err, codes.NotFound, "UNKNOWN_EVENT")
		}
		for _, id := range []string{"before the subscription", "enqueued", "own"} {
			require.Equal(t, pb.EventState_EVENT_STATE_COMPLETED, f.event("stays/ledger", id).GetState())
		}
		require.Equal(t, http.StatusOK, f.postEvent("stays", "whsec_shop", "own"))
		require.Empty(t, f.drain("stays/ledger"), "the sender's repeat was handled again")
	})
}

func TestSubscriptionsChangeOneAtATime(t *testing.T) {
	f := newFixture(t)
	f.put("shop", shopDefinition("whsec_shop"))
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() {
			_, err := f.PutSubscription(t.Context(), &pb.PutSubscriptionRequest{Endpoint: "shop", Subscription: fmt.Sprint("s", i)})
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	require.Len(t, f.put("shop", shopDefinition("whsec_shop")).GetEndpoint().GetSubscriptions(), 8, "a definition without the key keeps them")
	require.Equal(t, http.StatusOK, f.postEvent("shop", "whsec_shop", "one"))

	requireFailure(t, f.tryPut("shop", shopDefinition("whsec_shop")+"subscriptions: {}"), codes.FailedPrecondition, "NOT_EMPTY")
	remove := &pb.DeleteSubscriptionRequest{Endpoint: "shop", Subscription: "s0"}
	_, err := f.DeleteSubscription(t.Context(), remove)
	requireFailure(t, err, codes.FailedPrecondition, "NOT_EMPTY")
	remove.Force = true
	_, err = f.DeleteSubscription(t.Context(), remove)
	require.NoError(t, err)
	_, err = f.DeleteSubscription(t.Context(), remove)
	requireFailure(t, err, codes.NotFound, "UNKNOWN_SUBSCRIPTION")

	again := f.described("shop").GetDefinition() + "  s0: {}\n"
	requireFailure(t, f.tryPut("shop", again), codes.FailedPrecondition, "NAME_IN_USE")
	f.putOncePurged("shop", again)
	require.Empty(t, f.take("shop/s0", 9, 0))
	require.Len(t, f.take("shop/s1", 9, 0), 1)
}

func TestANameHasOneUse(t *testing.T) {
	f := newFixture(t)
	f.put("shops/acme", "")
	f.put("solo", "")
	inline := f.stripeDelivery("", "whsec_inline", "one")
	inline.Provider, inline.Secrets = "stripe", []string{"whsec_inline"}
	_, err := f.Enqueue(t.Context(), &pb.EnqueueRequest{Namespace: "shops/taken", Webhook: inline})
	require.NoError(t, err)
	for _, name := range []string{"shops", "solo/tenant", "billing/tenant", "shops/taken"} {
		requireFailure(t, f.tryPut(name, ""), codes.FailedPrecondition, "NAME_IN_USE")
	}
	for _, name := range []string{"", "a/b/c", "a/", "/a", "a b", "a/*", "a/..", "\x00pauses", strings.Repeat("a", 257)} {
		requireFailure(t, f.tryPut(name, ""), codes.InvalidArgument, "INVALID_ARGUMENT")
	}
	requireFailure(t, f.tryPut("billing", ""), codes.FailedPrecondition, "READ_ONLY")
	requireFailure(t, f.deleteEndpoint("billing", true), codes.FailedPrecondition, "READ_ONLY")

	for _, name := range []string{"shops", "solo"} {
		f.write("hookseal.yaml", fmt.Sprintf("endpoints: {%s: {provider: stripe, secrets: [{file: secret}]}}", name))
		require.ErrorContains(t, f.Reload(), "made at run time")
	}
	billing := f.described("billing")
	require.True(t, billing.GetFromFile())
	require.Equal(t, "provider: stripe\nsecrets:\n  - id: secret\nsign: true\n", billing.GetDefinition())
}

func TestIfVersionRefusesALostUpdate(t *testing.T) {
	f := newFixture(t)
	for _, step := range []struct {
		version uint64
		want    codes.Code
	}{{1, codes.FailedPrecondition}, {0, codes.OK}, {0, codes.FailedPrecondition}, {1, codes.OK}, {1, codes.FailedPrecondition}} {
		_, err := f.PutEndpoint(t.Context(), &pb.PutEndpointRequest{Endpoint: "shop", IfVersion: &step.version})
		require.Equal(t, step.want, status.Code(err))
	}
}

func TestAnEndpointsOldSecretWorksUntilItExpires(t *testing.T) {
	f := newFixture(t)
	f.put("shop", shopDefinition("whsec_first"))
	rotated, err := f.RotateSecret(t.Context(), &pb.RotateSecretRequest{Endpoint: "shop", Value: "whsec_second"})
	require.NoError(t, err)
	require.WithinDuration(t, time.Now().Add(24*time.Hour), rotated.GetSecrets()[1].GetExpiresAt().AsTime(), time.Minute)
	f.put("shop", f.described("shop").GetDefinition())
	require.Equal(t, http.StatusOK, f.postEvent("shop", "whsec_first", "one"))
	require.Equal(t, http.StatusOK, f.postEvent("shop", "whsec_second", "two"))

	rotated, err = f.RotateSecret(t.Context(), &pb.RotateSecretRequest{Endpoint: "shop", KeepOld: durationpb.New(0)})
	require.NoError(t, err)
	require.Len(t, rotated.GetSecrets(), 1)
	require.NotEqual(t, http.StatusOK, f.postEvent("shop", "whsec_second", "three"))
	require.Equal(t, http.StatusOK, f.postEvent("shop", rotated.GetGeneratedSecret().GetValue(), "three"))
}

func TestServersOnOneStoreFollowEachOthersChanges(t *testing.T) {
	url := redistest.Start(t, redistest.Redis).URL()
	a, b := fixtureOn(t, "", url), fixtureOn(t, "", url)
	answers := func(secret string, want int) {
		require.Eventually(t, func() bool { return b.postEvent("shops/acme", secret, "one") == want }, time.Minute, 20*time.Millisecond)
	}
	a.put("shops/acme", shopDefinition("whsec_first"))
	answers("whsec_first", http.StatusOK)
	a.put("shops/acme", shopDefinition("whsec_second"))
	answers("whsec_second", http.StatusOK)

	var callers sync.WaitGroup
	for i, f := range []*fixture{a, b, a, b, a, b} {
		callers.Go(func() {
			_, err := f.PutSubscription(t.Context(), &pb.PutSubscriptionRequest{Endpoint: "shops/acme", Subscription: fmt.Sprint("s", i)})
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	require.Len(t, b.described("shops/acme").GetSubscriptions(), 6)
	require.NoError(t, a.deleteEndpoint("shops/acme", true))
	answers("whsec_second", http.StatusNotFound)
}

func TestEndpointsOfTheFileAndOfRunTimeAreListedInOneOrder(t *testing.T) {
	f := newFixture(t)
	f.reconfigure("endpoints: {b: {provider: stripe, secrets: [{file: secret}]}, d: {provider: stripe, secrets: [{file: secret}]}}")
	for _, name := range []string{"e", "c/2", "a", "c/1", "c/3"} {
		f.put(name, shopDefinition("whsec_listed"))
	}
	_, err := f.DeleteEndpoint(t.Context(), &pb.DeleteEndpointRequest{Endpoint: "c/2"})
	require.NoError(t, err)
	pages := func(prefix string) (pages []string) {
		for req := (&pb.ListEndpointsRequest{Prefix: prefix, PageSize: 2}); pages == nil || req.PageToken != ""; {
			page, err := f.ListEndpoints(t.Context(), req)
			require.NoError(t, err)
			var names []string
			for _, e := range page.GetEndpoints() {
				names = append(names, e.GetName())
			}
			pages, req.PageToken = append(pages, fmt.Sprint(names)), page.GetNextPageToken()
		}
		return pages
	}
	require.Equal(t, []string{"[a b]", "[c/1 c/3]", "[d e]"}, pages(""))
	require.Equal(t, []string{"[c/1 c/3]"}, pages("c/*"))
}

// With more than a page of endpoints, the server answers before it has read them all.
func TestManyEndpointsServeRightAfterARestart(t *testing.T) {
	f := newFixture(t)
	names := make([]string, limit.Page+100)
	var callers sync.WaitGroup
	for i := range names {
		names[i] = fmt.Sprintf("shops/%04d", i)
		callers.Go(func() { assert.NoError(t, f.tryPut(names[i], shopDefinition("whsec_many"))) })
	}
	callers.Wait()
	delivery := f.stripeDelivery(names[limit.Page], "whsec_many", "one")
	f.Restart()
	require.Equal(t, http.StatusOK, f.deliver(delivery).status)

	f.setCallers(caller("some", "manage", `"shops/0*", billing`))
	var listed []string
	for req := (&pb.ListEndpointsRequest{Prefix: "shops/*", PageSize: 300}); ; {
		page, err := f.ListEndpoints(f.as("some"), req)
		require.NoError(t, err)
		for _, e := range page.GetEndpoints() {
			listed = append(listed, e.GetName())
		}
		if req.PageToken = page.GetNextPageToken(); req.PageToken == "" {
			break
		}
	}
	require.True(t, slices.Equal(names[:1000], listed))
}

func TestAnEndpointWhoseProviderIsGoneAsksSendersToRetry(t *testing.T) {
	f := newFixture(t)
	f.reconfigure(`providers: {own: {name: Own, secret: {help: any}, signature: {from: "header:X-Sig", encoding: hex}, signed: "{body}"}}`)
	f.put("shop", "{provider: own, ingress: true, secrets: [{value: own-secret}]}")
	f.reconfigure("endpoints: {}")
	require.Equal(t, http.StatusServiceUnavailable, f.postEvent("shop", "whsec_shop", "one"))
	require.Contains(t, f.described("shop").GetProblem(), "provider")
	f.put("shop", shopDefinition("whsec_shop"))
	require.Equal(t, http.StatusOK, f.postEvent("shop", "whsec_shop", "one"))
}
