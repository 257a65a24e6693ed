//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Lock takes an exclusive lock on f without waiting, or returns ErrLocked.
func Lock(f *os.File) error {
	err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrLocked
	}
	return err
}

// Scratch creates a private file in dir that vanishes when it is closed or the process dies.
func Scratch(dir string) (*os.File, error) {
	if f, err := openNameless(dir, 0o600); err == nil {
		return f, nil
	}
	f, err := os.CreateTemp(dir, ".cleave-*")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// CopyOwner gives a file the group and owner of old, as far as this user may.
func CopyOwner(chown func(uid, gid int) error, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = chown(-1, int(stat.Gid))
	}
}

// SameDevice reports whether two files are on one file system.
func SameDevice(a, b fs.FileInfo) bool {
	return a.Sys().(*syscall.Stat_t).Dev == b.Sys().(*syscall.Stat_t).Dev
}

func syncFolder(dir string) error {
	f, err := os.Open(dir)
	if err == nil {
		defer f.Close()
		err = f.Sync()
	}
	// A write-only folder cannot be opened, and some file systems cannot sync one.
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
