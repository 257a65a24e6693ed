package hashtable

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"runtime"

	"github.com/cleave/cleave/internal/view"
)

// A slot holds a key's tag in low and high. The tag of a short key is its bytes, with its length plus
// one in the top byte of high; that of a long key is its hash, and longKey. High is zero in an empty slot.
type slot struct {
	low      uint64
	high, id uint32
}

const (
	shortBytes = 11
	longKey    = 0xFF << 24
	batchKeys  = 256 // an index fits a byte, and the slots touched stay in the first-level cache
)

// Random seeds keep any prepared input from colliding. Ids do not depend on them.
var (
	longSeed          = maphash.MakeSeed()
	lowSeed, highSeed = rand.Uint64(), rand.Uint64()
)

func tagOf(key string) (low uint64, high uint32) {
	if len(key) > shortBytes {
		return maphash.String(longSeed, key), longKey
	}
	return view.Load(key), shortHigh(key)
}

func shortHigh(key string) uint32 {
	return uint32(view.Load(key[min(len(key), 8):])) | uint32(len(key)+1)<<24
}

func hash(low uint64, high uint32) uint64 {
	upper, lower := bits.Mul64(low^lowSeed, uint64(high)^highSeed)
	return (upper ^ lower) * 0x9E3779B97F4A7C15
}

// A batch is the working state for up to batchKeys keys.
type batch struct {
	low, hash [batchKeys]uint64
	high      [batchKeys]uint32
	long      [batchKeys]uint8 // the indexes of long keys
	open      [batchKeys]uint8 // the indexes of keys that have no id yet
}

// Assign sets ids[i] to the id of keys[i]. A new key gets the id Len(), in the order of keys.
// The keys must not be views into this table.
func (t *Table) Assign(keys []string, ids []uint32) {
	if len(keys) > 0 {
		t.Reserve(1)
	}
	var b batch
	for len(keys) > 0 {
		n := min(len(keys), batchKeys)
		for _, i := range t.findAtHome(&b, keys[:n], ids[:n]) {
			s := t.probe(&b, i, keys[i])
			if s.high == 0 {
				if t.count == keyLimit(len(t.slots)) {
					t.Reserve(t.count + 1)
					s = t.probe(&b, i, keys[i])
				}
				*s = slot{b.low[i], b.high[i], t.store(keys[i])}
			}
			ids[i] = s.id
		}
		keys, ids = keys[n:], ids[n:]
	}
}

// Find sets ids[i] to the id of keys[i], or to Missing. Calls may run concurrently.
func (t *Table) Find(keys []string, ids []uint32) {
	if t.count == 0 {
		for i := range keys {
			ids[i] = Missing
		}
		return
	}
	var b batch
	for len(keys) > 0 {
		n := min(len(keys), batchKeys)
		for _, i := range t.findAtHome(&b, keys[:n], ids[:n]) {
			if s := t.probe(&b, i, keys[i]); s.high != 0 {
				ids[i] = s.id
			}
		}
		keys, ids = keys[n:], ids[n:]
	}
}

// probe returns the slot of the batch's key i, or the empty one where it belongs.
func (t *Table) probe(b *batch, i uint8, key string) *slot {
	low, high := b.low[i], b.high[i]
	for at := b.hash[i] >> (t.shift & 63); ; at = (at + 1) & uint64(len(t.slots)-1) {
		s := &t.slots[at]
		if s.high == 0 || s.low == low && s.high == high && (high != longKey || t.Key(s.id) == key) {
			return s
		}
	}
}

// findAtHome finds the keys that are in the first slot of their probe, as most are. It gives the others
// the id Missing and returns their indexes in order.
func (t *Table) findAtHome(b *batch, keys []string, ids []uint32) []uint8 {
	long := b.tag(keys)
	b.match(t.slots, t.shift, ids)
	if len(long) > 0 {
		t.confirm(long, keys, ids)
	}
	n := 0
	for i, id := range ids {
		b.open[uint8(n)] = uint8(i)
		n += int((uint64(id) + 1) >> 32) // id == Missing, without a branch
	}
	return b.open[:n]
}

// tag computes tags and hashes, and returns the indexes of the long keys.
func (b *batch) tag(keys []string) []uint8 {
	n := 0
	for i, key := range keys {
		var low uint64
		var high uint32
		if len(key) <= shortBytes { // tagOf, which is too large to be inlined
			low, high = view.Load(key), shortHigh(key)
		} else {
			low, high = tagOf(key)
			b.long[uint8(n)] = uint8(i)
			n++
		}
		b.low[uint8(i)], b.high[uint8(i)], b.hash[uint8(i)] = low, high, hash(low, high)
	}
	return b.long[:n]
}

// match has no branch that depends on a slot, so the processor fetches many at once.
//
//go:noinline
func (b *batch) match(slots []slot, shift uint, ids []uint32) {
	for i := range ids {
		s := &slots[b.hash[uint8(i)]>>(shift&63)]
		id := s.id
		if (s.low^b.low[uint8(i)])|uint64(s.high^b.high[uint8(i)]) != 0 {
			id = Missing
		}
		ids[i] = id
	}
}

// confirm withdraws the ids of long keys that matched by their hash alone.
func (t *Table) confirm(long []uint8, keys []string, ids []uint32) {
	var touched byte
	for _, i := range long {
		if id := ids[i]; id != Missing {
			touched += t.text[t.offsets[id]]
		}
	}
	runtime.KeepAlive(touched)
	for _, i := range long {
		if id := ids[i]; id != Missing && t.Key(id) != keys[i] {
			ids[i] = Missing
		}
	}
}
