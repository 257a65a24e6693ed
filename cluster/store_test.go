package cluster

import (
	"context"
	"errors"
	"io/fs"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cleave/cleave/storage"
)

// A slowFolder takes some time over each write, unless the writer gives up.
type slowFolder struct {
	folder
	delay time.Duration
}

func (f slowFolder) Put(ctx context.Context, at storage.URL, exclusive bool) (storage.Upload, error) {
	select {
	case <-time.After(f.delay):
		return f.folder.Put(ctx, at, exclusive)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestACancelledSaveAwaitsItsAnswer(t *testing.T) {
	const cancelAfter = time.Second
	for delay, want := range map[time.Duration]error{saveGrace: nil, time.Hour: context.Canceled} {
		synctest.Test(t, func(t *testing.T) {
			s, began := store{slowFolder{delay: delay}, storage.URL{Scheme: "file", Key: t.TempDir()}}, time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), cancelAfter)
			defer cancel()
			if err := save(ctx, s, "begun", true); !errors.Is(err, want) || time.Since(began) != min(delay, cancelAfter+saveGrace) {
				t.Errorf("a store that takes %v gave %v after %v", delay, err, time.Since(began))
			}
			saveErr := save(ctx, s, "late", true)
			if _, err := load[bool](t.Context(), s, "late"); !errors.Is(saveErr, ctx.Err()) || !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("a save that was cancelled beforehand gave %v, and loading it %v", saveErr, err)
			}
		})
	}
}
