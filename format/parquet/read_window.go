package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/internal/slab"
)

var errShortChunk = errors.New("its pages end too early")

// A window reads a stretch of a file from start to end.
type window struct {
	file      io.ReaderAt
	next, end int64 // what has not been fetched
	ahead     int   // how much to fetch at once
	buffer    []byte
	rest      []byte // fetched but not consumed
}

func (w *window) left() int64 { return int64(len(w.rest)) + w.end - w.next }

// fetch makes rest at least n bytes long, or as long as it can be.
func (w *window) fetch(n int) error {
	if len(w.rest) >= n || w.next == w.end {
		return nil
	}
	size := int(min(int64(max(n, w.ahead)), w.left()))
	w.buffer = slices.Grow(w.buffer[:0], size)[:size]
	err := w.moveTo(w.buffer)
	w.rest = w.buffer
	return err
}

// moveTo consumes len(dst) bytes, which must be at least those of rest.
func (w *window) moveTo(dst []byte) error {
	dst = dst[copy(dst, w.rest):]
	_, err := w.file.ReadAt(dst, w.next)
	w.rest, w.next = nil, w.next+int64(len(dst))
	if err != nil {
		return readFailure{err}
	}
	return nil
}

// read consumes n bytes. If they are more than the window holds, they go to scratch.
func (w *window) read(n int, scratch *[]byte) ([]byte, error) {
	if int64(n) > w.left() {
		return nil, errShortChunk
	}
	if n > max(w.ahead, len(w.rest)) {
		*scratch = resize(*scratch, n)
		return *scratch, w.moveTo(*scratch)
	}
	if err := w.fetch(n); err != nil {
		return nil, err
	}
	data := w.rest[:n]
	w.rest = w.rest[n:]
	return data, nil
}

// section consumes n bytes without fetching them, and returns a reader of them.
func (w *window) section(n int64) (io.Reader, error) {
	if n > w.left() {
		return nil, errShortChunk
	}
	start := w.next - int64(len(w.rest))
	w.rest, w.next = nil, start+n
	return io.NewSectionReader(w, start, n), nil
}

func (w *window) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := w.file.ReadAt(dst, offset)
	if err != nil {
		return n, readFailure{err}
	}
	return n, nil
}

// peekHeader decodes the next page's header, and returns its length without consuming it.
func (w *window) peekHeader(header *spec.PageHeader) (int, error) {
	const longest = 16 << 20 // statistics may make it long
	for n := 64; ; n = 4 * len(w.rest) {
		if err := w.fetch(n); err != nil {
			return 0, err
		} else if len(w.rest) == 0 {
			return 0, errShortChunk
		}
		*header = spec.PageHeader{}
		size, err := unmarshal(w.rest, header)
		if err == nil && (header.CompressedPageSize < 0 || header.UncompressedPageSize < 0) {
			return 0, errPageSize
		} else if err == nil {
			return size, nil
		} else if w.next == w.end || len(w.rest) > longest {
			return 0, fmt.Errorf("a page header is damaged: %w", err)
		}
	}
}

// A readFailure comes from storage. It names the file, and says nothing against its contents.
type readFailure struct{ error }

func (e readFailure) Unwrap() error { return e.error }

// pagePadding lets bitpack and the kernels read past the end of a page.
const pagePadding = 64

// resize returns a padded buffer of n bytes, which is b if that has the room. The contents are not kept.
func resize(b []byte, n int) []byte {
	if n+pagePadding > cap(b) {
		b = make([]byte, n, n+n/16+pagePadding)
		slab.Populate(b)
	}
	return b[:n]
}
