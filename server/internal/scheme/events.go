package scheme

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// events finds the delivery's events and their IDs.
func (d *delivery) events() ([]Event, error) {
	whole := []Event{{Length: len(d.Body)}}
	if d.variant.events == nil {
		whole[0].ID = d.eventID()
		return whole, nil
	}
	events, ok, err := d.split(d.variant.events.path)
	if !ok {
		return whole, err // a body of another shape still reaches a handler
	}
	for i, e := range events {
		d.doc = stringView(e.of(d.Body))
		events[i].ID = d.eventID()
	}
	return events, nil
}

func (e Event) of(body []byte) []byte { return body[e.Offset:][:e.Length] }

// split locates the elements of the list at a path, if the body has that list.
// The empty path is the body itself.
func (d *delivery) split(path string) (events []Event, ok bool, err error) {
	if !json.Valid(d.Body) {
		return nil, false, nil
	}
	body := stringView(d.Body)
	list := gjson.Parse(body)
	if path != "" {
		list = lookup(body, path)
	}
	if !list.IsArray() {
		return nil, false, nil
	}
	for element := range list.Values() {
		if len(events) == limit.DeliveryEvents {
			return nil, false, fault.New(fault.TooManyEvents, "the delivery holds more than %d events; have the sender use smaller batches", limit.DeliveryEvents)
		}
		events = append(events, Event{Offset: element.Index, Length: len(element.Raw)})
	}
	return events, true, nil
}

// eventID returns the ID of the current event, or "".
func (d *delivery) eventID() string {
	var id string
	switch t := d.variant.id; {
	case t == nil:
		return ""
	case len(t) > 1:
		id = d.joined(t)
		if suffix := d.variant.code.idSuffix; suffix != nil && id != "" && d.scheme.settings.Options["event_id"] == "" {
			id += suffix(d)
		}
	case t[0].value == bodySHA256:
		return digestID(d.doc)
	default:
		id = d.text(t[0].from)
		if t[0].from[0].kind == inJSON && (id == "true" || id == "false") {
			return ""
		}
	}
	switch {
	case strings.TrimSpace(id) == "":
		return ""
	case len(id) > limit.EventID || !utf8.ValidString(id):
		return digestID(id)
	case d.variant.id.reads(inJSON) && strings.ContainsRune(id, utf8.RuneError):
		return "" // different broken escapes decode to this one character
	}
	return strings.Clone(id)
}

// joined fills in the template of an ID or a type. It returns "" unless every required part has a value.
func (d *delivery) joined(t template) string {
	if from := t.source(); from != nil {
		return d.text(from)
	}
	var joined []byte
	for i := range t {
		text, err := d.fill(&t[i])
		if err != nil || t[i].from != nil && text == "" {
			return ""
		}
		joined = append(joined, text...)
	}
	return stringView(joined)
}

func digestID(text string) string { return "sha256:" + hexSHA256([]byte(text)) }
