package jsonl

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/cleave/cleave/internal/view"
)

// The skip functions validate what starts at text[i], and return the offset past it. On a fault they
// return the complement of the fault's offset, which is negative. A newline is never white space.

// maxDepth bounds the nesting of a row, and so the stack.
const maxDepth = 10_000

// at returns 0 past the end, which no JSON holds.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func skipSpace(text string, i int) int {
	for uint(i) < uint(len(text)) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\r' || text[i] == '\t') {
		i++
	}
	return i
}

func skipValue(text string, i, depth int) int {
	switch at(text, i) {
	case '"':
		return skipString(text, i)
	case '{':
		return skipObject(text, i, depth+1)
	case '[':
		return skipArray(text, i, depth+1)
	case 't':
		return skipWord(text, i, "true")
	case 'f':
		return skipWord(text, i, "false")
	case 'n':
		return skipWord(text, i, "null")
	}
	return skipNumber(text, i)
}

func skipObject(text string, i, depth int) int {
	if depth > maxDepth {
		return ^i
	}
	if i = skipSpace(text, i+1); at(text, i) == '}' {
		return i + 1
	}
	return skipMembers(text, i, depth)
}

// skipMembers skips the rest of an object, from the start of a member.
func skipMembers(text string, i, depth int) int {
	for at(text, i) == '"' {
		if i = skipString(text, i); i < 0 {
			return i
		}
		if i = skipSpace(text, i); at(text, i) != ':' {
			break
		}
		if i = skipSpace(text, i+1); at(text, i) == '"' {
			i = skipString(text, i)
		} else {
			i = skipValue(text, i, depth)
		}
		if i < 0 {
			return i
		}
		if i = skipSpace(text, i); at(text, i) == '}' {
			return i + 1
		} else if at(text, i) != ',' {
			break
		}
		i = skipSpace(text, i+1)
	}
	return ^i
}

func skipArray(text string, i, depth int) int {
	if depth > maxDepth {
		return ^i
	}
	if i = skipSpace(text, i+1); at(text, i) == ']' {
		return i + 1
	}
	for {
		if i = skipValue(text, i, depth); i < 0 {
			return i
		}
		if i = skipSpace(text, i); at(text, i) == ']' {
			return i + 1
		} else if at(text, i) != ',' {
			return ^i
		}
		i = skipSpace(text, i+1)
	}
}

// stops has the high bit set in the first byte of word that is a quote, a backslash or a control
// character, and in none before it.
func stops(word uint64) uint64 {
	const ones = 0x0101010101010101
	// XOR with 2 puts the quote just above the control characters, which stay among themselves.
	return (((word ^ 2*ones) - 0x21*ones) | ((word ^ '\\'*ones) - ones)) &^ word & (0x80 * ones)
}

func skipString(text string, i int) int {
	b := view.Bytes(text)
	for i++; ; {
		var found uint64
		if i+8 <= len(b) {
			found = stops(binary.LittleEndian.Uint64(b[i : i+8]))
		} else {
			found = stops(view.Load(text[i:])) // whose padding is a stop
		}
		if found == 0 {
			i += 8
			continue
		}
		if i += bits.TrailingZeros64(found) / 8; at(text, i) == '"' {
			return i + 1
		}
		if i = skipEscape(text, i); i < 0 {
			return i
		}
	}
}

func skipEscape(text string, i int) int {
	if at(text, i) != '\\' {
		return ^i
	}
	if strings.IndexByte(escapes, at(text, i+1)) >= 0 {
		return i + 2
	}
	if _, ok := codeUnit(text[i:]); ok {
		return i + len(`\u0000`)
	}
	return ^i
}

func skipWord(text string, i int, word string) int {
	if strings.HasPrefix(text[i:], word) {
		return i + len(word)
	}
	return ^i
}

func skipNumber(text string, i int) int {
	if at(text, i) == '-' {
		i++
	}
	if at(text, i) == '0' {
		i++
	} else {
		i = skipDigits(text, i)
	}
	if at(text, i) == '.' {
		i = skipDigits(text, i+1)
	}
	if at(text, i)|0x20 == 'e' {
		if i++; at(text, i) == '+' || at(text, i) == '-' {
			i++
		}
		i = skipDigits(text, i)
	}
	return i
}

func skipDigits(text string, start int) int {
	i := start
	for uint(i) < uint(len(text)) && text[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return ^i
	}
	return i
}
