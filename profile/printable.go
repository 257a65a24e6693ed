package profile

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Printable escapes control characters and invalid UTF-8 as Go does, so that a key or a file's name
// stays text on a terminal.
func Printable(text string) string {
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			escaped.WriteString(text[:size])
		} else {
			quoted := strconv.Quote(text[:size])
			escaped.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return escaped.String()
}
