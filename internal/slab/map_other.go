//go:build !unix

package slab

func reserve(size int) []byte { return make([]byte, size) }

func release([]byte) {}
