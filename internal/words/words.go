// Package words splits text into words.
//
// It marks the bytes that belong to words in a bit mask, 64 bytes to a mask, and walks the mask's edges.
// That costs a few mispredicted branches a line, where a loop over bytes costs two a word.
package words

import (
	"math/bits"
	"unicode/utf8"
)

const blockBytes = 64

// Each calls emit with every word of text, in order, as a substring of it. A word is a maximal run of
// Unicode letters (L), marks (M), decimal digits (Nd) and underscores. Invalid UTF-8 separates words.
func Each(text string, emit func(word string)) {
	pairs := asciiPairs()
	for base := 0; base < len(text); {
		mask := pairs.markBlock(text, base)
		if ^mask == 0 {
			end := pairs.endOfLongWord(text, base)
			emit(text[base:end])
			base = end
			continue
		}
		block, starts, ends := text[base:], mask&^(mask<<1), ^mask&(mask<<1)
		for ends != 0 {
			word := block[bits.TrailingZeros64(starts):bits.TrailingZeros64(ends)]
			starts &= starts - 1
			ends &= ends - 1
			emit(word)
		}
		base += bits.TrailingZeros64(starts) // an unfinished word starts the next block
	}
}

// endOfLongWord returns the end of a word that fills the block at base.
func (t *pairTable) endOfLongWord(text string, base int) int {
	for {
		base += blockBytes - 1
		for !utf8.RuneStart(text[base]) {
			base--
		}
		if gaps := ^t.markBlock(text, base); gaps != 0 {
			return base + bits.TrailingZeros64(gaps)
		}
	}
}
