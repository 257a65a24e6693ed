//go:build (amd64 || arm64) && !asan && !msan

package view

import (
	"math"
	"unsafe"
)

// Memory is protected in pages of this size or a multiple of it.
const leastPage = 4096

// Keys have unpredictable lengths, so the functions here read whole numbers regardless and discard the
// surplus. That is sound because the surplus lies in a page that the string itself touches, so it cannot
// fault, and is masked away, so a concurrent write to it is harmless. The directives tell the checkers so.

// Load returns the first 8 bytes of s as a little-endian number, with zeros for those that s lacks.
//
//go:nocheckptr
//go:norace
func Load(s string) uint64 {
	if s == "" {
		return 0
	}
	p, size := unsafe.Pointer(unsafe.StringData(s)), 8*uint(len(s))
	if uintptr(p)%leastPage > leastPage-8 && size < 64 {
		return *(*uint64)(unsafe.Add(p, len(s)-8)) >> (-size & 63)
	}
	return *(*uint64)(p) &^ (math.MaxUint64 << size)
}

// Peek returns the 16 bytes at the start of s, which is not empty, as little-endian numbers. The caller
// must mask away those past the end of s. Near the end of a page it returns false; use Load then.
//
//go:nocheckptr
//go:norace
func Peek(s string) (low, high uint64, ok bool) {
	p := unsafe.Pointer(unsafe.StringData(s))
	if uintptr(p)%leastPage > leastPage-16 {
		return 0, 0, false
	}
	return *(*uint64)(p), *(*uint64)(unsafe.Add(p, 8)), true
}
