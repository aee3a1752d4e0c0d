package codec

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/fault"
)

// maxFields keeps a decoded message near its size on the wire, where an empty
// element of a list takes two bytes, against a hundred in memory.
const maxFields = 1 << 18

// generated is what vtprotobuf adds to the messages of our own API.
type generated interface {
	SizeVT() int
	MarshalVT() ([]byte, error)
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
	UnmarshalVTUnsafe([]byte) error
}

// maxShared is the largest message whose fields point into its buffer. That
// spares many small copies, but any string that is kept then keeps all of it.
const maxShared = 128 << 10

// Decode takes wire for its own: the strings and bytes of m may point into it.
// It does not check that strings are UTF-8, so that the service can refuse the
// one call that has a bad one, and not all that share its message.
func Decode(wire []byte, m proto.Message) error {
	if err := checkFields(wire, m); err != nil {
		return err
	}
	switch m.(type) {
	case *pb.VerifyRequest, deliveryHolder:
		if len(wire) > maxShared {
			return unmarshalLargeDelivery(wire, m)
		}
	}
	return unmarshal(wire, len(wire) <= maxShared, m)
}

// unmarshalLargeDelivery lets only the delivery's body point into wire. That body is
// nearly all of a large message, and copying it would double the call's memory.
func unmarshalLargeDelivery(wire []byte, m proto.Message) error {
	if err := unmarshal(wire, true, m); err != nil {
		return err
	}
	var body []byte
	if delivery := deliveryIn(m); delivery != nil {
		body, delivery.Body = delivery.GetBody(), nil
		wire, _ = m.(generated).MarshalVT() // What was just decoded can be encoded.
	}
	proto.Reset(m)
	err := unmarshal(wire, false, m)
	if delivery := deliveryIn(m); delivery != nil {
		delivery.Body = body
	}
	return err
}

type deliveryHolder interface{ GetWebhook() *pb.VerifyRequest }

// deliveryIn returns the delivery that m is or holds, or nil if m has left it out.
func deliveryIn(m proto.Message) *pb.VerifyRequest {
	if holder, ok := m.(deliveryHolder); ok {
		return holder.GetWebhook()
	}
	return m.(*pb.VerifyRequest)
}

func checkFields(wire []byte, m proto.Message) error {
	if len(wire) > 2*maxFields && countFields(wire, m.ProtoReflect().Descriptor()) > maxFields {
		return fault.New(fault.InvalidArgument,
			"the request has over %d fields; send fewer calls, headers or IDs in one message", maxFields)
	}
	return nil
}

func unmarshal(wire []byte, shared bool, m proto.Message) (err error) {
	switch ours, ok := m.(generated); {
	case !ok:
		err = proto.Unmarshal(wire, m)
	case shared:
		err = ours.UnmarshalVTUnsafe(wire)
	default:
		err = ours.UnmarshalVT(wire)
	}
	if err != nil {
		return undecodable(m)
	}
	return nil
}

func undecodable(m proto.Message) error {
	return fault.New(fault.InvalidArgument, "the request is not a valid %s; check the stubs that made it", m.ProtoReflect().Descriptor().FullName())
}

// encode returns m in a buffer from the pool.
func encode(m proto.Message) (buffer *[]byte, err error) {
	if ours, ok := m.(generated); ok {
		buffer = buffers.Get(ours.SizeVT())
		_, err = ours.MarshalToSizedBufferVT(*buffer)
	} else {
		buffer = buffers.Get(proto.Size(m))
		_, err = proto.MarshalOptions{}.MarshalAppend((*buffer)[:0], m)
	}
	return buffer, err
}

// countFields counts at every depth. It leaves a malformed message to the decoder.
func countFields(wire []byte, message protoreflect.MessageDescriptor) (count int) {
	eachField(wire, func(number protowire.Number, value []byte) bool {
		count++
		if field := message.Fields().ByNumber(number); field != nil && field.Message() != nil {
			count += countFields(value, field.Message())
		}
		return count <= maxFields
	})
	return count
}

// eachField visits a message's fields. It returns false at one that is malformed, or that visit refuses.
func eachField(wire []byte, visit func(number protowire.Number, value []byte) bool) bool {
	for len(wire) > 0 {
		number, kind, size := protowire.ConsumeField(wire)
		if size < 0 {
			return false
		}
		_, _, tag := protowire.ConsumeTag(wire)
		value := wire[tag:size]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if !visit(number, value) {
			return false
		}
		wire = wire[size:]
	}
	return true
}
