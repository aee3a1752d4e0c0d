package console

import (
	"crypto/rand"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/hookseal/hookseal/server/internal/auth"
)

const (
	cookieName = "hookseal_console"
	// signInLifetime is how long a sign-in lasts.
	signInLifetime = 12 * time.Hour
	// signInsPerToken bounds the memory. One more ends the token's oldest sign-in.
	signInsPerToken = 100
)

// signIns maps cookies to the hashes of the tokens that they were exchanged for.
// A cookie is random, so it is worth nothing at the API or at another server.
type signIns struct {
	mu       sync.Mutex
	byCookie map[auth.Hash]signedIn
}

type signedIn struct {
	token   auth.Hash
	expires time.Time
}

func (s *signIns) add(token auth.Hash, now time.Time) (cookie string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var oldest auth.Hash
	count := 0
	for key, other := range s.byCookie {
		if !other.expires.After(now) {
			delete(s.byCookie, key)
		} else if other.token == token {
			if count++; count == 1 || other.expires.Before(s.byCookie[oldest].expires) {
				oldest = key
			}
		}
	}
	if count >= signInsPerToken {
		delete(s.byCookie, oldest)
	}
	if s.byCookie == nil {
		s.byCookie = map[auth.Hash]signedIn{}
	}
	cookie = rand.Text()
	s.byCookie[auth.HashOf(cookie)] = signedIn{token, now.Add(signInLifetime)}
	return cookie
}

// find returns nil unless the cookie is signed in.
func (s *signIns) find(cookie string, now time.Time) (token *auth.Hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.byCookie[auth.HashOf(cookie)]; found.expires.After(now) {
		return &found.token
	}
	return nil
}

func (s *signIns) remove(cookie string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byCookie, auth.HashOf(cookie))
}

// identify finds the caller by its cookie or its client certificate. The token is
// looked up afresh for each request, so that revoking it ends the sign-in.
func (r *request) identify() {
	callers := r.Callers()
	if callers == nil {
		r.caller = auth.Unrestricted
		return
	}
	r.credentials.Certificate = auth.CertificateOf(r.TLS)
	for _, cookie := range r.CookiesNamed(cookieName) { // Consoles under other prefixes of this host have one too.
		if token := r.signIns.find(cookie.Value, r.Now()); token != nil {
			r.credentials.Token = token
		}
	}
	if r.caller, _ = callers.Find(r.credentials); r.caller == nil {
		r.endSignIn()
	}
}

func (r *request) endSignIn() {
	for _, cookie := range r.CookiesNamed(cookieName) {
		r.signIns.remove(cookie.Value)
	}
}

// setCookie gives no Path, so that the browser uses the console's own directory, whatever a proxy has made of it.
func (r *request) setCookie(value string, maxAge int) {
	http.SetCookie(r.w, &http.Cookie{
		Name: cookieName, Value: value, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

// signInPage asks for a token, and then leads to the address next.
func signInPage(next string) *page {
	return &page{template: "sign-in", Title: "Sign in", Data: next, status: http.StatusForbidden}
}

func signIn(r *request) (*page, error) {
	if err := r.readForm(maxSignInForm); err != nil {
		return nil, err
	}
	typed := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(r.PostForm.Get("token")), "Bearer "))
	if callers, token := r.Callers(), auth.HashOf(typed); callers != nil {
		if caller, _ := callers.Find(auth.Credentials{Token: &token}); caller == nil {
			p := signInPage(r.exact("next"))
			p.Problem = "No caller in the server's config has this token. It may have been revoked."
			if _, isHash := auth.ParseHash(typed); isHash {
				p.Problem = "That is a token's hash, as the config holds it. Give the token itself."
			}
			return p, nil
		}
		r.endSignIn()
		r.setCookie(r.signIns.add(token, r.Now()), int(signInLifetime/time.Second))
	}
	return r.redirect(r.exact("next"))
}

func signOut(r *request) (*page, error) {
	r.endSignIn()
	r.setCookie("", -1)
	return r.redirect("")
}
