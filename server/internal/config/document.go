package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document is a config file and the mistakes found in it so far. Reading goes
// on past a mistake, so that one run shows them all.
type document struct {
	path     string
	mistakes []error
}

// parse returns the top of a YAML document.
func (d *document) parse(text []byte) (node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(jsonAsYAML(text)))
	root := node{doc: d, line: 1}
	for {
		var part yaml.Node
		if err := decoder.Decode(&part); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return root, d.syntaxError(text, err)
		}
		if next := root.child("", "", part.Line, part.Content[0]); !next.empty() {
			if !root.empty() {
				return root, next.errorf("a second document starts here; remove the ---")
			}
			root = next
		}
	}
}

var (
	syntaxLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	anchorName = regexp.MustCompile(`anchor '.*'`)
	// falseSpace matches a tab or a no-break space, which an editor shows as a space but YAML does not accept as one.
	falseSpace = regexp.MustCompile(`(?m)^ *\t+[^\s#]|^[^#\n]*\x{a0}`)
	codeFence  = regexp.MustCompile("(?m)^```")
)

func (d *document) syntaxError(text []byte, err error) error {
	if line := jsonMistakeLine(text); line > 0 {
		return fmt.Errorf("%s:%d: not valid JSON; remove comments and any comma before } or ], and close each bracket and quote", d.path, line)
	}
	where, what := d.path, anchorName.ReplaceAllString(err.Error(), "anchor")
	if m := syntaxLine.FindStringSubmatch(what); m != nil {
		where, what = strings.TrimSuffix(where+":"+m[1], ":"), what[len(m[0]):]
	}
	remedy := `indent evenly, close each bracket and quote, and put quotes around a value that starts with * or holds ": "`
	if at := falseSpace.FindIndex(text); at != nil {
		remedy = fmt.Sprintf("line %d has a tab or a no-break space: use plain spaces", lineAt(text, at[0]))
	} else if at := codeFence.FindIndex(text); at != nil {
		remedy = fmt.Sprintf("line %d is a Markdown code fence: remove it", lineAt(text, at[0]))
	}
	return fmt.Errorf("%s: not valid YAML: %s; %s", where, what, remedy)
}

// lineAt returns the number of the line that holds the byte at offset.
func lineAt(text []byte, offset int) int { return bytes.Count(text[:offset], []byte("\n")) + 1 }
