package csv

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cleave/cleave/internal/textscan"
)

const (
	usualDelimiters = ",;\t|"
	sampleRows      = 100
	mostTitleRows   = 20
	mostColumns     = 1_000_000
)

// A head is the start of a file, past its byte order mark and the lines that are skipped unseen.
type head struct {
	name    string // of the file
	text    string
	whole   bool
	start   int // where rows may begin
	options Options
	exact   bool // a manifest gave the options, so the first line is the first row
}

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^"\r\n\x80-\x{10FFFF}])"?\r?(\n|$)`)

func newHead(name, text string, whole bool, options Options, exact bool) (head, error) {
	h := head{name: name, text: text, whole: whole, options: options, exact: exact}
	if strings.HasPrefix(text, byteOrderMark) && (!exact || options.Header != HeaderAbsent) {
		h.start = len(byteOrderMark)
	}
	for skip := options.Skip; skip > 0 && (h.start < len(text) || !whole); skip-- {
		if h.start = indexFrom(text, h.start, '\n') + 1; h.start > len(text) && !whole {
			return h, textscan.ErrShortHead
		}
	}
	h.start = min(h.start, len(text))
	if match := separatorLine.FindStringSubmatch(text[h.start:]); match != nil && !exact {
		h.start += len(match[0])
		h.options.Delimiter = cmp.Or(options.Delimiter, match[1][0])
	}
	return h, nil
}

// A sampleRow is a row that is not blank.
type sampleRow struct {
	text       string
	start, end int // with the line ending
	line       int64
	fields     int
	afterBlank bool
}

// A reading is a head as one dialect sees it.
type reading struct {
	dialect
	rows   []sampleRow
	strays int
	top    int // the row below the title, if the first seems to be one
	agree  int // the rows from top on that have as many fields as it
}

func (h head) read(d dialect, most int) reading {
	r := reading{dialect: d}
	w := d.walk(h.text[h.start:], int64(strings.Count(h.text[:h.start], "\n"))+1)
	for afterBlank := false; w.more() && len(r.rows) < most; {
		start := w.offset
		text := w.next()
		if w.more() || h.whole || w.offset == len(w.text) || w.fields == unclosed && h.endsRow(d, start) {
			r.strays = w.strays
		} else {
			break // the row goes on past the head
		}
		blank := d.isBlank(text) && !h.exact
		if !blank {
			r.rows = append(r.rows, sampleRow{text, h.start + start, min(h.start+w.offset, len(h.text)), w.line, w.fields, afterBlank})
		}
		afterBlank = blank
	}
	return r
}

func (h head) endsRow(d dialect, start int) bool {
	end, _ := d.First(atFieldStart, h.text[h.start+start:])
	return end >= 0
}

func (r reading) values(i int) []string {
	return r.fieldsOf(r.rows[i].text, min(max(r.rows[i].fields, 0), mostColumns))
}

// hasOneCell reports whether a row holds only what a title would, perhaps padded with delimiters.
// A table saved with its index has an unnamed first column, so ",name" is a header.
func (r reading) hasOneCell(i int) bool {
	values := r.values(i)
	if len(values) == 2 && values[0] == "" {
		return false
	}
	return len(slices.DeleteFunc(values, func(v string) bool { return strings.TrimSpace(v) == "" })) == 1
}

// findTop looks for the table below a title. Padding marks a title only where padded is true.
func (r *reading) findTop(padded bool) {
	counts, width := map[int]int{}, 0
	for _, row := range r.rows {
		if counts[row.fields]++; cmp.Or(counts[row.fields]-counts[width], row.fields-width) > 0 {
			width = row.fields
		}
	}
	for i, row := range r.rows {
		if width < 2 || row.fields != width || padded && r.hasOneCell(i) {
			continue
		}
		setApart := row.afterBlank && r.rows[0].fields != width
		// Rows that look like the table's own may come between, when many of its cells are empty.
		if i > 0 && (setApart || r.hasOneCell(0)) && (r.rows[0].fields != width || i <= mostTitleRows) {
			if r.rows[0].fields != width || width > 2 || row.afterBlank || !slices.ContainsFunc(r.values(i), isNumeric) {
				r.top = i
			}
		}
		break
	}
	for _, row := range r.rows[r.top:] {
		if row.fields == r.rows[r.top].fields {
			r.agree++
		}
	}
}

// isNumeric reports whether a value looks like a number or a date, rather than a name.
func isNumeric(value string) bool {
	return strings.ContainsAny(value, "0123456789") && strings.Trim(value, "0123456789 +-.,:/%TZeE") == ""
}

// titleIsSure reports whether the rows above top can only be a title. Dropping them is otherwise not safe:
// a header of one column above values with commas in them looks just like a title above a table.
func (r reading) titleIsSure() bool {
	names := r.values(r.top)
	if r.top > mostTitleRows || slices.ContainsFunc(names, isNumeric) || slices.ContainsFunc(r.values(0)[:1], isNumeric) {
		return false
	}
	if r.rows[r.top].afterBlank {
		return true
	}
	for i := range r.top {
		if !r.hasOneCell(i) {
			return false
		}
	}
	// Names above a column of numbers make a header.
	numeric := make([]bool, len(names))
	for i := r.top + 1; i < len(r.rows); i++ {
		values := r.values(i)
		for column, value := range values[:min(len(names), len(values))] {
			numeric[column] = isNumeric(value) && (numeric[column] || i == r.top+1) || numeric[column] && value == ""
		}
	}
	return slices.Contains(numeric, true) && !slices.Contains(names, "")
}

// How well a dialect explains a head, from worst to best.
const (
	oneColumn = iota
	fewRowsFit
	fitsBelowTitle
	mostRowsFit
	allRowsFit
)

func (r reading) fit() int {
	switch {
	case len(r.rows) == 0 || r.rows[r.top].fields < 2:
		return oneColumn
	case r.rows[0].fields != r.rows[r.top].fields:
		return fitsBelowTitle
	case r.agree == len(r.rows)-r.top:
		return allRowsFit
	case 2*r.agree > len(r.rows)-r.top:
		return mostRowsFit
	}
	return fewRowsFit
}

// dialects returns those that the options allow, the usual one first.
func (h head) dialects() []dialect {
	if h.options.Delimiter != 0 || h.options.TSV {
		return []dialect{h.options.dialect()}
	}
	all := make([]dialect, len(usualDelimiters))
	for i := range all {
		all[i] = dialect{usualDelimiters[i], true}
	}
	return all
}

// detect returns the reading whose top row is the header, or the first row of a file that has none.
// It has no rows if the file has none.
func (h head) detect() (reading, error) {
	if h.exact {
		r := h.read(h.options.dialect(), 1)
		return r, h.checkTop(r)
	}
	var readings []reading
	for _, d := range h.dialects() {
		r := h.read(d, sampleRows)
		r.findTop(h.options.Header == HeaderAuto && h.options.Skip == 0)
		readings = append(readings, r)
	}
	better := func(a, b reading) int {
		if a.fit() == oneColumn && b.fit() == oneColumn {
			return cmp.Compare(min(len(a.rows), 1), min(len(b.rows), 1)) // a file of only delimiters is empty
		}
		return cmp.Or(b.fit()-a.fit(), a.strays-b.strays, b.agree-a.agree)
	}
	slices.SortStableFunc(readings, better)
	best := readings[0]
	if err := h.checkTop(best); err != nil {
		return best, err
	}
	if len(readings) > 1 && best.fit() > fewRowsFit && better(best, readings[1]) == 0 {
		return best, fmt.Errorf("%s: both %q and %q could be its delimiter; say which with --delimiter", h.name, best.delimiter, readings[1].delimiter)
	}
	if best.top > 0 && (h.options.Header != HeaderAuto || h.options.Skip > 0 || !best.titleIsSure()) {
		return best, h.unsureTitle(best)
	}
	return best, nil
}

// checkTop refuses a first row that shows the file to be no text of this kind.
func (h head) checkTop(r reading) error {
	text, line := h.text[h.start:], int64(1)
	if len(r.rows) > 0 {
		top := r.rows[r.top]
		if text, line = top.text, top.line; top.fields == unclosed {
			return unclosedError(h.name, line)
		} else if top.fields > mostColumns {
			return fmt.Errorf("%s, line %d: the row has %d fields, and the limit is %d columns; check that the file is a table", h.name, line, top.fields, mostColumns)
		}
	}
	switch returns := strings.IndexByte(text, '\r'); {
	case h.exact:
	case strings.Contains(text, "\x00") && h.options.Header != HeaderAbsent:
		return fmt.Errorf("%s, line %d: the header has NUL bytes, as a binary file or UTF-16 without a byte order mark does; save it as CSV in UTF-8", h.name, line)
	case returns >= 0 && r.endsAtReturn(text):
		return fmt.Errorf("%s: its lines end in CR alone, as on old Macs; save it with LF or CRLF line endings", h.name)
	}
	if len(r.rows) == 0 && !h.whole {
		return textscan.ErrShortHead
	}
	return nil
}

// endsAtReturn reports whether a row has a CR outside quotes, other than in its line ending.
func (d dialect) endsAtReturn(row string) bool {
	row = strings.ReplaceAll(strings.TrimRight(row, "\r\n"), "\n", " ")
	end, _ := d.First(atFieldStart, strings.ReplaceAll(row, "\r", "\n"))
	return end >= 0 && !d.isBlank(strings.ReplaceAll(row, "\r", ""))
}

func (h head) unsureTitle(r reading) error {
	first, top := r.rows[0], r.rows[r.top]
	other := "if it is the header, pass --header, and if it is data, --no-header"
	if first.fields != top.fields {
		other = fmt.Sprintf("if the file has one column, pass --delimiter with a character that it lacks, not %q", r.delimiter)
	}
	return fmt.Errorf("%s, line %d: %s may be a title, since line %d has %d fields; if so, pass --skip %d; %s",
		h.name, first.line, excerpt(first.text), top.line, top.fields, top.line-1, other)
}

func unclosedError(name string, line int64) error {
	return fmt.Errorf(`%s, line %d: a field starts with a quote that is never closed; close it, and write a quote inside quotes as ""`, name, line)
}

var decimalComma = regexp.MustCompile(`^ *[-+]?[0-9]+,[0-9]+ *$`)

// hasDecimalCommas reports whether the sample spells a number as 3,5.
func (r reading) hasDecimalCommas() bool {
	for i := r.top; i < len(r.rows) && r.delimiter == ';'; i++ {
		if slices.ContainsFunc(r.values(i), decimalComma.MatchString) {
			return true
		}
	}
	return false
}
