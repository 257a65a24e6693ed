package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/internal/view"
)

var (
	errLevel   = errors.New("a repetition or definition level is out of range")
	errIndex   = errors.New("a value is not in its dictionary")
	errLongRow = errors.New("a row is too long")
)

// A vector is some consecutive rows of one leaf.
type vector struct {
	reps, defs []byte   // one for each entry; empty if the leaf has no such levels
	fixed      []byte   // the values of a leaf of fixed width
	texts      []string // the values of another, which point into a page, a dictionary or own
	own        []byte
	indexes    []uint32
	entries    int
	nulls      int
	// How far the vector has been turned into rows.
	entryAt, valueAt int
}

func (v *vector) reset() {
	*v = vector{reps: v.reps[:0], defs: v.defs[:0], fixed: v.fixed[:0], texts: v.texts[:0], own: v.own[:0], indexes: v.indexes}
}

// chunkBuffers are what a chunkReader hands on to the reader of a later row group.
type chunkBuffers struct {
	page, decoded, dictionary []byte
	words                     []string // the dictionary of a byte array
	repBuffer                 []byte
}

// A chunkReader decodes one leaf of one row group, a page at a time.
type chunkReader struct {
	chunkBuffers
	leaf     *leaf
	levels   []byte // see levelMap
	in       window
	codec    spec.CompressionCodec
	unloaded int64 // the entries of the pages after this one

	budget                   *pageBudget // nil if any page may be held
	pageCost, dictionaryCost int64
	wholePage                int // a larger page is not held unless the budget affords it; 0 if there can be none
	rewriting                bool
	large                    *largePage // the current page, if it is read as a stream

	left                int // the entries still to come from this page
	reps, defs, indexes runs
	repsAhead           []byte // decoded but not taken
	values              []byte // plain
	indexed             bool
	hasDictionary       bool
}

func (c *chunkReader) storedMaxDef() byte {
	if c.levels != nil {
		return byte(len(c.levels) - 1)
	}
	return c.leaf.maxDef
}

// takeRows sets v to the next rows. Unless detach is set, v is valid only until the next call.
func (c *chunkReader) takeRows(v *vector, rows, maxEntries int, detach bool, scratch *[]byte) error {
	v.reset()
	rowEntries := 0
	for done := false; !done; {
		if c.left == 0 && rows == 0 && c.unloaded == 0 {
			break
		} else if err := c.nextPage(scratch); err != nil {
			return err
		}
		values, texts := c.values, len(v.texts)
		for !done && c.left > 0 {
			n := min(rows, c.left)
			if c.leaf.maxRep == 0 {
				rows -= n
				done = rows == 0
			} else {
				if err := c.peekReps(); err != nil {
					return err
				} else if v.entries == 0 && c.repsAhead[0] != 0 {
					return errLevel
				}
				before := rows
				n, rows = spanRows(c.repsAhead, rows)
				done = n < len(c.repsAhead)
				if rowEntries += n; rows < before {
					rowEntries = 0
				} else if rowEntries > maxEntries {
					return errLongRow
				}
			}
			if err := c.takeEntries(v, n); err != nil {
				return err
			}
		}
		if c.leaf.width == varying && !c.indexed && (detach || !done) {
			v.keep(v.texts[texts:], values[:len(values)-len(c.values)])
		}
	}
	return nil
}

// spanRows returns how many entries come before the start of one row too many, and the rows still wanted.
func spanRows(reps []byte, rows int) (entries, rowsLeft int) {
	for ; entries+64 <= len(reps) && rows >= 64; entries += 64 {
		rows -= bytes.Count(reps[entries:entries+64], []byte{0})
	}
	for ; entries < len(reps); entries++ {
		if reps[entries] == 0 {
			if rows == 0 {
				break
			}
			rows--
		}
	}
	return entries, rows
}

// keep makes texts, which are the values of plain, point into a copy of it.
func (v *vector) keep(texts []string, plain []byte) {
	at := len(v.own)
	v.own = append(v.own, plain...)
	own := view.String(v.own)
	for i, text := range texts {
		at += 4 + len(text)
		texts[i] = own[at-len(text) : at]
	}
}

// peekReps decodes some of the page's repetition levels, unless some are waiting.
func (c *chunkReader) peekReps() error {
	if len(c.repsAhead) > 0 {
		return nil
	}
	c.repBuffer, c.repsAhead = extend(c.repBuffer[:0], min(c.left, 2048))
	if err := readRuns(&c.reps, c.repsAhead); err != nil {
		return err
	} else if slices.Max(c.repsAhead) > c.leaf.maxRep {
		return errLevel
	}
	return nil
}

// takeEntries appends n entries of the current page to v. Their repetition levels must have been peeked.
func (c *chunkReader) takeEntries(v *vector, n int) error {
	if c.leaf.maxRep > 0 {
		v.reps, c.repsAhead = append(v.reps, c.repsAhead[:n]...), c.repsAhead[n:]
	}
	count := n
	if c.leaf.maxDef > 0 {
		var defs []byte
		v.defs, defs = extend(v.defs, n)
		if greatest := c.storedMaxDef(); greatest == 0 {
			clear(defs)
		} else if err := readRuns(&c.defs, defs); err != nil {
			return err
		} else if count = bytes.Count(defs, []byte{greatest}); count < n && greatest&(greatest+1) != 0 && slices.Max(defs) > greatest {
			return errLevel
		}
		if c.levels != nil {
			for i, def := range defs {
				defs[i] = c.levels[def]
			}
		}
	}
	c.left -= n
	v.entries += n
	v.nulls += n - count
	return c.takeValues(v, count)
}

func (c *chunkReader) takeValues(v *vector, count int) (err error) {
	if c.indexed {
		v.indexes, _ = extend(v.indexes[:0], count)
		if err := readRuns(&c.indexes, v.indexes); err != nil {
			return err
		}
	}
	width := c.leaf.width
	if width == varying {
		var texts []string
		if v.texts, texts = extend(v.texts, count); !c.indexed {
			c.values, err = splitPlain(texts, c.values)
			return err
		}
		for i, index := range v.indexes {
			if int(index) >= len(c.words) {
				return errIndex
			}
			texts[i] = c.words[index]
		}
		return nil
	}
	if !c.indexed && c.leaf.physical != spec.Boolean && count*width > len(c.values) {
		return errShortPage
	}
	var fixed []byte
	v.fixed, fixed = extend(v.fixed, count*width)
	switch {
	case c.leaf.physical == spec.Boolean:
		return readRuns(&c.indexes, fixed)
	case !c.indexed:
		c.values = c.values[copy(fixed, c.values):]
		return nil
	}
	dictionary := c.dictionary
	if width == 8 {
		return lookUpWords(fixed, dictionary, v.indexes)
	}
	for i, index := range v.indexes {
		from := int(index) * width
		if from >= len(dictionary) {
			return errIndex
		} else if width <= stride {
			move(fixed, i*width, dictionary, from)
		} else {
			copy(fixed[i*width:], dictionary[from:from+width])
		}
	}
	return nil
}

// lookUpWords decodes values of 8 bytes. Its loop is so short that many cache misses overlap.
func lookUpWords(dst, dictionary []byte, indexes []uint32) error {
	words, values := view.Slice[[8]byte](dictionary), view.Slice[[8]byte](dst)[:len(indexes)]
	for i, index := range indexes {
		if int(index) >= len(words) {
			return errIndex
		}
		values[i] = words[index]
	}
	return nil
}

// splitPlain points texts at the first byte arrays of plain, and returns the rest.
func splitPlain(texts []string, plain []byte) ([]byte, error) {
	all, at := view.String(plain), 0
	for i := range texts {
		if at+4 > len(plain) {
			return nil, errShortPage
		}
		end := at + 4 + int(binary.LittleEndian.Uint32(plain[at:at+4]))
		if end > len(all) {
			return nil, errShortPage
		}
		texts[i], at = all[at+4:end], end
	}
	return plain[at:], nil
}
