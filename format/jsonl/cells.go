package jsonl

import (
	"errors"
	"strconv"
	"strings"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/view"
)

var errInvalid = errors.New("the row is not valid JSON")

// A cursor steps through the members of an object or the elements of an array.
type cursor struct {
	text    string
	next    int // just past the opening bracket or a value; negative after a fault
	object  bool
	index   int // of the next element
	scratch *[]byte

	name       string // of a member, or an element's index in digits
	start, end int    // of the value
}

// enter starts on the value at text[i]. One that is no object or array has no members.
// An array that is the whole row has positions from 1, as columns do, and any other has indexes from 0.
func enter(text string, i int, top bool, scratch *[]byte) cursor {
	c := cursor{text: text, next: i + 1, object: at(text, i) == '{', scratch: scratch}
	if !c.object && at(text, i) != '[' {
		c.next = len(text)
	} else if top {
		c.index = 1
	}
	return c
}

func enterRow(row string, scratch *[]byte) cursor {
	return enter(row, skipSpace(row, 0), true, scratch)
}

// advance moves to the next member, if there is one.
func (c *cursor) advance() bool {
	text := c.text
	i := skipSpace(text, c.next)
	if b := at(text, i); b == ',' {
		i = skipSpace(text, i+1)
	} else if b == '}' || b == ']' || b == 0 {
		return false
	}
	if c.object {
		end := ^i
		if at(text, i) == '"' {
			end = skipString(text, i)
		}
		if c.next = end; end < 0 {
			return false
		}
		c.name = unescape(text[i+1:end-1], c.scratch)
		i = skipSpace(text, skipSpace(text, end)+1)
	} else {
		start := len(*c.scratch)
		*c.scratch = strconv.AppendInt(*c.scratch, int64(c.index), 10)
		c.name, c.index = view.String((*c.scratch)[start:]), c.index+1
	}
	c.start, c.end = i, skipValue(text, i, 0)
	c.next = c.end
	return c.end >= 0
}

func (c *cursor) value() string { return c.text[c.start:c.end] }

func (c *cursor) inner() cursor { return enter(c.text, c.start, false, c.scratch) }

// A cellReader finds some paths in one pass, and stops at the last.
//
// A path is names joined by dots, and a name may hold dots itself. So a.b finds {"a":{"b":1}} and
// {"a.b":1} alike. Where a row has a path twice, the first counts.
type cellReader struct {
	paths   []string
	cells   []format.Cell
	found   []bool
	missing int
	scratch []byte
}

func newCellReader(paths []string) format.CellReader {
	const cacheLine = 64 // keeps threads' flags apart
	r := &cellReader{paths: paths, found: make([]bool, len(paths), len(paths)+cacheLine)}
	return func(data string, cells []format.Cell) error {
		for i := range r.found {
			r.found[i], cells[i] = false, format.Cell{}
		}
		r.cells, r.missing, r.scratch = cells, len(paths), r.scratch[:0]
		c := enterRow(data, &r.scratch)
		if r.search(&c, ""); c.next < 0 {
			return errInvalid
		}
		return nil
	}
}

// search looks in c for the paths that start with prefix.
func (r *cellReader) search(c *cursor, prefix string) {
	for r.missing > 0 && c.advance() {
		end, deeper := len(prefix)+len(c.name), ""
		for i, path := range r.paths {
			if end > len(path) || end < len(path) && path[end] != '.' || r.found[i] ||
				path[len(prefix):end] != c.name || !strings.HasPrefix(path, prefix) {
				continue
			}
			if end < len(path) {
				deeper = path[:end+1]
				continue
			}
			r.set(&r.cells[i], c.value())
			r.found[i] = true
			r.missing--
		}
		if deeper != "" {
			inner := c.inner()
			r.search(&inner, deeper)
		}
	}
}

func (r *cellReader) set(cell *format.Cell, value string) {
	if value[0] == '"' {
		cell.Kind, cell.Text = format.TextCell, unescape(value[1:len(value)-1], &r.scratch)
	} else if value[0] != 'n' {
		cell.Kind, cell.Text = format.LiteralCell, value
	}
}
