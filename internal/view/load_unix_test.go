//go:build unix

package view

import (
	"bytes"
	"math"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestLoadsStayInsideTheirPage(t *testing.T) {
	size := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Munmap(memory) //nolint:errcheck // the test is over
	page := memory[size : 2*size]
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	copy(page, bytes.Repeat([]byte{0xFF}, size))
	for n := range 9 {
		want := uint64(1)<<(8*n) - 1
		if first, last := Load(String(page[:n])), Load(String(page[size-n:])); first != want || last != want {
			t.Errorf("%d bytes: got %#x and %#x, want %#x", n, first, last, want)
		}
	}
	for n := 1; n <= 32; n++ {
		if low, high, ok := Peek(String(page[size-n:])); ok && low&high != math.MaxUint64 {
			t.Errorf("Peek of the last %d bytes: got %#x and %#x", n, low, high)
		}
	}
}
