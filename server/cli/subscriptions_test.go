package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

func TestStatusShowsPausesAndBlockedKeys(t *testing.T) {
	o := operate(t, nil)
	config := `endpoints: {bank: {provider: gocardless, secrets: [{file: secret}], sign: true, subscriptions: {a: {order_by: "json:key"}, b: {}}}}`
	require.NoError(t, os.WriteFile(filepath.Join(o.Dir, "hookseal.yaml"), []byte(config), 0o600))
	require.NoError(t, o.Reload())
	o.enqueue(`{"id":"first","key":"k"}`, `{"id":"second","key":"k"}`)
	pulled, err := o.Pull(t.Context(), &pb.PullRequest{Namespace: "bank/a", Wait: durationpb.New(time.Minute)})
	require.NoError(t, err)
	_, err = o.ReleaseEvent(t.Context(), &pb.ReleaseEventRequest{
		Namespace: "bank/a", EventId: "first", ClaimToken: pulled.GetDeliveries()[0].GetClaimToken(), Permanent: true,
	})
	require.NoError(t, err)

	assert.Contains(t, output(t, "subscriptions", "pause", "bank/b", "--reason", "a\x1bdeploy"), "Paused bank/b.")
	status := output(t, "status")
	assert.Regexp(t, `DEAD +WAITING +BLOCKED +SUBSCRIPTION .*\nbank/a +0 +0 +1 +1 +1 +pull .*\nbank/b +2 +0 +0 +0 +0 +paused `, status)
	assert.Contains(t, status, "bank/a: key k is blocked by the dead event first\n")
	assert.Regexp(t, `bank/b has been paused since `+anyTime+`: a\\x1bdeploy\n`, status)
	assert.Regexp(t, `\nOrdering key +k\nState +waiting\nAttempts +0\nFirst seen +`+anyTime+`\nRequest `, output(t, "events", "show", "bank/a", "second"))

	assert.Equal(t, "Resumed bank/b.\n", output(t, "subscriptions", "resume", "bank", "b"))
	assert.NotContains(t, output(t, "status"), "paused")
	assert.Contains(t, refusal(t, "subscriptions", "pause", "bank"), "as in billing/ledger")
	assert.Contains(t, refusal(t, "subscriptions", "pause", "bank/c"), "UNKNOWN_SUBSCRIPTION")

	first := run(t, "status", "--limit", "1")
	assert.NotContains(t, first.stdout, "bank/b")
	assert.Contains(t, first.stderr, `--after "bank/a"`)
	assert.NotContains(t, output(t, "status", "--after", "bank/a"), "bank/a")
	assert.NotContains(t, output(t, "status", "bank/b"), "bank/a")
}
