package admit

import (
	"google.golang.org/protobuf/encoding/protowire"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// Fields of BatchRequest and of Call.
const (
	callsField                              = 1
	verifyField, receiveField, enqueueField = 1, 4, 8
	idField                                 = 14
)

// Call is one call of a BatchRequest, with its request not yet decoded.
type Call struct {
	ID      uint64
	request protowire.Number
	wire    []byte
	shared  bool
}

// SplitCalls is decode for a BatchRequest. It goes as far as each call's ID.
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
		whole := eachField(value, call.note)
		calls = append(calls, call)
		return whole
	})
	if !whole {
		return nil, undecodable(request)
	}
	return calls, nil
}

func (c *Call) note(number protowire.Number, value []byte) bool {
	if number == idField {
		c.ID, _ = protowire.ConsumeVarint(value)
	} else {
		c.request = number
	}
	return true
}

// Decoder decodes one call after another. Their deliveries share one map of
// headers, which would cost more to build than the signature does to check.
type Decoder struct{ headers map[string]string }

// Decode returns a call that is good until the next is decoded.
func (d *Decoder) Decode(c Call) (*pb.Call, error) {
	call := &pb.Call{}
	switch c.request { // decoding merges into what is there
	case verifyField:
		call.Request = &pb.Call_Verify{Verify: d.delivery()}
	case receiveField:
		call.Request = &pb.Call_Receive{Receive: &pb.ReceiveRequest{Webhook: d.delivery()}}
	case enqueueField:
		call.Request = &pb.Call_Enqueue{Enqueue: &pb.EnqueueRequest{Webhook: d.delivery()}}
	}
	return call, unmarshal(c.wire, c.shared, call)
}

func (d *Decoder) delivery() *pb.VerifyRequest {
	if d.headers == nil || len(d.headers) > 64 { // a map that has grown stays slow to walk
		d.headers = make(map[string]string, 14)
	}
	clear(d.headers)
	return &pb.VerifyRequest{Headers: d.headers}
}
