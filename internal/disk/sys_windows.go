package disk

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Lock takes an exclusive lock on f without waiting, or returns ErrLocked.
func Lock(f *os.File) error {
	// Windows enforces locks, so lock a byte that no file reaches.
	at := windows.Overlapped{OffsetHigh: 1 << 30}
	err := windows.LockFileEx(windows.Handle(f.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &at)
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return err
}

// Scratch creates a private file in dir that vanishes when it is closed or the process dies.
func Scratch(dir string) (*os.File, error) {
	const flag = os.O_RDWR | os.O_CREATE | os.O_EXCL | windows.O_FILE_FLAG_DELETE_ON_CLOSE
	return os.OpenFile(filepath.Join(dir, ".cleave-"+rand.Text()), flag, 0o600)
}

// CopyOwner does nothing: a new file inherits its folder's access list.
func CopyOwner(func(uid, gid int) error, fs.FileInfo) {}

// SameDevice reports true: a mounted volume is a link here, and Resolve follows it.
func SameDevice(_, _ fs.FileInfo) bool { return true }

func syncFolder(string) error { return nil }
