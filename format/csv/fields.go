package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cleave/cleave/internal/view"
)

// closingQuote returns the offset of the quote that closes a field whose content starts at i, or len(text).
func closingQuote(text string, i int) int {
	for {
		i = indexFrom(text, i, '"')
		if i+1 >= len(text) || text[i+1] != '"' {
			return i
		}
		i += 2
	}
}

// bounds locate the first fields of a row: field i lies between the offsets at i and i+1, both excluded.
type bounds []int

func newBounds(fields int) bounds {
	const padding = 16 // keeps the bounds of two threads off one cache line
	b := make(bounds, fields+1, fields+1+padding)
	b[0] = -1
	return b
}

func (b bounds) field(row string, i int) string { return row[b[i]+1 : b[i+1]] }

var errShortRow = errors.New("the row has too few fields for its columns")

// split fills in b, and reports whether the row has that many fields.
func (d dialect) split(row string, b bounds) bool {
	ends := b[1:]
	if len(ends) == 0 {
		return true
	} else if d.quotes && strings.HasPrefix(row, `"`) {
		return splitPaired(row, d.delimiter, ends) || d.splitQuoted(row, b, 0)
	}
	found := splitPlain(row, d.delimiter, ends)
	if d.quotes {
		// A quote is data unless it starts a field, and the ends before such a field are sound.
		for field, end := range ends[:found-1] {
			if end+1 < len(row) && row[end+1] == '"' {
				return d.splitQuoted(row, b, field+1)
			}
		}
	}
	return found == len(ends)
}

// splitQuoted finds the ends of the fields from the given one on.
func (d dialect) splitQuoted(row string, b bounds, from int) bool {
	i := b[from]
	for field := from + 1; field < len(b); field++ {
		if i++; i > len(row) {
			return false
		}
		if i < len(row) && row[i] == '"' {
			i = min(closingQuote(row, i+1)+1, len(row))
		}
		if i < len(row) && row[i] != d.delimiter {
			i = indexFrom(row, i, d.delimiter)
		}
		b[field] = i
	}
	return true
}

// fieldsOf returns the values of a row that has count fields, in new memory.
func (d dialect) fieldsOf(row string, count int) []string {
	row = strings.Clone(row)
	b, values := newBounds(count), make([]string, count)
	var buffer []byte
	d.split(row, b)
	for i := range values {
		values[i] = d.value(b.field(row, i), &buffer)
	}
	return values
}

// value returns what a field means. If that is not a part of the field, it is appended to buffer.
func (d dialect) value(field string, buffer *[]byte) string {
	if len(field) < 2 || field[0] != '"' || !d.quotes {
		return field
	}
	return d.unquote(field, buffer)
}

func (d dialect) unquote(field string, buffer *[]byte) string {
	first := indexFrom(field, 1, '"')
	if first == len(field)-1 {
		return field[1:first]
	}
	closing := closingQuote(field, first)
	if closing == len(field) || !d.endsField(field[closing+1:]) {
		return field // as in "Big" Joe, where the quotes are part of the text
	}
	start := len(*buffer)
	for text := field[1:closing]; text != ""; {
		quote := indexFrom(text, 0, '"')
		*buffer = append(*buffer, text[:min(quote+1, len(text))]...)
		text = text[min(quote+2, len(text)):]
	}
	return view.String((*buffer)[start:])
}

// appendValue appends a value as a field, in quotes only if it needs them.
func (d dialect) appendValue(dst []byte, value string) ([]byte, error) {
	switch {
	case !d.maybeSpecial(value) || !d.isSpecial(value):
		return append(dst, value...), nil
	case !d.quotes:
		return dst, fmt.Errorf("TSV cannot hold the value %s, which has its delimiter or a line break in it; use CSV", excerpt(value))
	}
	dst = append(dst, '"')
	for part := range strings.SplitAfterSeq(value, `"`) {
		if dst = append(dst, part...); strings.HasSuffix(part, `"`) {
			dst = append(dst, '"')
		}
	}
	return append(dst, '"'), nil
}

// isSpecial reports whether a value cannot stand as it is.
func (d dialect) isSpecial(value string) bool {
	for i := range len(value) {
		if c := value[i]; c == d.delimiter || c == '\n' || d.quotes && c == '"' || c == '\r' && (d.quotes || i == len(value)-1) {
			return true
		}
	}
	return false
}

// leavesNumbersBare reports whether no number is special.
func (d dialect) leavesNumbersBare() bool { return !d.isSpecial("0123456789.-+einfNa") }

// appendField appends a field of another dialect, changing it only if it must.
func (d dialect) appendField(dst []byte, field string, from dialect, buffer *[]byte) ([]byte, error) {
	if d == from {
		return append(dst, field...), nil
	}
	*buffer = (*buffer)[:0]
	value := from.value(field, buffer)
	if d.quotes && len(value) < len(field) && field[len(field)-1] == '"' {
		return append(dst, field...), nil
	}
	return d.appendValue(dst, value)
}

// guardBlank quotes the first field of the row at dst[start:] if a reader would skip that row as blank.
func (d dialect) guardBlank(dst []byte, start int) []byte {
	row := view.String(dst[start:])
	if !d.quotes || !d.isBlank(row) {
		return dst
	}
	return slices.Insert(slices.Insert(dst, start+indexFrom(row, 0, d.delimiter), '"'), start, '"')
}

// excerpt quotes the start of some text for a message.
func excerpt(text string) string {
	const most = 60
	if len(text) > most {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(text[:most], ""))
	}
	return fmt.Sprintf("%q", text)
}
