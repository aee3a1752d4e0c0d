package push

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

func stripeSigner(t *testing.T) *scheme.Scheme {
	provider, err := scheme.Builtin().Get("stripe")
	require.NoError(t, err)
	signer, err := provider.Bind(scheme.Settings{Secrets: []scheme.Secret{scheme.NewSecret("", "whsec_pushed", time.Time{})}})
	require.NoError(t, err)
	return signer
}

func TestAnEventIsPushedOverHTTPSOnlyToACertificateThatIsTrusted(t *testing.T) {
	const body = `{"id":"evt_1"}`
	signer := stripeSigner(t)
	own := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got, _ := io.ReadAll(r.Body)
		request := scheme.Request{Headers: map[string]string{"Stripe-Signature": r.Header.Get("Stripe-Signature")}, Body: got}
		result, err := signer.Verify(r.Context(), request, scheme.Clock{Now: time.Now(), Received: time.Now()})
		assert.NoError(t, err)
		assert.True(t, result.Valid(), result.Detail)
		assert.Equal(t, body, string(got))
		_, _ = io.WriteString(w, "thanks")
	}))
	defer own.Close()
	roots := x509.NewCertPool()
	roots.AddCert(own.Certificate())

	for _, fromConfigFile := range []bool{true, false} {
		push := func(c *Client) attempt {
			defer c.Close()
			to := &config.Destination{URL: own.URL, Scheme: signer, Timeout: time.Minute, Trusted: fromConfigFile}
			return c.push(t.Context(), to, &pb.Event{EventId: "evt_1", Body: []byte(body)})
		}
		loopback := AddressRule{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
		require.Contains(t, push(NewClient(loopback, time.Now, nil)).problem, "certificate")

		c := NewClient(loopback, time.Now, nil)
		c.trusted.TLSClientConfig, c.https.TLSClientConfig = &tls.Config{RootCAs: roots}, &tls.Config{RootCAs: roots}
		delivered := push(c)
		require.Empty(t, delivered.problem)
		require.Equal(t, http.StatusOK, delivered.Status)
		require.Equal(t, "thanks", string(delivered.Reply))
	}
}
