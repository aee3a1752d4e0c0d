package push

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
)

// These tests call the rule as a function. Only the last connects, and only to its own server on loopback.

func TestOnlyPublicAddressesPassTheRule(t *testing.T) {
	var rule AddressRule
	for _, host := range []string{
		"127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1", "168.63.129.16",
		"224.0.0.1", "255.255.255.255", "[::1]", "[::]", "[fe80::1]", "[fd00:ec2::254]", "[::ffff:127.0.0.1]", "[::ffff:a01:203]", "[::10.1.2.3]",
		"[64:ff9b::a01:203]", "[64:ff9b:1::1]", "[2002:a01:203::]", "[2001::1]", "[ff02::1]",
	} {
		assert.ErrorContains(t, rule.CheckURL("https://"+host+"/x"), "not a public address", host)
		assert.ErrorIs(t, rule.dialControl(true)("tcp", host+":443", nil), errNotPublic, host)
	}
	for _, host := range []string{"93.184.215.14", "[2606:4700::1111]", "[::ffff:93.184.215.14]"} {
		assert.NoError(t, rule.CheckURL("https://"+host+":8443/x"), host)
		assert.NoError(t, rule.dialControl(true)("tcp", host+":8443", nil), host)
		assert.ErrorIs(t, rule.dialControl(false)("tcp", host+":80", nil), errPlainHTTP, host)
	}
}

func TestAURLIsRefusedWhenThatCanBeKnown(t *testing.T) {
	narrow := AddressRule{Allow: []netip.Prefix{netip.MustParsePrefix("10.20.0.0/16")}}
	for url, want := range map[string][2]string{ // without exceptions, and with one
		"https://example.com":        {"", ""},
		"http://example.com":         {"https://", ""},
		"http://93.184.215.14":       {"https://", "https://"},
		"http://10.20.1.1:8080":      {"not a public", ""},
		"https://[::ffff:10.20.1.1]": {"not a public", ""},
		"https://10.21.1.1":          {"not a public", "not a public"},
		"https://[fe80::1%25eth0]":   {"not a public", "not a public"},
		"https://LocalHost.":         {"not a public", "not a public"},
		"https://a.localhost":        {"not a public", "not a public"},
		"https://2130706433":         {"unusual form", "unusual form"},
		"https://0x7f.1":             {"unusual form", "unusual form"},
	} {
		for i, rule := range []AddressRule{{}, narrow} {
			if want[i] == "" {
				assert.NoError(t, rule.CheckURL(url), url)
			} else {
				assert.ErrorContains(t, rule.CheckURL(url), want[i], url)
			}
		}
	}
}

func TestTheRuleIsCheckedOnEveryConnection(t *testing.T) {
	var requests atomic.Int32
	own := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer own.Close()
	signer := stripeSigner(t)
	send := func(c *Client, url string, trusted bool) string {
		return c.push(t.Context(), &config.Destination{URL: url, Scheme: signer, Timeout: time.Minute, Trusted: trusted}, &pb.Event{}).problem
	}

	strict := NewClient(AddressRule{}, time.Now, nil)
	defer strict.Close()
	require.Empty(t, send(strict, own.URL, true)) // This leaves a connection open, which a stranger must not get.
	byName := strings.Replace(own.URL, "127.0.0.1", "localhost", 1)
	for _, url := range []string{own.URL, byName, strings.Replace(byName, "http", "https", 1)} {
		require.Equal(t, "could not connect: "+errNotPublic.Error(), send(strict, url, false))
	}
	require.EqualValues(t, 1, requests.Load())

	lenient := NewClient(AddressRule{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}, time.Now, nil)
	defer lenient.Close()
	require.Empty(t, send(lenient, byName, false))
}
