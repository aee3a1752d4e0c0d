package order

import (
	"time"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/pack"
)

// A gate's record is the place that its event had in the waiting lane. The place
// tells that event from a later one with the same ID, such as itself after a redrive.

func (k Key) gate() event.Key { return event.Key{Namespace: "\x00gates/" + k.Namespace, ID: k.Value} }

// gateRow returns the row that makes a place its key's head. The zero Place deletes the gate.
func gateRow(p event.Place) *event.Row {
	if p.ID == "" {
		return &event.Row{}
	}
	var w pack.Writer
	w.Int(p.Due.UnixMicro())
	w.String(p.ID)
	return &event.Row{Record: w}
}

// readGate returns the zero Place if there is no gate, or if it is damaged.
func readGate(record []byte) event.Place {
	r := pack.NewReader(record)
	if p := (event.Place{Due: time.UnixMicro(r.Int()), ID: string(r.Bytes())}); r.Done() {
		return p
	}
	return event.Place{}
}
