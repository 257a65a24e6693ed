//go:build !linux

package slab

func extend([]byte, int) (_ []byte, ok bool) { return nil, false }

func adviseHugePages([]byte) {}

func advisePopulate([]byte) {}

func adviseDrop([]byte) {}
