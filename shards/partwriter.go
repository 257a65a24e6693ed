package shards

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cleave/cleave/internal/disk"
	"github.com/cleave/cleave/storage"
)

// A PartWriter writes one part. One goroutine at a time may use it.
type PartWriter struct {
	ctx    context.Context
	name   string         // for messages
	upload storage.Upload // nil once closed or aborted
	hasher storage.Hasher
	bytes  int64
	err    error
}

// CreatePart starts a part in the staging at location. The part appears whole at Close, in place of any
// earlier attempt with the same name. It stores the bytes as they are: compressing is up to the caller.
func CreatePart(ctx context.Context, fsys *storage.FS, location, name string) (*PartWriter, error) {
	if err := checkPartName(name); err != nil {
		return nil, err
	}
	w := &PartWriter{ctx: ctx}
	var err error
	if storage.IsURL(location) {
		w.name = name + " in " + storage.Display(remoteTarget(location))
		w.upload, err = createRemotePart(ctx, fsys, storage.Join(location, name))
	} else {
		w.name = fmt.Sprintf("%s of the output in %s", name, filepath.Dir(location))
		w.upload, err = createLocalPart(location, name)
	}
	if err != nil {
		return nil, writeError(w.name, err)
	}
	return w, nil
}

// Write does not keep p. After an error, every Write and Close fails.
func (w *PartWriter) Write(p []byte) (int, error) {
	if err := w.usable(); err != nil {
		return 0, err
	}
	n, err := w.upload.Write(p)
	_, _ = w.hasher.Write(p[:n])
	w.bytes += int64(n)
	w.err = writeError(w.name, err)
	return n, w.err
}

// Close adds the part to the staging, and syncs it unless it is small enough to leave that to the commit.
// If it fails, nothing is left of this attempt.
func (w *PartWriter) Close() error {
	if err := w.usable(); err != nil {
		w.Abort()
		return err
	}
	w.err = writeError(w.name, w.upload.Commit())
	w.upload = nil
	return w.err
}

// Abort drops this attempt. After Close or Abort it does nothing, so it can be deferred.
func (w *PartWriter) Abort() {
	if w.upload != nil {
		w.upload.Abort()
		w.upload = nil
	}
}

// Bytes returns the number of bytes written, for [Part.Bytes].
func (w *PartWriter) Bytes() int64 { return w.bytes }

// Checksum returns the checksum of the bytes written, for [Part.Checksum].
func (w *PartWriter) Checksum() string { return w.hasher.Checksum() }

func (w *PartWriter) usable() error {
	switch {
	case w.err != nil:
		return w.err
	case w.upload == nil:
		return writeError(w.name, fs.ErrClosed)
	}
	return writeError(w.name, w.ctx.Err())
}

// A sync costs a part below this size more than writing it does, so the commit syncs them all at once.
const smallPart = 1 << 20

// A localPart is written in the staging's root, and renamed into its folder of parts.
type localPart struct {
	*disk.Writer
	file   *os.File
	target string
	size   int64
}

func createLocalPart(location, name string) (*localPart, error) {
	f, err := os.OpenFile(filepath.Join(location, "attempt-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &localPart{Writer: disk.NewWriter(f), file: f, target: filepath.Join(location, partsName, name)}, nil
}

func (p *localPart) Write(data []byte) (int, error) {
	p.size += int64(len(data))
	return p.Writer.Write(data)
}

func (p *localPart) Commit() error {
	err := p.Flush()
	if err == nil && p.size >= smallPart {
		err = disk.Sync(p.file)
	}
	if err == nil {
		err = p.file.Close()
	}
	if err == nil {
		err = disk.Rename(p.file.Name(), p.target)
	}
	if err != nil {
		p.Abort()
	}
	return err
}

func (p *localPart) Abort() {
	p.Discard()
	p.file.Close()
	os.Remove(p.file.Name())
}
