package jsonl

import (
	"encoding/binary"
	"strings"

	"github.com/cleave/cleave/internal/view"
)

// Rows mostly have the members of the row before them, spelled the same. Comparing the text between
// their values with what it was there is much faster than parsing it.

// A lead is the text before a member's value, from the start of the row or the end of the last value.
type lead struct {
	text, name   string
	words, masks [2]uint64 // of its first 16 bytes
}

// A shape has a lead for each member of an object that is a row.
type shape []lead

// leastAlike is how many rows make it worth while to learn their shape.
const leastAlike = 16

// learn returns the shape of a row, as far as that is valid, in the memory of s. It points into row.
func (s shape) learn(row string) shape {
	const mostMembers = 512
	if s = s[:0]; at(row, skipSpace(row, 0)) != '{' {
		return s
	}
	for c, from := enterRow(row, new([]byte)), 0; len(s) < mostMembers && c.advance(); from = c.end {
		l := lead{text: row[from:c.start], name: c.name}
		for i := range l.words {
			some := l.text[min(8*i, len(l.text)):]
			l.words[i], l.masks[i] = view.Load(some), 1<<(8*len(some))-1
		}
		s = append(s, l)
	}
	return s
}

// pass returns where the value starts and ends if the lead is at text[i] and a valid value follows at once.
// Otherwise the end is negative.
func (l *lead) pass(text string, i int) (start, end int) {
	start = i + len(l.text)
	if rest := view.Bytes(text[i:]); len(l.text) > 16 || len(rest) < 16 {
		if !strings.HasPrefix(text[i:], l.text) {
			return start, -1
		}
	} else if binary.LittleEndian.Uint64(rest)&l.masks[0] != l.words[0] || binary.LittleEndian.Uint64(rest[8:])&l.masks[1] != l.words[1] {
		return start, -1
	}
	if at(text, start) == '"' {
		return start, skipString(text, start)
	} else if at(text, start)-'0' <= 9 {
		return start, skipNumber(text, start)
	}
	return start, skipValue(text, start, 1)
}

// skip is skipValue for the row that starts text, after any white space.
func (s shape) skip(text string) int {
	i := 0
	for k := range s {
		_, end := s[k].pass(text, i)
		if end < 0 {
			break
		}
		i = end
	}
	if i == 0 {
		return skipValue(text, skipSpace(text, 0), 0)
	}
	if i = skipSpace(text, i); at(text, i) == ',' {
		return skipMembers(text, skipSpace(text, i+1), 1)
	} else if at(text, i) == '}' {
		return i + 1
	}
	return ^i
}
