package codec

import (
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// The numbers of BatchRequest.calls, and of some fields of Call.
const (
	callsField                              = 1
	verifyField, receiveField, enqueueField = 1, 4, 8
	idField                                 = 14
)

// Call is one call of a BatchRequest whose request is not decoded yet, so that
// a request that cannot be decoded fails alone, under its own ID.
type Call struct {
	ID uint64
	// deliveryField is the number of the field that holds a request with a delivery, or zero.
	deliveryField protowire.Number
	wire          []byte
	shared        bool
}

// SplitCalls is Decode for a BatchRequest. It goes only as far as each call's ID.
func SplitCalls(wire []byte) (calls []Call, err error) {
	var request *pb.BatchRequest
	if err := checkFields(wire, request); err != nil {
		return nil, err
	}
	whole := eachField(wire, func(number protowire.Number, value []byte) bool {
		if number != callsField {
			return true
		}
		call := Call{wire: value, shared: len(wire) <= maxShared}
		whole := eachField(value, call.noteField)
		calls = append(calls, call)
		return whole
	})
	if !whole {
		return nil, undecodable(request)
	}
	return calls, nil
}

func (c *Call) noteField(number protowire.Number, value []byte) bool {
	switch number {
	case idField:
		c.ID, _ = protowire.ConsumeVarint(value)
	case verifyField, receiveField, enqueueField:
		c.deliveryField = number
	}
	return true
}

// Decode decodes the rest of the call. It also returns the map that it has used for
// a delivery's headers, if any, which should be recycled once the call is answered.
func (c *Call) Decode() (*pb.Call, Headers, error) {
	call := &pb.Call{}
	if c.deliveryField == 0 {
		return call, nil, unmarshal(c.wire, c.shared, call)
	}
	// Decoding merges into the fields that are already set.
	headers := spareHeaders.Get().(Headers)
	switch delivery := (&pb.VerifyRequest{Headers: headers}); c.deliveryField {
	case verifyField:
		call.Request = &pb.Call_Verify{Verify: delivery}
	case receiveField:
		call.Request = &pb.Call_Receive{Receive: &pb.ReceiveRequest{Webhook: delivery}}
	case enqueueField:
		call.Request = &pb.Call_Enqueue{Enqueue: &pb.EnqueueRequest{Webhook: delivery}}
	}
	return call, headers, unmarshal(c.wire, c.shared, call)
}

// Headers is a map that serves one delivery after another. Growing
// a new one for each would cost as much as checking its signature.
type Headers map[string]string

var spareHeaders = sync.Pool{New: func() any { return Headers{} }}

// Recycle empties the map, and keeps it for another call. Nothing may use it afterwards.
func (h Headers) Recycle() {
	const largest = 56 // A map that has once held more stays slow to walk.
	if h != nil && len(h) <= largest {
		clear(h)
		spareHeaders.Put(h)
	}
}
