//go:build unix

package storage

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cleave/cleave/internal/disk"
	"github.com/cleave/cleave/internal/fault"
)

func replace(ctx context.Context, fsys *FS, path string, data []byte) error {
	out, err := fsys.Replace(ctx, path)
	if err != nil {
		return err
	}
	_, _ = out.Write(data) // Commit reports it.
	return out.Commit()
}

func checkOnly(t *testing.T, want string) {
	t.Helper()
	if names, _ := disk.Names("."); len(names) != 1 || names[0] != want {
		t.Fatalf("the folder holds %q", names)
	}
}

func withoutNamelessFiles(t *testing.T) {
	createNameless = func(string, fs.FileMode) (*os.File, error) { return nil, errors.ErrUnsupported }
	t.Cleanup(func() { createNameless = disk.CreateNameless })
}

func TestReplaceSurvivesEveryFailure(t *testing.T) {
	t.Chdir(t.TempDir())
	data := text(3 << 20)
	failEach := func() {
		for n, failed := int64(1), true; failed; n++ {
			put(t, "out", []byte("old"))
			var calls atomic.Int64
			restore := fault.Install(func(fault.Op) error {
				if calls.Add(1) == n {
					return syscall.ENOSPC
				}
				return nil
			})
			err := replace(t.Context(), new(FS), "out", data)
			restore()
			got, _ := os.ReadFile("out")
			if failed = calls.Load() >= n; failed != (err != nil) || failed && err.Error() != "cannot write out: "+syscall.ENOSPC.Error() {
				t.Fatalf("call %d: %v", n, err)
			}
			if !bytes.Equal(got, data) && (!failed || string(got) != "old") {
				t.Fatalf("call %d left %d bytes", n, len(got))
			}
			checkOnly(t, "out")
		}
	}
	failEach()
	withoutNamelessFiles(t)
	failEach()
}

func TestReplaceClearsOnlyWhatIsAbandoned(t *testing.T) {
	t.Chdir(t.TempDir())
	withoutNamelessFiles(t)
	live, err := new(FS).Replace(t.Context(), "out")
	must(t, err)
	put(t, disk.StagingPath("out"), []byte("of a killed run"))
	must(t, replace(t.Context(), new(FS), "out", nil))
	must(t, live.Commit())
	checkOnly(t, "out")
}

func TestReplaceTargets(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "d/real", nil)
	must(t, errors.Join(os.Chmod("d/real", 0o604), os.Symlink("d/real", "link"), os.Symlink("d/new", "dangling")))
	defer syscall.Umask(syscall.Umask(0o027))
	for link, want := range map[string]fs.FileMode{"link": 0o604, "dangling": 0o640} {
		must(t, replace(t.Context(), new(FS), link, []byte("new")))
		target, err := os.Readlink(link)
		must(t, err)
		if info, err := os.Stat(target); err != nil || info.Size() != 3 || info.Mode() != want {
			t.Errorf("%s: %v, %v", link, info, err)
		}
	}
	must(t, replace(t.Context(), new(FS), strings.Repeat("n", 255), nil))
	for path, want := range map[string]string{"d": "it is a folder", "x/": "it is a folder", "none/x": "its folder cannot be opened"} {
		if _, err := new(FS).Replace(t.Context(), path); err == nil || !strings.Contains(err.Error(), path+": "+want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestNamedPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("pipe", 0o600))
	fsys, data, written := new(FS), text(3<<20), make(chan error)
	for range 2 {
		go func() { written <- replace(t.Context(), fsys, "pipe", data) }()
		files, err := fsys.Expand(t.Context(), "pipe")
		must(t, err)
		if got, err := readAll(fsys.Open(t.Context(), files[0])); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("read %d bytes, %v", len(got), err)
		}
		must(t, <-written)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := fsys.Replace(ctx, "pipe"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("without a reader: %v", err)
	}
}

func TestStalledAndClosedReaders(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer w.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := replace(ctx, &FS{Stdout: w}, "-", make([]byte, 4<<20)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("stalled: %v", err)
	}
	r.Close()
	if err := replace(t.Context(), &FS{Stdout: w}, "-", []byte("x")); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("closed: %v", err)
	}
}

func TestTempFileIsPrivateAndNameless(t *testing.T) {
	dir := t.TempDir()
	f, err := TempFile(dir)
	must(t, err)
	defer f.Close()
	info, err := f.Stat()
	must(t, err)
	if names, _ := disk.Names(dir); len(names) > 0 || info.Mode() != 0o600 {
		t.Errorf("names %q, mode %v", names, info.Mode())
	}
}
