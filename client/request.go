package client

import (
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// The server's limits.
const (
	maxBody   = 32 << 20
	maxResult = 64 << 10
	maxError  = 1 << 10
)

// sendable returns the delivery without the headers that must not be sent. It
// copies the delivery only if there are any.
func sendable(delivery *pb.VerifyRequest) (*pb.VerifyRequest, error) {
	if err := checkBody(delivery.GetBody()); err != nil {
		return nil, err
	}
	for name, value := range delivery.GetHeaders() {
		if isOmittedHeader(name, value) {
			delivery = proto.CloneOf(delivery)
			maps.DeleteFunc(delivery.Headers, isOmittedHeader)
			break
		}
	}
	return delivery, nil
}

// isOmittedHeader is true for cookies, which no provider signs, and for text that is not UTF-8, which protobuf refuses.
func isOmittedHeader(name, value string) bool {
	return strings.EqualFold(name, "cookie") || strings.EqualFold(name, "http_cookie") ||
		!utf8.ValidString(name) || !utf8.ValidString(value)
}

func checkBody(body []byte) error {
	if len(body) <= maxBody {
		return nil
	}
	return &Error{Code: codes.InvalidArgument, Reason: "BODY_TOO_LARGE",
		Message: fmt.Sprintf("the body is %d bytes, and the limit is %d", len(body), maxBody)}
}

// tokenOrNew returns the caller's token, or else a new one.
func tokenOrNew(given string) string {
	if given != "" {
		return given
	}
	return rand.Text()
}

// message is a pointer to the generated struct T.
type message[T any] interface {
	*T
	proto.Message
}

// copyOf returns a request that may be changed. A nil one gives an empty one.
func copyOf[T any, M message[T]](original M) M {
	copied := M(new(T))
	proto.Merge(copied, original)
	return copied
}
