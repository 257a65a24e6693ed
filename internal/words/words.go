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

// LeastRoom is the spare capacity that Fill needs to go on: the most words in a block.
const LeastRoom = blockBytes / 2

// Fill appends the words of text, in order and as substrings of it, for as long as dst has LeastRoom, and
// returns the text that is left. A word is a maximal run of Unicode letters (L), marks (M), decimal
// digits (Nd) and underscores. Invalid UTF-8 separates words.
func Fill(dst []string, text string) (_ []string, rest string) {
	pairs, base := asciiPairs(), 0
	for base < len(text) && cap(dst)-len(dst) >= LeastRoom {
		mask := pairs.markBlock(text, base)
		if ^mask == 0 {
			end := pairs.endOfLongWord(text, base)
			dst, base = append(dst, text[base:end]), end
			continue
		}
		block, starts, ends := text[base:], mask&^(mask<<1), ^mask&(mask<<1)
		found := dst[len(dst) : len(dst)+bits.OnesCount64(ends)]
		for i := range found {
			found[i] = block[bits.TrailingZeros64(starts):bits.TrailingZeros64(ends)]
			starts &= starts - 1
			ends &= ends - 1
		}
		// An unfinished word starts the next block.
		dst, base = dst[:len(dst)+len(found)], base+bits.TrailingZeros64(starts)
	}
	return dst, text[min(base, len(text)):]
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
