package blocks

import "golang.org/x/sys/unix"

// discard gives a stretch of the file back to the disk, so that an iteration does not fill it.
func (f *spillFile) discard(offset, length int64) {
	// Where the file system cannot, the space comes back when the job ends.
	_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
}
