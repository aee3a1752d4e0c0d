package redisstore

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/store/redisstore/redistest"
	"github.com/hookseal/hookseal/server/internal/testenv"
)

// secret is every test's password.
const secret = "hunter2"

func wantRefusal(t *testing.T, url, advice string) {
	t.Helper()
	s, err := Open(t.Context(), url, slog.New(slog.DiscardHandler))
	if err == nil {
		s.Close()
		t.Fatalf("%s opened, want %q", url, advice)
	}
	require.ErrorContains(t, err, advice, url)
	require.NotContains(t, err.Error(), secret)
}

func TestUnsafeServersAreRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ setting, advice, tooStrong, accepted string }{
		{"maxmemory-policy volatile-lru", "set maxmemory-policy noeviction", none, ""},
		{"maxmemory-policy allkeys-lfu", "set maxmemory-policy noeviction", none, ""},
		{"appendonly no", "set appendonly yes", everysec, none},
		{"appendfsync no", "set appendfsync always", everysec, none},
		{"appendfsync everysec", "set appendfsync always", always, everysec},
		{"no-appendfsync-on-rewrite yes", "set no-appendfsync-on-rewrite no", always, everysec},
		{`rename-command CONFIG ""`, "allow this user CONFIG GET", always, everysec},
		{"cluster-enabled yes\ncluster-port " + testenv.FreePort(t), "redis+cluster://", none, ""},
	} {
		t.Run(strings.Fields(c.setting)[0], func(t *testing.T) {
			url := redistest.Start(t, redistest.Redis, c.setting).URL()
			wantRefusal(t, url, c.advice)
			wantRefusal(t, url+"&persistence="+c.tooStrong, c.advice)
			if c.accepted != "" {
				wantClaim(t, open(t, url+"&persistence="+c.accepted), "a", "me", "me")
			}
		})
	}
}

func TestAllRefusalsComeAtOnce(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Redis, "maxmemory-policy volatile-lru", "appendfsync everysec", "no-appendfsync-on-rewrite yes")
	redistest.Start(t, redistest.Redis, "replicaof 127.0.0.1 "+server.Port)
	redistest.Await(t, "the replica", func() bool { return server.Says("state=online", "INFO") })
	server.Do(append(manualsACL(t, secret), "-zadd", "-publish")...)
	for _, advice := range []string{
		"5 problems", "set maxmemory-policy noeviction", "set appendfsync always", "set no-appendfsync-on-rewrite no",
		"add replicas=N", "denies this user ZADD, PUBLISH",
	} {
		wantRefusal(t, "redis://hookseal:"+secret+"@"+server.Addr+"?timeout=30s", advice)
	}
}

func TestWaitIsNeededOnlyForReplicas(t *testing.T) {
	t.Parallel()
	denied := redistest.Start(t, redistest.Redis, "user default on nopass ~* &* +@all -wait")
	absent := redistest.Start(t, redistest.Redis, `rename-command WAIT ""`)
	for _, server := range []*redistest.Server{denied, absent} {
		wantClaim(t, open(t, server.URL()), "a", "me", "me")
		wantClaim(t, open(t, server.URL()+"&replicas=0"), "a", "you", "me")
		wantRefusal(t, server.URL()+"&replicas=1", "denies this user WAIT")
	}
}

func TestReplicasMustBeCounted(t *testing.T) {
	t.Parallel()
	master := redistest.Start(t, redistest.Redis)
	replica := redistest.Start(t, redistest.Redis, "replicaof 127.0.0.1 "+master.Port)
	redistest.Await(t, "the replica", func() bool { return master.Says("state=online", "INFO") })

	wantRefusal(t, master.URL(), "add replicas=N")
	wantRefusal(t, master.URL()+"&replicas=2&timeout=2s", "of the 2 replicas")
	wantRefusal(t, replica.URL(), "it is a replica")
	wantRefusal(t, "redis+cluster://"+master.Addr+"?replicas=1", "not part of a cluster")
	open(t, master.URL()+"&replicas=1")
	open(t, master.URL()+"&replicas=0")
}

func TestSettingsAreWatched(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Redis)
	s, log := openLogged(t, server.URL())
	server.Do("CONFIG", "SET", "maxmemory-policy", "volatile-ttl")
	redistest.Await(t, "the store to notice", func() bool { return s.Check(t.Context()) != nil })
	wantReason(t, enqueue(t, s, "a"), fault.StoreUnavailable)
	require.Equal(t, 1, log.count("set maxmemory-policy noeviction"))

	server.Do("FLUSHALL")
	server.Do("CONFIG", "SET", "maxmemory-policy", "noeviction")
	awaitRecovery(t, s)
	require.Equal(t, 1, log.count("has lost Hookseal's data"))
}

// manualsACL is the command in the manual that makes the user hookseal.
func manualsACL(t *testing.T, password string) []string {
	manual, err := os.ReadFile("../../../../docs/redis.md")
	require.NoError(t, err)
	return strings.Fields(strings.Replace(regexp.MustCompile("ACL SETUSER [^`]+").FindString(string(manual)), "PASSWORD", password, 1))
}

func TestACL(t *testing.T) {
	t.Parallel()
	rules := manualsACL(t, secret+"/@#:%")
	for _, program := range []redistest.Program{redistest.Redis, redistest.Valkey} {
		t.Run(string(program), func(t *testing.T) {
			server := redistest.Start(t, program)
			url := "redis://hookseal:" + secret + "/@#:%25@" + server.Addr + "/3?timeout=30s"
			for _, denial := range []string{"-zadd", "-publish", "resetchannels", "-eval", "-evalsha", "-info", "-hscan"} {
				server.Do(append(rules, denial)...)
				wantRefusal(t, url, "ACL")
			}
			server.Do(rules...)
			wantRefusal(t, strings.Replace(url, "%25", "", 1), "WRONGPASS")
			wantRefusal(t, url+"&prefix=other", "ACL")

			s, other := open(t, url), open(t, url)
			woken := watch(other)
			require.NoError(t, enqueue(t, s, "a"))
			awaitWake(t, woken)
			require.NoError(t, s.Walk(t.Context(), func(event.Key, event.Row) error { return nil }))
			require.Contains(t, server.Do("INFO", "keyspace"), "db3:keys")
		})
	}
}

func TestPassword(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Redis, "requirepass "+secret)
	wantRefusal(t, server.URL(), "NOAUTH")
	open(t, "redis://:"+secret+"@"+server.Addr+"?timeout=30s")

	// This server quotes the password in its error.
	server = redistest.Start(t, redistest.Redis, `rename-command HELLO ""`, `rename-command AUTH ""`)
	wantRefusal(t, "redis://:"+secret+"@"+server.Addr, "unknown command")
}

func TestTLS(t *testing.T) {
	t.Parallel()
	cert, key := certificate(t)
	stranger, _ := certificate(t)
	port := testenv.FreePort(t)
	redistest.Start(t, redistest.Redis, "tls-port "+port, "tls-cert-file "+cert, "tls-key-file "+key, "tls-ca-cert-file "+cert)
	url := "rediss://127.0.0.1:" + port + "?timeout=30s"
	identity := "&tls_cert=" + cert + "&tls_key=" + key

	wantClaim(t, open(t, url+identity+"&tls_ca="+cert), "a", "me", "me")
	wantRefusal(t, url+identity, "certificate")
	wantRefusal(t, url+identity+"&tls_ca="+stranger, "certificate")
	wantRefusal(t, url+identity+"&tls_ca="+cert+"&tls_server_name=other.example", "other.example")
	wantRefusal(t, url+"&tls_ca="+cert, "cannot use Redis")
	wantRefusal(t, "redis://127.0.0.1:"+port, "rediss://")
}

// certificate writes a self-signed certificate for 127.0.0.1, and its key.
func certificate(t *testing.T) (cert, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test"
	certDER, err := x509.CreateCertificate(nil, template, template, public, private)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	return write("CERTIFICATE", certDER), write("PRIVATE KEY", keyDER)
}
