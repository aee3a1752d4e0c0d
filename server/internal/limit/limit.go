// Package limit states how large each thing that a caller sends may be.
package limit

import "time"

// Sizes, in bytes.
const (
	Body      = 32 << 20 // GitHub sends up to 25 MB
	Headers   = 64 << 10 // names and values together
	URL       = 64 << 10
	EventID   = 1 << 10
	EventType = 256 // the rest is dropped
	Namespace = 256
	Token     = 256
	Result    = 64 << 10
	Error     = 1 << 10 // of a release; the rest is dropped
	// Message leaves room for all that travels with the largest body, so that
	// a body just over its limit is refused by name and not by the transport.
	Message = Body + 1<<20
	// Definition is the text of an endpoint that is made at run time.
	Definition = 256 << 10
	// Metadata is a call's gRPC headers, not a delivery's.
	Metadata = 16 << 10
	// IngressHeaders is the request line and the headers of a delivery to the ingress port.
	IngressHeaders = 32 << 10
	// Reply caps a list of events below gRPC's default of 4 MiB for a received
	// message. One event that is larger travels alone.
	Reply = 3 << 20
)

// Counts.
const (
	Secrets        = 16  // in one request or endpoint
	Subscriptions  = 100 // of one endpoint
	BatchCalls     = 1024
	DeliveryEvents = 10_000
	Page           = 1000 // events in one Pull or ListEvents reply
)

// What one server keeps open at once.
const (
	Connections     = 10_000
	OpenCalls       = 20_000 // streams and waiting Pulls included
	OpenHealthCalls = 2_000
	// IngressConnections is lower than Connections, because strangers open them.
	IngressConnections = 4096
)

// Durations.
const (
	TTL       = 10 * 365 * 24 * time.Hour
	Tolerance = 365 * 24 * time.Hour
	Lease     = 7 * 24 * time.Hour
	Delay     = 30 * 24 * time.Hour // before an inbox event's next attempt
	Wait      = 5 * time.Minute     // of one Pull
)

// Once memory is reserved for a request, the client must send ReadStep bytes of it in every ReadTimeout.
const (
	ReadStep    = 1 << 20
	ReadTimeout = 10 * time.Second
)
