package view

import (
	"encoding/binary"
	"testing"
)

// The buffer spans several pages, so strings end at and straddle their edges.
func TestLoad(t *testing.T) {
	buffer := make([]byte, 3<<12)
	for i := range buffer {
		buffer[i] = byte(i%251 + 1)
	}
	for start := range buffer {
		for end := start; end <= min(start+10, len(buffer)); end++ {
			var padded [8]byte
			copy(padded[:], buffer[start:end])
			if got, want := Load(String(buffer[start:end])), binary.LittleEndian.Uint64(padded[:]); got != want {
				t.Fatalf("bytes %d to %d: got %#x, want %#x", start, end, got, want)
			}
		}
	}
}
