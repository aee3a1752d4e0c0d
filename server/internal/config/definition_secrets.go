package config

import (
	"iter"
	"net/http"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"
)

const runTimeSecretRemedy = "write `value: TEXT`, `generate: hmac` or `generate: ed25519`, or only `id: ID` to keep a stored secret"

// SecretOwner says whose secrets are meant. The zero SecretOwner is the endpoint itself.
type SecretOwner struct {
	// Subscription names the subscription whose pushes they sign.
	Subscription string
	// Forward is true if they sign for the endpoint's forward URL.
	Forward bool
}

// SecretInfo describes a secret without revealing it.
type SecretInfo struct {
	ID      string
	Expires time.Time
	// PublicKey is empty unless the secret is an Ed25519 private key.
	PublicKey string
}

// Destination returns the push or forward that an owner stands for, or nil.
func (e *Endpoint) Destination(owner SecretOwner) *Destination {
	if owner.Forward {
		return e.Forward
	}
	if sub := e.Subscription(owner.Subscription); sub != nil {
		return sub.Push
	}
	return nil
}

// path is where the mapping with the owner's secrets lies in an endpoint's definition.
func (o SecretOwner) path() []string {
	switch {
	case o.Forward:
		return []string{"forward"}
	case o.Subscription != "":
		return []string{"subscriptions", o.Subscription, "push"}
	default:
		return nil
	}
}

// secretHolders yields each holder: a mapping that may have the key "secrets". Those are the endpoint, its forward and its pushes.
func (d *Definition) secretHolders() iter.Seq2[SecretOwner, *yaml.Node] {
	owners := []SecretOwner{{}, {Forward: true}}
	for name := range pairs(lookUp(d.root, "subscriptions")) {
		if name != "" {
			owners = append(owners, SecretOwner{Subscription: name})
		}
	}
	return func(yield func(SecretOwner, *yaml.Node) bool) {
		for _, owner := range owners {
			if holder := lookUp(d.root, owner.path()...); isMapping(holder) && !yield(owner, holder) {
				return
			}
		}
	}
}

// hiddenValues returns the values other than secrets that are never shown, by their
// path in a holder: its headers, and the token that answers Meta's test of an endpoint.
func hiddenValues(holder *yaml.Node) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	for name, value := range pairs(lookUp(holder, "headers")) {
		values["headers."+http.CanonicalHeaderKey(name)] = value
	}
	if token := lookUp(holder, "options", "verify_token"); token != nil {
		values["options.verify_token"] = token
	}
	return values
}

// secretItems returns the entries in a holder's list of secrets.
func secretItems(holder *yaml.Node) (items []*yaml.Node) {
	for _, item := range (node{value: lookUp(holder, "secrets")}).items() {
		items = append(items, item.value)
	}
	return items
}

// HasSecrets reports whether the definition must be encrypted before it is stored.
func (d *Definition) HasSecrets() bool {
	for _, holder := range d.secretHolders() {
		if len(secretItems(holder)) > 0 || len(hiddenValues(holder)) > 0 {
			return true
		}
	}
	return false
}

// Secrets describes an owner's secrets.
func (d *Definition) Secrets(owner SecretOwner) (secrets []SecretInfo) {
	for _, item := range secretItems(lookUp(d.root, owner.path()...)) {
		secrets = append(secrets, SecretInfo{textAt(item, "id"), expiryOf(item), publicKeyOf(textAt(item, "value"))})
	}
	return secrets
}

func newSecretItem(id string, expires time.Time) *yaml.Node {
	item := newMapping()
	setKey(item, "id", newText(id))
	if !expires.IsZero() {
		setKey(item, "expires", newTime(expires))
	}
	return item
}

func newTime(t time.Time) *yaml.Node { return newText(t.UTC().Format(time.RFC3339Nano)) }

func expiryOf(item *yaml.Node) time.Time {
	return node{doc: &document{}, value: lookUp(item, "expires")}.instant()
}

// nextSecretID is one more than the highest number that is an ID in a holder's list.
func nextSecretID(holder *yaml.Node) string {
	var highest uint64
	for _, item := range secretItems(holder) {
		if number, err := strconv.ParseUint(textAt(item, "id"), 10, 63); err == nil {
			highest = max(highest, number)
		}
	}
	return strconv.FormatUint(highest+1, 10)
}
