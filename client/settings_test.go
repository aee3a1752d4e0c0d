package client

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTLSIsOnBeyondLoopback(t *testing.T) {
	for _, test := range []struct {
		address, plaintext string
		opts               []Option
		want               string
	}{
		{"", "", nil, "insecure"},
		{"LocalHost, :9, [::1]:9, ::1, 127.0.0.2", "", nil, "insecure"},
		{"hookseal.example", "", nil, "tls"},
		{"localhost.example:9", "false", nil, "tls"},
		{"127.0.0.1,192.0.2.1", "0", nil, "tls"},
		{"hookseal.example", "True", nil, "insecure"},
		{"hookseal.example", "", []Option{WithPlaintext()}, "insecure"},
	} {
		t.Setenv("HOOKSEAL_PLAINTEXT", test.plaintext)
		s, err := newSettings(test.address, test.opts)
		require.NoError(t, err)
		creds, err := s.credentials()
		require.NoError(t, err)
		assert.Equal(t, test.want, creds.Info().SecurityProtocol, "%+v", test)
	}
}

func TestAKeyInPlaceOfAPathIsNotPrinted(t *testing.T) {
	const pem = "-----BEGIN PRIVATE KEY----- hunter2"
	for _, name := range []string{"TLS_CA", "CLIENT_CERT", "CLIENT_KEY"} {
		for _, text := range []string{pem, base64.StdEncoding.EncodeToString([]byte(pem)), "hunter2\nhunter2"} {
			t.Setenv("HOOKSEAL_TLS_CA", "")
			t.Setenv("HOOKSEAL_CLIENT_CERT", "settings_test.go")
			t.Setenv("HOOKSEAL_CLIENT_KEY", "settings_test.go")
			t.Setenv("HOOKSEAL_"+name, text)
			_, err := New("")
			require.ErrorContains(t, err, "path, and not its contents", name)
			assert.NotContains(t, err.Error(), text, name)
		}
	}
}
