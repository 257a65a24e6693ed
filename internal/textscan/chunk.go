package textscan

import (
	"fmt"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
)

// A chunk is some bytes of a file, cut anywhere.
type chunk struct {
	file          *file
	offset        int64 // of a range
	size          int
	body          []byte
	last          bool
	progress      int64
	before, after chan carry
}

// A carry is what a chunk hands to the next: the row that it could not finish.
type carry struct {
	parts    []*[]byte // joined only once, when the row ends, so that a long row costs linear time
	size     int
	line     int64 // on which the row starts
	newlines int64 // in it so far
	state    State
	err      error
}

// spareParts has the parts of rows that have been joined. A long row would otherwise be mostly page faults.
var spareParts = sync.Pool{New: func() any { return new([]byte) }}

func (c *carry) add(text string) {
	const smallPart = 64 << 10
	if text == "" {
		return
	}
	if len(c.parts) == 0 || len(*c.parts[len(c.parts)-1]) >= smallPart {
		c.parts = append(c.parts, spareParts.Get().(*[]byte))
	}
	last := c.parts[len(c.parts)-1]
	*last, c.size = append(slab.Roomy(*last, len(text)), text...), c.size+len(text)
}

// finish returns the row that ends with rest. Unless that is all of it, it lies in buffer, which may grow.
func (c *carry) finish(rest string, buffer *[]byte) string {
	if c.size == 0 {
		return rest
	}
	row := slab.Roomy((*buffer)[:0], c.size+len(rest))
	for _, part := range c.parts {
		row, *part = append(row, *part...), (*part)[:0]
		spareParts.Put(part)
	}
	*buffer, c.parts = append(row, rest...), nil
	return view.String(*buffer)
}

// load reads the bytes of a range, into buffer if it has room.
func (c *chunk) load(buffer []byte) error {
	if c.file.random == nil {
		return nil
	}
	c.body = reserve(buffer, c.size)[:c.size]
	_, err := c.file.random.ReadAt(c.body, c.offset)
	if closeErr := c.file.release(); err == nil {
		err = closeErr
	}
	return err
}

// frame returns the rows that end in a chunk: the first, which may have begun earlier and is then
// put together in joined, and the others.
// It always hands on a carry, even if that holds only its error.
func (s *scan[T]) frame(c *chunk, joined *[]byte) (first, others Block, err error) {
	f, body := c.file, view.String(c.body)
	var cut division
	if guess := strings.IndexByte(body, '\n') + 1; guess > 0 {
		cut = c.divide(guess, 1)
	}

	var row carry
	select {
	case row = <-c.before:
	case <-s.ctx.Done():
	}
	if row.err == nil {
		row.err = s.ctx.Err()
	}
	start, after := f.framer.First(row.state, body)
	size := row.size + start - 1
	if start < 0 {
		size, row.state = row.size+len(body), after
	}
	if row.err == nil && size > s.options.MaxRecord {
		row.err = s.tooLong(f, row)
	}
	switch {
	case row.err != nil:
		c.after <- carry{err: row.err}
		return first, others, row.err
	case start < 0 && !c.last:
		row.add(body)
		row.newlines += cut.headLines + cut.rowLines + cut.tailLines
		c.after <- row
		return first, others, nil
	case start < 0:
		cut = c.divide(len(body), 0)
	case start != cut.start:
		cut = c.divide(start, countLines(body[:start]))
	}

	line := row.line + row.newlines + cut.headLines
	next := carry{line: line + cut.rowLines, newlines: cut.tailLines, state: cut.state}
	next.add(body[cut.end:])
	c.after <- next
	return f.block(row.finish(body[:cut.start], joined), row.line), f.block(body[cut.start:cut.end], line), nil
}

// A division is a chunk as the end of a row, whole rows, and the start of another.
type division struct {
	start, end                     int   // of the whole rows
	state                          State // after the chunk
	headLines, rowLines, tailLines int64
}

// divide takes a row to start at an offset, after some newlines.
func (c *chunk) divide(start int, headLines int64) division {
	body := view.String(c.body)
	d := division{start: start, end: len(body), headLines: headLines}
	if !c.last {
		d.end, d.state = c.file.framer.Last(body[start:])
		d.end += start
	}
	d.rowLines, d.tailLines = countLines(body[start:d.end]), countLines(body[d.end:])
	return d
}

func (f *file) block(text string, line int64) Block {
	return Block{Text: text, File: &f.split.File, FileIndex: f.split.FileIndex, Line: line, Framer: f.layout.Framer}
}

func (s *scan[T]) tooLong(f *file, row carry) error {
	advice := s.advice
	if cause := f.framer.Explain(row.state); cause != "" {
		advice = cause + "; otherwise " + advice
	}
	return fmt.Errorf("%s, line %d: the row is longer than the limit of %s; %s",
		f.split.File.Name(), row.line, humanize.IBytes(uint64(s.options.MaxRecord)), advice)
}
