package codec

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// A name that is kept, by a timer or a store, must not keep megabytes of body alive.
func TestFieldsOfALargeMessageDoNotPointIntoIt(t *testing.T) {
	wire, err := (&pb.VerifyRequest{Endpoint: "billing", Body: make([]byte, 1<<20)}).MarshalVT()
	require.NoError(t, err)
	var req pb.VerifyRequest
	require.NoError(t, Decode(wire, &req))
	clear(wire)
	require.Equal(t, "billing", req.GetEndpoint())
}

func TestALargeBodyIsNotCopied(t *testing.T) {
	body := bytes.Repeat([]byte("x"), 1<<20)
	sent := &pb.ReceiveRequest{Namespace: "own", Webhook: &pb.VerifyRequest{Headers: map[string]string{"A": "b"}, Body: body}}
	wire, err := sent.MarshalVT()
	require.NoError(t, err)
	var req pb.ReceiveRequest
	require.NoError(t, Decode(wire, &req))
	require.True(t, proto.Equal(sent, &req))
	clear(wire)
	clear(body)
	require.True(t, proto.Equal(sent, &req), "the body, and nothing else, points into the message")
}
