package slab

import "golang.org/x/sys/unix"

func adviseHugePages(b []byte) {
	_ = unix.Madvise(b, unix.MADV_HUGEPAGE) // only a hint
}

func advisePopulate(b []byte) {
	_ = unix.Madvise(b, unix.MADV_POPULATE_WRITE) // likewise
}

// adviseDrop frees pages without the lock that unmapping takes.
func adviseDrop(b []byte) {
	_ = unix.Madvise(b, unix.MADV_DONTNEED) // unmapping will do it otherwise
}
