// Package storage finds, reads and replaces files: local ones, pipes, and the objects of a [Remote] store,
// plain or compressed. It links no cloud code; package storage/s3 is passed in by whoever wants it.
package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/cleave/cleave/internal/disk"
)

// ErrChanged is matched by the error for a file that is no longer what its [File] describes.
var ErrChanged = errors.New("changed")

// An FS reaches local files, the standard streams and remote stores. The zero value is ready to use.
// It is safe for concurrent use, and must not be copied or altered after the first use.
type FS struct {
	Stdin   io.Reader         // what "-" reads; os.Stdin if nil
	Stdout  io.Writer         // what "-" writes; os.Stdout if nil
	Remotes map[string]Remote // by URL scheme
	TempDir string            // where Peek keeps a long start of a pipe; os.TempDir if empty
	// Memory is the job's memory limit, or 0 if that is unknown. It bounds a zstd window, and the rows
	// that a format looks at before the job starts.
	Memory int64

	mu      sync.Mutex
	streams map[string]*stream
}

// A File describes an input as it was when it was found. It is plain data, valid in another process.
type File struct {
	Path        string // a URL keeps its query; use Name in messages
	Size        int64  // of the stored bytes; -1 for a pipe, a device or "-"
	Version     string // modification time or ETag; not checked if empty
	Compression Compression
	Checksum    string // optional: a [Hasher]'s sum of the stored bytes, which Open verifies at their end
}

// Seekable reports whether f is an uncompressed regular file or object.
func (f File) Seekable() bool { return !f.Once() && f.Compression == None }

// Remote reports whether f is an object in a remote store.
func (f File) Remote() bool { return IsURL(f.Path) }

// Once reports whether f can be read only once, as a pipe can.
func (f File) Once() bool { return f.Size < 0 }

// Name returns what a message should call f.
func (f File) Name() string {
	if f.Path == "-" {
		return "standard input"
	}
	return Display(f.Path)
}

// A Hasher computes a [File.Checksum] of what is written to it. The zero value is ready to use.
type Hasher struct{ state *xxh3.Hasher }

// Write never fails.
func (h *Hasher) Write(p []byte) (int, error) {
	if h.state == nil {
		h.state = xxh3.New()
	}
	return h.state.Write(p)
}

// Checksum returns "xxh3:" and the 64-bit XXH3 of the bytes so far, as 16 hex digits.
func (h *Hasher) Checksum() string {
	sum := xxh3.Hash(nil)
	if h.state != nil {
		sum = h.state.Sum64()
	}
	return fmt.Sprintf("xxh3:%016x", sum)
}

// TempFile creates a private file in dir, or in os.TempDir if dir is empty. The file vanishes when it is
// closed, and also when the process is killed.
func TempFile(dir string) (*os.File, error) {
	dir = cmp.Or(dir, os.TempDir())
	f, err := disk.Scratch(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot create a temporary file in %s: %w", dir, disk.Cause(err))
	}
	return f, nil
}

func localVersion(info fs.FileInfo) string {
	return strconv.FormatInt(info.ModTime().UnixNano(), 10)
}

// A readError names its file, so that the layers above it need not.
type readError struct {
	name  string
	cause error
}

func (e *readError) Error() string { return "cannot read " + e.name + ": " + e.cause.Error() }
func (e *readError) Unwrap() error { return e.cause }

func (f File) failed(err error) error {
	if _, named := errors.AsType[*readError](err); named {
		return err
	}
	return &readError{f.Name(), disk.Cause(err)}
}

var errChangedMeanwhile = fmt.Errorf("it %w during the job; run again when nothing is writing to it", ErrChanged)
