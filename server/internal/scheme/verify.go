package scheme

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// Request is a delivery as the application received it.
type Request struct {
	Method, URL string
	// Headers may be in any case, or spelt as Rack and WSGI do.
	Headers map[string]string
	Body    []byte
	// AddressAllowed says that the server itself saw the request come from an address
	// that the endpoint allows. Only a provider that has no signature reads it.
	AddressAllowed bool
}

// Clock holds the times that a delivery is judged by.
type Clock struct {
	// Now decides which secrets have expired.
	Now time.Time
	// Received is what the timestamp is compared with. It defaults to Now.
	Received time.Time
	// Tolerance, unless zero, narrows the window.
	Tolerance time.Duration
}

// A delivery is a request that is being read as one variant, with what has been read so far.
type delivery struct {
	Request        // with the public URL
	scheme         *Scheme
	variant        *variant
	keys           []*key
	clock          Clock
	cachedKeysOnly bool // use only keys that are already downloaded

	doc           string // where JSON paths start: the body, or one event in it
	signatureText string // the text that holds the signatures
	timestampText string // as the sender wrote it

	tokenHeader                  map[string]any // of a JWT
	claims                       string         // of a JWT, as JSON
	coveredHeaders               []string
	signedAt, expires, notBefore time.Time

	key    *key // that matched
	signed message
}

// newDelivery takes a request whose URL is already the public one.
func (s *Scheme) newDelivery(b *boundVariant, r Request, at Clock) *delivery {
	return &delivery{Request: r, scheme: s, variant: b.variant, keys: b.keys, clock: at, doc: stringView(r.Body)}
}

// Verify judges a delivery. A rejection is a Result; an error means that
// something is misconfigured or unavailable, and says nothing of the delivery.
func (s *Scheme) Verify(ctx context.Context, r Request, at Clock) (Result, error) {
	if at.Received.IsZero() {
		at.Received = at.Now
	}
	d, err := s.authenticate(ctx, r, at, false)
	var result Result
	if err == nil {
		result, err = d.accept()
	}
	if err == nil {
		return result, nil
	}
	if result.Reason = reasonOf(err); result.Reason == "" {
		return Result{}, err
	}
	result.Detail = err.Error()
	d.answerUnverified(&result)
	return result, nil
}

// authenticate finds the variant whose signature matches. If none does, it returns
// the error of the variant that came closest.
func (s *Scheme) authenticate(ctx context.Context, r Request, at Clock, cachedKeysOnly bool) (best *delivery, failure error) {
	progress := func(err error) int {
		switch reasonOf(err) {
		case MissingHeader:
			return 0
		case MalformedHeader:
			return 1
		case SignatureMismatch:
			return 2
		default:
			return 3
		}
	}
	for i := range s.variants {
		d, err := s.authenticateAs(ctx, &s.variants[i], r, at, cachedKeysOnly)
		if err == nil && !d.key.expired(at.Now) {
			return d, nil
		}
		switch {
		case best != nil && failure == nil: // keep the match with an expired secret
		case best == nil || err == nil || progress(err) > progress(failure):
			best, failure = d, err
		}
	}
	return best, failure
}

// authenticateAs checks the request as one variant. If the URL is signed and the
// signature does not match, it tries the other spellings of the query.
func (s *Scheme) authenticateAs(ctx context.Context, f *boundVariant, r Request, at Clock, cachedKeysOnly bool) (*delivery, error) {
	check := func(url string) (*delivery, error) {
		r.URL = url
		d := s.newDelivery(f, r, at)
		d.cachedKeysOnly = cachedKeysOnly
		return d, d.authenticate(ctx)
	}
	url := s.URL(r)
	if f.algorithm.family == plainToken {
		url = withoutFragment(r.URL) // A token in the endpoint's own url must not vouch for a request that has none.
	}
	if err := checkFragment(r.URL); err != nil && f.urlSigned {
		return s.newDelivery(f, r, at), err
	}
	d, err := check(url)
	if f.rawURLSigned && reasonOf(err) == SignatureMismatch {
		for _, other := range s.otherSpellings(url) {
			if d, err := check(other); err == nil {
				return d, nil
			}
		}
	}
	return d, err
}

// authenticate sets d.key and d.signed if the signature holds.
func (d *delivery) authenticate(ctx context.Context) error {
	if d.variant.fieldsSigned {
		if err := checkUnambiguous(d.Body); err != nil {
			return err
		}
	}
	switch {
	case d.variant.code.authenticate != nil:
		return d.variant.code.authenticate(ctx, d)
	case d.variant.def.JWT != nil:
		return d.checkJWT(ctx)
	}
	return d.checkSignature(ctx)
}

func (d *delivery) checkSignature(ctx context.Context) error {
	if err := d.readSignatureText(); err != nil {
		return err
	}
	messages, err := d.messages()
	if err != nil {
		return err
	}
	signatures, err := d.signatures()
	if err != nil {
		return err
	}
	return d.match(ctx, signatures, messages...)
}

// messages returns what the sender may have signed, likeliest first.
func (d *delivery) messages() ([]message, error) {
	if build := d.variant.code.messages; build != nil {
		return build(d)
	}
	m, err := d.render(d.variant.signed)
	return []message{m}, err
}

// match looks for a key that made one of the signatures. Expired keys come
// last, and are tried only so that the rejection can name them.
func (d *delivery) match(ctx context.Context, signatures [][]byte, messages ...message) (err error) {
	keys := d.keys
	if find := d.variant.code.keys; find != nil {
		if keys, err = find(ctx, d); err != nil {
			return err
		}
	}
	for _, expired := range [...]bool{false, true} {
		for _, m := range messages {
			for _, k := range keys {
				if k.expired(d.clock.Now) == expired && k.verify(m, signatures) {
					d.key, d.signed = k, m
					return nil
				}
			}
		}
	}
	return reject(SignatureMismatch, "%s does not match this request under any key", d.variant.signature.from[0])
}

// accept checks the age, recipient and key of a delivery whose signature matches, and finds its events.
func (d *delivery) accept() (Result, error) {
	f := d.variant
	err := d.checkAge()
	if wrong := cmp.Or(d.checkBodyFormat(), d.checkRecipient()); wrong != nil {
		err = wrong
	}
	if d.key.expired(d.clock.Now) {
		err = reject(KeyExpired, "the signature was made with the secret %s, which expired at %s",
			quote(d.key.id), d.key.expires.UTC().Format(time.RFC3339))
	}
	result := Result{KeyID: d.key.id, SignedAt: d.signedAt}
	if err != nil {
		return result, err
	}
	result.valid, result.BodySigned = true, f.bodySigned
	result.signed = d.identity()
	if f.def.JWT != nil && f.fieldsSigned {
		result.Payload = []byte(d.claims)
	}
	if result.Handshake = d.answerVerified(); result.Handshake != nil {
		return result, nil
	}
	result.EventIDSigned = f.signsID(d.coveredHeaders)
	result.EventIDGuessed = f.def.EventIDGuessed
	result.Events, err = d.events()
	if d.addTypes(result.Events); d.isPing(result.Events) {
		result.Events, result.Handshake = nil, new(d.scheme.Ack())
	}
	return result, err
}

// text is like read, but returns "" for a value that is absent or unusable.
func (d *delivery) text(src source) string {
	value, _, _ := d.read(src)
	return value
}

func (d *delivery) checkRecipient() error {
	for _, r := range d.variant.recipients {
		want := d.scheme.settings.Options[r.option]
		if got := d.text(r.from); !listed(want, got) {
			return reject(WrongRecipient, "the signature is genuine, but %s is %s, which the %s option does not allow",
				r.from[0], quote(got), r.option)
		}
	}
	return nil
}

// listed reports whether value equals an option's text, or one of its comma-separated values.
func listed(option, value string) bool {
	for one := range strings.SplitSeq(option, ",") {
		if value != "" && strings.TrimSpace(one) == value {
			return true
		}
	}
	return option == value
}
