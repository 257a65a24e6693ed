package words

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/cleave/cleave/internal/view"
)

const highBits = 0x8080808080808080

// A pairTable has two bits for each two bytes, set for those that are ASCII and belong to words.
// Real text uses few of its cache lines, and looking up takes half the instructions that computing does.
type pairTable [1 << 16]uint8

var asciiPairs = sync.OnceValue(func() *pairTable {
	var rows [2][256]uint8 // by whether the second byte is marked
	for c := range rune(256) {
		if c == '_' || c < utf8.RuneSelf && unicode.In(c, wordClasses...) {
			rows[0][c] = 1
		}
		rows[1][c] = rows[0][c] | 2
	}
	t := new(pairTable)
	for second, marked := range rows[0] {
		copy(t[second<<8:], rows[marked][:])
	}
	return t
})

// eight returns the marks of the 8 bytes of x.
func (t *pairTable) eight(x uint64) uint64 {
	return uint64(t[uint16(x)]) + uint64(t[uint32(x)>>16])*4 + (uint64(t[uint16(x>>32)])+uint64(t[x>>48])*4)*16
}

// markBlock marks the bytes of the words in the block of text at base.
func (t *pairTable) markBlock(text string, base int) (mask uint64) {
	var seen uint64
	if len(text) < blockBytes {
		for i := base; i < len(text); i += 8 {
			x := view.Load(text[i:])
			seen |= x
			mask |= t.eight(x) << ((i - base) & 63)
		}
	} else {
		// A short last block is moved back to overlap the one before, which makes the loop predictable.
		overlap := base + blockBytes - len(text)
		overlap &^= overlap >> (bits.UintSize - 1) // max(overlap, 0), without a branch
		block := (*[blockBytes]byte)(view.Bytes(text)[base-overlap:])
		for i := blockBytes - 16; i >= 0; i -= 16 {
			x, y := binary.LittleEndian.Uint64(block[i:i+8]), binary.LittleEndian.Uint64(block[i+8:i+16])
			seen |= x | y
			mask = mask<<16 | t.eight(y)<<8 | t.eight(x)
		}
		mask >>= overlap & 63
	}
	if seen&highBits != 0 {
		mask |= markRunes(text[base:])
	}
	return mask
}
