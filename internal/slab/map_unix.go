//go:build unix

package slab

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func reserve(size int) []byte {
	// The capacity exceeds leastMapped, which is how Free knows a mapping.
	capacity := max(size, leastMapped+1)
	if size >= hugePage {
		// Linux aligns a mapping to huge pages only if its length is a multiple of one.
		capacity = (size + hugePage - 1) &^ (hugePage - 1)
	}
	b, err := unix.Mmap(-1, 0, capacity, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(fmt.Errorf("allocating %d bytes: %w", size, err))
	}
	return b[:size]
}

func release(b []byte) {
	if err := unix.Munmap(b); err != nil {
		panic(fmt.Errorf("freeing a slab: %w", err))
	}
}
