package slab

import (
	"bytes"
	"runtime"
	"testing"
	"unsafe"
)

var sizes = []int{0, 1, 7, 9, 4096, leastMapped - 16, leastMapped - 1, leastMapped, leastMapped + 1, 2<<20 - 1, 2 << 20, 2<<20 + 1}

func TestNewIsZeroedAlignedAndWritable(t *testing.T) {
	for range 2 { // the second round may get the same memory
		for _, size := range sizes {
			b := New(size)
			if len(b) != size || bytes.Count(b[:cap(b)], []byte{0}) != cap(b) {
				t.Fatalf("New(%d) has length %d, or is not zeroed", size, len(b))
			}
			if at := uintptr(unsafe.Pointer(unsafe.SliceData(b))); at%8 != 0 {
				t.Fatalf("New(%d) is at %#x", size, at)
			}
			copy(b[:cap(b)], bytes.Repeat([]byte{0xFF}, cap(b)))
			Free(b[:size/2])
		}
	}
	Free(nil)
}

func TestGrowKeepsTheContents(t *testing.T) {
	var b, want []byte
	for i, size := range sizes {
		if b = Grow(b, size); cap(b) < size || !bytes.Equal(b, want) {
			t.Fatalf("Grow to %d gave capacity %d, or other contents", size, cap(b))
		}
		more := bytes.Repeat([]byte{byte(i)}, size-len(b))
		b, want = append(b, more...), append(want, more...)
	}
	if same := Grow(b, cap(b)); &same[0] != &b[0] {
		t.Error("a slab with enough room was moved")
	}
	Free(b)
}

func TestLengthenKeepsTheContentsAndTheCount(t *testing.T) {
	before := InUse()
	var b, want []byte
	// Whole huge pages can be remapped. The length between them leaves a slab that cannot.
	for i, length := range []int{hugePage, 2 * hugePage, 4 * hugePage, 6*hugePage + 8, 12 * hugePage, 24 * hugePage} {
		if b = Lengthen(b, length); len(b) != length || !bytes.HasPrefix(b, want) || InUse()-before != int64(cap(b)) {
			t.Fatalf("Lengthen to %d gave length %d and a count of %d, or other contents", length, len(b), InUse()-before)
		}
		want = append(want, bytes.Repeat([]byte{byte(i + 1)}, length-len(want))...)
		copy(b, want)
	}
	if Free(b); InUse() != before {
		t.Errorf("%d bytes are still counted", InUse()-before)
	}
}

func TestLargeSlabsAreOffTheHeap(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("slabs come from the heap here")
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	b := New(64 << 20)
	defer Free(b)
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n > 1<<20 {
		t.Errorf("the heap grew by %d bytes", n)
	}
}
