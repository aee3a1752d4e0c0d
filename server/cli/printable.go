package cli

import (
	"strings"
	"unicode"

	"github.com/hookseal/hookseal/server/internal/display"
)

// printable makes outside text harmless on a terminal. Control characters,
// those that hide or reorder text, and invalid UTF-8 are written as Go escapes.
func printable(s string) string {
	return display.Escape(s, func(r rune, _ string) bool { return unicode.IsPrint(r) })
}

// printableLines is printable for text that may have several lines.
func printableLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}
