// Package disk holds the local file operations behind an atomic commit: a fast durable writer, nameless
// files, locks that die with their process, and renames. It hides how the systems differ.
package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/cleave/cleave/internal/fault"
)

// Cause strips the operation and path from a system error, so that the caller can name the user's path.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}

// Rename is os.Rename with a fault check.
func Rename(from, to string) error {
	if err := fault.Check(fault.Rename); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// Exchange swaps two paths atomically. The error matches errors.ErrUnsupported where that cannot be done.
func Exchange(a, b string) error {
	if err := fault.Check(fault.Rename); err != nil {
		return err
	}
	return exchange(a, b)
}

// Sync makes an open file durable.
func Sync(f *os.File) error {
	if err := fault.Check(fault.Sync); err != nil {
		return err
	}
	return f.Sync()
}

// SyncFolder makes a folder's entries durable, where the system has a way to.
func SyncFolder(dir string) error {
	if err := fault.Check(fault.Sync); err != nil {
		return err
	}
	return syncFolder(dir)
}

// Resolve returns the absolute path that writing to path would reach. It follows symbolic links, even to a
// target that does not exist yet; the folder that holds the target must exist.
func Resolve(path string) (string, error) {
	const maxLinks = 40
	if !filepath.IsAbs(path) && filepath.VolumeName(path) == "" && (path == "" || !os.IsPathSeparator(path[0])) {
		wd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// Not Join: it would cancel "link/.." before the link is followed.
		path = wd + string(filepath.Separator) + path
	}
	for range maxLinks {
		if resolved, err := filepath.EvalSymlinks(path); !errors.Is(err, fs.ErrNotExist) {
			return resolved, err
		}
		dir, name := filepath.Split(TrimSeparators(path))
		parent, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return "", fmt.Errorf("its folder cannot be opened: %w", Cause(err))
		}
		path = filepath.Join(parent, name)
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = link; !filepath.IsAbs(link) {
			path = parent + string(filepath.Separator) + link
		}
	}
	return "", errors.New("too many levels of symbolic links")
}

// TrimSeparators removes the separators at the end of a path.
func TrimSeparators(path string) string {
	return strings.TrimRightFunc(path, func(r rune) bool { return r == '/' || r == filepath.Separator })
}

// StagingPath returns a fresh hidden path beside target.
func StagingPath(target string) string {
	return filepath.Join(filepath.Dir(target), stagingPrefix(target)+rand.Text()[:12])
}

// IsStaging reports whether StagingPath(target) could have returned a path with the last element of path.
func IsStaging(target, path string) bool {
	return strings.HasPrefix(filepath.Base(path), stagingPrefix(target))
}

// Stagings lists what exists of the paths that StagingPath(target) returned, in any process.
func Stagings(target string) []string {
	names, _ := Names(filepath.Dir(target)) // A folder may be writable but not readable.
	prefix := stagingPrefix(target)
	var paths []string
	for _, name := range names {
		if strings.HasPrefix(name, prefix) {
			paths = append(paths, filepath.Join(filepath.Dir(target), name))
		}
	}
	return paths
}

// The target's name is hashed because it may already be as long as a name can be.
func stagingPrefix(target string) string {
	return fmt.Sprintf(".cleave-%016x-", xxh3.HashString(filepath.Base(target)))
}

// Names lists a folder, in no order.
func Names(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}

// ErrLocked says that a live process holds a lock.
var ErrLocked = errors.New("another run is using it")

// OpenLocked opens a file and locks it until it is closed or the process dies. It does not wait: if the lock
// is held, or its holder has just removed the file, the error is ErrLocked. On a file system that has no
// locks the file is returned with locked false.
func OpenLocked(path string, flag int, perm fs.FileMode) (f *os.File, locked bool, err error) {
	if f, err = os.OpenFile(path, flag, perm); err != nil {
		return nil, false, err
	}
	err = Lock(f)
	if errors.Is(err, ErrLocked) || !IsAt(f, path) {
		f.Close()
		return nil, false, ErrLocked
	}
	return f, err == nil, nil
}

// IsAt reports whether path names the open file.
func IsAt(f *os.File, path string) bool {
	opened, err := f.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(path)
	return err == nil && os.SameFile(opened, named)
}

// Permissions returns the mode bits that a replacement inherits.
func Permissions(info fs.FileInfo) fs.FileMode {
	return info.Mode() & (fs.ModePerm | fs.ModeSetgid | fs.ModeSticky)
}
