package scheme

import (
	"errors"
	"strings"

	"github.com/hookseal/hookseal/server/internal/limit"
)

func (f *variant) compileEventType() error {
	if err := f.setEventType(f.def.EventType); err != nil {
		return err
	}
	if f.sentType = f.eventType; f.sentType == nil && f.def.Ping != "" {
		return errors.New("ping needs event_type, since it is the type of event that the sender tests an endpoint with")
	}
	return nil
}

// setEventType applies a definition's event_type, or the option of that name.
func (f *variant) setEventType(text string) (err error) {
	switch {
	case text == "" || text == "none":
		f.eventType = nil
	case strings.Contains(text, "{"):
		f.eventType, err = f.template("event_type", text)
	default:
		f.eventType = template{{}}
		f.eventType[0].from, err = f.source("event_type", text, inJSON, inHeader, inField, inQuery, inForm, inClaim)
	}
	if err == nil && f.eventType.any(func(p *part) bool { return p.value != noValue }) {
		return errors.New("event_type: a template may hold only sources, such as {json:resource}.{json:action}")
	}
	return err
}

// signsType reports whether the signature covers every value that the event type is read from.
func (f *variant) signsType() bool {
	return f.eventType != nil && !f.eventType.any(func(p *part) bool { return !f.signs(p.from, nil) })
}

// addTypes gives each of the delivery's events its type.
func (d *delivery) addTypes(events []Event) {
	for i, e := range events {
		d.doc = stringView(e.of(d.Body))
		events[i].Type = d.eventType()
	}
}

// eventType returns the type of the current event, or "" if it has none.
func (d *delivery) eventType() string {
	var text string
	// Stripe writes the type last, and reading up to it costs nearly as much as checking the signature.
	if from := d.variant.eventType.source(); from != nil && from[0].kind == inJSON && !d.variant.fieldsSigned {
		text = lookupInLastField(d.doc, from[0].path).Str
	}
	if text == "" {
		text = d.joined(d.variant.eventType)
	}
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) > limit.EventType {
		text = strings.ToValidUTF8(text[:limit.EventType], "") // drops a character that was cut in two
	}
	return strings.Clone(text)
}
