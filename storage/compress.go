package storage

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
)

// A Compression is the way a whole file is compressed.
type Compression string

// The known compressions.
const (
	None Compression = ""
	Gzip Compression = "gzip"
	Zstd Compression = "zstd"
)

// Extension returns ".gz", ".zst" or "".
func (c Compression) Extension() string {
	switch c {
	case Gzip:
		return ".gz"
	case Zstd:
		return ".zst"
	}
	return ""
}

func (c Compression) unknown() error {
	return fmt.Errorf("unknown compression %q; the known ones are gzip and zstd", string(c))
}

// SplitExtension returns the lower-case extension that gives a path's format, and the compression that
// follows it: "a.CSV.gz" gives ".csv" and Gzip. A URL's query is ignored.
func SplitExtension(path string) (formatExt string, c Compression) {
	if u, ok := ParseURL(path); ok {
		path = u.Key
	}
	path = strings.ToLower(path)
	switch formatExt = filepath.Ext(path); formatExt {
	case ".gz", ".gzip":
		c = Gzip
	case ".zst", ".zstd":
		c = Zstd
	default:
		return formatExt, None
	}
	return filepath.Ext(strings.TrimSuffix(path, formatExt)), c
}

const (
	// The block size shapes the output, so it must not depend on threads or memory.
	compressBlockSize = 1 << 20
	// compressWorkerMemory is a block, its compressed form and an encoder.
	compressWorkerMemory = 6 << 20
)

// Compress returns a writer that compresses into w on up to threads goroutines: as many as fit in memory
// bytes at 6 MiB each, and at least one. The output depends only on the bytes written: not on threads,
// memory or the sizes of the writes. It is one gzip member, or a zstd frame for each MiB.
//
// Only Write and Close write to w, and Close does not close it. A writer may be dropped without Close.
func Compress(w io.Writer, c Compression, threads int, memory int64) (io.WriteCloser, error) {
	switch c {
	case None:
		return passThrough{w}, nil
	case Gzip, Zstd:
		return &compressor{out: w, compression: c, workers: max(1, int(min(int64(threads), memory/compressWorkerMemory)))}, nil
	}
	return nil, c.unknown()
}

type passThrough struct{ io.Writer }

func (passThrough) Close() error { return nil }

// A compressor cuts its input into blocks, compresses each on its own, and writes them in order.
type compressor struct {
	out         io.Writer
	compression Compression
	workers     int
	filling     *block
	running     []*block
	started     bool
	crc, size   uint32 // for the gzip trailer
	err         error
}

type block struct {
	plain  []byte
	packed bytes.Buffer
	done   chan error
}

var (
	blocks    = sync.Pool{New: func() any { return &block{done: make(chan error, 1)} }}
	deflaters sync.Pool
	zstders   sync.Pool
)

func (c *compressor) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) && c.err == nil {
		b := c.current()
		if len(b.plain) == compressBlockSize {
			c.dispatch(false)
			continue
		}
		n := min(len(p)-written, compressBlockSize-len(b.plain))
		b.plain = append(b.plain, p[written:written+n]...)
		written += n
	}
	return written, c.err
}

func (c *compressor) Close() error {
	if c.err != nil {
		return c.err
	}
	c.dispatch(true)
	c.drain(0)
	err := c.err
	if err == nil {
		c.err = fs.ErrClosed
	}
	return err
}

func (c *compressor) current() *block {
	if c.filling == nil {
		c.filling = blocks.Get().(*block)
		c.filling.plain = c.filling.plain[:0]
		c.filling.packed.Reset()
	}
	return c.filling
}

// dispatch starts to compress the current block, once a worker is free.
func (c *compressor) dispatch(last bool) {
	b := c.current()
	c.drain(c.workers - 1)
	c.filling, c.running = nil, append(c.running, b)
	if c.compression == Zstd {
		go func() { b.done <- b.packZstd() }()
		return
	}
	if !c.started {
		c.started = true
		b.packed.WriteString("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff") // deflate; no name, time or system
	}
	c.crc, c.size = crc32.Update(c.crc, crc32.IEEETable, b.plain), c.size+uint32(len(b.plain))
	var trailer []byte
	if last {
		trailer = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, c.crc), c.size)
	}
	go func() { b.done <- b.packDeflate(trailer) }()
}

// drain writes out the oldest blocks until at most keep are running.
func (c *compressor) drain(keep int) {
	for len(c.running) > keep {
		b := c.running[0]
		c.running = c.running[1:]
		if err := <-b.done; c.err == nil {
			c.err = err
		}
		if c.err == nil {
			_, c.err = c.out.Write(b.packed.Bytes())
		}
		blocks.Put(b)
	}
}

// packDeflate ends on a byte boundary, so that blocks join into one stream. A trailer ends the stream.
func (b *block) packDeflate(trailer []byte) (err error) {
	w, ok := deflaters.Get().(*flate.Writer)
	if !ok {
		if w, err = flate.NewWriter(nil, flate.DefaultCompression); err != nil {
			return err
		}
	}
	defer deflaters.Put(w)
	w.Reset(&b.packed)
	if _, err := w.Write(b.plain); err != nil {
		return err
	}
	if trailer == nil {
		return w.Flush()
	}
	err = w.Close()
	b.packed.Write(trailer)
	return err
}

func (b *block) packZstd() (err error) {
	e, ok := zstders.Get().(*zstd.Encoder)
	if !ok {
		e, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(compressBlockSize), zstd.WithZeroFrames(true))
		if err != nil {
			return err
		}
	}
	defer zstders.Put(e)
	b.packed.Grow(e.MaxEncodedSize(len(b.plain)))
	b.packed.Write(e.EncodeAll(b.plain, b.packed.AvailableBuffer()))
	return nil
}
