package words

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/cleave/cleave/internal/view"
)

var wordClasses = []*unicode.RangeTable{unicode.L, unicode.M, unicode.Nd}

// A plane has one bit for each rune below U+10000.
type plane [1 << 16 / 64]uint64

func (p *plane) bit(r uint16) uint64 { return p[r/64] >> (r % 64) & 1 }

// basicPlane marks the runes of words, apart from ASCII.
var basicPlane = sync.OnceValue(func() *plane {
	p := new(plane)
	for _, class := range wordClasses {
		for _, span := range class.R16 {
			for r := int(span.Lo); r <= int(span.Hi); r += int(span.Stride) {
				p[r/64] |= 1 << (r % 64)
			}
		}
	}
	clear(p[:utf8.RuneSelf/64])
	return p
})

// A window is a block and enough bytes after it to finish its last rune.
type window [blockBytes + utf8.UTFMax]byte

// markRunes marks the bytes of the multi-byte word runes that start in the first block of text.
func markRunes(text string) uint64 {
	var padded window
	w := &padded
	if len(text) >= len(w) {
		w = (*window)(view.Bytes(text))
	} else {
		copy(w[:], text)
	}
	// A valid rune decodes the same whatever precedes it, so each lead byte can be taken alone.
	var leads, longLeads uint64
	for i := blockBytes - 8; i >= 0; i -= 8 {
		x := binary.LittleEndian.Uint64(w[i:])
		leads, longLeads = leads<<8|gather(x&(x<<1)), longLeads<<8|gather(x<<2)
	}
	basic := basicPlane()
	two := w.twoByteWords(leads&^longLeads, basic)
	three, others := w.threeByteWords(leads&longLeads, basic)
	var four uint64
	for ; others != 0; others &= others - 1 {
		r, size := utf8.DecodeRuneInString(text[bits.TrailingZeros64(others):])
		if size == 4 && unicode.In(r, wordClasses...) {
			four |= others & -others
		}
	}
	// Runes do not overlap, so multiplying spreads each lead's bit over its rune without a carry.
	return two*0b11 | three*0b111 | four*0b1111
}

// gather packs the high bits of the 8 bytes of x into one byte.
func gather(x uint64) uint64 { return (x & highBits) * 0x0002040810204081 >> 56 }

// twoByteWords returns those of the leads of two-byte runes that start a word rune.
func (w *window) twoByteWords(leads uint64, basic *plane) (words uint64) {
	for ; leads != 0; leads &= leads - 1 {
		x := binary.LittleEndian.Uint16(w[bits.TrailingZeros64(leads)&63:])
		if x&0xC000 == 0x8000 { // an overlong form gives ASCII, which is not marked
			words |= leads & -leads & -basic.bit(x&0x1F<<6|x>>8&0x3F)
		}
	}
	return words
}

// threeByteWords returns those of the leads of longer runes that start a three-byte word rune,
// and those that start no three-byte rune at all.
func (w *window) threeByteWords(leads uint64, basic *plane) (words, others uint64) {
	for ; leads != 0; leads &= leads - 1 {
		x := binary.LittleEndian.Uint32(w[bits.TrailingZeros64(leads)&63:])
		if x&0xC0C0F0 == 0x8080E0 && x&0x200F != 0 { // not overlong; surrogates are not marked
			words |= leads & -leads & -basic.bit(uint16(x&0x0F<<12|x>>2&0xFC0|x>>16&0x3F))
		} else {
			others |= leads & -leads
		}
	}
	return words, others
}
