package scheme

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// credentialHeaders are the endings of the names of headers that carry a credential,
// in lower case and without dashes. "apikey" thus covers X-Api-Key and X-Goog-Api-Key.
var credentialHeaders = []string{
	"authorization", "cookie", "password", "secret", "token", "credential", "credentials",
	"apikey", "authkey", "accesskey", "secretkey", "subscriptionkey", "functionskey", "webhookkey",
	"jwt", "jwtassertion", "amznoidcdata", "vercelprotectionbypass", "vercelscheaders", "phpauthpw",
}

// credentialParameters are the whole names, written in the same way, of query
// parameters that carry one. An ending would also match data, such as page_token.
var credentialParameters = []string{
	"token", "accesstoken", "authtoken", "apitoken", "apikey", "xapikey", "authkey", "subscriptionkey",
	"secret", "clientsecret", "webhooksecret", "password", "authorization", "xvercelprotectionbypass", "hub.verifytoken",
}

// urlHeaders are the endings of the names of headers in which proxies repeat the URL.
var urlHeaders = []string{"uri", "url", "originalpath", "forwardedpath", "referer"}

// plainName returns a name in lower case, without dashes and underscores.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func endsInAny(text string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(text, ending) })
}

// isCredentialHeader takes a header's plainName.
func isCredentialHeader(plain string) bool {
	return endsInAny(plain, credentialHeaders) && !strings.Contains(plain, "idempotency")
}

// Redact returns the request without what would let a reader of the inbox send
// it again or log in elsewhere: the provider's signatures and tokens, and common
// credentials in the headers and the URL. The body is never changed, so a
// signature inside it stays.
func (s *Scheme) Redact(r Request) Request {
	r.URL = s.redactURL(r.URL)
	r.Headers = maps.Clone(r.Headers)
	for name, value := range r.Headers {
		switch plain := plainName(name); {
		case s.carriesSignature(inHeader, name), isCredentialHeader(plain) && !s.namesEvent(inHeader, name):
			delete(r.Headers, name)
		case endsInAny(plain, urlHeaders):
			r.Headers[name] = s.redactURL(value)
		}
	}
	return r
}

func (s *Scheme) redactURL(text string) string {
	text = withoutFragment(text)
	if origin, rest := splitURL(text); strings.Contains(origin, "@") {
		text = origin[:strings.Index(origin, "//")+2] + origin[strings.LastIndex(origin, "@")+1:] + rest
	}
	base, query, _ := strings.Cut(text, "?")
	if query == "" {
		return text
	}
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		escaped, _, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(escaped)
		return s.carriesSignature(inQuery, name) || slices.Contains(credentialParameters, plainName(name)) && !s.namesEvent(inQuery, name)
	})
	if len(kept) == 0 {
		return base
	}
	return base + "?" + strings.Join(kept, "&")
}

// carriesSignature reports whether a header or query parameter holds one of the provider's signatures.
func (s *Scheme) carriesSignature(k kind, name string) bool {
	return s.variants[0].signature.from.includes(k, name) || // an option may have renamed it
		s.provider.carriesSignature(k, name)
}

func (p *Provider) carriesSignature(k kind, name string) bool {
	return slices.ContainsFunc(p.variants, func(f *variant) bool { return f.signature.from.includes(k, name) || f.copies.includes(k, name) })
}

// namesEvent reports whether a header or query parameter holds the event's ID or type, and so is no credential.
func (s *Scheme) namesEvent(k kind, name string) bool {
	reads := func(p *part) bool { return p.from.includes(k, name) }
	return slices.ContainsFunc(s.variants, func(f boundVariant) bool { return f.id.any(reads) || f.eventType.any(reads) })
}
