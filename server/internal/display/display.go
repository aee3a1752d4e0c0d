// Package display prepares outside text, such as a sender's, for a terminal or a page.
package display

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Escape writes invalid UTF-8, and each character that keep refuses, as a Go escape such as \x1b.
// keep is given a character and the text that follows it.
func Escape(text string, keep func(r rune, rest string) bool) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		if text = text[size:]; !utf8.ValidString(char) || !keep(r, text) {
			char = strings.Trim(strconv.Quote(char), `"`)
		}
		out.WriteString(char)
	}
	return out.String()
}

// Shorten keeps the first n characters, and adds an ellipsis if there were more.
func Shorten(text string, n int) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
