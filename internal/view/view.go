// Package view reinterprets memory without copying it.
//
// The engine passes keys and records between its kernels as strings that point into buffers. Such a
// view is valid only while the buffer is neither reused nor released, so it never reaches user code.
package view

import "unsafe"

// WindowBytes is how far a Window reaches.
const WindowBytes = 64

// String returns b as a string. The caller must not change b while the string is in use.
func String(b []byte) string {
	// Sound by the contract above: the bytes do not change while they are seen as a string.
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Bytes returns s as a slice, which must not be written to.
func Bytes(s string) []byte {
	// Sound by the contract above: nothing writes through the slice.
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// Slice returns b as a slice of T. T must hold no pointers, and b must be aligned for it, as slabs are.
func Slice[T any](b []byte) []T {
	var zero T
	// Sound by the contract above: any bytes are a valid T, and the result ends inside b.
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(zero)))
}

// SizeOf returns the bytes that a T takes in a slice.
func SizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// Cast returns v as another type of the same layout, such as the one that its type is named after.
func Cast[To, From any](v From) To {
	// Sound by the contract above.
	return *(*To)(unsafe.Pointer(&v))
}

// Raw returns the bytes of a value, which must hold no pointers.
func Raw[T any](v *T) []byte {
	// Sound by the contract above: any bytes are a valid T.
	return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v))
}

// Memory returns the memory of a slice, which must not be written, and whose bytes mean nothing.
func Memory[T any](s []T) []byte {
	// Sound by the contract above: no pointer in it is made of bytes.
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*SizeOf[T]())
}

// Misalignment returns how many bytes of b come before an address that is a multiple of a power of two.
func Misalignment(b []byte, alignment int) int {
	return int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) & uintptr(alignment-1))
}
