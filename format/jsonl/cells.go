package jsonl

import (
	"errors"
	"math/bits"
	"slices"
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

// enter starts a new cursor on the value at text[i]. One that is no object or array has no members.
// An array that is the whole row has positions from 1, as columns do, and any other has indexes from 0.
func (c *cursor) enter(text string, i int, top bool, scratch *[]byte) {
	c.text, c.next, c.object, c.scratch = text, i+1, at(text, i) == '{', scratch
	if !c.object && at(text, i) != '[' {
		c.next = len(text)
	} else if top {
		c.index = 1
	}
}

func enterRow(row string, scratch *[]byte) (c cursor) {
	c.enter(row, skipSpace(row, 0), true, scratch)
	return c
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
		if at(text, i) != '"' {
			c.next = ^i
			return false
		}
		end := i + 2 + bits.TrailingZeros64(stops(view.Load(text[i+1:])))/8
		if at(text, end-1) == '"' { // a short name with no escape, as most are
			c.name = text[i+1 : end-1]
		} else if end = skipString(text, i); end >= 0 {
			c.name = unescape(text[i+1:end-1], c.scratch)
		} else {
			c.next = end
			return false
		}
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

func (c *cursor) inner() (inner cursor) {
	inner.enter(c.text, c.start, false, c.scratch)
	return inner
}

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

	usual  shape // of the rows being read, up to the last path; empty unless all are its own members
	cellOf []int // of each lead, or -1
}

func newCellReader(paths []string) format.CellReader {
	const cacheLine = 64 // keeps threads' flags apart
	r := &cellReader{paths: paths, found: make([]bool, len(paths), len(paths)+cacheLine)}
	return r.read
}

func (r *cellReader) read(rows []format.Row, cells []format.Cell) (int, error) {
	r.scratch = r.scratch[:0]
	clear(cells[:len(rows)*len(r.paths)])
	if r.usual = r.usual[:0]; len(rows) >= leastAlike {
		r.learn(rows[0].Data)
	}
	unusual := 0
	for i, row := range rows {
		r.cells = cells[i*len(r.paths):]
		if len(r.usual) > 0 && unusual <= 2+i/2 && r.readUsual(row.Data) { // otherwise trying costs more than it saves
			continue
		}
		clear(r.found)
		unusual, r.missing = unusual+1, len(r.paths)
		if !r.search(row.Data, skipSpace(row.Data, 0), "") {
			return i, errInvalid
		}
	}
	return len(rows), nil
}

func (r *cellReader) learn(row string) {
	r.usual, r.cellOf = r.usual.learn(row), r.cellOf[:0]
	missing := len(r.paths)
	for _, l := range r.usual {
		leadsInto := func(path string) bool { return at(path, len(l.name)) == '.' && strings.HasPrefix(path, l.name) }
		if missing == 0 || slices.ContainsFunc(r.paths, leadsInto) {
			break
		}
		cell := slices.Index(r.paths, l.name)
		if cell >= 0 && !slices.Contains(r.cellOf, cell) {
			missing--
		} else {
			cell = -1
		}
		r.cellOf = append(r.cellOf, cell)
	}
	if r.usual = r.usual[:len(r.cellOf)]; missing > 0 {
		r.usual = r.usual[:0]
	}
}

// readUsual sets the cells of a row if it has the usual shape. Otherwise it may set some, as search would.
func (r *cellReader) readUsual(row string) bool {
	start, end := 0, 0
	for k, cell := range r.cellOf {
		if start, end = r.usual[k].pass(row, end); end < 0 {
			return false
		} else if cell >= 0 {
			r.set(&r.cells[cell], row[start:end])
		}
	}
	return true
}

// search looks in the value at text[start] for the paths that begin with prefix.
func (r *cellReader) search(text string, start int, prefix string) (valid bool) {
	var c cursor
	c.enter(text, start, prefix == "", &r.scratch)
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
			r.search(text, c.start, deeper)
		}
	}
	return c.next >= 0
}

func (r *cellReader) set(cell *format.Cell, value string) {
	if value[0] == '"' {
		cell.Kind, cell.Text = format.TextCell, unescape(value[1:len(value)-1], &r.scratch)
	} else if value[0] != 'n' {
		cell.Kind, cell.Text = format.LiteralCell, value
	}
}
