package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
)

// jsonAsYAML rewrites a JSON file so that the YAML library can read it, and
// keeps every line's number. The library lacks two of JSON's escapes, \/ and
// surrogate pairs, and refuses a tab outside the outermost braces.
// Text that is not JSON is returned as it is.
func jsonAsYAML(text []byte) []byte {
	if !json.Valid(text) {
		return text
	}
	text = bytes.ReplaceAll(text, []byte("\t"), []byte(" ")) // a JSON string holds no bare tab
	return quoted.ReplaceAllFunc(text, func(literal []byte) []byte {
		var value string
		_ = json.Unmarshal(literal, &value) // in valid JSON, every quoted text is a string
		return strconv.AppendQuoteToASCII(nil, value)
	})
}

var startsAsJSON = regexp.MustCompile(`^\s*(?://|/\*|\{\s*(?:"|//|/\*))`)

// jsonMistakeLine returns the line of the first syntax error in a file that
// starts as JSON or its comments do, or 0 for any other file.
func jsonMistakeLine(text []byte) int {
	mistake, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !ok || !startsAsJSON.Match(text) {
		return 0
	}
	return lineAt(text, int(mistake.Offset)-1)
}
