package cluster

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/cleave/cleave/storage"
)

// A folder keeps objects as files, in a file system that all machines share. They are not synced, since
// they outlive no job, and the exchange's checksums find what a crash has damaged.
type folder struct{}

func pathOf(at storage.URL) string {
	if path := filepath.FromSlash(at.Key); filepath.IsAbs(path) { // after a Windows drive
		return path
	}
	return filepath.FromSlash("/" + at.Key)
}

func (folder) Get(_ context.Context, at storage.URL, _ string, offset, length int64) (io.ReadCloser, error) {
	file, err := os.Open(pathOf(at))
	if err != nil {
		return nil, cause(err)
	}
	if length < 0 {
		length = math.MaxInt64 - offset
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, length), file}, nil
}

// cause drops the path, which the store adds.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (folder) Put(_ context.Context, at storage.URL, exclusive bool) (storage.Upload, error) {
	path := pathOf(at)
	// The exchange holds the user's data, so only the owner and the owner's group may look into it.
	if err := os.MkdirAll(filepath.Dir(path), 0o770); err != nil {
		return nil, cause(err)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".upload")
	if err != nil {
		return nil, cause(err)
	}
	return &fileUpload{file, path, exclusive}, nil
}

type fileUpload struct {
	*os.File
	path      string
	exclusive bool
}

func (u *fileUpload) Commit() error {
	defer u.Abort()
	if err := cmp.Or(u.Chmod(0o660), u.Close()); err != nil {
		return cause(err)
	} else if u.exclusive {
		return os.Link(u.Name(), u.path)
	}
	return os.Rename(u.Name(), u.path)
}

func (u *fileUpload) Abort() {
	_ = u.Close()
	_ = os.Remove(u.Name())
}

func (folder) Delete(_ context.Context, at storage.URL) error {
	if err := os.Remove(pathOf(at)); !errors.Is(err, fs.ErrNotExist) {
		return cause(err)
	}
	return nil
}

func (folder) DeletePrefix(_ context.Context, prefix storage.URL) error {
	return cause(os.RemoveAll(pathOf(prefix)))
}

// AbortUploads has nothing to do: an unfinished file goes with its folder.
func (folder) AbortUploads(context.Context, storage.URL) error { return nil }
