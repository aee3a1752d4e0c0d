package savedrequest

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// savedBody has both kinds of line end, an empty line and a byte that is not UTF-8.
const savedBody = "{\r\n\n\"a\":\"caf\xe9\"}"

var savedForms = map[string]string{
	"CRLF":              "POST /in?a=1 HTTP/1.1\r\nHost: shop.example\r\nX-Sig: abc\r\nContent-Length: 15\r\n\r\n" + savedBody,
	"LF":                "POST /in?a=1 HTTP/1.1\nHost: shop.example\nX-Sig: abc\n\n" + savedBody,
	"HTTP/2":            "POST /in?a=1 HTTP/2\nhost: shop.example\nx-sig: abc\n\n" + savedBody,
	"pseudo-headers":    ":method: POST\n:scheme: https\n:authority: shop.example\n:path: /in?a=1\nx-sig: abc\n\n" + savedBody,
	"no version":        "POST https://shop.example/in?a=1\nX-Sig: abc\n\n" + savedBody,
	"BOM and spaces":    "\uFEFF\n\n  POST /in?a=1  HTTP/1.1 \nHost:shop.example\nX-Sig :  abc \n \n" + savedBody,
	"editor's newline":  "POST https://shop.example/in?a=1\nX-Sig: abc\nContent-Length: 15\n\n" + savedBody + " \r\n\n",
	"length too small":  "POST https://shop.example/in?a=1\nX-Sig: abc\nContent-Length: 3\n\n" + savedBody,
	"length too large":  "POST https://shop.example/in?a=1\nX-Sig: abc\nContent-Length: 99\n\n" + savedBody,
	"chunked":           "POST https://shop.example/in?a=1\r\nX-Sig: abc\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\n" + savedBody[:2] + "\r\nD\r\n" + savedBody[2:] + "\r\n0\r\nTrailer: 1\r\n\r\n",
	"chunked with LF":   "POST https://shop.example/in?a=1\nX-Sig: abc\nTransfer-Encoding: Chunked\n\nf\n" + savedBody + "\n0",
	"chunks put in one": "POST https://shop.example/in?a=1\nX-Sig: abc\nTransfer-Encoding: chunked\n\n" + savedBody,
}

func TestSavedRequestForms(t *testing.T) {
	for name, file := range savedForms {
		t.Run(name, func(t *testing.T) {
			saved, err := Parse([]byte(file), 0, false)
			require.NoError(t, err)
			assert.Equal(t, []string{"POST", "https://shop.example/in?a=1", "abc", savedBody},
				[]string{saved.Method, saved.URL, saved.Header.Get("X-Sig"), string(saved.Body)})
			assert.Equal(t, strings.HasPrefix(name, "length"), len(saved.Notes) > 0, "notes: %q", saved.Notes)
		})
	}
}

func TestSavedRequestErrorsNameTheCause(t *testing.T) {
	const chunked = "Transfer-Encoding: chunked\n\n"
	for _, test := range []struct{ file, want string }{
		{" \n", "empty"},
		{`{"id":1}`, "--body"},
		{`{"log":{"entries":[`, "cut short"},
		{"```http\nPOST / HTTP/1.1\n", "code fence"},
		{"// exported\n{}", "a comment"},
		{"HTTP/1.1 200 OK\n\n", "a response"},
		{"POST / HTTP/1.1\rHost: a\r\r{}", "CR alone"},
		{"POST / HTTP/1.1\nHost: a\n{\"id\":1}", "line 3: not a header"},
		{strings.Repeat("A: b\n", 30_000), "no empty line"},
		{chunked + "5\nab", "chunk 1 lacks 3 bytes"},
		{chunked + "1\nab\n0\n", "chunk 1 does not end"},
		{chunked + "2\nab\n", "chunk 2 has no size"},
	} {
		_, err := Parse([]byte(test.file), 0, false)
		assert.ErrorContains(t, err, test.want)
	}
}

// Any file is read or refused without a panic, and any bytes survive being saved as a body.
func FuzzSavedRequest(f *testing.F) {
	for _, file := range savedForms {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = Parse(data, 0, true)
		if saved, err := parseHTTPText(data); err == nil &&
			saved.Header.Get("Transfer-Encoding") == "" && !bytes.Contains(data, saved.Body) {
			t.Errorf("the body %q is not in the file", saved.Body)
		}
		for _, form := range []string{
			"POST / HTTP/2\nContent-Length: %d\n\n%s\n",
			"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n",
		} {
			saved, err := Parse(fmt.Appendf(nil, form, len(data), data), 0, false)
			if err != nil || !bytes.Equal(saved.Body, data) {
				t.Errorf("%q: got %v, %v", form, saved, err)
			}
		}
	})
}
