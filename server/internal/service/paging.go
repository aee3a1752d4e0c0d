package service

import (
	"cmp"
	"encoding/base64"

	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/pack"
	"github.com/hookseal/hookseal/server/internal/timeline"
)

// pageSize is how many items a page gets when its request asks for some number, or for none.
func pageSize(asked uint32) int { return int(min(cmp.Or(asked, 100), limit.Page)) }

func encodeToken(w pack.Writer) string { return base64.RawURLEncoding.EncodeToString(w) }

// decodeToken has read take a token's fields, and reports whether the token held just those.
func decodeToken(token string, read func(*pack.Reader)) bool {
	b, err := base64.RawURLEncoding.DecodeString(token)
	r := pack.NewReader(b)
	read(r)
	return err == nil && r.Done()
}

// pageToken returns the token from which readPageToken gets the positions back.
func pageToken(positions ...timeline.Position) string {
	var w pack.Writer
	for _, p := range positions {
		p.Pack(&w)
	}
	return encodeToken(w)
}

// readPageToken leaves the positions as they are if the token is empty.
func readPageToken(token string, positions ...*timeline.Position) error {
	read := func(r *pack.Reader) {
		for _, p := range positions {
			*p = timeline.ReadPosition(r)
		}
	}
	if token != "" && !decodeToken(token, read) {
		return invalid("the page token or cursor is not from this method: pass it as it came in the reply before")
	}
	return nil
}
