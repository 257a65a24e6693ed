package storage

import (
	"context"
	"io"
	"os"
	"syscall"

	"github.com/cleave/cleave/internal/disk"
	"github.com/cleave/cleave/internal/fault"
)

// openWaiting opens a pipe or device. A named pipe opens only when its other end does, or ctx ends.
func openWaiting(ctx context.Context, path string, flag int) (*os.File, error) {
	type result struct {
		file *os.File
		err  error
	}
	opened := make(chan result)
	abandoned := make(chan struct{})
	go func() {
		f, err := os.OpenFile(path, flag, 0)
		select {
		case opened <- result{f, err}:
		case <-abandoned:
			if err == nil {
				f.Close()
			}
		}
	}()
	select {
	case r := <-opened:
		return r.file, r.err
	case <-ctx.Done():
		close(abandoned)
		// Being both ends for a moment lets the waiting goroutine go.
		if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			if f, err := os.OpenFile(path, os.O_RDWR|syscall.O_NONBLOCK, 0); err == nil {
				f.Close()
			}
		}
		return nil, ctx.Err()
	}
}

// An inPlace output is a pipe, device or writer: what is written to it cannot be taken back.
type inPlace struct {
	ctx    context.Context
	writer io.Writer
	owned  *os.File // the writer, if it is ours to close
	blocks bool     // whether a write can wait for a reader
	buffer []byte
}

func newInPlace(ctx context.Context, w io.Writer, owned *os.File) *inPlace {
	out := &inPlace{ctx: ctx, writer: w, owned: owned}
	if f, ok := w.(*os.File); ok {
		info, err := f.Stat()
		out.blocks = err == nil && !info.Mode().IsRegular() && ctx.Done() != nil
		disk.GrowPipe(f)
	}
	return out
}

func (out *inPlace) Write(p []byte) (int, error) {
	if err := fault.Check(fault.Write); err != nil {
		return 0, err
	}
	if !out.blocks {
		return out.writer.Write(p)
	}
	// A stalled reader must not hold up a cancelled job. The abandoned write gets its own copy of the bytes,
	// because the caller is then free to reuse p.
	done := make(chan error, 1)
	for written := 0; written < len(p); {
		out.buffer = append(out.buffer[:0], p[written:min(len(p), written+streamReadSize)]...)
		go func(data []byte) {
			_, err := out.writer.Write(data)
			done <- err
		}(out.buffer)
		select {
		case err := <-done:
			if err != nil {
				return written, err
			}
			written += len(out.buffer)
		case <-out.ctx.Done():
			out.buffer = nil
			return written, out.ctx.Err()
		}
	}
	return len(p), nil
}

func (out *inPlace) Commit() error {
	if out.owned == nil {
		return nil
	}
	return out.owned.Close()
}

func (out *inPlace) Abort() { _ = out.Commit() }
