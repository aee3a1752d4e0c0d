package config

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"strings"
)

// The kinds of secret that the server can generate.
const (
	generateHMAC    = "hmac"
	generateEd25519 = "ed25519"
)

// The prefixes that the Standard Webhooks specification gives its keys.
const (
	hmacPrefix       = "whsec_"
	privateKeyPrefix = "whsk_"
	publicKeyPrefix  = "whpk_"
)

// GeneratedSecret is what the other side needs of a secret that the server has generated.
type GeneratedSecret struct {
	SecretOwner
	ID string
	// Value is an HMAC secret, or the public key of an Ed25519 key.
	Value string
}

func generateSecret(kind string) (secret string, ok bool) {
	switch strings.ToLower(kind) {
	case generateHMAC:
		// These 44 letters and digits hold 220 random bits. They are valid Base64, and
		// also suit providers whose secrets are text with no punctuation.
		return hmacPrefix + (rand.Text() + rand.Text())[:44], true
	case generateEd25519:
		seed := make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(seed) // It never fails.
		return privateKeyPrefix + base64.StdEncoding.EncodeToString(seed), true
	}
	return "", false
}

// publicKeyOf returns "" for any secret but an Ed25519 private key.
func publicKeyOf(secret string) string {
	encoded, private := strings.CutPrefix(secret, privateKeyPrefix)
	raw, err := base64.StdEncoding.DecodeString(encoded)
	if !private || err != nil || len(raw) < ed25519.SeedSize {
		return ""
	}
	public := ed25519.NewKeyFromSeed(raw[:ed25519.SeedSize]).Public().(ed25519.PublicKey)
	return publicKeyPrefix + base64.StdEncoding.EncodeToString(public)
}
