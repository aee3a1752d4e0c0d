package config

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

const (
	newSecret = "whsec_Q1w2E3r4T5y6U7i8O9p0A1s2D3f4G5h6"
	oldSecret = "whsec_Z9x8C7v6B5n4M3l2K1j0H9g8F7d6S5a4"
)

var tokenHash = auth.HashOf("a token").String()

var sample = `# A comment.
backlog: {events: 1_000}
endpoints:
  billing: &billing
    provider: stripe
    secrets:
      - env: STRIPE_SECRET
      - {id: old, file: old.secret, expires: 2099-02-01T00:00:00Z}
    tolerance: 10m
    ttl: 1d12h
    retry: {attempts: 3, max: 1s}
    backlog: {bytes: 1.5GiB}
  refunds:
    <<: *billing
    ttl: 30d
  outbound:
    provider: house
    secrets: {file: old.secret}
    sign: yes
callers:
  shop:
    tokens: ["` + tokenHash + `"]
    certificates: [spiffe://prod/shop]
    allow: [verify, claim]
    names: [billing, "billing/*"]
providers:
  house:
    signature: {from: "header:X-House"}
    signed: "{body}"
`

// inFolder moves the test to a folder that holds the sample's secrets.
func inFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("STRIPE_SECRET", newSecret)
	write(t, "old.secret", oldSecret+"\n")
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	write(t, "h.yaml", text)
	c, err := Load("h.yaml", nil)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// keyID returns the ID under which an endpoint accepts a secret, or "" if it does not.
func keyID(t *testing.T, e *Endpoint, secret string) string {
	t.Helper()
	now, request := time.Now(), scheme.Request{Body: []byte(`{"id":"evt_1"}`)}
	sender, err := e.Scheme.Provider().Bind(scheme.Settings{Secrets: []scheme.Secret{scheme.NewSecret("", secret, time.Time{})}})
	if err != nil {
		t.Fatal(err)
	}
	signed, err := sender.Sign(request, "", now, now)
	if err != nil {
		t.Fatal(err)
	}
	request.Headers = signed.Headers
	result, err := e.Scheme.Verify(t.Context(), request, scheme.Clock{Now: now})
	if err != nil {
		t.Fatal(err)
	}
	if !result.Valid() {
		return ""
	}
	return result.KeyID
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// saved lists the ways in which editors save the same text.
var saved = map[string]func(string) string{
	"plain":            func(s string) string { return s },
	"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
	"BOM":              func(s string) string { return "\ufeff" + s },
	"no final newline": strings.TrimSpace,
	"UTF-16": func(s string) string {
		var b []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
			b = append(b, byte(unit), byte(unit>>8))
		}
		return string(b)
	},
}

func TestTheSampleLoadsHoweverItWasSaved(t *testing.T) {
	for name, save := range saved {
		t.Run(name, func(t *testing.T) {
			inFolder(t)
			write(t, "old.secret", save(oldSecret+"\n"))
			c := mustLoad(t, save(sample))
			billing, refunds, outbound := c.Endpoints["billing"], c.Endpoints["refunds"], c.Endpoints["outbound"]
			expect(t, "variable's ID", keyID(t, billing, newSecret), "STRIPE_SECRET")
			expect(t, "given ID", keyID(t, billing, oldSecret), "old")
			expect(t, "file's ID", keyID(t, outbound, oldSecret), "old.secret")
			expect(t, "ttl", billing.TTL, 36*time.Hour)
			expect(t, "unset ttl", outbound.TTL, 0)
			expect(t, "ttl beside a merge", refunds.TTL, 720*time.Hour)
			expect(t, "merged tolerance", refunds.Scheme.Window(), 10*time.Minute)
			expect(t, "retry", billing.Retry, event.Retry{Attempts: 3, Base: time.Second, Max: time.Second})
			expect(t, "default retry", outbound.Retry, event.DefaultRetry)
			expect(t, "backlog", billing.Backlog, Backlog{1000, 3 << 29})
			expect(t, "default backlog", outbound.Backlog, Backlog{1000, 8 << 30})
			expect(t, "sign", [2]bool{billing.Sign, outbound.Sign}, [2]bool{false, true})
			shop := c.Callers.Tokens[auth.HashOf("a token")]
			expect(t, "certificate", c.Callers.Certificates["spiffe://prod/shop"], shop)
			expect(t, "rights", [4]bool{shop.Has(auth.Claim), shop.Has(auth.Sign), shop.MayUse("billing/eu"), shop.MayUse("refunds")},
				[4]bool{true, false, true, false})
		})
	}
}

func TestNoFileIsTheEmptyConfig(t *testing.T) {
	c, err := Load("", nil)
	if err != nil || c.Callers != nil || len(c.Endpoints) > 0 || c.Catalog != scheme.Builtin() {
		t.Fatal(c, err)
	}
	expect(t, "backlog", c.Backlog, Backlog{10_000_000, 8 << 30})
}

func TestCallersLeftEmptyAdmitNobody(t *testing.T) {
	inFolder(t)
	for _, text := range []string{"callers:\n", "callers: {}\n"} {
		if mustLoad(t, text).Callers == nil {
			t.Errorf("%q lets anyone in", text)
		}
	}
}

func TestSecretFilesAreFoundBesideTheConfig(t *testing.T) {
	inFolder(t)
	write(t, "h.yaml", sample)
	folder, _ := os.Getwd()
	t.Chdir(t.TempDir())
	if _, err := Load(folder+"/h.yaml", nil); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkLoad10000Endpoints(b *testing.B) {
	b.Chdir(b.TempDir())
	var text strings.Builder
	text.WriteString("endpoints:\n")
	for i := range 10_000 {
		fmt.Fprintf(&text, "  shop-%d:\n    provider: stripe\n    secrets: [{file: %[1]d.secret}]\n", i)
		_ = os.WriteFile(fmt.Sprint(i, ".secret"), []byte(newSecret), 0o600)
	}
	_ = os.WriteFile("h.yaml", []byte(text.String()), 0o600)
	for b.Loop() {
		if _, err := Load("h.yaml", nil); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnEmptyListReplacesAnInheritedOne(t *testing.T) {
	inFolder(t)
	c := mustLoad(t, `providers:
  base: {like: hmac-body, variants: [{signature: {from: "header:X-Old"}}]}
  same: {like: base, variants: , signature: {accept: }}
  no-variants: {like: base, variants: []}
  no-prefixes: {like: base, signature: {accept: []}}
`)
	mac := hmac.New(sha256.New, []byte(newSecret))
	signature := fmt.Sprintf("%x", mac.Sum(nil))
	for id, want := range map[string][3]bool{
		"same":        {true, true, true},
		"no-variants": {true, false, true},
		"no-prefixes": {true, true, false},
	} {
		provider, err := c.Catalog.Get(id)
		if err != nil {
			t.Fatal(err)
		}
		s, err := provider.Bind(scheme.Settings{Secrets: []scheme.Secret{scheme.NewSecret("", newSecret, time.Time{})}})
		if err != nil {
			t.Fatal(err)
		}
		for i, headers := range []map[string]string{
			{"X-Webhook-Signature": signature}, {"X-Old": signature}, {"X-Webhook-Signature": "sha256=" + signature},
		} {
			result, err := s.Verify(t.Context(), scheme.Request{Headers: headers}, scheme.Clock{Now: time.Now()})
			if err != nil || result.Valid() != want[i] {
				t.Errorf("%s with %v: valid is %v, and the error %v", id, headers, result.Valid(), err)
			}
		}
	}
}
