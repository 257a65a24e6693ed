package codec

import (
	"unsafe"

	"github.com/cleave/cleave/internal/view"
)

const (
	chunkSize = 16 << 10
	// Anything larger gets its own allocation, which bounds the waste at a chunk's end.
	largestShared = chunkSize / 8
)

// An Arena hands out small pieces of heap chunks that it never reuses, so a piece lives as long as
// anything points to it, and keeps its 16 KB chunk alive. The zero value is ready. It serves one goroutine.
type Arena struct {
	chunk []byte
	used  int
}

// Clone returns a copy of s.
func (a *Arena) Clone(s string) string {
	if s == "" {
		return ""
	}
	b := a.take(len(s))
	copy(b, s)
	return view.String(b)
}

// take returns n zero bytes with no spare capacity.
func (a *Arena) take(n int) []byte {
	if n > len(a.chunk)-a.used {
		if n > largestShared {
			return make([]byte, n)
		}
		a.chunk, a.used = make([]byte, chunkSize), 0
	}
	a.used += n
	return a.chunk[a.used-n : a.used : a.used]
}

// takeAligned returns n > 0 zero bytes that suit any type without pointers.
func (a *Arena) takeAligned(n int) unsafe.Pointer {
	const word = 8
	a.used = (a.used + word - 1) &^ (word - 1)
	return start(a.take((n + word - 1) &^ (word - 1)))
}
