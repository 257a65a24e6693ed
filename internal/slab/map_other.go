//go:build !unix

package slab

func reserve(size int) []byte { return make([]byte, size, max(size, leastMapped+1)) }

func release([]byte) {}
