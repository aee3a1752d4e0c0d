package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server"
)

func TestEndpointsAreManagedFromTheCommandLine(t *testing.T) {
	o := operate(t, func(o *server.Options) { o.PublicURL = "https://hooks.example/" })
	file := filepath.Join(o.Dir, "acme.yaml")
	save := func(text string) { require.NoError(t, os.WriteFile(file, []byte(text), 0o600)) }
	t.Setenv("ACME_SECRET", "whsec_acme")
	save("provider: stripe\ningress: true\nsecrets: [{env: ACME_SECRET}]\n")
	assert.Equal(t, "Stored shops/acme, as version 1.\nSenders post to https://hooks.example/hooks/shops/acme\n", output(t, "endpoints", "put", "shops/acme", file))
	read := output(t, "endpoints", "get", "shops/acme")
	assert.Equal(t, "provider: stripe\ningress: true\nsecrets:\n  - id: ACME_SECRET\n", read)
	save(read + "ttl: soon\n")
	assert.Contains(t, refusal(t, "endpoints", "put", "shops/acme", file), "definition:5: ttl: expected a duration")
	save(read + "ttl: 9d\n")
	assert.Contains(t, output(t, "endpoints", "put", "shops/acme", file), "version 2")

	rotated := runWithInput(t, "whsec_next\n", "endpoints", "rotate", "shops/acme", "--secret-file", "-")
	assert.Regexp(t, `^Secret 1 is in use.\nSecret ACME_SECRET is in use until `+anyTime, rotated.stdout, rotated.stderr)
	assert.Regexp(t, `^Secret 2 is in use.\nThe secret for the endpoint, which cannot be shown again: whsec_`, output(t, "endpoints", "rotate", "shops/acme", "--keep-old", "0"))
	assert.Contains(t, output(t, "endpoints", "rotate", "shops/acme", "--keep-old", "7d"), "Secret 2 is in use until ")
	assert.Contains(t, refusal(t, "endpoints", "rotate", "shops/acme", "--keep-old", "7"), "with its unit")
	assert.Regexp(t, `\nbank +gocardless +0 +config file +-\nshops/acme +stripe +0 +run time +https://`, output(t, "endpoints", "list"))
	assert.NotContains(t, output(t, "endpoints", "list", "shops/"), "bank")

	save("subscriptions: {paid: {types: invoice.paid}}")
	output(t, "endpoints", "put", "orders", file)
	assert.Equal(t, "Published one to paid.\n", output(t, "publish", "orders", file, "--type", "invoice.paid", "--id", "one"))
	assert.Contains(t, output(t, "publish", "orders", file, "--type", "invoice.paid", "--id", "one"), "published before")
	assert.Contains(t, output(t, "publish", "orders", file, "--type", "other"), "no subscription wants it")
	assert.Contains(t, refusal(t, "endpoints", "delete", "orders"), "--force")
	assert.Contains(t, output(t, "endpoints", "delete", "orders", "--force"), "Deleted orders.")
}

func TestANewKeyTakesOverFromTheOld(t *testing.T) {
	o := operate(t, nil)
	require.Zero(t, runWithInput(t, "{provider: stripe, secrets: {generate: hmac}}", "endpoints", "put", "shop", "-").status)
	file := filepath.Join(o.Dir, "hookseal.keys")
	old, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, append([]byte(run(t, "keys", "new").stdout), old...), 0o600))
	require.NoError(t, o.Reload())
	assert.Regexp(t, `^Encrypted 1 endpoint with the key \w{16}.\nNo other key is in use`, output(t, "keys", "rewrap"))
}
