package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hookseal/hookseal/server/internal/scheme"
)

// node is a value in a document. One that the file lacks reads as empty.
type node struct {
	doc   *document
	value *yaml.Node // nil when absent
	key   string     // as written, so never shown: it may be a secret in the wrong place
	path  string     // safe to show, such as endpoints.billing.ttl
	line  int
}

func (n node) errorf(format string, args ...any) error {
	where := fmt.Sprintf("%s:%d", n.doc.path, n.line)
	if n.path != "" {
		where += ": " + strings.TrimPrefix(n.path, ".")
	}
	return fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...))
}

// fail records a mistake at n.
func (n node) fail(format string, args ...any) {
	n.doc.mistakes = append(n.doc.mistakes, n.errorf(format, args...))
}

func (n node) child(key, step string, line int, value *yaml.Node) node {
	if value != nil && value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	return node{doc: n.doc, value: value, key: key, path: n.path + step, line: line}
}

// empty reports whether n is absent, or a key with nothing after it.
func (n node) empty() bool { return n.value == nil || n.value.Tag == "!!null" }

// entries returns the values of a mapping in order, then those merged in by <<.
func (n node) entries() []node {
	return n.collect(nil, map[string]int{}, map[*yaml.Node]bool{})
}

func (n node) collect(entries []node, taken map[string]int, visited map[*yaml.Node]bool) []node {
	if n.empty() || visited[n.value] {
		return entries
	}
	visited[n.value] = true
	if n.value.Kind != yaml.MappingNode {
		n.fail("expected indented lines of the form key: value, with a space after the colon")
		return entries
	}
	var merged []node
	own := len(entries)
	for pair := range slices.Chunk(n.value.Content, 2) {
		key := pair[0]
		entry := n.child(key.Value, "."+shown(key.Value), key.Line, pair[1])
		if key.Tag == "!!merge" {
			merged = append(merged, n.child("", "", key.Line, pair[1]).items()...)
		} else if i, again := taken[key.Value]; !again {
			taken[key.Value] = len(entries)
			entries = append(entries, entry)
		} else if i >= own {
			entry.fail("already set on line %d; keep one of the two", entries[i].line)
		}
	}
	for _, base := range merged {
		entries = base.collect(entries, taken, visited)
	}
	return entries
}

// fields returns a mapping's values for the given keys, and refuses any other key.
func (n node) fields(keys ...string) map[string]node {
	fields := make(map[string]node, len(keys))
	for _, key := range keys {
		fields[key] = n.child(key, "."+key, n.line, nil)
	}
	for _, entry := range n.entries() {
		if _, known := fields[entry.key]; known {
			fields[entry.key] = entry
			continue
		}
		if entry.key == "wants_200" {
			entry.fail("200 is now the default answer, so remove this key; for another answer, write ack: {status: 202}")
			continue
		}
		if entry.empty() { // A word with no value may be a pasted password, so leave it out of the message.
			entry.path = n.path
		}
		entry.fail("unknown key; %s", choices(entry.key, keys))
	}
	return fields
}

// choices suggests the word that was probably meant, or else lists them all.
func choices(written string, known []string) string {
	if word := scheme.Nearest(written, known); word != "" {
		return "did you mean " + word + "?"
	}
	return "use one of " + strings.Join(known, ", ")
}

// items returns the values of a list. A lone value is a list of one.
func (n node) items() []node {
	if n.empty() {
		return nil
	}
	if n.value.Kind != yaml.SequenceNode {
		return []node{n}
	}
	items := make([]node, len(n.value.Content))
	for i, value := range n.value.Content {
		items[i] = n.child("", fmt.Sprintf("[%d]", i), value.Line, value)
	}
	return items
}

// text returns a single value as it was written, whatever type YAML would give it.
func (n node) text() string {
	if n.empty() {
		return ""
	}
	if n.value.Kind != yaml.ScalarNode {
		n.fail("expected a single value; put quotes around one that starts with { or [")
	}
	return n.value.Value
}

// hasAny reports whether n is a mapping with one of the keys, or a near miss of one.
func (n node) hasAny(keys ...string) bool {
	return !n.empty() && n.value.Kind == yaml.MappingNode && slices.ContainsFunc(n.entries(), func(entry node) bool {
		return scheme.Nearest(entry.key, keys) != ""
	})
}
