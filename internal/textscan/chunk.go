package textscan

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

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
	parts [][]byte // joined only once, when the row ends, so that a long row costs linear time
	size  int
	line  int64 // on which the row starts
	state State
	err   error
}

func (c *carry) add(text string) {
	const smallPart = 64 << 10
	if text == "" {
		return
	}
	if len(c.parts) == 0 || len(c.parts[len(c.parts)-1]) >= smallPart {
		c.parts = append(c.parts, nil)
	}
	c.parts[len(c.parts)-1] = append(c.parts[len(c.parts)-1], text...)
	c.size += len(text)
}

// finish returns the row that ends with rest.
func (c *carry) finish(rest string) string {
	if c.size == 0 {
		return rest
	}
	var row strings.Builder
	row.Grow(c.size + len(rest))
	for _, part := range c.parts {
		row.Write(part)
	}
	row.WriteString(rest)
	c.parts = nil
	return row.String()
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

// frame returns the rows that end in a chunk: the first, which may have begun earlier, and the others.
// It always hands on a carry, even if that holds only its error.
func (s *scan[T]) frame(c *chunk) (first, others Block, err error) {
	f, body := c.file, view.String(c.body)
	guess, newlines := strings.IndexByte(body, '\n')+1, countLines(body)
	var length int
	var state State
	if guess > 0 && !c.last {
		length, state = f.framer.Last(body[guess:])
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
		c.after <- row
		return first, others, nil
	case start < 0:
		start = len(body)
	case c.last:
		length = len(body) - start
	case start != guess:
		length, state = f.framer.Last(body[start:])
	}

	line := row.line + countLines(body[:start])
	inside := int64(0) // the newlines that earlier chunks held of the first row
	for _, part := range row.parts {
		inside += countLines(view.String(part))
	}
	tail := body[start+length:]
	next := carry{line: row.line + inside + newlines - countLines(tail), state: state}
	next.add(tail)
	c.after <- next
	return f.block(row.finish(body[:start]), row.line), f.block(body[start:start+length], line+inside), nil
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
