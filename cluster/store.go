package cluster

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/cleave/cleave/storage"
)

// A bucket is the part of storage.Remote that the exchange needs.
type bucket interface {
	Get(ctx context.Context, at storage.URL, version string, offset, length int64) (io.ReadCloser, error)
	Put(ctx context.Context, at storage.URL, exclusive bool) (storage.Upload, error)
	Delete(ctx context.Context, at storage.URL) error
	DeletePrefix(ctx context.Context, prefix storage.URL) error
	AbortUploads(ctx context.Context, prefix storage.URL) error
}

// A store is the objects under one URL.
type store struct {
	bucket bucket
	root   storage.URL
}

func openStore(config Config) (store, error) {
	url, ok := storage.ParseURL(config.Store)
	switch {
	case !ok || url.Scheme == "file" && (url.Bucket != "" || url.Key == ""):
		return store{}, fmt.Errorf("the store %q is neither file:///FOLDER nor s3://BUCKET/PREFIX", storage.Display(config.Store))
	case url.Scheme == "file":
		return store{folder{}, url}, nil
	}
	remote, url, err := config.Files.Locate(config.Store)
	if err != nil {
		return store{}, fmt.Errorf("the store %s: %w", storage.Display(config.Store), err)
	}
	return store{remote, url}, nil
}

// under returns the store of the objects whose names start with a folder's.
func (s store) under(name string) store { return store{s.bucket, s.root.Child(name)} }

func (s store) String() string { return storage.Display(s.root.String()) }

// A storeError is a failure of the store, which another attempt may not meet.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

const storeTries = 5

// try repeats a request that fails for no reason that would last.
func (s store) try(ctx context.Context, verb, name string, request func(at storage.URL) error) error {
	at := s.root.Child(name)
	for tries, pause := 1, 50*time.Millisecond; ; tries, pause = tries+1, 2*pause {
		err := request(at)
		if err == nil {
			return nil
		}
		lasting := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrPermission)
		if lasting || tries == storeTries || ctx.Err() != nil {
			return storeError{fmt.Errorf("%s %s: %w", verb, storage.Display(at.String()), err)}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// read hands some of an object to a function, which may be called again. A negative length is all the rest.
func (s store) read(ctx context.Context, name string, offset, length int64, use func(io.Reader) error) error {
	return s.try(ctx, "reading", name, func(at storage.URL) error {
		body, err := s.bucket.Get(ctx, at, "", offset, length)
		if err != nil {
			return err
		}
		defer body.Close()
		return use(body)
	})
}

// write makes an object of what a function writes, which may be called again.
func (s store) write(ctx context.Context, name string, exclusive bool, fill func(io.Writer) error) error {
	return s.try(ctx, "writing", name, func(at storage.URL) error {
		upload, err := s.bucket.Put(ctx, at, exclusive)
		if err != nil {
			return err
		}
		if err := fill(upload); err != nil {
			upload.Abort()
			return err
		}
		return upload.Commit()
	})
}

func (s store) delete(ctx context.Context, name string) error {
	return s.try(ctx, "deleting", name, func(at storage.URL) error { return s.bucket.Delete(ctx, at) })
}

// clear removes every object, and every upload that was left open.
func (s store) clear(ctx context.Context) error {
	return s.try(ctx, "clearing", "", func(at storage.URL) error {
		return errors.Join(s.bucket.AbortUploads(ctx, at), s.bucket.DeletePrefix(ctx, at))
	})
}

func load[T any](ctx context.Context, s store, name string) (value T, err error) {
	err = s.read(ctx, name, 0, -1, func(body io.Reader) error {
		value = *new(T)
		return gob.NewDecoder(body).Decode(&value)
	})
	return value, err
}

func save[T any](ctx context.Context, s store, name string, value T) error {
	return saveAs(ctx, s, name, false, value)
}

func saveAs[T any](ctx context.Context, s store, name string, exclusive bool, value T) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// A store may carry out an abandoned request seconds later, when the job has been cleaned up.
	patient, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(saveGrace, giveUp) })()
	return s.write(patient, name, exclusive, func(w io.Writer) error {
		_, err := w.Write(encoded.Bytes())
		return err
	})
}

// saveGrace is how long a cancelled save still waits for the store's answer.
const saveGrace = 10 * time.Second

// once returns the value that is stored under a name, and first computes it if there is none.
// Of several processes that do so at the same time, all get the same one.
func once[T any](ctx context.Context, s store, name string, compute func() (T, error)) (T, error) {
	value, err := load[T](ctx, s, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return value, err
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	if err = saveAs(ctx, s, name, true, value); errors.Is(err, fs.ErrExist) {
		return load[T](ctx, s, name)
	}
	return value, err
}
