//go:build unix

package slab

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

func reserve(size int) []byte {
	// The capacity exceeds leastMapped, which is how Free knows a mapping.
	capacity := max(size, leastMapped+1)
	if size >= hugePage {
		// Linux aligns a mapping to huge pages only if its length is a multiple of one.
		capacity = (size + hugePage - 1) &^ (hugePage - 1)
	}
	// Mmap and Munmap would hold one lock for the whole process while they wait for the kernel.
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(capacity), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(fmt.Errorf("allocating %d bytes: %w", size, err))
	}
	// Sound: the mapping has that many bytes, and is not the collector's.
	return unsafe.Slice((*byte)(start), capacity)[:size]
}

func release(b []byte) {
	if err := unix.MunmapPtr(unsafe.Pointer(unsafe.SliceData(b)), uintptr(len(b))); err != nil {
		panic(fmt.Errorf("freeing a slab: %w", err))
	}
}
