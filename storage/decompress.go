package storage

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	leastZstdWindow = 8 << 20   // the most that the zstd command uses without --long or --ultra
	maxZstdWindow   = 128 << 20 // the most that it accepts unasked
)

// zstdWindow bounds a decoder's memory.
func (fsys *FS) zstdWindow() uint64 {
	if fsys.Memory <= 0 {
		return maxZstdWindow
	}
	return uint64(min(max(fsys.Memory/8, leastZstdWindow), maxZstdWindow))
}

// A decoder's buffers cost more to make than a small file costs to read, so they are reused.
type decoder struct {
	input  *bufio.Reader
	gzip   gzip.Reader
	zstd   *zstd.Decoder
	window uint64 // the largest that zstd accepts
}

var decoders = sync.Pool{New: func() any { return &decoder{input: bufio.NewReaderSize(nil, 64<<10)} }}

func (d *decoder) start(stored io.Reader, c Compression, window uint64) (r io.Reader, err error) {
	d.input.Reset(stored)
	if _, err := d.input.Peek(1); err == io.EOF {
		return nil, io.ErrUnexpectedEOF // Even no data has a header.
	} else if err != nil {
		return nil, err
	}
	switch c {
	case Gzip:
		return &d.gzip, d.gzip.Reset(d.input)
	case Zstd:
		if d.zstd == nil || d.window != window {
			d.window = window
			d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
			if err != nil {
				return nil, err
			}
		}
		return d.zstd, d.zstd.Reset(d.input)
	}
	return nil, c.unknown()
}

// A decompressor starts at its first Read, so that opening a pipe does not wait for data.
type decompressor struct {
	file    File
	stored  io.ReadCloser
	window  uint64
	decoder *decoder
	plain   io.Reader
	err     error
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	if d.err != nil {
		return 0, d.err
	}
	if d.decoder == nil {
		d.decoder = decoders.Get().(*decoder)
		d.plain, err = d.decoder.start(d.stored, d.file.Compression, d.window)
	}
	if err == nil {
		n, err = d.plain.Read(p)
	}
	if d.err = err; err != nil && err != io.EOF { //nolint:errorlint // A failure that wraps io.EOF is not the end.
		d.err = d.explain(err)
	}
	return n, d.err
}

func (d *decompressor) explain(err error) error {
	if _, named := errors.AsType[*readError](err); named {
		return err
	}
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		advice := "decompress it first"
		if d.window < maxZstdWindow {
			advice += fmt.Sprintf(", or raise the memory limit: 1GiB allows the most, %d MiB", maxZstdWindow>>20)
		}
		err = fmt.Errorf("its zstd window is over the limit of %d MiB; %s", d.window>>20, advice)
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("its %s data is cut short; fetch or write the file again", d.file.Compression)
	default:
		err = fmt.Errorf("it is damaged, or is not %s data (%w)", d.file.Compression, err)
	}
	return d.file.failed(err)
}

func (d *decompressor) Close() error {
	if d.decoder != nil {
		d.decoder.input.Reset(nil)
		decoders.Put(d.decoder)
	}
	d.decoder, d.err = nil, d.file.failed(fs.ErrClosed)
	return d.stored.Close()
}

const (
	aheadBlockSize = 256 << 10
	aheadBlocks    = 8
)

// An aheadReader reads its source on a goroutine, a few blocks ahead of its caller.
type aheadReader struct {
	source    io.ReadCloser
	interrupt func() // makes the source's reads fail
	filled    chan chunk
	free      chan []byte
	current   chunk
	offset    int
}

func readAhead(source io.ReadCloser, interrupt func()) *aheadReader {
	r := &aheadReader{source: source, interrupt: interrupt, filled: make(chan chunk, aheadBlocks), free: make(chan []byte, aheadBlocks)}
	for range aheadBlocks {
		r.free <- nil
	}
	go r.run(r.free)
	return r
}

func (r *aheadReader) run(free <-chan []byte) {
	defer close(r.filled)
	for block := range free {
		if block == nil {
			block = make([]byte, aheadBlockSize)
		}
		var size, n int
		var err error
		for size < len(block) && err == nil {
			n, err = r.source.Read(block[size:])
			size += n
		}
		if r.filled <- (chunk{block[:size], err}); err != nil {
			return
		}
	}
}

func (r *aheadReader) Read(p []byte) (int, error) {
	for r.offset == len(r.current.data) {
		if r.current.err != nil {
			return 0, r.current.err
		}
		if r.current.data != nil {
			r.free <- r.current.data
		}
		r.current, r.offset = <-r.filled, 0
	}
	n := copy(p, r.current.data[r.offset:])
	r.offset += n
	return n, nil
}

func (r *aheadReader) Close() error {
	if r.free == nil {
		return nil
	}
	r.interrupt()
	close(r.free)
	for range r.filled {
	}
	r.free, r.current, r.offset = nil, chunk{err: fs.ErrClosed}, 0
	return r.source.Close()
}
