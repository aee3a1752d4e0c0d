package console

import (
	"fmt"
	"html/template"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/display"
)

// functions are what templates may call. None returns HTML, so html/template escapes all that they give.
var functions = template.FuncMap{
	"link":     link,
	"text":     visible,
	"brief":    brief,
	"reply":    func(body []byte) string { return visible(string(body)) },
	"sentence": sentence,
	"number":   number,
	"count":    count,
	"size":     size,
	"duration": func(d *durationpb.Duration) string { return duration(d.AsDuration()) },
	"iso":      func(t *timestamppb.Timestamp) string { return t.AsTime().Format(isoMilliseconds) },
	"utc":      func(t *timestamppb.Timestamp) string { return t.AsTime().Format("Jan 2, 15:04:05 UTC") },
	"state":    stateName,
	"join":     strings.Join,
	"backlog":  backlog,
	"isGroup":  isGroup,
	"list":     func(items ...any) []any { return items },
}

const isoMilliseconds = "2006-01-02T15:04:05.000Z07:00"

// visible spells out the characters with which outside text could hide or reorder
// what is around it, and bytes that are not UTF-8. It keeps line breaks and tabs.
func visible(text string) string {
	return display.Escape(text, func(r rune, rest string) bool {
		return unicode.IsGraphic(r) || r == '\t' || r == '\n' || r == '\r' && strings.HasPrefix(rest, "\n")
	})
}

// brief is like visible, but shortens the text for a cell of a table.
func brief(text string) string { return visible(display.Shorten(text, 120)) }

// sentence makes one of the API's messages into a sentence. A first word that may be a field's or a file's name keeps its case.
func sentence(message string) string {
	if first, _, _ := strings.Cut(message, " "); first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	if strings.TrimRight(message, ".?!") == message {
		message += "."
	}
	return visible(message)
}

// integer takes any integer type, since templates do not convert between them.
func integer(n any) int64 { return reflect.ValueOf(n).Convert(reflect.TypeFor[int64]()).Int() }

func number(n any) string { return humanize.Comma(integer(n)) }

func size(bytes any) string { return humanize.IBytes(uint64(integer(bytes))) }

// count gives "1 event" or "2 events".
func count(n any, noun string) string {
	switch {
	case integer(n) == 1:
	case strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	case strings.HasSuffix(noun, "x"):
		noun += "es"
	default:
		noun += "s"
	}
	return number(n) + " " + noun
}

func duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.2g s", min(d.Seconds(), 59))
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d days", d/day)
	}
}

// stateName turns EVENT_STATE_DEAD or HISTORY_STATE_DEAD into "dead".
func stateName(state fmt.Stringer) string {
	_, name, _ := strings.Cut(state.String(), "_STATE_")
	return strings.ToLower(name)
}

// backlog counts an inbox's events that are still to be handled. The status may be nil.
func backlog(inbox *pb.NamespaceStatus) uint64 {
	return inbox.GetQueued() + inbox.GetProcessing() + inbox.GetWaiting()
}

// isGroup reports whether a name in GetTraffic's reply stands for many endpoints.
func isGroup(name string) bool { return strings.HasSuffix(name, "*") }
