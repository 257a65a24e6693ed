package parquet

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cleave/cleave/internal/view"
)

const (
	maxDictionaryEntries = 1 << 13
	// dictionaryTrial is how many distinct values show, if hardly any came twice, that a column has too many.
	dictionaryTrial = 512
)

// A dictionary numbers the distinct values of a column chunk, for as long as they are few.
type dictionary struct {
	plain   []byte // the values, in the order of their numbers
	entries []dictionaryEntry
	slots   []uint16 // an open-addressed table of numbers plus one
	seen    int
	touched uint32 // keeps the loads of fetch
}

type dictionaryEntry struct {
	word     uint64 // the value if it has at most 8 bytes, and otherwise its hash
	at, size uint32
}

func (d *dictionary) reset() {
	d.plain, d.entries, d.seen = d.plain[:0], d.entries[:0], 0
	clear(d.slots)
}

// number appends the numbers of some plain values. If they do not suit a dictionary of maxBytes, it returns
// false and keeps only the earlier values; it must then be reset before its next use.
func (d *dictionary) number(numbers []int32, t *valueType, values []byte, maxBytes int) ([]int32, bool) {
	if d.slots == nil {
		d.slots = make([]uint16, 64)
	}
	entriesBefore, bytesBefore := len(d.entries), len(d.plain)
	if len(d.entries) < len(values)/4 {
		d.fetch()
	}
	slots := d.slots
	numbers = slices.Grow(numbers, len(values)/max(t.width, 8))
	shift := bits.LeadingZeros64(uint64(len(slots) - 1))
	for at := 0; at < len(values); {
		value, end := t.plainAt(values, at)
		var word uint64
		if len(value) <= 8 {
			word = view.Load(view.String(value))
		} else {
			word = xxh3.Hash(value)
		}
		for slot := slotOf(word, shift); ; slot = (slot + 1) & (len(slots) - 1) {
			if number := int(slots[slot]) - 1; number >= 0 {
				e := &d.entries[number]
				if e.word == word && int(e.size) == len(value) && (len(value) <= 8 || bytes.Equal(d.plain[e.at:e.at+e.size], value)) {
					numbers = append(numbers, int32(number))
					break
				}
				continue
			}
			count := len(d.entries)
			unique := count >= dictionaryTrial && count > (d.seen+len(numbers))*31/32
			if unique || count == maxDictionaryEntries || len(d.plain)+len(value) > maxBytes {
				d.entries, d.plain = d.entries[:entriesBefore], d.plain[:bytesBefore]
				return numbers, false
			}
			d.plain = append(d.plain, values[at:end]...)
			d.entries = append(d.entries, dictionaryEntry{word, uint32(len(d.plain) - len(value)), uint32(len(value))})
			numbers, slots[slot] = append(numbers, int32(count)), uint16(count+1)
			if 4*count > len(slots) {
				shift--
				slots = d.grow(shift)
			}
			break
		}
		at = end
	}
	d.seen += len(numbers)
	return numbers, true
}

// fetch reads the tables in order. Other leaves' pages have pushed them out of the cache, and lookups would
// bring them back one miss at a time.
func (d *dictionary) fetch() {
	var sum uint32
	for i := 0; i < len(d.slots); i += cacheLine / view.SizeOf[uint16]() {
		sum += uint32(d.slots[i])
	}
	for i := 0; i < len(d.entries); i += cacheLine / view.SizeOf[dictionaryEntry]() {
		sum += d.entries[i].size
	}
	d.touched = sum
}

func slotOf(word uint64, shift int) int {
	return int((word ^ word>>29) * 0x9E3779B97F4A7C15 >> (shift & 63))
}

func (d *dictionary) grow(shift int) []uint16 {
	d.slots = make([]uint16, 2*len(d.slots))
	for number, e := range d.entries {
		slot := slotOf(e.word, shift)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (len(d.slots) - 1)
		}
		d.slots[slot] = uint16(number + 1)
	}
	return d.slots
}
