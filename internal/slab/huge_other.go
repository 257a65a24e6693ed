//go:build !linux

package slab

func adviseHugePages([]byte) {}

func advisePopulate([]byte) {}

func adviseDrop([]byte) {}
