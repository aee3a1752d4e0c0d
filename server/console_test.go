package server_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// The console's pages are tested in a browser, in internal/transport/http/console/browsertest.

func (f *fixture) formRequest(path string, body io.Reader) *http.Request {
	r, err := http.NewRequestWithContext(f.t.Context(), http.MethodPost, f.HTTPURL+path, body)
	require.NoError(f.t, err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

func TestConsoleFormsCountAgainstTheMemoryBudget(t *testing.T) {
	f := newFixture(t)
	verify := func(timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		_, err := f.Verify(ctx, &pb.VerifyRequest{Endpoint: "billing", Body: make([]byte, 3<<19)})
		return err
	}
	// One caller's share holds ten of the largest forms.
	sender := &http.Transport{ExpectContinueTimeout: time.Minute}
	defer sender.CloseIdleConnections()
	var unfinished []io.Closer
	for range 10 {
		body, send := io.Pipe()
		r := f.formRequest("/debugger", body)
		r.Header.Set("Expect", "100-continue")
		go func() {
			if resp, err := sender.RoundTrip(r); err == nil {
				resp.Body.Close()
			}
		}()
		_, err := io.WriteString(send, "request=") // This returns once the server has begun to read.
		require.NoError(t, err)
		unfinished = append(unfinished, send)
	}
	require.Equal(t, codes.DeadlineExceeded, status.Code(verify(300*time.Millisecond)))

	for _, send := range unfinished {
		require.NoError(t, send.Close())
	}
	require.NoError(t, verify(time.Minute))
}

func TestAStrangersSignInFormIsSmall(t *testing.T) {
	f := newFixture(t)
	f.setCallers(caller("shop", "verify", "billing"))
	resp, err := http.DefaultClient.Do(f.formRequest("/sign-in", strings.NewReader("token="+strings.Repeat("a", 4<<10))))
	require.NoError(t, err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Contains(t, string(page), "larger than 4.0 KiB")
}

func TestWithManyEndpointsTheEventsPageSearchesOnlyWhenAsked(t *testing.T) {
	f := newFixture(t)
	page := func(path string) string {
		resp, err := http.Get(f.HTTPURL + path)
		require.NoError(t, err)
		defer resp.Body.Close()
		html, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		return string(html)
	}
	f.put("shops/first", shopDefinition("whsec_many"))
	require.Equal(t, http.StatusOK, f.deliver(f.stripeDelivery("shops/first", "whsec_many", "evt_shown")).status)
	require.Contains(t, page("/events"), "evt_shown")

	for i := range 200 {
		f.put(fmt.Sprint("shops/", i), shopDefinition("whsec_many"))
	}
	require.Contains(t, page("/events"), "Choose an endpoint")
	require.NotContains(t, page("/events"), "evt_shown")
	require.Contains(t, page("/events?endpoint="), "evt_shown")
}
