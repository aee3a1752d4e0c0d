package scheme

import (
	"encoding/json"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// stringView reads bytes as a string without copying them. A body does not change
// during a call, but whatever outlives the call must be cloned.
func stringView(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// lookup finds a path without parsing what follows it.
func lookup(doc, path string) gjson.Result { return gjson.Get(strings.TrimPrefix(doc, "\ufeff"), path) }

// lookupInLastField is like lookup, but reads only the last field of an object, and only if that field is short.
func lookupInLastField(doc, path string) gjson.Result {
	tail := doc[max(0, len(doc)-128):]
	comma := strings.LastIndexByte(tail, ',')
	// What follows a comma inside a string or a nested value never makes a valid object.
	if last := "{" + tail[comma+1:]; comma >= 0 && gjson.Valid(last) {
		return gjson.Get(last, path)
	}
	return gjson.Result{}
}

// scalar returns a string's text, or a number or boolean as it is written.
func scalar(r gjson.Result) (text string, ok bool) {
	switch r.Type {
	case gjson.String:
		return r.Str, true
	case gjson.Number, gjson.True, gjson.False:
		return r.Raw, true
	default:
		return "", false
	}
}

// jsonField reads a field of the body, or of the current event.
func (d *delivery) jsonField(p place) (text string, found bool, err error) {
	if !d.variant.fieldsSigned {
		text, found = scalar(lookup(d.doc, p.path))
		return text, found, nil
	}
	r, err := exactField(d.doc, p.name)
	if r.Type == gjson.JSON {
		return "", false, reject(MalformedHeader, "%s is not text or a number", p)
	}
	text, found = scalar(r)
	return text, found, err
}

// exactField is lookup for a body that is signed only in part. Some parsers
// ignore case, and would let an unsigned "AMOUNT" stand in for "amount".
func exactField(doc, path string) (gjson.Result, error) {
	r := gjson.Parse(doc)
	for name := range strings.SplitSeq(path, ".") {
		if r.IsObject() {
			for key := range r.Keys() {
				if key.Str != name && strings.EqualFold(key.Str, name) {
					return gjson.Result{}, reject(MalformedHeader, "the body has a key %s that could be taken for %q", quote(key.Str), name)
				}
			}
		} else if r.Type != gjson.JSON {
			return gjson.Result{}, nil
		}
		r = r.Get(gjson.Escape(name))
	}
	return r, nil
}

// checkUnambiguous refuses a partly signed body that two parsers could read differently.
func checkUnambiguous(body []byte) error {
	if !json.Valid(body) {
		return reject(MalformedHeader, "the body, which this provider signs field by field, is not JSON")
	}
	// No signed field lies deeper, and each level is another pass over the body.
	const depth = 6
	return checkDistinctKeys(gjson.Parse(stringView(body)), depth)
}

// maxKeys bounds the memory that is spent on a body before its signature has been verified.
const maxKeys = 10_000

func checkDistinctKeys(r gjson.Result, depth int) (err error) {
	if r.Type != gjson.JSON || depth == 0 {
		return nil
	}
	seen, isObject := map[string]bool{}, r.IsObject()
	r.ForEach(func(key, value gjson.Result) bool {
		if isObject {
			if seen[key.Str] {
				err = reject(MalformedHeader, "the body has the key %s twice", quote(key.Str))
				return false
			}
			if len(seen) == maxKeys {
				err = reject(MalformedHeader, "the body has an object with more than %d keys", maxKeys)
				return false
			}
			seen[key.Str] = true
		}
		err = checkDistinctKeys(value, depth-1)
		return err == nil
	})
	return err
}
