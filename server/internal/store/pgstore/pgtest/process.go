package pgtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/testenv"
)

// process is a server program with a folder and a port of its own.
type process struct {
	Addr string

	port, dir string
	args      []string
	running   *os.Process
	exited    chan struct{}
}

func newProcess(t testing.TB) *process {
	t.Helper()
	port := testenv.FreePort(t)
	dir, err := os.MkdirTemp("", "pgtest") //nolint:usetesting // The server may run as another user, who could not enter t.TempDir.
	require.NoError(t, err)
	handOver(t, dir)
	return &process{Addr: "127.0.0.1:" + port, port: port, dir: dir}
}

func (p *process) write(t testing.TB, name string, lines ...string) {
	t.Helper()
	path := filepath.Join(p.dir, name)
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	handOver(t, path)
}

func (p *process) command(args []string) *exec.Cmd {
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.SysProcAttr = p.dir, attributes()
	return command
}

// run runs a program to its end.
func (p *process) run(t testing.TB, args ...string) {
	t.Helper()
	output, err := p.command(args).CombinedOutput()
	require.NoError(t, err, string(output))
}

// launch starts the server, and waits until its log says that it has the port and is ready.
func (p *process) launch(t testing.TB, ready string) {
	t.Helper()
	log, err := os.Create(filepath.Join(p.dir, "log"))
	require.NoError(t, err)
	defer log.Close()
	command, exited := p.command(p.args), make(chan struct{})
	command.Stdout, command.Stderr = log, log
	require.NoError(t, command.Start())
	p.running, p.exited = command.Process, exited
	go func() {
		_ = command.Wait() // It always ends by a signal.
		close(exited)
	}()
	await(t, p.Addr+" to start", func() bool {
		select {
		case <-exited:
			t.Fatalf("%s exited:\n%s", p.args[0], p.Log())
		default:
		}
		return strings.Contains(p.Log(), ready)
	})
}

// Log is what the server has logged since it last started.
func (p *process) Log() string {
	log, _ := os.ReadFile(filepath.Join(p.dir, "log"))
	return string(log)
}

// Kill ends the server as a crash would: nothing is flushed, and the next start recovers
// from the write-ahead log. Unlike SIGKILL, the signal also ends PostgreSQL's child processes.
func (p *process) Kill() {
	if p.running != nil {
		_ = p.running.Signal(syscall.SIGQUIT) // It may be dead already.
		<-p.exited
	}
}

// await waits for a condition, for long enough that only a fault fails the test.
func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(25 * time.Millisecond) {
		require.False(t, time.Now().After(deadline), "gave up waiting for "+what)
	}
}
