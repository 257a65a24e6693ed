package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	spec "github.com/parquet-go/parquet-go/format"
)

const cacheLine = 64

// A block is some whole rows, each after its length.
type block struct {
	data    []byte
	offsets []uint32 // where each row starts
}

// A groupEncoder turns the rows of one row group at a time into column chunks.
type groupEncoder struct {
	leaves    []leaf
	pageBytes int

	blocks []block
	rows   int
	bytes  int64

	chunks  []chunkEncoder
	pages   pageEncoder
	numbers []int32
	indexes []byte
	touched byte // keeps the loads that fetch a block into cache
	done    chan error
}

type chunkEncoder struct {
	page
	dictionary     dictionary
	bounds         bounds
	plainOnly      bool
	dictionaryPage []byte
	dataPages      []byte
	meta           chunkWritten // with no offsets yet
}

func (g *groupEncoder) encode() (err error) {
	if g.chunks == nil {
		g.chunks = make([]chunkEncoder, len(g.leaves))
	}
	for i := range g.chunks {
		c, l := &g.chunks[i], &g.leaves[i]
		c.dictionary.reset()
		c.bounds.found, c.plainOnly, c.dictionaryPage, c.dataPages = false, l.physical == spec.Boolean, c.dictionaryPage[:0], c.dataPages[:0]
		c.meta = chunkWritten{Type: l.physical, Codec: spec.Snappy, Path: pathNames(l.path), Encodings: []spec.Encoding{spec.Plain, spec.RLE}}
	}
	for n, b := range g.blocks {
		if err := g.gather(b); err != nil {
			return err
		}
		for i := range g.chunks {
			c := &g.chunks[i]
			if n == 0 { // growing step by step would touch five times the memory
				c.values = slices.Grow(c.values, min(len(c.values)*(len(g.blocks)-1), g.pageBytes)*9/8)
			}
			if last := n == len(g.blocks)-1; last || len(c.values)+len(c.defs) >= g.pageBytes {
				first := cap(c.dataPages) == 0
				if err := g.flush(c, &g.leaves[i], last); err != nil {
					return err
				} else if first {
					c.dataPages = slices.Grow(c.dataPages, min(len(c.dataPages)*(len(g.blocks)-n-1)/(n+1)*9/8, int(g.bytes)))
				}
			}
		}
	}
	for i := range g.chunks {
		if err := g.finish(&g.chunks[i], &g.leaves[i]); err != nil {
			return err
		}
	}
	return nil
}

func (g *groupEncoder) gather(b block) (err error) {
	defer func() {
		if recover() != nil { // the kernels leave it to Go's bounds checks to notice
			err = errForeignRow
		}
	}()
	// Taking one leaf of every row would wait for each cache line in turn; this pass has them all fetched.
	for at := 0; at < len(b.data); at += cacheLine {
		g.touched += b.data[at]
	}
	for i := range g.chunks {
		g.chunks[i].gather(&g.leaves[i], b.data, b.offsets)
	}
	if int(b.offsets[len(b.offsets)-1]) != len(b.data) {
		return errForeignRow
	}
	return nil
}

// flush encodes a chunk's page: by its dictionary until that has failed once, and plainly from then on.
func (g *groupEncoder) flush(c *chunkEncoder, l *leaf, last bool) (err error) {
	encoding, values := spec.Plain, c.values
	if !c.plainOnly {
		var suits bool
		g.numbers, suits = c.dictionary.number(g.numbers[:0], &l.valueType, c.values, 4*g.pageBytes)
		if onlyPage := last && len(c.dataPages) == 0; onlyPage && 2*len(c.dictionary.plain) >= len(c.values) {
			c.dictionary.reset()
			suits = false
		}
		c.plainOnly = !suits
	}
	if c.plainOnly || len(c.dictionary.plain) == 0 {
		c.bounds.add(&l.valueType, values)
		// Readers expect no dictionary-encoded page after a plain one, even one of nulls alone.
		c.plainOnly = true
	} else {
		if g.indexes, err = new(rle.DictionaryEncoding).EncodeInt32(g.indexes, g.numbers); err != nil {
			return err
		}
		encoding, values = spec.RLEDictionary, g.indexes
	}
	var size int
	c.dataPages, size, err = g.pages.appendData(c.dataPages, l, &c.page, encoding, values, spec.Snappy)
	c.meta.Uncompressed += int64(size)
	c.meta.Entries += int64(c.entries)
	c.meta.Statistics.Nulls += int64(c.nulls)
	c.page = page{reps: c.reps[:0], defs: c.defs[:0], values: c.values[:0]}
	return err
}

func (g *groupEncoder) finish(c *chunkEncoder, l *leaf) (err error) {
	if count := len(c.dictionary.entries); count > 0 {
		var size int
		c.dictionaryPage, size, err = g.pages.appendDictionary(c.dictionaryPage, c.dictionary.plain, count)
		c.bounds.add(&l.valueType, c.dictionary.plain)
		c.meta.Uncompressed += int64(size)
		c.meta.Encodings = append(c.meta.Encodings, spec.RLEDictionary)
	}
	c.meta.Compressed = int64(len(c.dictionaryPage) + len(c.dataPages))
	c.meta.Statistics = c.bounds.statistics(&l.valueType, c.meta.Statistics.Nulls)
	return err
}
