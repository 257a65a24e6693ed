package exec

import (
	"errors"
	"io"
	"io/fs"
	"sync/atomic"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

// An outputFile is a part, or a sink's only file.
type outputFile struct {
	encoder io.WriteCloser
	stored  *countingWriter
	commit  func() error
	abort   func()
}

// A soleFile is a sink's only file on one machine. Behind a union, several stages write it in turn.
type soleFile struct {
	*storage.PendingFile
	parts  []shards.Part // the one
	goesOn bool          // after the running stage
	open   *outputFile   // between stages
}

// discard ends the encoder's goroutines without letting it finish the file, which might be a pipe.
func (f *outputFile) discard() {
	f.stored.muted.Store(true)
	_ = f.encoder.Close()
	f.abort()
}

func (f *outputFile) Write(p []byte) (int, error) { return f.encoder.Write(p) }

func (k *sink) createFile(part *shards.Part, index int) (*outputFile, error) {
	output := k.node.Output
	stored := &countingWriter{count: &part.Bytes}
	file := &outputFile{stored: stored}
	switch {
	case output.Folder:
		part.Name = shards.PartName(index, output.Format.Extension+output.Format.Compression.Extension())
		writer, err := shards.CreatePart(k.ctx, k.config.Files, k.work.Location, part.Name)
		if err != nil {
			return nil, err
		}
		stored.Writer, file.abort = writer, writer.Abort
		file.commit = func() error {
			part.Checksum = writer.Checksum()
			return writer.Close()
		}
	case k.work.file != nil:
		// The driver commits it, once every output of the job is whole.
		stored.Writer, file.commit, file.abort = k.work.file, func() error { return nil }, k.work.file.Abort
	default:
		pending, err := k.replace(output.Path)
		if err != nil {
			return nil, err
		}
		stored.Writer, file.commit, file.abort = pending, pending.Commit, pending.Abort
	}
	if commit := file.commit; k.config.Confirm != nil {
		file.commit = func() error {
			defer file.abort()
			if err := k.config.Confirm(); err != nil {
				return err
			}
			return commit()
		}
	}
	var err error
	if file.encoder, err = newFileEncoder(stored, output.Format, k.work.WriterThreads, k.work.WriterMemory); err != nil {
		file.abort()
		return nil, err
	}
	return file, nil
}

// replace starts a cluster's only file. An object is never overwritten, so a retried task that finds
// one makes sure that it is what it would have written.
func (k *sink) replace(path string) (storage.Upload, error) {
	pending, err := k.config.Files.Replace(k.ctx, path)
	if !errors.Is(err, fs.ErrExist) || !k.config.Retried {
		return pending, err
	}
	existing, statErr := k.config.Files.Stat(k.ctx, path)
	if statErr != nil {
		return nil, statErr
	}
	return &comparison{sink: k, existing: existing, exists: err}, nil
}

type comparison struct {
	storage.Hasher
	sink     *sink
	existing storage.File
	exists   error
}

func (c *comparison) Abort() {}

func (c *comparison) Commit() error {
	c.existing.Compression, c.existing.Checksum = storage.None, c.Checksum()
	reader, err := c.sink.config.Files.Open(c.sink.ctx, c.existing)
	if err != nil {
		return err
	}
	defer reader.Close()
	if _, err = io.Copy(io.Discard, reader); errors.Is(err, storage.ErrChanged) {
		return c.exists
	}
	return err
}

type countingWriter struct {
	io.Writer
	count *int64
	muted atomic.Bool
}

func (w *countingWriter) Write(p []byte) (int, error) {
	if w.muted.Load() {
		return 0, io.ErrClosedPipe
	}
	n, err := w.Writer.Write(p)
	*w.count += int64(n)
	return n, err
}

// A fileEncoder turns encoded records into one file's bytes.
type fileEncoder struct {
	io.Writer
	layers []io.Closer // in the order of closing
}

func newFileEncoder(w io.Writer, format *op.Format, threads int, memory int64) (io.WriteCloser, error) {
	compressor, err := storage.Compress(w, format.Compression, threads, memory)
	if err != nil {
		return nil, err
	}
	e := &fileEncoder{Writer: compressor, layers: []io.Closer{compressor}}
	if format.Wrap != nil {
		wrapper, err := format.Wrap(compressor, threads, memory)
		if err != nil {
			return nil, errors.Join(err, e.Close())
		}
		e.Writer, e.layers = wrapper, []io.Closer{wrapper, compressor}
	}
	if len(format.Header) > 0 {
		if _, err := e.Write(format.Header); err != nil {
			_ = e.Close() // it would fail in the same way
			return nil, err
		}
	}
	return e, nil
}

func (e *fileEncoder) Close() (err error) {
	for _, layer := range e.layers {
		if closeErr := layer.Close(); err == nil {
			err = closeErr
		}
	}
	return err
}
