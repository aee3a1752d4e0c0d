package scheme

import (
	"regexp"
	"strings"
)

// Signed bytes are values run together, so whoever holds a signature can move
// text from one value into its neighbour. In "id.timestamp.body", an ID that has
// swallowed the timestamp and the start of the body leaves the rest to pass for
// a whole one. This file refuses the values that show signs of it.

var (
	objectStart = regexp.MustCompile(`\{\s*"`)
	dottedStamp = regexp.MustCompile(`\.\d{10}(\d{3})?\.`)
)

func holdsJSON(text string) bool { return strings.Contains(text, "{") && objectStart.MatchString(text) }

func holdsJSONOrStamp(text string) bool {
	return holdsJSON(text) || strings.Contains(text, ".") && dottedStamp.MatchString(text)
}

// guardBoundaries sets overruns on each part that could swallow what follows it.
func (t template) guardBoundaries(beforeBody bool) {
	for i := range t {
		switch p := &t[i]; {
		case p.optional != nil:
			p.optional.guardBoundaries(beforeBody)
			if i+1 < len(t) && t[i+1].optional != nil {
				p.guardAgainst(t[i+1].optional[0].text)
			}
		case !beforeBody:
		case p.value == rawBody:
			beforeBody = false
		case p.value == fullURL, p.value == pathAndQuery:
			p.overruns = holdsJSON
		case p.from.has(inHeader), p.from.has(inField), p.from.has(inQuery):
			p.overruns = holdsJSONOrStamp
		}
	}
}

// guardAgainst keeps an optional part from holding the label of the next, which could then be left out.
func (p *part) guardAgainst(label string) {
	if label != "" {
		p.overruns = func(text string) bool { return strings.Contains(text, label) }
	}
}

// twilioSID matches a field's name run into the ID that it holds. Twilio's own
// forms have one once joined, whereas a query has "=" between the two.
var twilioSID = regexp.MustCompile(`AccountSidAC|CallSidCA|MessageSid[SM]M|Sid[A-Z]{2}[0-9a-f]{32}`)

// checkTwilioBoundary refuses a form that has moved into the URL, where a text
// message in it could name any body's hash, and a hash that has moved into a form.
func checkTwilioBoundary(url, hash, fields string) error {
	const label, digits = "bodySHA256=", 64
	if strings.Contains(url, "Sid") && twilioSID.MatchString(url) {
		return reject(MalformedHeader, "the URL holds a form's fields run together, which belong in the body")
	}
	if hash != "" {
		if !strings.HasSuffix(url, label+hash) {
			return reject(MalformedHeader, "bodySHA256 is not at the end of the URL, where Twilio puts it")
		}
		return nil
	}
	end := url + fields[max(0, len(fields)-len(label)-digits):]
	if strings.HasSuffix(end[:max(0, len(end)-digits)], label) && !twilioSID.MatchString(fields) {
		return reject(MalformedHeader, "the form ends in a bodySHA256, which belongs in the URL")
	}
	return nil
}
