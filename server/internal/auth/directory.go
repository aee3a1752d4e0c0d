package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"strings"
)

const hashPrefix = "sha256:"

// Hash is all that the server keeps of a token. Tokens are random, so a plain
// digest is enough, and the time that a lookup takes tells nothing about one.
type Hash [sha256.Size]byte

// NewToken returns a bearer token with 130 random bits. Its prefix lets people
// and secret scanners recognise it.
func NewToken() string { return "hookseal_" + rand.Text() }

// HashOf returns the hash of a token.
func HashOf(token string) Hash { return sha256.Sum256([]byte(token)) }

// ParseHash reads what String wrote.
func ParseHash(text string) (Hash, bool) {
	digits, ok := strings.CutPrefix(strings.ToLower(text), hashPrefix)
	sum, err := hex.DecodeString(digits)
	if !ok || err != nil || len(sum) != sha256.Size {
		return Hash{}, false
	}
	return Hash(sum), true
}

// String returns the hash as the config file spells it.
func (h Hash) String() string { return hashPrefix + hex.EncodeToString(h[:]) }

// Credentials are what a call shows of its caller.
type Credentials struct {
	// Token is nil when the call has none.
	Token *Hash
	// Certificate is the client's, and only if the handshake verified it.
	Certificate *x509.Certificate
}

// TokenOf reads a call's Authorization headers. It returns nil if there is none,
// and the hash of nobody's token unless there is exactly one bearer token.
func TokenOf(authorization []string) *Hash {
	if len(authorization) == 0 {
		return nil
	}
	scheme, token, _ := strings.Cut(authorization[0], " ")
	if len(authorization) > 1 || !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	return new(HashOf(strings.TrimSpace(token)))
}

// CertificateOf returns the client certificate that a handshake verified, or nil. The state is nil without TLS.
func CertificateOf(state *tls.ConnectionState) *x509.Certificate {
	if state == nil || len(state.VerifiedChains) == 0 {
		return nil
	}
	return state.VerifiedChains[0][0]
}

// Directory finds callers by their credentials.
type Directory struct {
	// All also holds callers that have no credentials left.
	All          []*Caller
	Tokens       map[Hash]*Caller
	Certificates map[string]*Caller
}

// Find returns the caller with these credentials, if there is one. A token
// decides alone, so that a revoked one fails even beside a good certificate.
func (d *Directory) Find(c Credentials) (*Caller, bool) {
	if c.Token != nil {
		caller, ok := d.Tokens[*c.Token]
		return caller, ok
	}
	for _, name := range namesOf(c.Certificate) {
		if caller, ok := d.Certificates[name]; ok {
			return caller, true
		}
	}
	return nil, false
}

// namesOf lists a certificate's names, the most specific kind first.
func namesOf(cert *x509.Certificate) []string {
	if cert == nil {
		return nil
	}
	var names []string
	for _, uri := range cert.URIs {
		names = append(names, uri.String())
	}
	return append(append(names, cert.DNSNames...), cert.Subject.CommonName)
}
