package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/servertest"
)

// operated is a real server that commands reach through HOOKSEAL_ADDRESS.
type operated struct {
	*servertest.Server
	*client.Client
	t *testing.T
}

func operate(t *testing.T, adjust func(*server.Options)) operated {
	s := servertest.Start(t, servertest.Options{
		Config: "endpoints: {bank: {provider: gocardless, secrets: [{file: secret}], sign: true}}",
		Files:  map[string]string{"secret": "a secret"},
		Adjust: adjust,
	})
	t.Setenv("HOOKSEAL_ADDRESS", s.Addr)
	c, err := client.New(s.Addr, client.WithTimeout(time.Minute))
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return operated{s, c, t}
}

// enqueue takes each event's JSON.
func (o operated) enqueue(events ...string) {
	body := []byte(`{"events":[` + strings.Join(events, ",") + `]}`)
	signed, err := o.Sign(o.t.Context(), &pb.SignRequest{Endpoint: "bank", Body: body})
	require.NoError(o.t, err)
	signed.Headers["X-Note"] = "\x1b[31m"
	_, err = o.Enqueue(o.t.Context(), &pb.EnqueueRequest{Webhook: &pb.VerifyRequest{Endpoint: "bank", Headers: signed.GetHeaders(), Body: body}})
	require.NoError(o.t, err)
}

// kill fills an inbox that has nothing queued with dead letters, e0 and so on.
func (o operated) kill(n int) {
	events := make([]string, n)
	for i := range events {
		events[i] = fmt.Sprintf(`{"id":"e%d"}`, i)
	}
	o.enqueue(events...)
	for n > 0 {
		pulled, err := o.Pull(o.t.Context(), &pb.PullRequest{Namespace: "bank", MaxEvents: limit.Page, Lease: durationpb.New(time.Hour)})
		require.NoError(o.t, err)
		errs := make(chan error)
		for _, d := range pulled.GetDeliveries() {
			go func() {
				_, err := o.ReleaseEvent(o.t.Context(), &pb.ReleaseEventRequest{
					Namespace: "bank", EventId: d.GetEvent().GetEventId(), ClaimToken: d.GetClaimToken(), Permanent: true, Error: "no\n\x1b[2J",
				})
				errs <- err
			}()
		}
		for range pulled.GetDeliveries() {
			require.NoError(o.t, <-errs)
			n--
		}
	}
}

func (o operated) claim(id string) pb.ClaimStatus {
	resp, err := o.ClaimEvent(o.t.Context(), &pb.ClaimEventRequest{Namespace: "orders", EventId: id})
	require.NoError(o.t, err)
	return resp.GetStatus()
}

// output runs a command that should succeed.
func output(t *testing.T, args ...string) string {
	t.Helper()
	got := run(t, args...)
	require.Zero(t, got.status, got.stderr)
	return got.stdout
}

// refusal runs a command that should fail.
func refusal(t *testing.T, args ...string) string {
	t.Helper()
	got := run(t, args...)
	require.Equal(t, 1, got.status, got.stdout)
	return got.stderr
}

const anyTime = `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`

func TestStatusAndList(t *testing.T) {
	o := operate(t, nil)
	assert.Equal(t, "No inbox holds an event.\n", output(t, "status"))
	assert.Equal(t, `{"namespaces":[],"next_page_token":"","totals":{"inboxes":"0","backlog":"0","dead":"0"}}`+"\n", output(t, "status", "--json"))
	assert.Contains(t, run(t, "events", "list", "bank").stderr, `No such events in "bank"`)

	o.kill(2)
	o.enqueue(`{"id":"waiting"}`)
	assert.Regexp(t, `^NAMESPACE  QUEUED  PROCESSING  DEAD  OLDEST  LONGEST RUNNING\nbank       1       0           2     \d+s +-\n$`, output(t, "status"))
	assert.EqualValues(t, 2, gjson.Get(output(t, "status", "--json"), "namespaces.0.dead").Int())
	assert.Regexp(t, `^ID +STATE +ATTEMPTS +FIRST SEEN +DUE +LAST ERROR\nwaiting +queued +0 +`+anyTime+` +`+anyTime+` +-\n`+
		`(e\d +dead +1 +`+anyTime+` +`+anyTime+` +no\\n\\x1b\[2J\n){2}$`, output(t, "events", "list", "bank"))
	table := strings.Split(output(t, "events", "list", "bank"), "\n")
	assert.Equal(t, strings.Index(table[0], "LAST ERROR"), strings.LastIndex(table[1], "-"), "the columns line up")

	got := run(t, "events", "list", "bank", "--state", "dead", "--limit", "1", "--json")
	assert.Equal(t, 1, strings.Count(got.stdout, "\n"))
	assert.Equal(t, "EVENT_STATE_DEAD", gjson.Get(got.stdout, "state").String())
	assert.Empty(t, gjson.Get(got.stdout, "body").String())
	assert.Contains(t, got.stderr, "There are more")
	assert.Equal(t, "eyJpZCI6IndhaXRpbmcifQ==", gjson.Get(output(t, "events", "list", "bank", "--json", "--payload"), "body").String())
}

func TestShowPrintsASendersTextHarmlessly(t *testing.T) {
	const id, body = "a\u202e\u009bb\U000e0041", "{\"id\":\"a\u202e\u009bb\U000e0041\",\n\t\"é\":1}"
	operate(t, nil).enqueue(body)

	shown := output(t, "events", "show", "bank", id)
	assert.Regexp(t, `ID +a\\u202e\\u009bb\\U000e0041\nState +queued\n`, shown)
	assert.Regexp(t, `Header +X-Note: \\x1b\[31m\n`, shown)
	asJSON := output(t, "events", "show", "bank", id, "--json")
	assert.Equal(t, id, gjson.Get(asJSON, "event_id").String())
	for _, text := range []string{shown, asJSON, output(t, "events", "list", "bank"), refusal(t, id)} {
		assert.Equal(t, printableLines(text), text)
	}
	assert.Equal(t, body, output(t, "events", "show", "bank", id, "--body"))
}

func TestForget(t *testing.T) {
	o := operate(t, nil)
	o.claim("o1")
	assert.Regexp(t, `State +completed\n(?s:.*)Forgotten at +`+anyTime, output(t, "events", "show", "orders", "o1"))
	assert.Contains(t, refusal(t, "events", "show", "orders", "o1", "--body"), "only while its event is in the inbox")

	assert.Contains(t, output(t, "events", "forget", "orders", "o1"), "Forgot o1.")
	assert.Regexp(t, `^hookseal: no such event.*\(UNKNOWN_EVENT\)\n$`, refusal(t, "events", "forget", "orders", "o1"))
	assert.Equal(t, pb.ClaimStatus_CLAIM_STATUS_CLAIMED, o.claim("o1"))
}

func TestRedrive(t *testing.T) {
	operate(t, nil).kill(limit.Page + 5)
	assert.Equal(t, limit.Page+5, strings.Count(output(t, "events", "list", "bank", "--json", "--limit", "0"), "\n"))
	assert.Contains(t, refusal(t, "events", "redrive", "bank"), "--all")
	assert.Contains(t, refusal(t, "events", "redrive", "bank", "e1", "--all"), "--all")
	assert.Equal(t, "Would redrive 1,005 events.\n", output(t, "events", "redrive", "bank", "--all", "--dry-run"))
	assert.Equal(t, `{"count":1,"dry_run":true}`+"\n", output(t, "events", "redrive", "bank", "e1", "--dry-run", "--json"))
	assert.Equal(t, "Redrove 1 event.\n", output(t, "events", "redrive", "bank", "e1", "e1"))

	got := run(t, "events", "redrive", "bank", "e1", "e2", "e3,e4")
	assert.Equal(t, result{"Redrove 1 event.\n", got.stderr, 1}, got)
	assert.Contains(t, got.stderr, "found no dead event for 2 of the 3 IDs")

	assert.Equal(t, "Redrove 1,003 events.\n", output(t, "events", "redrive", "bank", "--all"))
	assert.Regexp(t, `bank +1005 +0 +0 `, output(t, "status"))
}

func TestDiscardingEverythingAsksFirst(t *testing.T) {
	o := operate(t, nil)
	o.kill(4)
	o.enqueue(`{"id":"waiting"}`)
	for _, answer := range []string{"", "\n", "no\n"} {
		got := runWithInput(t, answer, "events", "discard", "bank", "--all")
		assert.Equal(t, 1, got.status)
		assert.Regexp(t, `^Delete 4 events .*nothing was deleted`, got.stderr)
	}
	assert.Equal(t, "Would discard 4 events.\n", output(t, "events", "discard", "bank", "--all", "--dry-run"))
	assert.Equal(t, "Discarded 1 event.\n", output(t, "events", "discard", "bank", "e0"))
	assert.Equal(t, "Discarded 3 events.\n", runWithInput(t, " Y\r\n", "events", "discard", "bank", "--all").stdout)
	assert.Regexp(t, `bank +1 +0 +0 `, output(t, "status"))

	output(t, "events", "discard", "bank", "waiting")
	o.kill(2)
	assert.Equal(t, "Discarded 2 events.\n", output(t, "events", "discard", "bank", "--all", "--yes"))
}

func TestTokenFromVariableOrFile(t *testing.T) {
	token := auth.NewToken()
	t.Setenv("HOOKSEAL_ADDRESS", serveConfig(t, fmt.Sprintf(`callers: {me: {tokens: ["%s"], allow: [admin], names: ["*"]}}`, auth.HashOf(token))))
	assert.Contains(t, refusal(t, "status"), "UNAUTHENTICATED")
	assert.Equal(t, "ready\n", output(t, "health"))
	output(t, "status", "--token-file", saveFile(t, "\ufeff"+token+"\r\n"))

	t.Setenv("HOOKSEAL_TOKEN", token)
	output(t, "status")
	assert.Contains(t, refusal(t, "status", "--token-file", saveFile(t, "\n")), "is empty")
	mistaken := refusal(t, "status", "--token-file", filepath.Join(t.TempDir(), token))
	assert.Contains(t, mistaken, "no such file")
	assert.NotContains(t, mistaken, token)
}
