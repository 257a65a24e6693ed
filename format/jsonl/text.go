package jsonl

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cleave/cleave/internal/view"
)

// The letters that may follow a backslash, and the bytes that they stand for.
const (
	escapes = `"\/bfnrt`
	escaped = "\"\\/\b\f\n\r\t"
)

// codeUnit reads the \uXXXX that starts text.
func codeUnit(text string) (rune, bool) {
	if len(text) < len(`\u0000`) || text[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(unit), err == nil
}

// unescape resolves the inside of a valid string. If it has escapes, the result is appended to scratch.
func unescape(text string, scratch *[]byte) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	dst := *scratch
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			break
		}
		dst, text = append(dst, text[:i]...), text[i:]
		r, ok := codeUnit(text)
		if !ok {
			dst, text = append(dst, escaped[strings.IndexByte(escapes, text[1])]), text[2:]
			continue
		}
		text = text[6:]
		if low, _ := codeUnit(text); utf16.DecodeRune(r, low) != utf8.RuneError {
			r, text = utf16.DecodeRune(r, low), text[6:]
		}
		dst = utf8.AppendRune(dst, r)
	}
	start := len(*scratch)
	*scratch = append(dst, text...)
	return view.String((*scratch)[start:])
}

// appendQuoted appends text as a JSON string. Bytes above ASCII are kept as they are.
func appendQuoted(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for i := range len(text) {
		if c := text[i]; c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if short := strings.IndexByte(escaped, c); short >= 0 {
			dst = append(dst, '\\', escapes[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(dst, '"')
}
