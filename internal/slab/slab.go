// Package slab allocates large, zeroed, pointer-free memory outside the Go heap.
//
// On the heap, the collector would let such memory double before it ran, and would hand it out in
// small pages, whose faults cost as much as sorting does. A slab is returned to the system when freed.
package slab

import (
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/cleave/cleave/internal/view"
)

const hugePage = 2 << 20

// Memory below this size comes from the heap, where it is cheaper than a system call.
const leastMapped = 128 << 10

// New returns size zeroed bytes, aligned to 8. It panics if the system has no more memory.
// It is for memory that is accessed at random, and asks for huge pages.
func New(size int) []byte {
	b := NewPlain(size)
	if size >= hugePage {
		adviseHugePages(b[:size&^(hugePage-1)])
	}
	return b
}

// NewPlain is New for bulk data that is written and read in order. That gains little from huge pages, and
// in a virtual machine can lose much: free huge pages are what it gives back to its host.
func NewPlain(size int) []byte {
	if size < leastMapped {
		return make([]byte, size, (size+15)&^15)
	}
	b := reserve(size)
	inUse.Add(int64(cap(b)))
	return b
}

// Populate says that some of a slab is about to be written for the first time, so that the system can
// provide its pages together instead of fault by fault.
func Populate(b []byte) {
	const page = 64 << 10 // a multiple of any system's
	if skip := view.Misalignment(b, page); len(b) >= skip+page {
		advisePopulate(b[skip : skip+(len(b)-skip)&^(page-1)])
	}
}

var inUse atomic.Int64

// InUse returns the bytes that the process holds in slabs outside the heap.
func InUse() int64 { return inUse.Load() }

// Free releases a slab, which may have been shortened but not cut at its start. Nil is allowed.
// Nothing may point into the slab afterwards.
func Free(b []byte) {
	if cap(b) > leastMapped {
		inUse.Add(-int64(cap(b)))
		release(b[:cap(b)])
	}
}

// FreeAll is Free for many slabs, on all cores. The system takes a tenth of a second for each gigabyte.
func FreeAll(slabs [][]byte) {
	const stretch = 4 << 20
	var dropping errgroup.Group
	dropping.SetLimit(runtime.GOMAXPROCS(0))
	for _, b := range slabs {
		if len(b) > stretch {
			for some := range slices.Chunk(b, stretch) {
				dropping.Go(func() error { adviseDrop(some); return nil })
			}
		}
	}
	_ = dropping.Wait() // they have no errors
	for _, b := range slabs {
		Free(b)
	}
}

// Grow returns a slab with the contents and length of b and room for at least capacity bytes.
// It takes the place of b, which is not to be used or freed.
func Grow(b []byte, capacity int) []byte {
	if capacity <= cap(b) {
		return b
	}
	capacity = max(capacity, cap(b)+cap(b)/2)
	if cap(b) >= hugePage && capacity%hugePage == 0 {
		if grown, ok := extend(b[:cap(b)], capacity); ok {
			inUse.Add(int64(capacity - cap(b)))
			return grown[:len(b)]
		}
	}
	grown := New(capacity)[:len(b)]
	copy(grown, b)
	Free(b)
	return grown
}

// Lengthen is Grow to a length. The bytes that it adds may hold anything.
func Lengthen(b []byte, length int) []byte { return Grow(b, length)[:length] }
