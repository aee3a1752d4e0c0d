package cli

import (
	"bufio"
	"io"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookseal/hookseal/server/internal/store/redisstore/redistest"
	"github.com/hookseal/hookseal/server/internal/testenv"
)

// serveProcess is `hookseal serve`, once it listens.
type serveProcess struct {
	*exec.Cmd
	address, admin string
	log            *bufio.Reader
}

func startServe(t *testing.T, args ...string) serveProcess {
	cmd := command(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"}, args...)...)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	log := bufio.NewReader(stderr)
	for {
		line, err := log.ReadString('\n')
		require.NoError(t, err)
		require.True(t, gjson.Valid(line), line)
		if gjson.Get(line, "msg").String() == "listening" {
			return serveProcess{cmd, gjson.Get(line, "address").String(), gjson.Get(line, "admin").String(), log}
		}
	}
}

func (s serveProcess) wait() (status int, log string) {
	rest, _ := io.ReadAll(s.log)
	_ = s.Wait()
	return s.ProcessState.ExitCode(), string(rest)
}

func TestServeUntilTerminated(t *testing.T) {
	home := t.TempDir()
	t.Setenv("XDG_DATA_HOME", home)
	s := startServe(t)
	assert.DirExists(t, filepath.Join(home, "hookseal"))
	assert.Equal(t, "ready\n", output(t, "health", "--address", s.address))
	assert.Equal(t, "ready\n", output(t, "health", "--admin", s.admin))

	require.NoError(t, s.Process.Signal(syscall.SIGTERM))
	status, log := s.wait()
	assert.Zero(t, status)
	assert.Regexp(t, `^\{.*"INFO","msg":"stopping"\}\n$`, log)
	assert.Contains(t, refusal(t, "health", "--address", s.address), "cannot reach the server")
	assert.Contains(t, refusal(t, "health", "--admin", s.admin), "cannot reach the server")
}

func TestHealthFailsWithoutTheStore(t *testing.T) {
	redis := redistest.Start(t, redistest.Redis)
	s := startServe(t, "--redis", "redis://"+redis.Addr)
	redis.Kill()
	redistest.Await(t, "the probe to fail", func() bool { return run(t, "health", "--address", s.address).status != 0 })
	assert.Contains(t, refusal(t, "health", "--address", s.address), "not ready")
	assert.Contains(t, refusal(t, "health", "--admin", s.admin), "not ready")
}

func TestServeTakesOneStore(t *testing.T) {
	t.Setenv("HOOKSEAL_DATA", t.TempDir())
	assert.Contains(t, refusal(t, "serve", "--listen", "127.0.0.1:0", "--redis", "redis://"+testenv.FreeAddress(t)), "not both")
}
