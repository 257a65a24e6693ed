package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/internal/slab"
)

const (
	groupRows         = 1 << 17
	groupBytes        = 32 << 20
	leastGroupBytes   = 256 << 10
	leastBlockBytes   = 64 << 10
	mostBlockBytes    = 512 << 10
	blockBytesPerLeaf = 1536 // a visit to a leaf's page is to bring many values
	arenaBytes        = 8 << 20
	pageBytes         = 256 << 10
	leastPageBytes    = 4 << 10
	createdBy         = "cleave version 1"
)

// A writer turns length-prefixed rows into a Parquet file. It collects a row group, has a goroutine encode it,
// and writes the finished ones in order. Only Write and Close touch the file, and a writer may be dropped.
type writer struct {
	schema  *schema
	sorting []spec.SortingColumn
	out     *bufio.Writer
	offset  int64
	threads int
	memory  int64

	maxGroupBytes int64
	blockBytes    int
	filling       *groupEncoder
	encoding      []*groupEncoder // oldest first
	spare
	spares *writerSpares

	groups []encodedStruct
	rows   int64
	err    error
}

// A spare is the buffers that a writer is not using.
type spare struct {
	spareEncoders []*groupEncoder
	spareBlocks   []block
	arena         []byte // for more blocks
}

// writerSpares hands a *spare from a closed writer to the next of the same schema. For a folder of small
// parts, fresh buffers would cost as much as the encoding.
type writerSpares = sync.Pool

func newWriter(w io.Writer, s *schema, spares *writerSpares, sorting []spec.SortingColumn, threads int, memory int64) *writer {
	pw := &writer{schema: s, spares: spares, sorting: sorting, out: bufio.NewWriterSize(w, 16<<10), threads: threads, memory: memory}
	// A group takes its rows, as much again for pages that do not compress, and buffers.
	pw.maxGroupBytes = max(min(groupBytes, memory/3), leastGroupBytes)
	pw.blockBytes = max(min(len(s.leaves)*blockBytesPerLeaf, mostBlockBytes, int(pw.maxGroupBytes/32)), leastBlockBytes)
	if left, ok := spares.Get().(*spare); ok {
		pw.spare = *left
	}
	pw.put([]byte(magic))
	return pw
}

func (w *writer) put(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
		w.offset += int64(len(data))
	}
}

func (w *writer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0 && w.err == nil; {
		rest = w.collect(rest)
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(data), nil
}

// collect copies rows until a block or the row group is full, and returns the others.
func (w *writer) collect(data []byte) []byte {
	if w.filling == nil {
		w.filling = w.newEncoder()
	}
	g := w.filling
	if len(g.blocks) == 0 || len(g.blocks[len(g.blocks)-1].data) >= w.blockBytes {
		g.blocks = append(g.blocks, w.newBlock())
	}
	b := &g.blocks[len(g.blocks)-1]
	offsets, base, end := b.offsets, len(b.data), 0
	for most := len(offsets) + groupRows - g.rows; end < len(data) && base+end < w.blockBytes && len(offsets) < most; {
		size, n := uint64(data[end]), 1
		if size >= 0x80 {
			size, n = binary.Uvarint(data[end:])
		}
		if n <= 0 || size > uint64(len(data)-end-n) {
			w.err = errors.New("a Parquet file was given part of a row")
			return nil
		} else if size > maxRowBytes {
			w.err = fmt.Errorf("%w for a Parquet file: the limit is %d bytes", errLongRow, maxRowBytes)
			return nil
		}
		offsets = append(offsets, uint32(base+end+n))
		end += n + int(size)
	}
	rows := len(offsets) - len(b.offsets)
	b.data, _ = extend(b.data, end)
	b.offsets = offsets
	copy(b.data[base:], data)
	g.rows += rows
	g.bytes += int64(end + 4*rows)
	if g.rows == groupRows || g.bytes >= w.maxGroupBytes && len(b.data) >= w.blockBytes {
		w.submit()
	}
	return data[end:]
}

func (w *writer) newEncoder() *groupEncoder {
	var g *groupEncoder
	if last := len(w.spareEncoders) - 1; last >= 0 {
		g, w.spareEncoders = w.spareEncoders[last], w.spareEncoders[:last]
	} else {
		g = &groupEncoder{leaves: w.schema.leaves, done: make(chan error, 1)}
	}
	g.pageBytes = max(min(pageBytes, int(w.maxGroupBytes)/4/len(g.leaves)), leastPageBytes)
	return g
}

func (w *writer) newBlock() block {
	if last := len(w.spareBlocks) - 1; last >= 0 {
		b := w.spareBlocks[last]
		w.spareBlocks = w.spareBlocks[:last]
		return b
	} else if blocks := w.filling.blocks; len(blocks) > 0 {
		return block{w.carve(w.blockBytes + w.blockBytes/8), make([]uint32, 0, len(blocks[0].offsets)*9/8)}
	}
	return block{} // a tiny file gets a tiny block
}

// carve returns an empty buffer. Once a large row group is under way, it lies in huge pages.
func (w *writer) carve(size int) (buffer []byte) {
	if len(w.arena) < size {
		if w.filling.bytes < arenaBytes/8 || w.maxGroupBytes < groupBytes {
			return make([]byte, 0, size)
		}
		w.arena = slab.Make[byte](arenaBytes, arenaBytes)
	}
	buffer, w.arena = w.arena[:0:size], w.arena[size:]
	return buffer
}

// submit starts on the full row group, and writes as many earlier ones as make room for the next.
func (w *writer) submit() {
	g := w.filling
	w.filling, w.encoding = nil, append(w.encoding, g)
	atOnce := min(w.threads, int(w.memory/(g.bytes*5/2))-1)
	go func() { g.done <- g.encode() }()
	if w.threads == 1 {
		atOnce = 0
	}
	for len(w.encoding) > max(atOnce, 0) {
		w.writeOldest()
	}
}

func (w *writer) writeOldest() {
	g := w.encoding[0]
	w.encoding = w.encoding[1:]
	if err := <-g.done; w.err == nil {
		w.err = err
	}
	if w.err != nil {
		return
	}
	meta := groupMeta[chunkWritten]{NumRows: int64(g.rows), Sorting: w.sorting, Offset: w.offset}
	for i := range g.chunks {
		c := &g.chunks[i]
		if len(c.dictionaryPage) > 0 {
			c.meta.DictionaryOffset = w.offset
			w.put(c.dictionaryPage)
		}
		c.meta.DataOffset = w.offset
		w.put(c.dataPages)
		meta.Columns = append(meta.Columns, columnMeta[chunkWritten]{Chunk: c.meta})
		meta.Uncompressed += c.meta.Uncompressed
		meta.Compressed += c.meta.Compressed
	}
	w.groups = append(w.groups, encodedStruct{w.marshal(&meta)})
	w.rows += meta.NumRows
	for _, b := range g.blocks {
		if cap(b.data) <= 2*w.blockBytes {
			w.spareBlocks = append(w.spareBlocks, block{b.data[:0], b.offsets[:0]})
		}
	}
	clear(g.blocks)
	g.blocks, g.rows, g.bytes = g.blocks[:0], 0, 0
	w.spareEncoders = append(w.spareEncoders, g)
}

func (w *writer) marshal(structure any) []byte {
	data, err := thrift.Marshal(compact, structure)
	if w.err == nil {
		w.err = err
	}
	return data
}

func (w *writer) Close() error {
	if g := w.filling; g != nil && w.err == nil {
		g.done <- g.encode()
		w.encoding = append(w.encoding, g)
	}
	for len(w.encoding) > 0 {
		w.writeOldest()
	}
	if w.err == nil {
		w.spares.Put(new(w.spare))
	}
	w.filling, w.spare = nil, spare{}
	orders := make([]spec.ColumnOrder, len(w.schema.leaves))
	fill(orders, spec.ColumnOrder{Value: &spec.TypeDefinedOrder{}})
	data := w.marshal(&footer[encodedStruct]{
		Version: 1, Schema: w.schema.elements, NumRows: w.rows, Groups: append([]encodedStruct{}, w.groups...),
		Metadata: w.schema.metadata, CreatedBy: createdBy, ColumnOrders: orders,
	})
	w.put(append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), magic...))
	err := w.err
	if w.err = fs.ErrClosed; err != nil {
		return err
	}
	return w.out.Flush()
}
