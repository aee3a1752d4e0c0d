// Package servertest is the test kit for Go. It runs a real Hookseal inside a test,
// signs deliveries, builds events, and runs a worker until its inbox is empty.
package servertest

import (
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/hookseal/hookseal/server"
	"github.com/hookseal/hookseal/server/internal/keyring"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/testenv"
)

// key is the same for every server in a process, so that they can share a store or a backup.
var key = keyring.NewKey()

// Options say what kind of server to start. All are optional.
type Options struct {
	// Config is the text of its config file.
	Config string
	// Files are written beside the config file, for it to name as secrets.
	Files map[string]string
	// PushToLoopback lets subscriptions that are made at run time push to the test's own servers.
	PushToLoopback bool
	// Log defaults to the test's output.
	Log *slog.Logger
	// Transport serves providers' public keys. By default there are none.
	Transport http.RoundTripper
	// Adjust may change the server's options before it starts.
	Adjust func(*server.Options)
}

// Server listens on loopback, with a data directory of its own, until its test ends.
type Server struct {
	// Addr is where it listens, also after a restart.
	Addr string
	// AdminAddr is where it serves /metrics and /readyz, until a restart.
	AdminAddr string
	// IngressURL is where senders post, before /hooks/<endpoint>, and HTTPURL is where the
	// JSON API is. Both stay the same after a restart, and are empty if Adjust turns their port off.
	IngressURL, HTTPURL string
	// Conn is a connection to it, for the generated stubs.
	Conn *grpc.ClientConn
	// Dir holds its config file, hookseal.yaml, and its key file, hookseal.keys.
	Dir string

	t       testing.TB
	opts    server.Options
	running *server.Server
}

// Start starts a server, or fails the test.
func Start(t testing.TB, opts Options) *Server {
	t.Helper()
	s := &Server{t: t, Dir: t.TempDir()}
	s.opts = server.Options{
		Listen:        testenv.FreeAddress(t),
		AdminListen:   "127.0.0.1:0",
		IngressListen: testenv.FreeAddress(t),
		HTTPListen:    testenv.FreeAddress(t),
		Data:          filepath.Join(s.Dir, "data"),
		Config:        filepath.Join(s.Dir, "hookseal.yaml"),
		KeyFile:       filepath.Join(s.Dir, "hookseal.keys"),
		Log:           opts.Log,
		Transport:     opts.Transport,
	}
	if opts.Log == nil {
		s.opts.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	if opts.Transport == nil {
		s.opts.Transport = http.NewFileTransport(http.Dir(t.TempDir()))
	}
	s.check(os.WriteFile(s.opts.Config, []byte(opts.Config), 0o600))
	s.check(os.WriteFile(s.opts.KeyFile, []byte(key), 0o600))
	for name, text := range opts.Files {
		s.check(os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o600))
	}
	if opts.PushToLoopback {
		s.opts.PushAllow = []string{"127.0.0.0/8"}
	}
	if opts.Adjust != nil {
		opts.Adjust(&s.opts)
	}
	s.Restart()
	t.Cleanup(s.Stop)

	var err error
	s.Conn, err = grpc.NewClient(s.Addr, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(limit.Message)))
	s.check(err)
	t.Cleanup(func() { _ = s.Conn.Close() })
	return s
}

// Stop stops the server, as an outage would.
func (s *Server) Stop() {
	s.t.Helper()
	if running := s.running; running != nil {
		s.running = nil
		s.check(running.Stop())
	}
}

// Reload has the server read the files in Dir again, as SIGHUP would, and returns what is wrong with them.
func (s *Server) Reload() error { return s.running.Reload() }

// Restart stops the server if it is running, and starts it on the same address and data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	var err error
	s.running, err = server.Start(s.opts)
	s.check(err)
	s.AdminAddr = s.running.AdminAddr()
	if s.Addr == "" {
		s.Addr = s.running.Addr()
		s.opts.Listen, s.opts.IngressListen, s.opts.HTTPListen = s.Addr, s.running.IngressAddr(), s.running.HTTPAddr()
		s.IngressURL, s.HTTPURL = urlOf(s.opts.IngressListen, s.opts.IngressTLSCert), urlOf(s.opts.HTTPListen, s.opts.TLSCert)
	}
}

func urlOf(address, certificate string) string {
	switch {
	case address == "":
		return ""
	case certificate != "":
		return "https://" + address
	default:
		return "http://" + address
	}
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("servertest: %v", err)
	}
}
