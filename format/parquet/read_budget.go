package parquet

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/storage"
)

// Making rows takes the current page and the dictionary of every leaf at once. With hundreds of columns,
// or one huge page, that is more than a small memory limit allows. A leaf whose page no longer fits is
// therefore rewritten to a temporary file, alone, as small plain pages.

// A pageBudget is the memory for the pages of one row group.
type pageBudget struct {
	free      atomic.Int64
	smallPage int // a page of this size is always allowed

	mutex sync.Mutex // one leaf is rewritten at a time
	spool spool
	page  []byte
}

// afford charges the budget for a page, if it has the room.
func (c *chunkReader) afford(header *spec.PageHeader) bool {
	if c.budget == nil {
		return true
	}
	cost, paid := int64(header.UncompressedPageSize), &c.pageCost
	entries, encoding := header.DataPageHeader.V.NumValues, header.DataPageHeader.V.Encoding
	if header.Type == spec.DataPageV2 {
		entries, encoding = header.DataPageHeaderV2.V.NumValues, header.DataPageHeaderV2.V.Encoding
	}
	if header.Type == spec.DictionaryPage {
		if paid = &c.dictionaryCost; c.leaf.width == varying {
			cost += 16 * int64(header.DictionaryPageHeader.V.NumValues)
		}
	} else if encoding != spec.Plain && !isIndexed(encoding) {
		cost += cost + int64(entries)*int64(max(c.leaf.width, 4))
	}
	more := cost - max(*paid, int64(c.budget.smallPage))
	if more <= 0 {
		return true
	} else if c.budget.free.Add(-more) < 0 {
		c.budget.free.Add(more)
		return false
	}
	*paid = cost
	return true
}

// repage rewrites the pages that have not been loaded, and goes on reading from the copy.
func (c *chunkReader) repage(scratch *[]byte) error {
	budget, entries := c.budget, c.unloaded
	budget.mutex.Lock()
	defer budget.mutex.Unlock()
	c.budget, c.page, c.rewriting = nil, budget.page, true
	copied, err := budget.spool.add(func(w io.Writer) error { return c.writeSmallPages(w, budget.smallPage, scratch) })
	if err != nil {
		return err
	}
	budget.page = c.page
	*c = chunkReader{leaf: c.leaf, unloaded: entries, in: window{file: copied, end: copied.Size(), ahead: budget.smallPage}}
	return nil
}

func (c *chunkReader) writeSmallPages(w io.Writer, size int, scratch *[]byte) error {
	var (
		v       vector
		p       page
		encoder pageEncoder
		out     []byte
	)
	for c.left > 0 || c.unloaded > 0 {
		if err := c.nextPage(scratch); err != nil {
			return err
		}
		n := min(c.left, max(size/max(c.leaf.width, stride), 1))
		if c.leaf.maxRep > 0 {
			if err := c.peekReps(); err != nil {
				return err
			}
			n = min(n, len(c.repsAhead))
		}
		if c.large != nil {
			var err error
			if n, err = c.refill(n); err != nil {
				return err
			}
		}
		v.reset()
		if err := c.takeEntries(&v, n); err != nil {
			return err
		}
		for v.entryAt < v.entries {
			v.cutPage(c.leaf, &p, size)
			var err error
			if out, _, err = encoder.appendData(out[:0], c.leaf, &p, spec.Plain, p.values, spec.Uncompressed); err != nil {
				return err
			} else if _, err := w.Write(out); err != nil {
				return err
			}
		}
	}
	return nil
}

// cutPage sets p to the next entries of v: all of them, or byte arrays of about size bytes.
func (v *vector) cutPage(l *leaf, p *page, size int) {
	from := v.entryAt
	if l.width != varying {
		v.entryAt, p.values, p.nulls = v.entries, v.fixed, v.nulls
	} else {
		for p.values, p.nulls = p.values[:0], 0; v.entryAt < v.entries && len(p.values) < size; v.entryAt++ {
			if v.nulls > 0 && v.defs[v.entryAt] != l.maxDef {
				p.nulls++
				continue
			}
			p.values = l.appendPlain(p.values, v.texts[v.valueAt])
			v.valueAt++
		}
	}
	p.entries = v.entryAt - from
	if l.maxRep > 0 {
		p.reps = v.reps[from:v.entryAt]
	}
	if l.maxDef > 0 {
		p.defs = v.defs[from:v.entryAt]
	}
}

// A spool is a temporary file that is made when it is first needed. One goroutine at a time may add to it.
type spool struct {
	dir  string
	file *os.File
	size int64
}

// add appends what produce writes, and returns a reader of it.
func (s *spool) add(produce func(io.Writer) error) (_ *io.SectionReader, err error) {
	if s.file == nil {
		if s.file, err = storage.TempFile(s.dir); err != nil {
			return nil, readFailure{err}
		}
	}
	start, w := s.size, bufio.NewWriterSize(s, 64<<10)
	if err := produce(w); err != nil {
		return nil, err
	} else if err := w.Flush(); err != nil {
		return nil, err
	}
	return io.NewSectionReader(s.file, start, s.size-start), nil
}

func (s *spool) Write(data []byte) (int, error) {
	n, err := s.file.WriteAt(data, s.size)
	if s.size += int64(n); err != nil {
		return n, readFailure{fmt.Errorf("keeping Parquet data in a temporary file: %w", err)}
	}
	return n, nil
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}
