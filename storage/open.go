package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/cleave/cleave/internal/fault"
)

// Open reads f from start to end, decompressed. Its errors name the file.
//
// The last Read fails instead of returning io.EOF if the file is cut short, or (matching [ErrChanged]) if
// it no longer has f's size, version or checksum. A Read that waits on a pipe returns when ctx ends. A file
// that is [File.Once] can be opened once, and starts with whatever [FS.Peek] has read.
func (fsys *FS) Open(ctx context.Context, f File) (io.ReadCloser, error) {
	return fsys.open(ctx, f, false)
}

// Peek is like Open, but uses nothing up: what it reads from a pipe is kept, in a temporary file if it is
// much, for later calls of Peek and the one of Open. Close what Peek returns before calling Open.
func (fsys *FS) Peek(ctx context.Context, f File) (io.ReadCloser, error) {
	return fsys.open(ctx, f, true)
}

func (fsys *FS) open(ctx context.Context, f File, peek bool) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancel(ctx)
	stored, err := fsys.openStored(ctx, f, peek)
	if err != nil {
		cancel()
		return nil, f.failed(err)
	}
	var r io.ReadCloser = &checkedReader{ctx: ctx, cancel: cancel, file: f, stored: stored}
	if f.Compression == None {
		return r, nil
	}
	r = &decompressor{file: f, stored: r, window: fsys.zstdWindow()}
	if !peek && (f.Once() || f.Size >= aheadBlockSize) {
		r = readAhead(r, cancel)
	}
	return r, nil
}

func (fsys *FS) openStored(ctx context.Context, f File, peek bool) (io.ReadCloser, error) {
	switch {
	case f.Remote():
		remote, u, err := fsys.Locate(f.Path)
		if err != nil {
			return nil, err
		}
		r, err := remote.Get(ctx, u, f.Version, 0, -1)
		return r, explainChange(err)
	case f.Once():
		return fsys.stream(f.Path).reader(ctx, peek)
	}
	return openLocal(f)
}

func explainChange(err error) error {
	if errors.Is(err, ErrChanged) {
		return errChangedMeanwhile
	}
	return err
}

// A checkedReader reads the stored bytes, and holds them to the size and checksum that were promised.
type checkedReader struct {
	ctx    context.Context
	cancel context.CancelFunc
	file   File
	stored io.ReadCloser
	count  int64
	hasher Hasher
	err    error
}

func (r *checkedReader) Read(p []byte) (n int, err error) {
	if r.err != nil {
		return 0, r.err
	}
	if err = mayRead(r.ctx); err == nil {
		n, err = r.stored.Read(p)
	}
	r.count += int64(n)
	if r.file.Checksum != "" {
		_, _ = r.hasher.Write(p[:n])
	}
	atEnd := err == io.EOF //nolint:errorlint // A failure that wraps io.EOF is not the end.
	switch {
	case !r.file.Once() && (r.count > r.file.Size || atEnd && r.count < r.file.Size):
		err = errChangedMeanwhile
	case atEnd && r.file.Checksum != "" && r.file.Checksum != r.hasher.Checksum():
		err = fmt.Errorf("it has %w since it was written: its checksum is %s, not %s", ErrChanged, r.hasher.Checksum(), r.file.Checksum)
	case atEnd, err == nil:
		r.err = err
		return n, err
	}
	r.err = r.file.failed(err)
	return n, r.err
}

func (r *checkedReader) Close() error {
	defer r.cancel()
	r.err = r.file.failed(fs.ErrClosed)
	return r.stored.Close()
}

func mayRead(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return fault.Check(fault.Read)
}

// A localReader is a regular file that compares itself with its description when opened and at its end.
type localReader struct {
	handle *os.File
	file   File
}

func openLocal(f File) (*localReader, error) {
	handle, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	r := &localReader{handle, f}
	if err := r.unchanged(); err != nil {
		handle.Close()
		return nil, err
	}
	return r, nil
}

func (r *localReader) unchanged() error {
	info, err := r.handle.Stat()
	if err == nil && (info.Size() != r.file.Size || r.file.Version != "" && r.file.Version != localVersion(info)) {
		return errChangedMeanwhile
	}
	return err
}

func (r *localReader) Read(p []byte) (int, error) {
	n, err := r.handle.Read(p)
	if err == io.EOF {
		if err := r.unchanged(); err != nil {
			return n, err
		}
	}
	return n, err
}

func (r *localReader) Close() error { return r.handle.Close() }

// A RandomReader reads a file at any offset, from many goroutines at once.
type RandomReader interface {
	io.ReaderAt
	io.Closer
}

// OpenAt opens the stored bytes of a regular file or object; it neither decompresses nor verifies a
// checksum. If the file has changed since f was found, a ReadAt or at the latest Close fails with
// [ErrChanged]. Each ReadAt of an object is one request, so make it a megabyte or more.
func (fsys *FS) OpenAt(ctx context.Context, f File) (RandomReader, error) {
	r := &randomReader{ctx: ctx, file: f}
	var err error
	switch {
	case f.Once():
		err = errors.New("it can only be read from start to end; save it to a file first")
	case f.Remote():
		r.remote, r.url, err = fsys.Locate(f.Path)
	default:
		r.local, err = openLocal(f)
	}
	if err != nil {
		return nil, f.failed(err)
	}
	return r, nil
}

type randomReader struct {
	ctx    context.Context
	file   File
	local  *localReader
	remote Remote
	url    URL
}

func (r *randomReader) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, r.file.failed(errors.New("negative offset"))
	}
	inside := p[:min(int64(len(p)), max(r.file.Size-offset, 0))]
	if len(inside) > 0 {
		if err := r.fill(inside, offset); err != nil {
			return 0, r.file.failed(err)
		}
	}
	if len(inside) < len(p) {
		return len(inside), io.EOF
	}
	return len(p), nil
}

func (r *randomReader) fill(p []byte, offset int64) error {
	if err := mayRead(r.ctx); err != nil {
		return err
	}
	if r.local != nil {
		_, err := r.local.handle.ReadAt(p, offset)
		if err == io.EOF {
			return errChangedMeanwhile
		}
		return err
	}
	body, err := r.remote.Get(r.ctx, r.url, r.file.Version, offset, int64(len(p)))
	if err != nil {
		return explainChange(err)
	}
	defer body.Close()
	if _, err = io.ReadFull(body, p); errors.Is(err, io.EOF) {
		return errChangedMeanwhile
	}
	return err
}

func (r *randomReader) Close() error {
	if r.local == nil {
		return nil
	}
	defer r.local.Close()
	if err := r.local.unchanged(); err != nil {
		return r.file.failed(err)
	}
	return nil
}
