package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// newLogger writes to standard error: text for a person, and otherwise JSON.
func newLogger(level slog.Level) *slog.Logger {
	opts := &slog.HandlerOptions{Level: level}
	if isTerminal(os.Stderr) {
		return slog.New(slog.NewTextHandler(os.Stderr, opts))
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, opts))
}

// printLines prints lines that may hold outside text.
func printLines(lines []string) error {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(printable(line) + "\n")
	}
	_, err := os.Stdout.WriteString(out.String())
	return err
}

// printNote tells standard error of something that does not stop the command.
func printNote(text string) { fmt.Fprintln(os.Stderr, "note:", text) }

// printBody keeps every byte, except on a terminal.
func printBody(body []byte) error {
	if isTerminal(os.Stdout) {
		body = []byte(printableLines(string(body)) + "\n")
	}
	_, err := os.Stdout.Write(body)
	return err
}

// printJSON prints a message on one line, with the API's field names. It escapes every
// character that a terminal might act on, and not only the ASCII controls that JSON requires.
func printJSON(m proto.Message) error {
	loose, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(m)
	if err != nil {
		return err
	}
	var compact, line bytes.Buffer
	if err := json.Compact(&compact, loose); err != nil {
		return err
	}
	for _, r := range compact.String() {
		if unicode.IsPrint(r) {
			line.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&line, `\u%04x`, unit)
		}
	}
	_, err = fmt.Println(&line)
	return err
}

func countOf(events uint64) string {
	return humanize.Comma(int64(events)) + " " + english.PluralWord(int(events), "event", "")
}

func timeOf(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// withReplay adds a replay's number to the name of an event or of its inbox.
func withReplay(name string, replay uint32) string {
	if replay == 0 {
		return name
	}
	return fmt.Sprintf("%s (replay %d)", name, replay)
}

// wordsOf turns the name of an enum's value, such as REASON_KEY_EXPIRED, into "key expired".
func wordsOf(value fmt.Stringer, prefix string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(value.String(), prefix), "_", " "))
}

// hintKind labels a hint by whether Hookseal has proved it.
func hintKind(hint *pb.Hint) string {
	if hint.GetProved() {
		return "proved"
	}
	return "hint"
}
