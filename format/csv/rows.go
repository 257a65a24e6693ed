package csv

import "strings"

// A walker steps through whole rows, and counts the fields of each.
type walker struct {
	dialect
	separator string // the delimiter
	text      string
	offset    int   // of the next row
	quote     int   // the offset of the next quote, or len(text)
	nextLine  int64 // on which the next row starts
	dense     bool  // the rows have many quotes

	line   int64 // on which the current row starts; for an unclosed quote, on which that is
	fields int   // of the current row, or unclosed
	strays int   // how many fields so far went on after their closing quote
}

// unclosed is the field count of a row with a quote that never closes, or closes lines later amid a field.
const unclosed = -1

func (d dialect) walk(text string, line int64) walker {
	w := walker{dialect: d, separator: string(rune(d.delimiter)), text: text, quote: len(text), nextLine: line}
	if d.quotes {
		w.quote = indexFrom(text, 0, '"')
	}
	return w
}

// indexFrom returns the offset of the first c at or after from, or len(text).
func indexFrom(text string, from int, c byte) int {
	if i := strings.IndexByte(text[from:], c); i >= 0 {
		return from + i
	}
	return len(text)
}

func (w *walker) more() bool { return w.offset < len(w.text) }

// next returns the next row without its line ending.
func (w *walker) next() string {
	start := w.offset
	end := indexFrom(w.text, start, '\n')
	w.line = w.nextLine
	if w.quote < end {
		end = w.passQuotes(start, end)
	} else {
		w.fields, w.dense = strings.Count(w.text[start:end], w.separator)+1, false
	}
	w.offset = end + 1
	w.nextLine++
	row := w.text[start:end]
	if len(row) > 0 && row[len(row)-1] == '\r' {
		return row[:len(row)-1]
	}
	return row
}

// passQuotes counts the fields of a row that has a quote before its first newline, and returns its true end.
func (w *walker) passQuotes(start, end int) int {
	const bytesPerQuote = 16 // with fewer quotes than this, jumping between them is faster than masks
	text, quote, fields, i := w.text, w.quote, 1, start
	if w.dense {
		if fields, ok := countPaired(strings.TrimSuffix(text[start:end], "\r"), w.delimiter); ok {
			w.quote, w.fields = indexFrom(text, end, '"'), fields
			w.dense = w.quote-end < 4*bytesPerQuote
			return end
		}
	}
	quotes := 0
	for quote < end {
		if quote > i {
			fields += strings.Count(text[i:quote], w.separator)
		}
		if i = quote + 1; quote == start || text[quote-1] == w.delimiter {
			i, quotes = closingQuote(text, i)+1, quotes+2
			stray := i > len(text) || !w.endsField(text[i:])
			if stray {
				w.strays++
			}
			if i > end && stray {
				w.line, w.fields = w.nextLine, unclosed
				return len(text)
			} else if i > end {
				w.nextLine += int64(strings.Count(text[end:i], "\n"))
				end = indexFrom(text, i, '\n')
			}
		}
		quote = indexFrom(text, i, '"')
	}
	if i < end {
		fields += strings.Count(text[i:end], w.separator)
	}
	w.quote, w.fields, w.dense = quote, fields, quotes*bytesPerQuote > end-start
	return end
}

// endsField reports whether the text after a closing quote adds at most spaces to its field.
func (d dialect) endsField(text string) bool {
	for i := range len(text) {
		if c := text[i]; c == d.delimiter || c == '\n' {
			return true
		} else if c != ' ' && c != '\r' {
			return false
		}
	}
	return true
}

// isBlank reports whether a row holds nothing but delimiters and spaces.
func (d dialect) isBlank(row string) bool {
	for i := range len(row) {
		if c := row[i]; c != d.delimiter && c != ' ' && c != '\t' {
			return false
		}
	}
	return true
}
