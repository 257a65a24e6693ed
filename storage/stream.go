package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/cleave/cleave/internal/disk"
	"github.com/cleave/cleave/internal/fault"
)

const (
	streamReadSize = 256 << 10
	peekMemory     = 4 << 20 // what Peek keeps in memory; the rest goes to a temporary file
)

var errUsedUp = errors.New("it is a stream, and can be read only once; save it to a file first")

// A stream is an input that can be read only once, with all that has been peeked from it.
type stream struct {
	path    string
	tempDir string
	opened  atomic.Bool
	turn    chan struct{} // a lock on all below, which a reader can stop waiting for

	source io.Reader
	owned  *os.File // the source, if it is ours to close

	// A read of the source cannot be interrupted, so it runs on a goroutine and outlives a cancelled reader.
	buffer  []byte
	pending chan chunk
	fresh   chunk // read from the source, and not yet taken

	head []byte   // the first bytes peeked
	tail *os.File // the rest of them
	kept int64
}

type chunk struct {
	data []byte
	err  error
}

func (fsys *FS) stream(path string) *stream {
	fsys.mu.Lock()
	defer fsys.mu.Unlock()
	if s := fsys.streams[path]; s != nil {
		return s
	}
	s := &stream{path: path, tempDir: fsys.TempDir, turn: make(chan struct{}, 1)}
	if path == "-" {
		if s.source = fsys.Stdin; s.source == nil {
			s.source = os.Stdin
		}
	}
	if fsys.streams == nil {
		fsys.streams = map[string]*stream{}
	}
	fsys.streams[path] = s
	return s
}

// renewStreams lets a named pipe that one job has used up be opened afresh by the next.
func (fsys *FS) renewStreams(files []File) {
	fsys.mu.Lock()
	defer fsys.mu.Unlock()
	for _, f := range files {
		if s := fsys.streams[f.Path]; s != nil && s.opened.Load() && f.Path != "-" && !isDescriptor(f.Path) {
			delete(fsys.streams, f.Path)
		}
	}
}

// Release closes the pipes that were peeked but never opened, and drops what was read from them.
// Call it when no reader is open. The FS stays usable.
func (fsys *FS) Release() {
	fsys.mu.Lock()
	defer fsys.mu.Unlock()
	for _, s := range fsys.streams {
		if !s.opened.Swap(true) {
			s.release()
		}
	}
}

func (s *stream) reader(ctx context.Context, peek bool) (io.ReadCloser, error) {
	if peek && s.opened.Load() || !peek && s.opened.Swap(true) {
		return nil, errUsedUp
	}
	return &streamReader{ctx: ctx, stream: s, peek: peek}, nil
}

// fetch waits until s.fresh has data, or returns the error that ended the source.
func (s *stream) fetch(ctx context.Context) error {
	for len(s.fresh.data) == 0 {
		if s.fresh.err != nil {
			return s.fresh.err
		}
		if s.pending == nil {
			if err := s.startRead(ctx); err != nil {
				return err
			}
		}
		select {
		case s.fresh = <-s.pending:
			s.pending = nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s *stream) startRead(ctx context.Context) error {
	if s.source == nil {
		f, err := openWaiting(ctx, s.path, os.O_RDONLY)
		if err != nil {
			return err
		}
		s.source, s.owned = f, f
	}
	if s.buffer == nil {
		s.buffer = make([]byte, streamReadSize)
		if f, ok := s.source.(*os.File); ok {
			disk.GrowPipe(f)
		}
	}
	s.pending = make(chan chunk, 1)
	go func(source io.Reader, buffer []byte, done chan<- chunk) {
		n, err := source.Read(buffer)
		done <- chunk{buffer[:n], err}
	}(s.source, s.buffer, s.pending)
	return nil
}

// keep moves s.fresh to the end of the peeked bytes.
func (s *stream) keep() (err error) {
	data := s.fresh.data
	if s.tail == nil && len(s.head)+len(data) <= peekMemory {
		s.head = append(s.head, data...)
	} else {
		if s.tail == nil {
			if s.tail, err = TempFile(s.tempDir); err != nil {
				return err
			}
		}
		if err = fault.Check(fault.Write); err == nil {
			_, err = s.tail.WriteAt(data, s.kept-int64(len(s.head)))
		}
		if err != nil {
			return fmt.Errorf("cannot keep its start in a temporary file: %w", disk.Cause(err))
		}
	}
	s.kept += int64(len(data))
	s.fresh.data = nil
	return nil
}

func (s *stream) replay(p []byte, offset int64) (int, error) {
	if offset < int64(len(s.head)) {
		return copy(p, s.head[offset:]), nil
	}
	return s.tail.ReadAt(p[:min(int64(len(p)), s.kept-offset)], offset-int64(len(s.head)))
}

func (s *stream) release() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	for _, f := range []*os.File{s.owned, s.tail} {
		if f != nil {
			f.Close()
		}
	}
	s.owned, s.tail, s.head, s.buffer, s.kept, s.fresh = nil, nil, nil, nil, 0, chunk{err: errUsedUp}
}

type streamReader struct {
	ctx    context.Context
	stream *stream
	peek   bool
	offset int64
}

func (r *streamReader) Read(p []byte) (n int, err error) {
	s := r.stream
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
	defer func() { r.offset += int64(n) }()
	if r.offset >= s.kept {
		if r.peek && s.opened.Load() {
			return 0, errUsedUp
		}
		if err := s.fetch(r.ctx); err != nil {
			return 0, err
		}
		if !r.peek {
			n = copy(p, s.fresh.data)
			s.fresh.data = s.fresh.data[n:]
			return n, nil
		}
		if err := s.keep(); err != nil {
			return 0, err
		}
	}
	return s.replay(p, r.offset)
}

func (r *streamReader) Close() error {
	if !r.peek {
		r.stream.release()
	}
	return nil
}
