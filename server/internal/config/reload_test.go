package config

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/reload"
)

const thirdSecret = "whsec_M1n2B3v4C5x6Z7l8K9j0H1g2F3d4S5a6"

func running(t *testing.T, text string) *reload.Value[Config] {
	t.Helper()
	write(t, "h.yaml", text)
	live, err := reload.New(Loader("h.yaml", nil), func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	return live
}

// teams is a config whose endpoint a has the given secrets, beside an endpoint b.
func teams(secrets string) string {
	return "endpoints:\n  a: {provider: stripe, secrets: [" + secrets + "]}\n  b: {provider: stripe, secrets: {file: b.secret}}\n"
}

func TestABrokenSecretFailsOnlyItsOwnEndpoint(t *testing.T) {
	const both = "{file: new.secret}, {file: old.secret}"
	for name, c := range map[string]struct {
		secrets, newFile string
		accepted         [2]bool // the new secret and the old
	}{
		"emptied":                        {both, "", [2]bool{true, true}},
		"malformed":                      {both, "sk_live_abc123", [2]bool{true, true}},
		"deleted":                        {both, "-", [2]bool{true, true}},
		"moved to nowhere":               {"{file: gone.secret}", newSecret, [2]bool{true, true}},
		"while another is withdrawn":     {"{file: new.secret}", "", [2]bool{true, false}},
		"while it is given an expiry":    {"{file: new.secret, expires: 2020-01-01}, {file: old.secret}", "", [2]bool{false, true}},
		"added while another is dropped": {"{file: new.secret}, {env: UNSET}", newSecret, [2]bool{true, false}},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t)
			write(t, "new.secret", newSecret)
			write(t, "b.secret", oldSecret)
			live := running(t, teams(both))

			write(t, "h.yaml", teams(c.secrets))
			write(t, "b.secret", thirdSecret)
			if write(t, "new.secret", c.newFile); c.newFile == "-" {
				_ = os.Remove("new.secret")
			}
			for range 2 { // the second falls back on what the first kept
				if err := live.Reload(); err == nil || !strings.HasPrefix(err.Error(), "h.yaml:2: endpoints.a.secrets[") {
					t.Fatal(err)
				}
				a, b := live.Get().Endpoints["a"], live.Get().Endpoints["b"]
				expect(t, "accepted", [2]bool{keyID(t, a, newSecret) != "", keyID(t, a, oldSecret) != ""}, c.accepted)
				expect(t, "the other team's change", keyID(t, b, thirdSecret), "b.secret")
				expect(t, "stale", fmt.Sprint(live.Get().Stale, live.Failed()), "[a] false")
			}

			write(t, "h.yaml", teams(both))
			write(t, "new.secret", thirdSecret)
			expect(t, "error once mended", live.Reload(), nil)
			expect(t, "stale once mended", len(live.Get().Stale), 0)
			expect(t, "mended secret", keyID(t, live.Get().Endpoints["a"], thirdSecret), "new.secret")
		})
	}
}

func TestAFailedTemplateKeepsTheLastGoodSecret(t *testing.T) {
	inFolder(t)
	const config = "endpoints: {a: {provider: github, secrets: {file: a.secret}}}"
	write(t, "a.secret", "literal:null\n")
	live := running(t, config)
	expect(t, "a secret that is marked as meant", keyID(t, live.Get().Endpoints["a"], "literal:null"), "a.secret")
	write(t, "a.secret", oldSecret)
	require.NoError(t, live.Reload())

	for text, cause := range map[string]string{
		"<no value>": "placeholder", "null": "placeholder", "${SECRET}": "placeholder",
		"# Managed by Ansible\n" + newSecret: "comment", newSecret + " ": "space",
	} {
		write(t, "a.secret", text+"\n")
		require.ErrorContains(t, live.Reload(), cause)
		a := live.Get().Endpoints["a"]
		expect(t, "the last good secret", keyID(t, a, oldSecret), "a.secret")
		expect(t, "the file's text", keyID(t, a, "literal:"+text), "")
		require.Contains(t, problem(t, config), cause, "at start")
	}
}

func TestANewEndpointWaitsForItsSecret(t *testing.T) {
	inFolder(t)
	write(t, "b.secret", oldSecret)
	live := running(t, "")
	write(t, "h.yaml", teams("{file: gone.secret}"))
	err := live.Reload()
	if c := live.Get(); err == nil || c.Endpoints["a"] != nil || c.Endpoints["b"] == nil || len(c.Stale) != 1 {
		t.Fatal(err, live.Get())
	}
}

func TestANewProviderWaitsForItsSecret(t *testing.T) {
	inFolder(t)
	write(t, "a.secret", "not base64!")
	live := running(t, "endpoints: {a: {provider: github, secrets: {file: a.secret}}}")
	before := live.Get().Endpoints["a"]
	write(t, "h.yaml", "endpoints: {a: {provider: standard-webhooks, secrets: {file: a.secret}}}")
	expect(t, "failed", live.Reload() != nil, true)
	expect(t, "endpoint", live.Get().Endpoints["a"], before)
}

func TestABrokenConfigKeepsTheLastGoodOne(t *testing.T) {
	inFolder(t)
	live := running(t, sample)
	good := live.Get()
	for text, want := range map[string]string{
		"":                 "the file is empty",
		"endpoints: [":     "not valid YAML",
		sample + "oops: 1": "unknown key",
		"endpoints: {}":    "callers: missing, which would let anyone call",
	} {
		write(t, "h.yaml", text)
		if err := live.Reload(); err == nil || !strings.Contains(err.Error(), want) || live.Get() != good || !live.Failed() {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAFileThatIsEmptiedKeepsWhateverTheLastOneSet(t *testing.T) {
	inFolder(t)
	live := running(t, "# Nothing yet.\n")
	require.NoError(t, live.Reload(), "a file that was empty from the start loses nothing")
	write(t, "h.yaml", "history: {bytes: 50GiB}")
	require.NoError(t, live.Reload())
	good := live.Get()
	for _, text := range []string{"", "# Nothing yet.\n", "---\n"} {
		write(t, "h.yaml", text)
		require.ErrorContains(t, live.Reload(), "the file is empty")
		require.Same(t, good, live.Get())
	}
	write(t, "h.yaml", "endpoints: {}")
	require.NoError(t, live.Reload())
}
