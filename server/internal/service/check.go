package service

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

func invalid(format string, args ...any) error {
	return fault.New(fault.InvalidArgument, format, args...)
}

// beyondNames refuses a call that reaches one of an endpoint's namespaces which its caller may not use.
// It does not say which, because the name may be another tenant's.
func beyondNames(call Call, what, endpoint string) error {
	return fault.New(fault.PermissionDenied, "%s a namespace that the caller %q may not use: add %q to the caller's names",
		what, call.Caller.String(), endpoint+"/*")
}

func checkSize(field string, size, most int) error {
	if size > most {
		return invalid("%s is %d bytes long: the limit is %d", field, size, most)
	}
	return nil
}

// checkText also checks what the decoder leaves to us. A string that is not
// UTF-8 would come back in a reply, which then no client could read.
func checkText(field, text string, most int) error {
	if !utf8.ValidString(text) {
		return notText(field)
	}
	return checkSize(field, len(text), most)
}

// shortText returns as much of a message as is kept.
func shortText(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), limit.Error)], "")
}

func notText(field string) error {
	return invalid("%s is not UTF-8: only a body or a result may be other than text", field)
}

func checkNamespace(namespace string) error {
	if namespace == "" {
		return invalid(`namespace is empty: name the source of these events, such as "billing"`)
	}
	if strings.ContainsFunc(namespace, unicode.IsControl) {
		return invalid("namespace holds a line break or other control character: remove it")
	}
	return checkText("namespace", namespace, limit.Namespace)
}

func checkKey(namespace, id string) (event.Key, error) {
	key := event.Key{Namespace: namespace, ID: id}
	if err := checkNamespace(namespace); err != nil {
		return key, err
	}
	if strings.TrimSpace(id) == "" {
		return key, invalid("event_id is empty: give the sender's ID for the event, or use Receive, which also takes events without one")
	}
	return key, checkText("event_id", id, limit.EventID)
}

// tokenOrNew returns the caller's token, or makes one up.
func tokenOrNew(field, token string) (string, error) {
	if token == "" {
		return rand.Text(), nil
	}
	if strings.HasPrefix(token, replayToken) {
		return "", invalid("%s starts with %q, which is kept for the server's own tokens: use a random one", field, replayToken)
	}
	return token, checkText(field, token, limit.Token)
}

// ownerToken reads the token that came with a claim.
func ownerToken(token string) (event.Token, error) {
	if token == "" {
		return 0, invalid("claim_token is empty: give the one that came with the claim")
	}
	return event.NewToken(token), nil
}

// duration reads a field whose zero means fallback.
func duration(field string, d *durationpb.Duration, fallback, most time.Duration) (time.Duration, error) {
	if d == nil {
		return fallback, nil
	}
	switch value := d.AsDuration(); {
	case !d.IsValid() || value != 0 && (value < time.Millisecond || value > most):
		return 0, invalid("%s is %v: give between 1ms and %v, or leave it unset", field, value, most)
	case value == 0:
		return fallback, nil
	default:
		return value, nil
	}
}

// moment reads a field that defaults to now.
func moment(field string, t *timestamppb.Timestamp, now time.Time) (time.Time, error) {
	if t == nil {
		return now, nil
	}
	if !t.IsValid() || t.GetSeconds() < 0 {
		return now, invalid("%s is not a time between the years 1970 and 9999: give seconds, not milliseconds", field)
	}
	return t.AsTime(), nil
}

// httpRequest is the part that VerifyRequest, SignRequest and a stored Event share.
type httpRequest interface {
	GetMethod() string
	GetUrl() string
	GetHeaders() map[string]string
	GetBody() []byte
}

func requestOf(req httpRequest) scheme.Request {
	return scheme.Request{Method: req.GetMethod(), URL: req.GetUrl(), Headers: req.GetHeaders(), Body: req.GetBody()}
}

func checkRequest(req httpRequest) (scheme.Request, error) {
	r := requestOf(req)
	r.Body = slices.Clip(r.Body) // it lies inside a message, before other calls
	if r.Method == "" {
		r.Method = "POST"
	}
	if len(r.Body) > limit.Body {
		return r, fault.New(fault.BodyTooLarge,
			"the body is %d bytes long, and the limit is %d: answer 413 to the sender", len(r.Body), limit.Body)
	}
	size, text := measure(r.Headers)
	if size > limit.Headers {
		return r, fault.New(fault.HeadersTooLarge,
			"the headers are %d bytes long, and the limit is %d: pass only the request's own headers", size, limit.Headers)
	}
	if !text { // any sender can add such a header, and no provider signs one
		r.Headers = maps.Clone(r.Headers)
		maps.DeleteFunc(r.Headers, func(name, value string) bool { return !utf8.ValidString(name) || !utf8.ValidString(value) })
	}
	return r, cmp.Or(checkText("method", r.Method, limit.Token), checkText("url", r.URL, limit.URL))
}

// measure returns the size of names and values, and whether all are UTF-8.
func measure(pairs map[string]string) (size int, text bool) {
	text = true
	for name, value := range pairs {
		size += len(name) + len(value)
		text = text && utf8.ValidString(name) && utf8.ValidString(value)
	}
	return size, text
}
