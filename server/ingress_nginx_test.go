package server_test

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server"
	"github.com/hookseal/hookseal/server/internal/testenv"
)

func TestIngressWorksBehindTheNginxExample(t *testing.T) {
	const public, target = "https://hooks.example.com", "/hooks/sms?b=%7e+1&a=x%2Fy"
	f := newIngressFixture(t, func(o *server.Options) { o.PublicURL, o.TrustedProxies = public+"/", []string{"127.0.0.1"} })
	address := testenv.FreeAddress(t)
	dir := startNginx(t, strings.NewReplacer(
		"127.0.0.1:8400", strings.TrimPrefix(f.IngressURL, "http://"), "listen 443", "listen "+address,
	).Replace(readDoc(t, "deploy/nginx-ingress.conf")))
	authority, err := os.ReadFile(filepath.Join(dir, "ca"))
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)

	postFrom := func(sender, target string, webhook *pb.VerifyRequest) int {
		r, dialer := f.request(webhook), net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(sender)}}
		r.URL, err = url.Parse("https://" + address + target)
		require.NoError(t, err)
		r.Header.Set("X-Forwarded-For", "192.0.2.7") // The sender's own claim must not be believed.
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DialContext: dialer.DialContext, DisableKeepAlives: true}
		return send(t, &http.Client{Transport: transport}, r).status
	}

	sms := &pb.SignRequest{
		Endpoint: "sms", Url: public + target, Body: []byte("Body=hello"), Headers: map[string]string{"Content-Type": "application/x-www-form-urlencoded"},
	}
	signed, err := f.Sign(t.Context(), sms)
	require.NoError(t, err)
	signed.Headers["Content-Type"] = sms.GetHeaders()["Content-Type"]
	delivery := &pb.VerifyRequest{Headers: signed.GetHeaders(), Body: sms.GetBody()}
	require.Equal(t, http.StatusOK, postFrom("127.0.0.1", target, delivery))
	require.Equal(t, http.StatusUnauthorized, postFrom("127.0.0.1", target+"&c=1", delivery))
	require.Equal(t, http.StatusOK, postFrom("127.0.0.1", "/hooks/billing", f.signed("billing", paddedEvent(1, 3<<20))))

	if listener, err := net.Listen("tcp", "127.0.0.2:0"); err != nil {
		testenv.Lacking(t, "127.0.0.2 is not a loopback address here")
	} else {
		require.NoError(t, listener.Close())
	}
	require.Equal(t, http.StatusOK, postFrom("127.0.0.2", "/hooks/fenced", f.signed("fenced", `{"id":"evt_1"}`)))
	require.Equal(t, http.StatusForbidden, postFrom("127.0.0.3", "/hooks/fenced", f.signed("fenced", `{"id":"evt_2"}`)))
}
