package server_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/testenv"
)

// nginxFrame runs one process in the foreground, which writes only to its own folder.
const nginxFrame = `daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
	access_log off;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	%s
}`

// startNginx runs nginx with the given settings, and returns its folder. That holds its log, and its authority's certificate as "ca".
func startNginx(t *testing.T, settings string) string {
	nginx, dir := testenv.Need(t, "nginx", "apt-get install nginx-light"), t.TempDir()
	authority := issue(t, "authority", nil, time.Hour)
	certificate := issue(t, "nginx", authority, time.Hour)
	settings = strings.ReplaceAll(settings, "/etc/hookseal", dir)
	for name, text := range map[string]string{
		"nginx.conf": fmt.Sprintf(nginxFrame, settings), "ca": certPEM(authority), "tls.crt": certPEM(certificate), "tls.key": keyPEM(certificate),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	cmd := exec.CommandContext(t.Context(), nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Stderr, cmd.SysProcAttr = t.Output(), testenv.DieWithParent()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	require.Eventually(t, func() bool { // nginx writes this file once it has bound its port
		_, err := os.Stat(filepath.Join(dir, "nginx.pid"))
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	return dir
}

// behindNginx starts nginx with the given settings in front of a server, and returns a client of it and the path of its log.
func behindNginx(t *testing.T, settings, upstream string) (c *client.Client, errorLog string) {
	address := testenv.FreeAddress(t)
	dir := startNginx(t, strings.NewReplacer("127.0.0.1:50051", upstream, "8443", address).Replace(settings))
	c, err := client.New(address, client.WithTLSCA(filepath.Join(dir, "ca")), client.WithTimeout(20*time.Second))
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c, filepath.Join(dir, "error.log")
}

func paddedEvent(id, size int) string {
	return fmt.Sprintf(`{"id":"evt_%d","pad":"%s"}`, id, strings.Repeat("x", size))
}

func TestTheNginxExampleCarriesLargeBodiesAndLongStreams(t *testing.T) {
	f := newFixture(t)
	c, errorLog := behindNginx(t, readDoc(t, "deploy/nginx.conf"), f.Addr)

	large := paddedEvent(0, 3<<20)
	_, err := c.Enqueue(t.Context(), &pb.EnqueueRequest{Webhook: f.signed("billing", large)})
	require.NoError(t, err)
	pulled, err := c.Pull(t.Context(), &pb.PullRequest{Namespace: "billing", Wait: durationpb.New(time.Second)})
	require.NoError(t, err)
	require.Len(t, pulled.GetDeliveries(), 1)
	assert.Len(t, pulled.GetDeliveries()[0].GetEvent().GetBody(), len(large))

	small := f.signed("billing", paddedEvent(1, 8<<10))
	for range 400 { // 3 MiB on the Batch stream
		_, err := c.Verify(t.Context(), small)
		require.NoError(t, err)
	}
	logged, err := os.ReadFile(errorLog)
	require.NoError(t, err)
	assert.Empty(t, string(logged), "the client hides a cut stream by retrying, but nginx logs it")
}

func TestNginxCutsTheBatchStreamWithItsDefaultBodyLimit(t *testing.T) {
	f := newFixture(t)
	c, errorLog := behindNginx(t, strings.Replace(readDoc(t, "deploy/nginx.conf"), "client_max_body_size 0;", "", 1), f.Addr)
	small := f.signed("billing", paddedEvent(1, 8<<10))
	for range 200 {
		_, _ = c.Verify(t.Context(), small)
	}
	logged, err := os.ReadFile(errorLog)
	require.NoError(t, err)
	assert.Contains(t, string(logged), "too large")
}
