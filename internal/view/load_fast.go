//go:build (amd64 || arm64) && !asan && !msan

package view

import "unsafe"

// Memory is protected in pages of this size or a multiple of it.
const leastPage = 4096

// Load returns the first 8 bytes of s as a little-endian number, with zeros for those that s lacks.
//
// Keys have unpredictable lengths, so it reads 8 bytes regardless and discards the surplus. That is sound
// because the surplus lies in a page that s itself touches, so it cannot fault, and never reaches the
// result, so a concurrent write to it is harmless. The directives tell the checkers the same.
//
//go:nocheckptr
//go:norace
func Load(s string) uint64 {
	if s == "" {
		return 0
	}
	p, n := unsafe.Pointer(unsafe.StringData(s)), min(len(s), 8)
	if uintptr(p)%leastPage > leastPage-8 {
		return *(*uint64)(unsafe.Add(p, n-8)) >> ((64 - 8*n) & 63)
	}
	return *(*uint64)(p) & lowBytes[n&15]
}

var lowBytes = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}
