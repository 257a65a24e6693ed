package exec

import (
	"cmp"
	"fmt"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/sorter"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/source"
)

type sortEntry = sorter.Entry

var errCutShort = fmt.Errorf("%w: a record is cut short", blocks.ErrCorrupt)

// A cursor reads a range of stored rows in order, a batch at a time. It gathers and sorts an unsorted
// span as it comes to it, and streams any other. It belongs to one thread.
type cursor struct {
	store  *blocks.Store
	window int // how much of a stored run is read at a time
	spans  []span

	row, end int64
	at       int   // the span that is open, or -1
	atRow    int64 // the next row that it gives
	runs     []*blocks.Run
	bucket   int

	// A sorted span is all in buffer.
	buffer  []byte
	entries []byte // twice as many sortEntry as it has rows
	sorted  []sortEntry
	sorter  sorter.Sorter
	// Long records in memory are sorted where they lie instead.
	pointed []pointedRecord

	// A streamed span is in unread, then in reader, then in the runs from nextRun on.
	unread  []byte
	reader  blocks.Reader
	nextRun int

	// The batch, valid until the next one.
	keys, values []string
	bytes        int64
}

func (t *thread) newCursor(spans []span) *cursor {
	c := &cursor{store: t.store, window: 2 * t.piece, spans: spans, at: -1}
	t.onClose(c.free)
	return c
}

func (c *cursor) free() {
	slab.Free(c.buffer)
	slab.Free(c.entries)
	c.buffer, c.entries, c.at = nil, nil, -1
}

// seek sets the rows to read.
func (c *cursor) seek(from, to int64) { c.row, c.end = from, to }

// next reads a batch into keys and values, and reports false at the end.
func (c *cursor) next() (bool, error) {
	if c.row >= c.end {
		return false, nil
	}
	if err := c.position(); err != nil {
		return false, err
	}
	span := &c.spans[c.at]
	limit := int(min(c.end, span.first+span.Rows, c.row+source.BatchSize) - c.row)
	var err error
	switch {
	case c.sorted != nil:
		c.takeSorted(c.sorted[c.row-span.first:][:limit])
	case c.pointed != nil:
		c.takePointed(c.pointed[c.row-span.first:][:limit])
	default:
		err = c.takeStreamed(limit)
	}
	c.row += int64(len(c.keys))
	c.atRow = c.row
	return err == nil, err
}

// position opens the span that holds the next row, and comes to that row.
func (c *cursor) position() error {
	open := c.at >= 0 && c.spans[c.at].first <= c.row && c.row < c.spans[c.at].first+c.spans[c.at].Rows
	if !open || c.streams() && c.atRow > c.row {
		c.at = spanAt(c.spans, c.row)
		span := &c.spans[c.at]
		c.runs, c.bucket, c.atRow = span.appendRuns(c.runs[:0]), span.bucket, span.first
		c.sorted, c.pointed, c.unread, c.reader, c.nextRun = nil, nil, nil, blocks.Reader{}, 0
		if span.Order != inOrder && span.Rows > 1 && !c.sortInPlace(span) {
			if err := c.sort(span); err != nil {
				c.at = -1
				return err
			}
		}
	}
	for c.streams() && c.atRow < c.row {
		if err := c.takeStreamed(int(min(c.row-c.atRow, source.BatchSize))); err != nil {
			return err
		}
		c.atRow += int64(len(c.keys))
	}
	return nil
}

func (c *cursor) streams() bool { return c.sorted == nil && c.pointed == nil }

// takeStreamed reads at least one record, and at most limit.
func (c *cursor) takeStreamed(limit int) error {
	for {
		data, text, at := c.unread, view.String(c.unread), 0
		keys, values := slab.Resized(c.keys, limit), slab.Resized(c.values, limit)
		count, need := 0, 0
		for ; count < limit && hasLength(data, at); count++ {
			keyStart, keyEnd := cutField(data, at)
			if need = keyEnd + longLengthSize - at; !hasLength(data, keyEnd) {
				break
			}
			start, end := cutField(data, keyEnd)
			if need = end - at; end > len(data) {
				break
			}
			keys[count], values[count], at = text[keyStart:keyEnd], text[start:end], end
		}
		c.keys, c.values, c.unread, c.bytes = keys[:count], values[:count], data[at:], int64(at)
		if count > 0 {
			return nil
		}
		if err := c.refill(need); err != nil {
			return err
		}
	}
}

// refill makes more bytes unread: at least need in all, if the run has them.
func (c *cursor) refill(need int) error {
	if c.reader.Len() == 0 {
		if len(c.unread) > 0 || c.nextRun == len(c.runs) {
			return errCutShort
		}
		run, bucket := c.runs[c.nextRun], c.bucket
		c.nextRun++
		var resident bool
		if c.unread, resident = run.Resident(bucket); resident {
			return nil
		}
		c.reader = c.store.Open(run, bucket)
	}
	kept := len(c.unread)
	size := kept + c.reader.Len()
	// A run of a usual size is read whole, so that its checksum is verified before any record is used.
	if size > 2*c.window {
		size = min(size, max(need, kept+c.window))
	}
	c.buffer = slab.Grow(append(c.buffer[:0], c.unread...), size)[:size]
	c.unread = c.buffer
	return c.reader.ReadFull(c.buffer[kept:])
}

// eachStored calls visit for each batch of one bucket of some runs, as stored, until the thread is stopped.
func (c *cursor) eachStored(t *thread, runs []*blocks.Run, bucket int, visit func() error) error {
	c.runs, c.bucket, c.unread, c.reader, c.nextRun = runs, bucket, nil, blocks.Reader{}, 0
	for len(c.unread) > 0 || c.reader.Len() > 0 || c.nextRun < len(runs) {
		if err := cmp.Or(t.stopped(), c.takeStreamed(source.BatchSize)); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}

// each calls visit for each batch of a range of rows, until the thread is stopped.
func (c *cursor) each(t *thread, from, to int64, visit func() error) error {
	for c.seek(from, to); ; {
		if more, err := c.next(); !more {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
		if err := t.stopped(); err != nil {
			return err
		}
	}
}
