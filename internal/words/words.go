// Package words splits text into words.
//
// It marks the bytes that belong to words in a bit mask, 64 bytes to a mask, and walks the mask's edges.
// That costs a few mispredicted branches a line, where a loop over bytes costs two a word.
package words

import (
	"encoding/binary"
	"math/bits"

	"github.com/cleave/cleave/internal/view"
)

const (
	blockBytes = 64
	eachByte   = 0x0101010101010101
	highBits   = 0x80 * eachByte
)

// Each calls emit with every word of text, in order, as a substring of it. A word is a maximal run of
// Unicode letters (L), marks (M), decimal digits (Nd) and underscores. Invalid UTF-8 separates words.
func Each(text string, emit func(word string)) {
	var spill uint64 // the bytes of this block that end a word's rune from the block before
	open := -1       // the start of a word that reached the end of the block before
	for base := 0; base < len(text); base += blockBytes {
		rest := text[base:]
		mask, ascii := markASCII(rest[:min(len(rest), blockBytes)])
		if !ascii {
			mask |= spill
			var runes uint64
			runes, spill = markRunes(rest)
			mask |= runes
		}
		starts, ends := mask&^(mask<<1), ^mask&(mask<<1)
		if open >= 0 {
			if ^mask == 0 {
				continue
			}
			emit(text[open : base+bits.TrailingZeros64(^mask)])
			open = -1
			starts &^= 1
			ends &= ends - mask&1
		}
		for ends != 0 {
			word := rest[bits.TrailingZeros64(starts):bits.TrailingZeros64(ends)]
			starts &= starts - 1
			ends &= ends - 1
			emit(word)
		}
		if starts != 0 {
			open = base + bits.TrailingZeros64(starts)
		}
	}
	if open >= 0 {
		emit(text[open:])
	}
}

// markASCII marks the ASCII word bytes of a block, and reports whether the block is all ASCII.
func markASCII(block string) (mask uint64, ascii bool) {
	b := view.Bytes(block)
	whole := len(b) &^ 7
	seen := view.Load(block[whole:])
	mask = gather(wordBytes(seen))
	for i := whole; i >= 8; i -= 8 {
		x := binary.LittleEndian.Uint64(b[i-8 : i : i])
		seen |= x
		mask = mask<<8 | gather(wordBytes(x))
	}
	return mask, seen&highBits == 0
}

// wordBytes sets the high bit of each byte that is an ASCII letter, digit or underscore.
// Adding 0x80-c to a 7-bit byte sets that bit if the byte is at least c.
func wordBytes(x uint64) uint64 {
	low := x &^ highBits
	folded := low | 0x20*eachByte
	letter := (folded + (0x80-'a')*eachByte) ^ (folded + (0x7F-'z')*eachByte)
	digit := (low + (0x80-'0')*eachByte) ^ (low + (0x7F-'9')*eachByte)
	underscore := (low ^ (0x7F^'_')*eachByte) + eachByte
	return (letter | digit | underscore) &^ x
}

// gather packs the high bits of the 8 bytes of x into one byte.
func gather(x uint64) uint64 { return (x & highBits) * 0x0002040810204081 >> 56 }
