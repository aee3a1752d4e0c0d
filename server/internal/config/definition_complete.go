package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
)

// Complete gives each secret in a caller's definition an ID and a value.
// It generates the secrets that are asked for, and takes what the definition leaves out from
// old, which is the stored definition or nil.
func (d *Definition) Complete(old *Definition) (generated []GeneratedSecret, _ error) {
	old = cmp.Or(old, &Definition{newMapping()})
	if kept := lookUp(old.Copy().root, "subscriptions"); kept != nil && lookUp(d.root, "subscriptions") == nil {
		setKey(d.root, "subscriptions", kept)
	}
	doc := &document{path: definitionPath}
	for owner, holder := range d.secretHolders() {
		at := node{doc: doc, value: holder, line: holder.Line}
		for _, key := range owner.path() {
			at.path += "." + shown(key)
		}
		c := completion{owner: owner, holder: at, old: lookUp(old.root, owner.path()...)}
		generated = append(generated, c.completeSecrets()...)
		c.completeHiddenValues()
	}
	return generated, invalidDefinition(doc.mistakes...)
}

// completion fills in one holder of secrets.
type completion struct {
	owner  SecretOwner
	holder node
	// old is the same holder in the stored definition, or nil.
	old *yaml.Node
}

func (c completion) changed(key string) bool {
	return textAt(c.holder.value, key) != textAt(c.old, key)
}

// exposingChange names the change, if there is one, after which a caller could learn
// the stored secrets or sign with them. Some providers send the secret itself as a token.
func (c completion) exposingChange() string {
	if c.owner == (SecretOwner{}) {
		signs := func(holder *yaml.Node) bool { return node{doc: &document{}, value: lookUp(holder, "sign")}.flag() }
		switch {
		case c.changed("provider"):
			return "changing provider"
		case signs(c.holder.value) && !signs(c.old):
			return "turning on sign"
		}
		return ""
	}
	switch provider := cmp.Or(textAt(c.holder.value, "provider"), defaultPushProvider); {
	case provider != cmp.Or(textAt(c.old, "provider"), defaultPushProvider):
		return "changing provider"
	case provider != defaultPushProvider && c.changed("url"):
		return "changing url"
	}
	return ""
}

func (c completion) completeSecrets() (generated []GeneratedSecret) {
	holder := c.holder.value
	if c.owner != (SecretOwner{}) && len(secretItems(holder)) == 0 {
		setKey(holder, "secrets", c.defaultSecrets())
	}
	list := c.holder.child("secrets", ".secrets", c.holder.line, lookUp(holder, "secrets"))
	for _, item := range list.items() {
		item.line = item.value.Line // A lone secret would have the line of its holder.
		if item.hasAny("env", "file") || !item.hasAny("value", "generate", "id") {
			item.fail("a secret that is given at run time cannot come from a variable or a file; " + runTimeSecretRemedy)
			continue
		}
		f := item.fields("value", "generate", "id", "expires")
		if f["id"].empty() {
			setKey(item.value, "id", newText(nextSecretID(holder)))
		}
		switch id := textAt(item.value, "id"); {
		case f["value"].value != nil && f["generate"].value != nil:
			item.fail("has both value and generate; keep one of the two")
		case f["generate"].value != nil:
			secret, ok := generateSecret(f["generate"].text())
			if !ok {
				f["generate"].fail("expected hmac or ed25519")
			}
			deleteKey(item.value, "generate")
			setKey(item.value, "value", newText(secret))
			generated = append(generated, GeneratedSecret{c.owner, id, cmp.Or(publicKeyOf(secret), secret)})
		case f["value"].value == nil:
			c.keepSecret(item, id)
		}
	}
	return generated
}

// defaultSecrets is the list for a destination that names none: those that it has, or else a new one.
func (c completion) defaultSecrets() *yaml.Node {
	list := newList()
	for _, item := range secretItems(c.old) {
		list.Content = append(list.Content, newSecretItem(textAt(item, "id"), time.Time{}))
	}
	if len(list.Content) == 0 {
		list.Content = append(list.Content, newMapping())
		setKey(list.Content[0], "generate", newText(generateHMAC))
	}
	for _, item := range list.Content {
		item.Line = c.holder.line
	}
	return list
}

// keepSecret gives an item the value of the stored secret with its ID, and its expiry unless the item has its own.
func (c completion) keepSecret(item node, id string) {
	stored := secretItems(c.old)
	i := slices.IndexFunc(stored, func(old *yaml.Node) bool { return textAt(old, "id") == id })
	if i < 0 {
		item.fail("no stored secret has this id; " + runTimeSecretRemedy)
		return
	}
	if change := c.exposingChange(); change != "" {
		item.fail("%s needs the secrets again, so that it cannot be used to read them; give this one's value, or generate a new one", change)
		return
	}
	for key, value := range pairs(stored[i]) {
		if lookUp(item.value, key) == nil {
			setKey(item.value, key, newText(value.Value))
		}
	}
}

// completeHiddenValues gives each header that has no value the stored one.
func (c completion) completeHiddenValues() {
	given, stored := hiddenValues(c.holder.value), hiddenValues(c.old)
	for _, path := range slices.Sorted(maps.Keys(given)) {
		switch at := c.holder.child("", "."+shown(path), given[path].Line, given[path]); {
		case !at.empty() || stored[path] == nil:
		case c.owner != (SecretOwner{}) && c.changed("url"):
			at.fail("changing url needs the headers' values again, so that it cannot be used to read them")
		default:
			*given[path] = *stored[path]
		}
	}
}
