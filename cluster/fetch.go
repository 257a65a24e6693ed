package cluster

import (
	"context"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/storage"
)

// A fetcher is the block store's way to other workers' runs. A task reads its buckets a few kilobytes at
// a time, so it first copies each object's stretch of them, with one request, into a local file.
type fetcher struct {
	ctx    context.Context
	store  store
	file   *os.File
	copies map[string][]copied // by object
}

type copied struct {
	blocks.Extent
	at int64
}

// requestsInFlight is how many requests one process has open at once.
const requestsInFlight = 8

func (f *fetcher) fetch(extents []blocks.Extent, tempDir string) (err error) {
	if len(extents) == 0 {
		return nil
	}
	if f.file, err = storage.TempFile(tempDir); err != nil {
		return err
	}
	f.copies = map[string][]copied{}
	var size int64
	var copies []copied
	for _, extent := range extents {
		copies = append(copies, copied{extent, size})
		f.copies[extent.Object] = append(f.copies[extent.Object], copied{extent, size})
		size += extent.Length
	}
	return inParallel(f.ctx, len(copies), func(ctx context.Context, i int) error {
		c := copies[i]
		return f.store.read(ctx, c.Object, c.Offset, c.Length, func(body io.Reader) error {
			buffer := make([]byte, min(c.Length, 256<<10))
			n, err := io.CopyBuffer(io.NewOffsetWriter(f.file, c.at), body, buffer)
			if err == nil && n != c.Length {
				err = io.ErrUnexpectedEOF
			}
			return err
		})
	})
}

func (f *fetcher) ReadAt(object string, p []byte, offset int64) error {
	for _, c := range f.copies[object] {
		if c.Offset <= offset && offset+int64(len(p)) <= c.Offset+c.Length {
			_, err := f.file.ReadAt(p, c.at+offset-c.Offset)
			return err
		}
	}
	return f.store.read(f.ctx, object, offset, int64(len(p)), func(body io.Reader) error {
		_, err := io.ReadFull(body, p)
		return err
	})
}

func (f *fetcher) close() {
	if f.file != nil {
		_ = f.file.Close() // it was only read
	}
}

func inParallel(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(requestsInFlight)
	for i := 0; i < count && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return do(groupCtx, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
