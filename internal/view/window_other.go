//go:build !(amd64 || arm64) || asan || msan || race

package view

// Window would read past the end of s, which this build does not allow, so it returns nil.
func Window(string) *[WindowBytes]byte { return nil }
