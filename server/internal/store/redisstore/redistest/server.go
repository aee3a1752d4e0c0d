// Package redistest starts real Redis and Valkey servers on loopback, for tests.
package redistest

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/hookseal/hookseal/server/internal/testenv"
)

// Program is a server that must be on PATH.
type Program string

// The servers that Hookseal is tested with.
const (
	Redis  Program = "redis-server"
	Valkey Program = "valkey-server"
)

var install = map[Program]string{
	Redis:  "apt-get install redis-server",
	Valkey: "micromamba install -c conda-forge valkey-server",
}

// Server is one process, with a folder and a port that outlast it.
type Server struct {
	Addr, Port string

	t       testing.TB
	program string
	dir     string
	process *exec.Cmd
	exited  chan struct{}
}

// Start runs a server that syncs every write, until the test ends. Each setting
// is a line of its config file. Without the program the test skips, or fails in CI.
func Start(t testing.TB, program Program, settings ...string) *Server {
	t.Helper()
	return start(t, program, append([]string{
		`save ""`, "appendonly yes", "appendfsync always", "repl-diskless-sync-delay 0",
	}, settings...))
}

func start(t testing.TB, program Program, settings []string, flags ...string) *Server {
	t.Helper()
	testenv.Need(t, string(program), install[program])
	s := &Server{t: t, program: string(program), dir: t.TempDir(), Port: testenv.FreePort(t)}
	s.Addr = "127.0.0.1:" + s.Port
	config := append([]string{"bind 127.0.0.1", "port " + s.Port, "logfile log"}, settings...)
	file := filepath.Join(s.dir, "config")
	if err := os.WriteFile(file, []byte(strings.Join(config, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.process = exec.Command(s.program, append([]string{file}, flags...)...)
	s.Restart()
	t.Cleanup(s.Kill)
	return s
}

// URL names the server for redisstore.Open, with time enough for a loaded
// machine. More options may follow "&".
func (s *Server) URL() string { return "redis://" + s.Addr + "?timeout=30s" }

// Dir is the folder with the server's config file and data.
func (s *Server) Dir() string { return s.dir }

// Kill ends the process as a crash would, and waits until its child processes have ended too.
func (s *Server) Kill() {
	_ = s.process.Process.Kill() // it may be dead already
	<-s.exited
}

// Signal sends a signal to the process.
func (s *Server) Signal(signal os.Signal) {
	s.t.Helper()
	if err := s.process.Process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
}

// Restart runs a killed server again, and waits until it answers.
func (s *Server) Restart() {
	s.t.Helper()
	process, exited := exec.Command(s.program, s.process.Args[1:]...), make(chan struct{})
	process.Dir, process.SysProcAttr = s.dir, testenv.DieWithParent()
	// Redis forks to rewrite its log, and that child goes on writing in the folder after a kill.
	// Given a writer, Wait returns only when every process that inherited the pipe to it has ended.
	process.Stdout, process.WaitDelay = io.Discard, time.Minute
	if err := process.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait() // it always ends by a signal
		close(exited)
	}()
	Await(s.t, s.Addr+" to start", func() bool {
		select {
		case <-exited:
			log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
			s.t.Fatalf("%s exited:\n%s", s.program, log)
		default:
		}
		_, err := s.Try("PING")
		return err == nil || strings.HasPrefix(err.Error(), "NOAUTH")
	})
}

// Do runs a command as the default user, and returns its reply as text.
func (s *Server) Do(command ...string) string {
	s.t.Helper()
	reply, err := s.Try(command...)
	if err != nil {
		s.t.Fatalf("%s on %s: %v", command, s.Addr, err)
	}
	return reply
}

// Try is Do for a command that may fail.
func (s *Server) Try(command ...string) (string, error) {
	client, err := valkey.NewClient(valkey.ClientOption{
		InitAddress: []string{s.Addr}, ForceSingleClient: true, DisableCache: true, DisableRetry: true,
		RingScaleEachConn: 2, ReadBufferEachConn: 4096, WriteBufferEachConn: 4096,
	})
	if client != nil {
		defer client.Close()
	}
	if err != nil {
		return "", err
	}
	reply, err := client.Do(context.Background(), client.B().Arbitrary(command...).Build()).ToAny()
	return fmt.Sprint(reply), err
}

// Says reports whether the reply to a command holds some text.
func (s *Server) Says(text string, command ...string) bool {
	reply, err := s.Try(command...)
	return err == nil && strings.Contains(reply, text)
}

// Await waits for a condition, for long enough that only a fault fails the test.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
