// Package sorter sorts keys in byte order with a stable most-significant-digit radix sort.
//
// Each entry caches a word: the next 7 bytes of its key, then how many of those the key has. Words
// compare as their keys do, so most of the work never touches a key. A group of entries is split by the
// highest bits in which its words differ, until it is small or its words are equal; equal words are then
// replaced by the following ones. Time is linear in the bytes that it takes to tell the keys apart, and
// pending groups wait in a list, not on the call stack.
package sorter

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
)

// Entry says where a key lies in the data.
type Entry struct {
	word           uint64
	Offset, Length uint32
}

// Slack is how many readable bytes, of any content, the data must have past every key.
const Slack = 16

const (
	wordBytes = 7
	// A word's lowest bits are zero, so that a small group can keep positions there.
	indexBits = 5
	indexMask = 1<<indexBits - 1
	// full is the low byte of a word whose key may go on.
	full = wordBytes << indexBits

	smallGroup   = 24
	maxDigitBits = 13
)

// A Sorter holds working memory for reuse. The zero value is ready; it serves one goroutine at a time.
type Sorter struct {
	pending []group
	counts  []uint32

	// Here, not on the stack, where each small group would pay for zeroing them.
	words  [indexMask + 1]uint64
	before [indexMask + 1]Entry
}

// A group is a run of entries whose keys share their first depth bytes, and whose words start there.
type group struct{ start, size, depth uint32 }

// Sort orders entries by their keys in data; those with equal keys keep their order.
// It overwrites scratch, which must be at least as long as entries.
func (s *Sorter) Sort(data []byte, entries, scratch []Entry) {
	if len(entries) < 2 {
		return
	}
	s.descend(data, entries, 0, 0)
	for len(s.pending) > 0 {
		g := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		part := entries[g.start : g.start+g.size]
		if len(part) <= smallGroup {
			s.sortSmall(data, part, g)
		} else if least, most := wordRange(part); least != most {
			s.split(part, scratch[:len(part)], g, least, most)
		} else if uint8(least) == full {
			s.descend(data, part, g.start, g.depth+wordBytes)
		}
	}
}

// descend takes entries whose keys share depth bytes. Unless the keys are equal, it loads the first words
// that tell some apart and queues the group.
func (s *Sorter) descend(data []byte, part []Entry, start, depth uint32) {
	for !loadWords(data, part, depth) {
		if uint8(part[0].word) != full {
			return
		}
		depth = skipShared(data, part, depth+wordBytes)
	}
	s.pending = append(s.pending, group{start, uint32(len(part)), depth})
}

// loadWords sets each entry's word to the one at depth, and reports whether they differ.
func loadWords(data []byte, part []Entry, depth uint32) bool {
	some, all := uint64(0), uint64(math.MaxUint64)
	for i := range part {
		e := &part[i]
		at := int(e.Offset) + int(depth)
		n := min(e.Length-depth, wordBytes)
		word := binary.BigEndian.Uint64(data[at:at+8:at+8])&^(math.MaxUint64>>(8*n&63)) | uint64(n)<<indexBits
		e.word = word
		some |= word
		all &= word
	}
	return some != all
}

// skipShared returns how many bytes all keys share, given that they share depth. It looks through a
// window that doubles, lest one early difference waste long comparisons of the other keys.
func skipShared(data []byte, part []Entry, depth uint32) uint32 {
	text := view.String(data)
	rest := func(e Entry) string { return text[int(e.Offset)+int(depth):][:e.Length-depth] }
	for window := 64; ; window *= 2 {
		shared := rest(part[0])
		shared = shared[:min(len(shared), window)]
		for _, e := range part[1:] {
			if key := rest(e); len(key) < len(shared) || key[:len(shared)] != shared {
				if shared = shared[:sortkey.SharedPrefix(shared, key)]; shared == "" {
					break
				}
			}
		}
		depth += uint32(len(shared))
		if len(shared) < window {
			return depth
		}
	}
}

func wordRange(part []Entry) (least, most uint64) {
	least = math.MaxUint64
	for i := range part {
		least, most = min(least, part[i].word), max(most, part[i].word)
	}
	return least, most
}

// split distributes a group by one digit, and queues each resulting group of two or more.
func (s *Sorter) split(part, scratch []Entry, g group, least, most uint64) {
	digitBits := min(bits.Len(uint(len(part)))+1, maxDigitBits)
	shift := uint(max(bits.Len64(most-least)-digitBits, indexBits)) & 63
	digits := int((most-least)>>shift) + 1
	s.counts = slices.Grow(s.counts[:0], digits)
	counts := s.counts[:digits]
	clear(counts)
	countDigits(part, scratch, counts, least, shift)

	queued := len(s.pending)
	s.pending = slices.Grow(s.pending, min(digits, len(part)/2)+1)
	queued += placeDigits(counts, s.pending[queued:cap(s.pending)], g)
	s.pending = s.pending[:queued]
	scatter(part, scratch, counts, least, shift)
}

// The three loops of a split are not inlined, so that each has the registers to itself.

// countDigits also copies part to scratch, from where scatter brings it back.
//
//go:noinline
func countDigits(part, scratch []Entry, counts []uint32, least uint64, shift uint) {
	copy(scratch, part)
	for i := range part {
		counts[(part[i].word-least)>>(shift&63)]++
	}
}

// placeDigits turns counts into positions, lists the groups of two or more and returns their number.
//
//go:noinline
func placeDigits(counts []uint32, groups []group, g group) int {
	n, at := 0, uint32(0)
	for digit, count := range counts {
		counts[digit] = at
		groups[n] = group{g.start + at, count, g.depth}
		n += int(uint64(1-int64(count)) >> 63) // count > 1, without a branch
		at += count
	}
	return n
}

//go:noinline
func scatter(part, scratch []Entry, positions []uint32, least uint64, shift uint) {
	for i := range scratch {
		position := &positions[(scratch[i].word-least)>>(shift&63)]
		at := *position
		*position = at + 1
		part[at] = scratch[i]
	}
}

// sortSmall is an insertion sort that does every comparison, since that costs less than mispredicting
// where to stop. A position in the low bits of each word makes it stable.
func (s *Sorter) sortSmall(data []byte, part []Entry, g group) {
	words, before := &s.words, &s.before
	for i := range part {
		before[i&indexMask] = part[i]
		word := part[i].word | uint64(i)
		for j := range i {
			other := words[j&indexMask]
			words[j&indexMask], word = min(word, other), max(word, other)
		}
		words[i&indexMask] = word
	}
	var ties uint64 // bit i: entry i has the same full word as the one before
	previous := ^words[0]
	for i := range part {
		word := words[i&indexMask]
		part[i] = before[word&indexMask]
		var tie uint64
		if (word^previous)>>indexBits|^word&full == 0 {
			tie = 1
		}
		ties |= tie << (i & indexMask)
		previous = word
	}
	for ties != 0 {
		second := bits.TrailingZeros64(ties)
		end := second + bits.TrailingZeros64(^(ties >> second))
		ties = ties >> end << end
		s.descend(data, part[second-1:end], g.start+uint32(second-1), g.depth+wordBytes)
	}
}
