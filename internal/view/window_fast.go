//go:build (amd64 || arm64) && !asan && !msan && !race

package view

import "unsafe"

// Window returns the memory at the start of s. The caller must not write to it, and must mask away what is
// past the end of s. If s is empty, or short and near the end of a page, it returns nil.
func Window(s string) *[WindowBytes]byte {
	p := unsafe.Pointer(unsafe.StringData(s))
	if s == "" || uintptr(p)%leastPage > leastPage-WindowBytes && len(s) < WindowBytes {
		return nil
	}
	// Sound for the reason that Load is.
	return (*[WindowBytes]byte)(p)
}
