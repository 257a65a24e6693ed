// Package hashtable gives keys dense ids in the order in which they are first seen.
//
// The table is open-addressed with linear probing. A slot holds a short key itself, so that finding it
// costs one cache line; for a long key it holds a hash, which is confirmed against the stored key. Keys
// come in batches, and each step runs over many of them so that their cache misses overlap.
package hashtable

import (
	"math/bits"

	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
)

// Missing is the id that Find gives a key that is not in the table.
const Missing = ^uint32(0)

const (
	slotBytes   = 16
	offsetBytes = 8
	pageBytes   = 4096
	leastSlots  = 16
	leastText   = 64
	// Up to this many slots, memory matters less than collisions do.
	sparseSlots = 1 << 14
	// From this many on, a miss of the cache costs more than a few steps along its line.
	denseSlots = 1 << 18
)

// A Table holds fewer than Missing keys, which it copies. The zero value is empty and ready.
// Its memory is outside the Go heap, so call Free. Methods that change it need exclusive access.
type Table struct {
	slots    []slot
	offsets  []uint64 // key id is text[offsets[id]:offsets[id+1]]
	text     []byte
	count    int
	textUsed int
	shift    uint // a hash shifted by this is a slot's index

	slotSlab, offsetSlab []byte
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.count }

// Key returns the key with an id below Len, as a view that is valid until the table next changes.
// Keys lie in memory in the order of their ids.
func (t *Table) Key(id uint32) string {
	return view.String(t.text[t.offsets[id]:t.offsets[int(id)+1]])
}

// Size returns the bytes that the table holds.
func (t *Table) Size() int { return len(t.slotSlab) + len(t.offsetSlab) + len(t.text) }

// SizeAfter returns the most bytes that the table would hold at any moment while taking that many new
// keys of that total length. While an array grows, the old and the new one both count.
func (t *Table) SizeAfter(keys, keyBytes int) int {
	if keys == 0 {
		return t.Size()
	}
	slots := t.slotsFor(t.count + keys)
	total, old := 0, 0
	for _, array := range [...]struct{ now, then int }{
		{len(t.slotSlab), slots * slotBytes},
		{len(t.offsetSlab), (keyLimit(slots) + 1) * offsetBytes},
		{len(t.text), t.textFor(t.textUsed + keyBytes)},
	} {
		total += array.then
		if array.then > array.now {
			old = max(old, array.now, array.then/2) // arrays grow one at a time, perhaps more than once
		}
	}
	return total + old
}

// keyLimit returns how many keys that many slots may hold.
func keyLimit(slots int) int {
	switch {
	case slots <= sparseSlots:
		return slots / 4
	case slots < denseSlots:
		return slots / 2
	}
	return slots / 8 * 5
}

func (t *Table) slotsFor(keys int) int {
	slots := max(len(t.slots), leastSlots)
	for keyLimit(slots) < keys {
		slots *= 2
	}
	return slots
}

func (t *Table) textFor(size int) int {
	capacity := max(len(t.text), leastText)
	for capacity < size {
		capacity *= 2
	}
	return capacity
}

// Reserve makes room for that many keys in all, apart from their bytes.
func (t *Table) Reserve(keys int) {
	if keys <= keyLimit(len(t.slots)) {
		return
	}
	if uint64(keys) > uint64(Missing) {
		panic("hashtable: too many keys")
	}
	size := t.slotsFor(keys)
	memory := slab.New(size * slotBytes)
	slab.Populate(memory)
	slots, shift := view.Slice[slot](memory), uint(bits.LeadingZeros64(uint64(size-1)))
	moveSlots(slots, t.slots, shift)
	slab.Free(t.slotSlab)
	t.slotSlab, t.slots, t.shift = memory, slots, shift

	t.offsetSlab = slab.Lengthen(t.offsetSlab, (keyLimit(size)+1)*offsetBytes)
	t.offsets = view.Slice[uint64](t.offsetSlab)
}

// moveSlots writes almost sequentially, since a slot's index is the top of its hash. It spoils from.
func moveSlots(to, from []slot, shift uint) {
	// A fresh page that is read before it is written would fault twice.
	for i := 0; i < len(to); i += pageBytes / slotBytes {
		to[i].id = 0
	}
	var full uint64
	for _, s := range from {
		from[full] = s
		full += nonZero(s.high)
	}
	for _, s := range from[:full] {
		i := hash(s.low, s.high) >> (shift & 63)
		for to[i].high != 0 {
			i = (i + 1) & uint64(len(to)-1)
		}
		to[i] = s
	}
}

// store copies a new key and returns its id. There must be room for the id.
func (t *Table) store(key string) uint32 {
	end := t.textUsed + len(key)
	if end > len(t.text) {
		t.text = slab.Lengthen(t.text, t.textFor(end))
	}
	copy(t.text[t.textUsed:], key)
	t.count++
	t.textUsed, t.offsets[t.count] = end, uint64(end)
	return uint32(t.count - 1)
}

// Reset empties the table and keeps its memory. It takes time in proportion to the keys that it held.
func (t *Table) Reset() {
	const slotsClearedPerMiss = 64
	if t.count >= len(t.slots)/slotsClearedPerMiss {
		clear(t.slots)
	} else {
		for id := range uint32(t.count) {
			// The key is in the run of full slots from its home, unless that run's end is cleared already.
			i := hash(tagOf(t.Key(id))) >> t.shift
			for ; t.slots[i].high != 0; i = (i + 1) & uint64(len(t.slots)-1) {
				t.slots[i] = slot{}
			}
		}
	}
	t.count, t.textUsed = 0, 0
}

// Free releases the table's memory and leaves it empty and usable.
func (t *Table) Free() {
	slab.Free(t.slotSlab)
	slab.Free(t.offsetSlab)
	slab.Free(t.text)
	*t = Table{}
}
