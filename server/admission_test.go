package server_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// prefix is what comes before a gRPC message of that size.
func prefix(size int) []byte { return binary.BigEndian.AppendUint32([]byte{0}, uint32(size)) }

// post makes a call from raw bytes, and returns its status code and message.
func (f *fixture) post(method, token string, body io.Reader) string {
	transport := &http.Transport{Protocols: &http.Protocols{}}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	req, _ := http.NewRequestWithContext(f.t.Context(), http.MethodPost, "http://"+f.Addr+method, body)
	req.Header = http.Header{"Content-Type": {"application/grpc"}, "Authorization": {"bearer " + token}}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	return resp.Header.Get("Grpc-Status") + " " + resp.Header.Get("Grpc-Message")
}

// zeros counts how much of it was read.
type zeros struct{ read atomic.Int64 }

func (z *zeros) Read(b []byte) (int, error) {
	clear(b)
	z.read.Add(int64(len(b)))
	return len(b), nil
}

func TestARefusedRequestIsNotRead(t *testing.T) {
	f := newFixture(t)
	f.setCallers(caller("shop", "verify", "billing"))
	for _, c := range []struct {
		method, token string
		size          int
		want          string
	}{
		{pb.WebhookService_Verify_FullMethodName, "unknown", 25e6, "16 the caller is unknown"},
		{pb.WebhookService_Batch_FullMethodName, "unknown", 25e6, "16 the caller is unknown"},
		{pb.WebhookService_Sign_FullMethodName, "shop", 25e6, `7 the caller "shop" lacks the grant sign`},
		{grpc_health_v1.Health_Check_FullMethodName, "unknown", 25e6, "3 the request is 25000000 bytes"},
		{grpc_health_v1.Health_Watch_FullMethodName, "unknown", 25e6, "3 the request is 25000000 bytes"},
		{pb.WebhookService_Verify_FullMethodName, "shop", limit.Message + 1, "3 the request is"},
		{"/no.Such/Method", "unknown", 25e6, "12 unknown service"},
	} {
		var body zeros
		require.Contains(t, f.post(c.method, c.token, io.MultiReader(bytes.NewReader(prefix(c.size)), &body)), c.want)
		require.Less(t, body.read.Load(), int64(1<<20), c.method)
	}
}

func TestAMalformedMessageNamesItsFault(t *testing.T) {
	f := newFixture(t)
	manySecrets := bytes.Repeat([]byte{3<<3 | 2, 0}, 1<<20)
	for want, body := range map[string][]byte{
		"takes one request message":    nil,
		"one request message":          append(prefix(0), prefix(0)...),
		"in the middle of a message":   append(prefix(9), 1),
		"ended in the middle":          {0, 0},
		"turn gRPC compression off":    {1, 0, 0, 0, 0},
		"check the stubs that made it": append(prefix(3), 1<<3|2, 9, 0xff),
		"the request has over 262144 ": append(prefix(len(manySecrets)), manySecrets...),
	} {
		require.Regexp(t, "^3 .*"+want, f.post(pb.WebhookService_Verify_FullMethodName, "", bytes.NewReader(body)))
	}
}

func TestOversizedMetadataIsRefused(t *testing.T) {
	f := newFixture(t)
	_, err := f.ListProviders(f.as(noise(limit.Metadata)), &pb.ListProvidersRequest{})
	require.Equal(t, codes.Internal, status.Code(err))
}

func TestAStalledCallerHoldsUpOnlyItselfAndNotForEver(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.setCallers(caller("slow", "verify", "billing"), caller("other", "verify", "billing"))
	verify := func(token string, size int) {
		_, err := f.Verify(f.as(token), &pb.VerifyRequest{Endpoint: "billing", Body: make([]byte, size)})
		require.NoError(t, err)
	}
	var stalled sync.WaitGroup
	for _, method := range []string{pb.WebhookService_Verify_FullMethodName, pb.WebhookService_Batch_FullMethodName} {
		body, send := io.Pipe()
		defer send.Close()
		stalled.Go(func() { assert.Contains(t, f.post(method, "slow", body), "8 the request arrived too slowly") })
		_, err := send.Write(append(prefix(limit.Message), make([]byte, 2<<20)...)) // It returns once the server has reserved the memory.
		require.NoError(t, err)
	}
	verify("slow", 1<<10)
	verify("other", 4<<20)
	verify("slow", 4<<20)
	stalled.Wait()
}

func TestRoomComesBackAfterEachKindOfCall(t *testing.T) {
	f := newFixture(t)
	webhook := f.signed("billing", `{"id":"large","pad":"`+noise(24<<20)+`"}`)
	f.enqueue(webhook)
	stream, err := f.Batch(t.Context())
	require.NoError(t, err)
	for range 3 { // A caller may reserve memory for two.
		_, err := f.Verify(t.Context(), webhook)
		require.NoError(t, err)
		require.True(t, exchange(t, stream, &pb.Call{Request: &pb.Call_Verify{Verify: webhook}})[0].GetVerify().GetValid())
		require.Len(t, f.event("billing", "large").GetBody(), len(webhook.GetBody()))
	}
}

func TestStrangersCannotUseUpCallersPlaces(t *testing.T) {
	f := newFixture(t)
	f.setCallers(caller("shop", "verify", "billing"))
	watch := func(ctx context.Context) error {
		stream, err := grpc_health_v1.NewHealthClient(f.Conn).Watch(ctx, &grpc_health_v1.HealthCheckRequest{})
		require.NoError(t, err)
		_, err = stream.Recv()
		return err
	}
	ctx, leave := context.WithCancel(t.Context())
	for range limit.OpenHealthCalls {
		require.NoError(t, watch(ctx))
	}
	requireFailure(t, watch(ctx), codes.ResourceExhausted, "OVERLOADED")
	_, err := f.ListProviders(f.as("shop"), &pb.ListProvidersRequest{})
	require.NoError(t, err)
	leave()
	require.Eventually(t, func() bool { return watch(t.Context()) == nil }, time.Minute, 10*time.Millisecond)
}
