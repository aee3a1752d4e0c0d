// Package savedrequest reads HTTP requests as people save or paste them, and writes them as curl commands.
package savedrequest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookseal/hookseal/server/internal/limit"
)

// Request is an HTTP request as someone saved it to a file. net/http
// would refuse most of these: they come from proxies' logs, browsers and editors.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
	// BodyParsed is true if a tool parsed the body and wrote it out again, so that --body may replace it.
	BodyParsed bool
	// copiedFromView is true if the text has the labels of a web page that displays requests.
	copiedFromView bool
	// Notes warn of ways in which the saved body may differ from the one that arrived.
	Notes []string
}

const parsedBodyNote = "The tool that showed or saved this request parsed its body, so the bytes may differ from the signed ones. " +
	"If you have the raw body, give it with --body."

var (
	requestLine = regexp.MustCompile(`^([A-Z]+)[ \t]+((?:/|https?://)\S*)(?:[ \t]+HTTP/[\d.]+)?$`)
	chunkLine   = regexp.MustCompile(`^([[:xdigit:]]{1,8})[ \t]*(?:;[^\r\n]*)?\r?\n`)
	// payloadTitle matches what lies between the headers and the body in GitHub's delivery view.
	payloadTitle = regexp.MustCompile(`^\s*(?:Payload\s*\n)?`)
)

// viewLabels start the lines that GitHub's delivery view and browsers' network panels
// show above the headers. Each is mapped to the part of the request that it gives.
var viewLabels = map[string]string{
	"request url": "path", "request method": "method",
	"status code": "unused", "remote address": "unused", "referrer policy": "unused",
}

// Parse reads HTTP as text, or a tool's JSON export, of which entry picks a request.
// If the body is given separately, the file may also be a JSON object of headers.
func Parse(file []byte, entry int, hasSeparateBody bool) (*Request, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, err
	}
	if start := bytes.TrimSpace(text); bytes.IndexAny(start, "{[") == 0 {
		saved, err := parseExport(text, entry)
		if hasSeparateBody && errors.Is(err, errNotAnExport) {
			if saved := parseJSONHeaders(text); saved != nil {
				return saved, nil
			}
		}
		return saved, err
	}
	saved, err := parseHTTPText(text)
	if err == nil && !bytes.HasSuffix(file, text) && len(saved.Body) > 0 {
		saved.Notes = append(saved.Notes, "The file is UTF-16. Its body was converted to UTF-8, and may differ from the signed bytes.")
	}
	return saved, err
}

// parseHTTPText reads an optional request line, headers, an empty line and the body.
func parseHTTPText(file []byte) (*Request, error) {
	saved := &Request{Header: http.Header{}}
	rest, err := saved.readHead(file)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(saved.Header.Get("Transfer-Encoding"), "chunked") && chunkLine.Match(rest) {
		// Many tools keep the header but save the body already joined.
		saved.Body, err = joinChunks(rest)
		return saved, err
	}
	saved.Body = saved.trimToLength(rest)
	if saved.copiedFromView && len(saved.Body) > 0 {
		saved.BodyParsed = true
		saved.Notes = append(saved.Notes, parsedBodyNote)
	}
	return saved, nil
}

// readHead returns what follows the head.
func (s *Request) readHead(file []byte) ([]byte, error) {
	rest := file
	// The parts of the request line, under the names that HTTP/2 gives them.
	pseudo := map[string]string{}
	started := false
	for number := 1; len(rest) > 0; number++ {
		var raw []byte
		raw, rest, _ = bytes.Cut(rest, []byte("\n"))
		line := string(bytes.Trim(raw, " \t\r"))
		if started && (line == "" || line == "Payload") {
			break
		}
		if line == "" || !started && line == "Headers" { // GitHub's delivery view has these two titles
			continue
		}
		if len(file)-len(rest) > 2*limit.Headers {
			return nil, fmt.Errorf("no empty line ends the headers within %d KiB", 2*limit.Headers>>10)
		}
		if err := s.readHeadLine(line, pseudo); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		started = true
	}
	if !started {
		return nil, errors.New("the request is empty")
	}
	if s.copiedFromView {
		rest = rest[len(payloadTitle.Find(rest)):]
	}
	s.Method = pseudo["method"]
	s.URL = absoluteURL(pseudo["path"], pseudo["scheme"], cmp.Or(pseudo["authority"], s.Header.Get("Host")))
	return rest, nil
}

// absoluteURL completes a URL that is only a path, if the host is known. The scheme defaults to https.
func absoluteURL(url, scheme, host string) string {
	if host == "" || !strings.HasPrefix(url, "/") {
		return url
	}
	return cmp.Or(scheme, "https") + "://" + host + url
}

func (s *Request) readHeadLine(line string, pseudo map[string]string) error {
	if match := requestLine.FindStringSubmatch(line); match != nil {
		pseudo["method"], pseudo["path"] = match[1], match[2]
		return nil
	}
	if label, value, _ := strings.Cut(line, ":"); viewLabels[strings.ToLower(label)] != "" {
		pseudo[viewLabels[strings.ToLower(label)]], s.copiedFromView = strings.TrimSpace(value), true
		return nil
	}
	if strings.HasPrefix(line, "```") {
		return errors.New("this is a Markdown code fence: remove it, and the one that closes it")
	}
	if strings.HasPrefix(line, "//") || strings.HasPrefix(line, "/*") {
		return errors.New("this is a comment: remove it")
	}
	if strings.HasPrefix(line, "HTTP/") {
		return errors.New("this is a response, not a request")
	}
	if strings.Contains(line, "\r") {
		return errors.New("lines end in CR alone: save the request with LF or CRLF")
	}
	line, isPseudo := strings.CutPrefix(line, ":")
	name, value, err := ParseHeader(line)
	switch {
	case err != nil:
		return fmt.Errorf("%w; a saved request is headers, an empty line and the body", err)
	case isPseudo:
		pseudo[name] = value
	default:
		s.Header.Add(name, value)
	}
	return nil
}

// ParseHeader splits "Name: value". Its error does not quote the line, which may hold a token.
func ParseHeader(line string) (name, value string, err error) {
	name, value, found := strings.Cut(line, ":")
	name = strings.TrimSpace(name)
	if !found || !httpguts.ValidHeaderFieldName(name) {
		return "", "", errors.New(`not a header of the form "Name: value"`)
	}
	return name, strings.Trim(value, " \t\r\n"), nil
}

// trimToLength trusts Content-Length only to tell the body from the blank space
// that an editor added after it. Any other difference is noted, and the body kept whole.
func (s *Request) trimToLength(rest []byte) []byte {
	if length := s.contentLength(); length >= 0 && length < len(rest) && len(bytes.TrimSpace(rest[length:])) == 0 {
		return rest[:length]
	}
	s.checkLength(len(rest))
	return rest
}

// contentLength is negative if the header is missing or unreadable.
func (s *Request) contentLength() int {
	length, err := strconv.Atoi(s.Header.Get("Content-Length"))
	if err != nil {
		return -1
	}
	return length
}

// checkLength adds a note if the body's size is not the one that Content-Length gives.
func (s *Request) checkLength(size int) {
	if length := s.contentLength(); length >= 0 && length != size {
		s.Notes = append(s.Notes, fmt.Sprintf(
			"Content-Length is %d, but the saved body has %d bytes, so it may have changed since it arrived.", length, size))
	}
}

// joinChunks undoes chunked encoding. Unlike net/http it accepts size lines that end in LF.
func joinChunks(rest []byte) ([]byte, error) {
	var body []byte
	for number := 1; ; number++ {
		if string(bytes.TrimSpace(rest)) == "0" {
			return body, nil
		}
		match := chunkLine.FindSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("the chunked body is cut short or was edited: chunk %d has no size line", number)
		}
		size, _ := strconv.ParseInt(string(match[1]), 16, 64) // eight hexadecimal digits always fit
		rest = rest[len(match[0]):]
		if size == 0 {
			return body, nil
		}
		if size > int64(len(rest)) {
			return nil, fmt.Errorf("the chunked body is cut short or was edited: chunk %d lacks %d bytes", number, size-int64(len(rest)))
		}
		body = append(body, rest[:size]...)
		var ended bool
		if rest, ended = bytes.CutPrefix(bytes.TrimPrefix(rest[size:], []byte("\r")), []byte("\n")); !ended {
			return nil, fmt.Errorf("the chunked body is cut short or was edited: chunk %d does not end after its %d bytes", number, size)
		}
	}
}
