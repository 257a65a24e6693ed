//go:build !(amd64 || arm64) || asan || msan

package view

import "encoding/binary"

// Load returns the first 8 bytes of s as a little-endian number, with zeros for those that s lacks.
func Load(s string) uint64 {
	var b [8]byte
	copy(b[:], s)
	return binary.LittleEndian.Uint64(b[:])
}

// Peek would read past the end of s, which this build does not allow, so it returns false.
func Peek(string) (low, high uint64, ok bool) { return 0, 0, false }
