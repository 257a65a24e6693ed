package hashtable

import (
	"runtime"

	"github.com/cleave/cleave/internal/view"
)

const batchKeys = 256 // an index fits a byte, and the slots touched stay in the first-level cache

// A batch is the working state for up to batchKeys keys.
type batch struct {
	low, hash [batchKeys]uint64
	high      [batchKeys]uint32
	at        [batchKeys]uint64 // the slot that each key's probe has reached
	long      [batchKeys]uint8  // the indexes of long keys
	open      [batchKeys]uint8  // the indexes of the keys that the next step works on
}

// Assign sets ids[i] to the id of keys[i]. A new key gets the id Len(), in the order of keys.
// The keys must not be views into this table.
func (t *Table) Assign(keys []string, ids []uint32) {
	var b batch
	for len(keys) > 0 {
		n := min(len(keys), batchKeys)
		t.Reserve(1)
		t.find(&b, keys[:n], ids[:n])
		t.insert(&b, keys[:n], ids[:n])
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
		t.find(&b, keys[:n], ids[:n])
		keys, ids = keys[n:], ids[n:]
	}
}

// find probes for all keys together, a slot at a time. No branch depends on what a slot holds, so
// none is mispredicted, and the processor fetches many slots at once.
func (t *Table) find(b *batch, keys []string, ids []uint32) {
	long := b.tag(keys)
	if len(t.slots) > sparseSlots {
		touch(t.slots, b.hash[:len(keys)], t.shift)
	}
	open := b.matchFirst(t.slots, t.shift, ids)
	if len(t.slots) > sparseSlots {
		b.touchFurther(t.slots, open)
	}
	for len(open) > 0 {
		open = b.matchNext(t.slots, open, ids)
	}
	if len(long) > 0 {
		t.confirm(b, long, keys, ids)
	}
}

// touch loads each key's first slot. The shorter the loop, the more cache misses overlap.
//
//go:noinline
func touch(slots []slot, hashes []uint64, shift uint) (sum uint32) {
	for _, h := range hashes {
		sum += slots[h>>(shift&63)].id
	}
	return sum
}

// touchFurther loads the cache line in which the probes of the open keys may go on.
//
//go:noinline
func (b *batch) touchFurther(slots []slot, open []uint8) (sum uint32) {
	for _, i := range open {
		sum += slots[(b.at[i]+3)&uint64(len(slots)-1)].id
	}
	return sum
}

// matchFirst finds the keys that are in their first slot, as most are, and returns the others.
//
//go:noinline
func (b *batch) matchFirst(slots []slot, shift uint, ids []uint32) []uint8 {
	var n uint64
	for i := range ids[:min(len(ids), batchKeys)] {
		at := b.hash[i] >> (shift & 63)
		s := &slots[at]
		ids[i], b.at[i], b.open[uint8(n)] = s.id, at, uint8(i)
		var other uint64
		if (s.low^b.low[i])|uint64(s.high^b.high[i]) != 0 {
			other = 1
		}
		n += other
	}
	return b.open[:n]
}

// matchNext tries the slot that each open key has reached, and returns the keys whose probe goes on.
//
//go:noinline
func (b *batch) matchNext(slots []slot, open []uint8, ids []uint32) []uint8 {
	var n uint64
	for _, i := range open {
		at := b.at[i] & uint64(len(slots)-1)
		s := &slots[at]
		id, high := s.id, s.high
		if (s.low^b.low[i])|uint64(high^b.high[i]) != 0 {
			id = Missing
		}
		step := nonZero(high) &^ nonZero(^id)
		ids[i], b.at[i], b.open[uint8(n)] = id, at+step, i
		n += step
	}
	return b.open[:n]
}

// missing returns the indexes of the keys that have no id, in order.
func (b *batch) missing(ids []uint32) []uint8 {
	var n uint64
	for i, id := range ids {
		b.open[uint8(n)] = uint8(i)
		n += (uint64(id) + 1) >> 32
	}
	return b.open[:n]
}

// nonZero returns 1 or 0, without a branch.
func nonZero(x uint32) uint64 { return -uint64(x) >> 63 }

// confirm checks the long keys that matched by their hash against the stored keys.
// That takes two more cache misses, which overlap only if all keys take each step together.
func (t *Table) confirm(b *batch, long []uint8, keys []string, ids []uint32) {
	var n uint64
	for _, i := range long {
		long[n] = i
		n += nonZero(^ids[i])
	}
	long = long[:n]
	var starts, ends [batchKeys]uint64
	for _, i := range long {
		starts[i], ends[i] = t.offsets[ids[i]], t.offsets[int(ids[i])+1]
	}
	var touched byte
	for _, i := range long {
		touched += t.text[starts[i]] ^ t.text[ends[i]-1]
	}
	runtime.KeepAlive(touched)
	for _, i := range long {
		if view.String(t.text[starts[i]:ends[i]]) != keys[i] {
			b.at[i] = b.hash[i] >> t.shift
			ids[i] = Missing
			if s := t.probe(b, i, keys[i]); s.high != 0 {
				ids[i] = s.id
			}
		}
	}
}

// insert adds the keys that find missed. It probes on, since the batch may repeat a key or collide with itself.
func (t *Table) insert(b *batch, keys []string, ids []uint32) {
	for _, i := range b.missing(ids) {
		s := t.probe(b, i, keys[i])
		if s.high == 0 {
			if t.count == keyLimit(len(t.slots)) {
				t.Reserve(t.count + 1)
				for j, h := range b.hash[:len(keys)] {
					b.at[j] = h >> t.shift
				}
				s = t.probe(b, i, keys[i])
			}
			*s = slot{b.low[i], b.high[i], t.store(keys[i])}
		}
		ids[i] = s.id
	}
}

// probe continues the search for the batch's key i, and returns its slot or the empty one where it belongs.
func (t *Table) probe(b *batch, i uint8, key string) *slot {
	low, high := b.low[i], b.high[i]
	for at := b.at[i]; ; at++ {
		s := &t.slots[at&uint64(len(t.slots)-1)]
		if s.high == 0 || s.low == low && s.high == high && (high != longKey || t.Key(s.id) == key) {
			return s
		}
	}
}
