//go:build unix && !linux

package slab

func adviseHugePages([]byte) {}
