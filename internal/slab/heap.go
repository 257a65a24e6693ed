package slab

import (
	"runtime"
	"slices"

	"github.com/cleave/cleave/internal/view"
)

// Make is make for a slice on the heap that may be large and will soon be filled. It asks for huge pages.
func Make[T any](length, capacity int) []T {
	s := make([]T, length, capacity)
	if bytes := view.Memory(s[:capacity]); len(bytes) >= 2*hugePage {
		skip := view.Misalignment(bytes, hugePage)
		adviseHugePages(bytes[skip : skip+(len(bytes)-skip)&^(hugePage-1)])
	}
	return s
}

// Roomy returns s with room for more elements. It doubles, where append grows a large slice by a
// quarter, and so copies and faults in five times its final size.
func Roomy[T any](s []T, more int) []T {
	if len(s)+more <= cap(s) {
		return s
	}
	grown := Make[T](len(s), max(len(s)+more, 2*cap(s)))
	copy(grown, s)
	return grown
}

// Resized returns a slice of some length, with any contents, in the memory of s if that is large enough.
func Resized[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

// Headroom makes the collector run as if some more bytes were live, until it is released. A job that keeps
// little would otherwise be collected after every few buffers that it reads. The bytes are never touched.
func Headroom(bytes int) (release func()) {
	idle := make([]byte, bytes)
	inUse.Add(-int64(bytes)) // they count as heap, but take no memory
	return func() {
		inUse.Add(int64(bytes))
		runtime.KeepAlive(idle)
	}
}
