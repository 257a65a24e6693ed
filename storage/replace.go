package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/cleave/cleave/internal/disk"
)

var (
	errFolder       = errors.New("it is a folder")
	errObjectExists = fmt.Errorf("%w, and an object is never overwritten; delete it or choose another name", fs.ErrExist)
)

// A PendingFile is an output that appears at Commit. One goroutine at a time may use it. Its errors name
// the path that the caller gave, and wrap their cause.
type PendingFile struct {
	ctx    context.Context
	name   string
	upload Upload // nil once committed or aborted
	err    error
}

// Replace starts a file that takes the place of path, whole, at Commit. Until then the old file is
// untouched, even if the process is killed. The new file keeps the old one's permissions, and a symbolic
// link is written through. An existing remote object is refused, with an error matching fs.ErrExist.
//
// A pipe or device is written in place, as is standard output, which "-" and "" name.
// Nothing is compressed here: see [Compress].
func (fsys *FS) Replace(ctx context.Context, path string) (*PendingFile, error) {
	p := &PendingFile{ctx: ctx, name: Display(path)}
	var err error
	switch {
	case path == "" || path == "-" || path == "/dev/stdout":
		w := fsys.Stdout
		if w == nil {
			w = os.Stdout
		}
		p.name, p.upload = "standard output", newInPlace(ctx, w, nil)
	case IsURL(path):
		p.upload, err = fsys.createObject(ctx, path)
	default:
		p.upload, err = createLocal(ctx, path)
	}
	if err != nil {
		return nil, p.fail(err)
	}
	return p, nil
}

// Write does not keep data. After an error, every Write and Commit fails.
func (p *PendingFile) Write(data []byte) (int, error) {
	if err := p.usable(); err != nil {
		return 0, err
	}
	n, err := p.upload.Write(data)
	if err != nil {
		return n, p.fail(err)
	}
	return n, nil
}

// Commit makes the file durable and puts it in place. If it fails, the path holds the whole old file, or
// the whole new one if only the last sync failed; nothing else is left.
func (p *PendingFile) Commit() error {
	if err := p.usable(); err != nil {
		p.Abort()
		return err
	}
	upload := p.upload
	p.upload = nil
	if err := upload.Commit(); err != nil {
		return p.fail(err)
	}
	return nil
}

// Abort drops what was written. After Commit or Abort it does nothing, so it can be deferred.
func (p *PendingFile) Abort() {
	if p.upload != nil {
		p.upload.Abort()
		p.upload = nil
	}
}

func (p *PendingFile) usable() error {
	switch {
	case p.err != nil:
		return p.err
	case p.upload == nil:
		return p.fail(fs.ErrClosed)
	case p.ctx.Err() != nil:
		return p.fail(p.ctx.Err())
	}
	return nil
}

func (p *PendingFile) fail(err error) error {
	if errors.Is(err, fs.ErrExist) && IsURL(p.name) {
		err = errObjectExists
	}
	p.err = fmt.Errorf("cannot write %s: %w", p.name, disk.Cause(err))
	return p.err
}

func (fsys *FS) createObject(ctx context.Context, path string) (Upload, error) {
	remote, u, err := fsys.Locate(path)
	if err != nil {
		return nil, err
	}
	if u.Key == "" || u.Key[len(u.Key)-1] == '/' {
		return nil, errFolder
	}
	// The exclusive Put is what protects the object. Asking first saves running a job in vain.
	if _, err := remote.Stat(ctx, u); err == nil {
		return nil, fs.ErrExist
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, err := range remote.List(ctx, u.Child("")) {
		if err == nil {
			err = errFolder
		}
		if !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
	}
	return remote.Put(ctx, u, true)
}

func createLocal(ctx context.Context, path string) (Upload, error) {
	old, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case err == nil && old.IsDir(), os.IsPathSeparator(path[len(path)-1]):
		return nil, errFolder
	case err == nil && (!old.Mode().IsRegular() || isDescriptor(path)):
		flag := os.O_WRONLY
		if old.Mode().IsRegular() {
			flag |= os.O_APPEND // The shell has truncated it already, if that was wanted.
		}
		f, err := openWaiting(ctx, path, flag)
		if err != nil {
			return nil, err
		}
		return newInPlace(ctx, f, f), nil
	}
	target, err := disk.Resolve(path)
	if err != nil {
		return nil, err
	}
	clearAbandoned(target)
	return stageFile(target, old)
}

// clearAbandoned removes the staged files of killed runs. A live run holds a lock on its own.
func clearAbandoned(target string) {
	for _, path := range disk.Stagings(target) {
		if f, locked, err := disk.OpenLocked(path, os.O_RDWR, 0); err == nil {
			if locked && os.Remove(path) != nil {
				defer os.Remove(path) // Windows removes only closed files.
			}
			f.Close()
		}
	}
}

// A stagedFile is written beside its target, without a name where the system allows.
type stagedFile struct {
	*disk.Writer
	file         *os.File
	target, path string
	named        bool
}

// createNameless is a variable so that tests can take the path of systems that lack it.
var createNameless = disk.CreateNameless

func stageFile(target string, old fs.FileInfo) (*stagedFile, error) {
	perm := fs.FileMode(0o666)
	if old != nil {
		perm = 0o600 // Nobody else may open it before it has the old file's permissions.
	}
	s := &stagedFile{target: target, path: disk.StagingPath(target)}
	var err error
	if s.file, err = createNameless(filepath.Dir(target), perm); err == nil {
		_ = disk.Lock(s.file) // Where there are no locks, nobody clears anything.
	} else {
		s.named = true
		for err = disk.ErrLocked; errors.Is(err, disk.ErrLocked); { // Another run took it for abandoned.
			s.path = disk.StagingPath(target)
			s.file, _, err = disk.OpenLocked(s.path, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
		}
		if err != nil {
			return nil, err
		}
	}
	s.Writer = disk.NewWriter(s.file)
	if old != nil {
		disk.CopyOwner(s.file.Chown, old)
		_ = s.file.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
	return s, nil
}

func (s *stagedFile) Commit() error {
	err := s.Finish()
	if err == nil && !s.named {
		err = disk.Link(s.file, s.path)
		s.named = err == nil
	}
	if err == nil && runtime.GOOS == "windows" {
		err = s.file.Close() // Elsewhere the lock is kept until the name is gone.
	}
	if err == nil {
		err = disk.Rename(s.path, s.target)
	}
	if err != nil {
		s.Abort()
		return err
	}
	s.file.Close()
	return disk.SyncFolder(filepath.Dir(s.target))
}

func (s *stagedFile) Abort() {
	s.Discard()
	s.file.Close()
	if s.named {
		os.Remove(s.path)
	}
}
