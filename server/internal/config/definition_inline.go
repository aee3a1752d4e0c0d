package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hookseal/hookseal/server/internal/reload"
)

// InlineSecrets is for the command line, and never for the server. It takes an endpoint's
// definition from the file at path, and puts values in place of the variables and files that
// it names. Everything stays on its line, so the server's messages still point into the file.
func InlineSecrets(text []byte, path string) (string, error) {
	d, err := ParseDefinition(text)
	if err != nil {
		return "", err
	}
	l := &loader{document: document{path: path}, files: reload.Files{}}
	if root, _ := l.parse(text); root.empty() {
		return "", fmt.Errorf("%s: the file is empty, or has only comments; for an endpoint with no provider and no secrets, write {}", path)
	}
	fetch := func(n *yaml.Node, key string) (from source, value *yaml.Node) {
		if from = (source{textAt(n, "env"), textAt(n, "file")}); (from.env == "") == (from.file == "") {
			return from, nil // The server says what is wrong with it, if anything is.
		}
		text, err := l.fetchText(from)
		if err != nil {
			node{doc: &l.document, path: key, line: n.Line}.fail("%w", err)
		}
		return from, newText(strings.TrimRight(text, "\r\n"))
	}
	for _, holder := range d.secretHolders() {
		for _, item := range secretItems(holder) {
			if from, value := fetch(item, "secrets"); value != nil {
				deleteKey(item, "env")
				deleteKey(item, "file")
				setKey(item, "value", value)
				setKey(item, "id", newText(cmp.Or(textAt(item, "id"), from.env, filepath.Base(from.file))))
			}
		}
		for _, header := range pairs(lookUp(holder, "headers")) {
			if _, value := fetch(header, "headers"); value != nil {
				*header = *value
			}
		}
	}
	w := flowWriter{line: 1}
	w.write(d.root)
	return w.String(), summary(l.mistakes)
}

// flowWriter writes a tree as YAML with brackets, in which each value can be put on any line.
type flowWriter struct {
	strings.Builder
	line int
}

func (w *flowWriter) write(n *yaml.Node) {
	for ; w.line < n.Line; w.line++ {
		w.WriteString("\n ")
	}
	switch {
	case n.Kind == yaml.MappingNode:
		w.writeAll("{", n.Content, [2]string{": ", ", "}, "}")
	case n.Kind == yaml.SequenceNode:
		w.writeAll("[", n.Content, [2]string{", ", ", "}, "]")
	case n.Tag == "!!null" || n.Tag == "!!bool" || n.Tag == "!!int":
		w.WriteString(n.Value)
	default:
		w.WriteString(strconv.QuoteToASCII(n.Value))
	}
}

func (w *flowWriter) writeAll(start string, nodes []*yaml.Node, separators [2]string, end string) {
	w.WriteString(start)
	for i, n := range nodes {
		w.write(n)
		w.WriteString(separators[i%2])
	}
	w.WriteString(end)
}
