package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/config"
)

func TestCheckDescribesAGoodConfig(t *testing.T) {
	t.Setenv("SECRET", "whsec_abc")
	path := saveFile(t, `
endpoints:
  repo: {provider: github, secrets: {env: SECRET}, sign: true}
  billing:
    provider: stripe
    secrets: [{env: SECRET, expires: 2999-01-01}, {id: old, env: SECRET, expires: 2020-01-01}]
`)
	want := result{stdout: `billing: stripe, secret "SECRET" until 2999-01-01T00:00:00Z, secret "old" (expired), tolerance 5m
repo: github, secret "SECRET", signs
The config is good: 2 endpoints, no callers, so anyone on loopback may call.
`}
	require.Equal(t, want, run(t, "check", path))
	require.Equal(t, want, run(t, "check", "--config", path))
	t.Setenv("HOOKSEAL_CONFIG", path)
	require.Equal(t, want, run(t, "check"))
}

func TestCheckFailsWithEveryMistake(t *testing.T) {
	path := saveFile(t, "endpoint: {}\nbacklog: {events: many}\n")
	got := run(t, "check", path)
	require.Equal(t, 1, got.status)
	require.Contains(t, got.stderr, path+":1: endpoint: unknown key; did you mean endpoints?\n"+path+":2: backlog.events: expected")
	require.Contains(t, run(t, "check").stderr, "name the file to check")
	require.Contains(t, run(t, "check", path+"x").stderr, "no such file")
}

func TestTokenPrintsAConfigThatAcceptsIt(t *testing.T) {
	got := run(t, "token")
	token := strings.TrimSuffix(got.stdout, "\n")
	require.Regexp(t, `^hookseal_\w{26}$`, token)
	require.NotContains(t, got.stderr, token)
	require.NotEqual(t, got.stdout, run(t, "token").stdout)

	_, snippet, _ := strings.Cut(got.stderr, "config file:")
	cfg, err := config.Load(saveFile(t, snippet), nil)
	require.NoError(t, err)
	require.Contains(t, cfg.Callers.Tokens, auth.HashOf(token))
}

func TestCheckSaysWhenAPublicURLIsNeeded(t *testing.T) {
	t.Setenv("SECRET", "whsec_abc")
	path := saveFile(t, `
endpoints:
  sms: {provider: twilio, secrets: {env: SECRET}, ingress: true}
  placed: {provider: twilio, secrets: {env: SECRET}, ingress: true, url: "https://example.com/sms"}
  received: {provider: twilio, secrets: {env: SECRET}}
  billing: {provider: stripe, secrets: {env: SECRET}, ingress: true}
`)
	got := output(t, "check", path)
	require.Contains(t, got, "ingress at /hooks/sms\n")
	require.Contains(t, got, "Twilio signs the URL of sms.")
	require.Equal(t, 1, strings.Count(got, "--public-url"))
	require.NotContains(t, output(t, "check", path, "--public-url", "https://example.com"), "--public-url")
	require.Contains(t, refusal(t, "check", path, "--public-url", "example.com"), "such as https://")
}

func TestAnEmptyFileIsAMistake(t *testing.T) {
	for _, text := range []string{"", "\n", "# endpoints:\n#   billing: {}\n"} {
		path := saveFile(t, text)
		require.Contains(t, refusal(t, "check", path), path+": the file is empty")
		// It would replace the endpoint by one with no provider and no secrets.
		require.Contains(t, refusal(t, "endpoints", "put", "shop", path), path+": the file is empty")
	}
	require.Contains(t, output(t, "check", saveFile(t, "endpoints: {}")), "The config is good: 0 endpoints")
}
