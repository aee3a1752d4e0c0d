package config

import (
	"bytes"
	"cmp"
	"math"

	"go.yaml.in/yaml/v3"

	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

// definitionPath takes the place of a file's name in the messages about a definition.
const definitionPath = "definition"

// Definition is an endpoint or a subscription that was given at run time, in the
// config file's form. It holds the values of its secrets, which only Text reveals.
type Definition struct{ root *yaml.Node }

// ParseDefinition reads YAML or JSON. Empty text is a definition with no keys.
func ParseDefinition(text []byte) (*Definition, error) {
	doc, budget := &document{path: definitionPath}, limit.Definition
	root, err := doc.parse(text)
	switch {
	case err != nil:
		return nil, invalidDefinition(err)
	case root.empty():
		return &Definition{newMapping()}, nil
	case !isMapping(root.value):
		root.entries() // which says what was expected
		return nil, invalidDefinition(doc.mistakes...)
	}
	d := &Definition{root.expand(&budget, 0)}
	if budget < 0 {
		root.fail("too large or too deeply nested, once its aliases are written out; the limit is %d KiB", limit.Definition>>10)
	}
	return d, invalidDefinition(doc.mistakes...)
}

// invalidDefinition returns nil if there are no mistakes.
func invalidDefinition(mistakes ...error) error {
	if len(mistakes) == 0 {
		return nil
	}
	return fault.New(fault.InvalidArgument, "%v", summary(mistakes))
}

// Endpoint validates a complete definition as the config file is validated, and
// returns the endpoint. It reads no file and no variable.
func (d *Definition) Endpoint(name string, cfg *Config, keys scheme.KeySource) (*Endpoint, error) {
	l := &loader{document: document{path: definitionPath}, keys: keys, runTime: true}
	l.next.Catalog, l.next.Backlog = cfg.Catalog, cfg.Backlog
	e := l.readEndpoint(node{doc: &l.document, value: d.root, key: name, line: 1})
	if err := invalidDefinition(append(l.mistakes, l.secretErrors...)...); err != nil {
		return nil, err
	}
	e.written = nil // The store has the definition, and the tree would take more memory than the endpoint.
	return e, nil
}

// Definition returns the definition of an endpoint from the config file. It has only the IDs of the secrets.
func (e *Endpoint) Definition() *Definition {
	d := &Definition{node{doc: &document{}, value: e.written}.expand(new(math.MaxInt), 0)}
	for owner, holder := range d.secretHolders() {
		secrets := e.Secrets()
		if destination := e.Destination(owner); destination != nil {
			secrets = destination.Secrets()
		}
		if lookUp(holder, "secrets") != nil {
			list := newList()
			for _, s := range secrets {
				list.Content = append(list.Content, newSecretItem(s.ID, s.Expires))
			}
			setKey(holder, "secrets", list)
		}
	}
	return d
}

// Copy returns a definition that can be changed without changing d.
func (d *Definition) Copy() *Definition {
	return &Definition{node{doc: &document{}, value: d.root}.expand(new(math.MaxInt), 0)}
}

// Provider returns the ID of the endpoint's provider, or "".
func (d *Definition) Provider() string { return textAt(d.root, "provider") }

// Subscription returns one subscription's part of an endpoint's definition, or nil.
func (d *Definition) Subscription(name string) *Definition {
	switch part := lookUp(d.root, "subscriptions", name); {
	case part == nil:
		return nil
	case isMapping(part):
		return &Definition{part}
	default:
		return &Definition{newMapping()}
	}
}

// SetSubscription adds or replaces a subscription.
func (d *Definition) SetSubscription(name string, sub *Definition) {
	if !isMapping(lookUp(d.root, "subscriptions")) {
		setKey(d.root, "subscriptions", newMapping())
	}
	setKey(lookUp(d.root, "subscriptions"), name, sub.root)
}

// DeleteSubscription removes a subscription, if there is one with the name.
func (d *Definition) DeleteSubscription(name string) {
	deleteKey(cmp.Or(lookUp(d.root, "subscriptions"), newMapping()), name)
}

// Text returns the definition as YAML, with any secrets that it holds.
func (d *Definition) Text() ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if encoder.Encode(d.root) != nil || encoder.Close() != nil { // The library's error may quote a secret.
		return nil, fault.New(fault.InvalidArgument, "the definition holds a value that cannot be written as YAML: use plain text, with no tags")
	}
	return text.Bytes(), nil
}

// Redacted returns a copy with no value for any secret or header.
func (d *Definition) Redacted() *Definition {
	d = d.Copy()
	for _, holder := range d.secretHolders() {
		for _, item := range secretItems(holder) {
			deleteKey(item, "value")
		}
		for _, value := range hiddenValues(holder) {
			*value = *newNull()
		}
	}
	return d
}
