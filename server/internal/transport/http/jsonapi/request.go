package jsonapi

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hookseal/hookseal/server/internal/api"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// readRequest decodes the body into req, and returns the function that frees its memory.
func readRequest(
	ctx context.Context, session *api.Session, w http.ResponseWriter, r *http.Request, encoding *encoding, req proto.Message,
) (release func(), err error) {
	if r.ContentLength > int64(encoding.largest) {
		return nil, tooLarge(encoding)
	}
	sizes := []int{int(r.ContentLength)}
	if r.ContentLength < 0 {
		// A chunked body is tried in each size class of the budget in turn. The extra byte shows that it is too large.
		sizes = []int{16 << 10, 256 << 10, encoding.largest + 1}
	}
	var body []byte
	release = func() {}
	for _, size := range sizes {
		releaseSmaller := release
		release, err = session.ReserveRequest(ctx, size)
		releaseSmaller()
		if err != nil {
			return nil, err
		}
		if body, err = fill(http.NewResponseController(w), r.Body, body, size); err != nil || len(body) < size {
			break
		}
	}
	switch {
	case err != nil:
	case len(body) > encoding.largest:
		err = tooLarge(encoding)
	default:
		err = encoding.unmarshal(body, req)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// fill appends to buffer until it has size bytes or the body ends.
func fill(conn *http.ResponseController, body io.Reader, buffer []byte, size int) ([]byte, error) {
	buffer = slices.Grow(buffer, size-len(buffer))
	for nextStep := 0; len(buffer) < size; {
		if len(buffer) >= nextStep {
			nextStep = len(buffer) + limit.ReadStep
			_ = conn.SetReadDeadline(time.Now().Add(limit.ReadTimeout)) // If the connection is broken, the read fails.
		}
		n, err := body.Read(buffer[len(buffer):size])
		buffer = buffer[:len(buffer)+n]
		switch {
		case errors.Is(err, io.EOF):
			return buffer, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, fault.New(fault.Overloaded, "the request arrived too slowly, and its memory was given to others; send it again")
		case err != nil:
			return nil, fault.Wrap(err, fault.InvalidArgument, "the request ended in the middle of its body")
		}
	}
	return buffer, nil
}

func tooLarge(encoding *encoding) error {
	return fault.New(fault.BodyTooLarge, "the request is over %d bytes with all its fields; send a smaller one", encoding.largest)
}
