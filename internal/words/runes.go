package words

import (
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

// markRunes marks the bytes of the multi-byte word runes that start in the first block of text.
// Those that lie past the block are in spill.
func markRunes(text string) (mask, spill uint64) {
	var leads uint64 // a valid rune decodes the same whatever precedes it, so each lead byte stands alone
	for i := 0; i < min(len(text), blockBytes); i += 8 {
		x := view.Load(text[i:])
		leads |= gather(x&(x<<1)) << (i & 63)
	}
	basic := basicPlane()
	var marks uint64
	var at int
	for ; leads != 0; leads &= leads - 1 {
		at = bits.TrailingZeros64(leads)
		switch x := view.Load(text[at:]); {
		case x&0xC0E0 == 0x80C0: // an overlong form gives ASCII, which is not marked
			marks = 0b11 * basic.bit(uint16(x&0x1F<<6|x>>8&0x3F))
		case x&0xC0C0F0 == 0x8080E0 && x&0x200F != 0: // not overlong; surrogates are not marked
			marks = 0b111 * basic.bit(uint16(x&0x0F<<12|x>>2&0xFC0|x>>16&0x3F))
		default:
			marks = markRare(text[at:])
		}
		mask |= marks << (at & 63)
	}
	return mask, marks >> (blockBytes - at)
}

// markRare marks the first rune of text, which has four bytes or is invalid.
func markRare(text string) uint64 {
	if r, size := utf8.DecodeRuneInString(text); size == utf8.UTFMax && unicode.In(r, wordClasses...) {
		return 0b1111
	}
	return 0
}
