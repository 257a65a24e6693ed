package slab

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// extend lengthens a mapping without copying it, or says that it cannot, as when only part of it has huge pages.
func extend(b []byte, size int) (_ []byte, ok bool) {
	start, err := unix.MremapPtr(unsafe.Pointer(unsafe.SliceData(b)), uintptr(len(b)), nil, uintptr(size), unix.MREMAP_MAYMOVE)
	if err != nil {
		return nil, false
	}
	// Sound: the mapping has that many bytes, and is not the collector's.
	return unsafe.Slice((*byte)(start), size), true
}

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
