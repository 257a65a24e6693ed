package disk

import (
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func openNameless(dir string, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, perm)
}

// CreateNameless creates a file in dir that has no name until Link gives it one. It fails where the
// system cannot do both.
func CreateNameless(dir string, perm fs.FileMode) (*os.File, error) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return nil, err
	}
	return openNameless(dir, perm)
}

// Link names a file from CreateNameless. The path must not exist.
func Link(f *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(f), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

// GrowPipe enlarges f's buffer if it is a pipe, so that its two ends wake each other less often.
func GrowPipe(f *os.File) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}

func exchange(a, b string) error {
	err := unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}

func descriptorPath(f *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(f.Fd())) }

// onPlainDisk reports whether f is on a file system where direct writes and syncfs do what they promise.
// Network and FUSE file systems are not among them.
func onPlainDisk(f *os.File) bool {
	var stat unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &stat) != nil {
		return false
	}
	return stat.Type == unix.EXT4_SUPER_MAGIC || stat.Type == unix.XFS_SUPER_MAGIC || stat.Type == unix.OVERLAYFS_SUPER_MAGIC
}

// openDirect opens f again for writes that skip the page cache, or returns nil.
func openDirect(f *os.File) *os.File {
	if !onPlainDisk(f) {
		return nil
	}
	direct, _ := os.OpenFile(descriptorPath(f), os.O_WRONLY|unix.O_DIRECT, 0)
	return direct
}

func syncFileSystem(f *os.File) error {
	if !onPlainDisk(f) {
		return errors.ErrUnsupported
	}
	return unix.Syncfs(int(f.Fd()))
}
