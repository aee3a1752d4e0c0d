package server_test

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/testenv"
)

// Each curl command ends with a comment that shows part of its output.
func TestTheCurlCommandsPrintWhatTheDocsShow(t *testing.T) {
	testenv.Need(t, "curl", "apt-get install curl")
	page := strings.ReplaceAll(readDoc(t, "json-api.md"), "http://127.0.0.1:8401", newFixture(t).HTTPURL)
	examples := regexp.MustCompile("(?s)```sh\n(curl .*?)\n# (.*?)\n```").FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		out, err := exec.Command("sh", "-c", example[1]).CombinedOutput()
		require.NoError(t, err, string(out))
		require.Contains(t, string(out), example[2])
	}
}

func TestThePHPReceiverHandlesEachEventOnce(t *testing.T) {
	f, address := newFixture(t), testenv.FreeAddress(t)
	php := exec.CommandContext(t.Context(), testenv.Need(t, "php", "apt-get install php-cli"), "-S", address, "../docs/examples/receiver.php")
	var log strings.Builder
	php.Env = append(os.Environ(), "HOOKSEAL_URL="+f.HTTPURL)
	php.Stderr, php.SysProcAttr = &log, testenv.DieWithParent()
	require.NoError(t, php.Start())
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, time.Minute, 10*time.Millisecond)
	f.IngressURL = "http://" + address

	genuine, forged := f.signed("billing", `{"id":"evt_1","type":"paid"}`), f.signed("billing", `{"id":"evt_2"}`)
	forged.Body = []byte(`{"id":"evt_3"}`)
	require.Equal(t, http.StatusOK, f.deliver(genuine).status)
	require.Equal(t, http.StatusOK, f.deliver(genuine).status)
	require.Equal(t, pb.EventState_EVENT_STATE_COMPLETED, f.event("billing", "evt_1").GetState())
	require.Equal(t, http.StatusUnauthorized, f.deliver(forged).status)
	require.Equal(t, http.StatusInternalServerError, f.deliver(f.signed("billing", "not JSON")).status)
	f.claim("billing", "evt_4", time.Minute)
	require.Equal(t, http.StatusServiceUnavailable, f.deliver(f.signed("billing", `{"id":"evt_4"}`)).status)
	f.Stop()
	require.Equal(t, http.StatusServiceUnavailable, f.deliver(genuine).status)

	require.NoError(t, php.Process.Kill())
	_ = php.Wait()
	require.Equal(t, 1, strings.Count(log.String(), "handled "), log.String())
	require.Contains(t, log.String(), `handled ["evt_1","paid"]`)
}
