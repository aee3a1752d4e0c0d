package event

import (
	"time"

	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/pack"
)

// A record starts with its format. Format 1 is a fixed list of fields. Format 2
// is the same list followed by optional fields, each after its tag. A record
// with no optional field is written as format 1, so reading never rewrites one.
const (
	plainFormat  = 1
	taggedFormat = 2
)

// encode returns the record's bytes, or nil for an unknown event. Times are in
// microseconds, and all but FirstSeen are relative to FirstSeen.
func (r *Record) encode() []byte {
	if r.State == Unknown {
		return nil
	}
	optional, format := r.encodeOptional(), plainFormat
	if len(optional) > 0 {
		format = taggedFormat
	}
	w := make(pack.Writer, 0, 64+len(r.Result)+len(optional))
	first := r.FirstSeen.UnixMicro()
	w.Int(int64(format))
	w.Int(int64(r.State))
	w.Int(int64(r.Attempt))
	w.Uint(uint64(r.Owner))
	w.Uint(uint64(r.enqueuer))
	w.Int(first)
	w.Int(r.ClaimedAt.UnixMicro() - first)
	w.Int(r.Due.UnixMicro() - first)
	w.Int(r.TTL.Microseconds())
	w.Bytes(r.Result)
	w.Int(int64(len(r.Failures)))
	for _, f := range r.Failures {
		w.Int(int64(f.Attempt))
		w.Int(f.At.UnixMicro() - first)
		w.Bool(f.Expired)
		w.String(f.Message)
	}
	w.Int(int64(len(r.releases)))
	for _, rel := range r.releases {
		w.Uint(uint64(rel.token))
		w.Int(int64(rel.state))
	}
	w.Bool(r.Inbox != nil)
	if in := r.Inbox; in != nil {
		w.Int(int64(in.Retry.Attempts))
		w.Int(in.Retry.Base.Microseconds())
		w.Int(in.Retry.Max.Microseconds())
		w.Int(int64(in.Tries))
		w.Int(int64(in.Size))
	}
	return append(w, optional...)
}

// Parse returns the record that some bytes hold, as it was last written, or nil if they hold none that this server can read.
func Parse(stored []byte) *Record {
	if r, err := decode(stored, time.Time{}); err == nil && r.State != Unknown && !r.damaged {
		return r
	}
	return nil
}

// decode reads a stored record. One that cannot be read becomes a dead letter
// that says so, where it holds up no other event.
func decode(stored []byte, now time.Time) (*Record, error) {
	r := &Record{}
	if stored == nil {
		return r, nil
	}
	p := pack.NewReader(stored)
	format := p.Int()
	if format > taggedFormat {
		return nil, fault.New(fault.StoreUnavailable,
			"this event was stored by a newer Hookseal (record format %d): upgrade this server", format)
	}
	r.decodeFixed(p)
	whole := p.Done() || format == taggedFormat && r.decodeOptional(p)
	if !whole || format < plainFormat || r.State == Unknown || r.State > Waiting || r.State >= Queued && r.Inbox == nil {
		return damagedRecord(now), nil
	}
	return r, nil
}

func (r *Record) decodeFixed(p *pack.Reader) {
	span := func() time.Duration { return time.Duration(p.Int()) * time.Microsecond }
	r.State = State(p.Int())
	r.Attempt = uint32(p.Int())
	r.Owner = Token(p.Uint())
	r.enqueuer = Token(p.Uint())
	r.FirstSeen = time.UnixMicro(p.Int())
	r.ClaimedAt = r.FirstSeen.Add(span())
	r.Due = r.FirstSeen.Add(span())
	r.TTL = span()
	r.Result = p.Bytes()
	for range p.Len() {
		r.Failures = append(r.Failures, Failure{
			Attempt: uint32(p.Int()), At: r.FirstSeen.Add(span()), Expired: p.Bool(), Message: string(p.Bytes()),
		})
	}
	for range p.Len() {
		r.releases = append(r.releases, release{Token(p.Uint()), State(p.Int())})
	}
	if p.Bool() {
		r.Inbox = &Inbox{
			Retry: Retry{Attempts: uint32(p.Int()), Base: span(), Max: span()},
			Tries: uint32(p.Int()),
			Size:  int(p.Int()),
		}
	}
}

func damagedRecord(now time.Time) *Record {
	const message = "this event's stored record was damaged: check the disk, and then redrive the event, " +
		"or discard it and have its sender deliver it again"
	return &Record{
		State: Dead, FirstSeen: now, ClaimedAt: now, Due: now, TTL: DefaultTTL,
		Failures: []Failure{{At: now, Message: message}},
		Inbox:    &Inbox{Retry: DefaultRetry},
		damaged:  true,
	}
}
