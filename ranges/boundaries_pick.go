package ranges

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/sorter"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
)

// PickStarts returns strictly ascending starts for [NewBoundaries] that cut the sample into ranges of
// about len(sample)/ranges keys each, and never into more than 2*ranges. It sorts the sample in place,
// and the result shares no memory with it. An empty sample, or fewer than 2 ranges, gives no starts.
//
// A start is the shortest prefix of a sampled key that separates it from the sampled key before. A
// repeated key that fills a range's share or more gets a range of its own, from key to above(key), and so
// does the only key of a sample. If above is nil, it is [Above]; if it returns false, no key lies above.
// A sample with two different keys is always divided, provided that above skips no sampled key.
func PickStarts(sample []string, ranges int, above func(key string) (start string, ok bool)) []string {
	if ranges < 2 {
		return nil
	}
	if above == nil {
		above = func(key string) (string, bool) { return Above(key), true }
	}
	sortSample(sample)
	n := int64(len(sample))
	shares := min(int64(ranges), n) // finer shares would pick the same starts

	var starts []string
	last := "" // as a start, the empty key would only make an empty range
	add := func(start string) {
		if start > last {
			last = strings.Clone(start)
			starts = append(starts, last)
		}
	}
	previousShare, afterHeavy := int64(0), false
	for from, to := int64(0), int64(0); from < n; from = to {
		key := sample[from]
		for to = from + 1; to < n && sample[to] == key; {
			to++
		}
		share := (from + to) * shares / (2 * n) // where the middle of the run falls
		heavy := (to-from)*shares >= n && (to-from > 1 || n == 1)
		if heavy {
			add(key)
			if start, ok := above(key); ok {
				add(start)
			}
		} else if share != previousShare && !afterHeavy {
			add(key[:sortkey.SharedPrefix(sample[from-1], key)+1])
		}
		previousShare, afterHeavy = share, heavy
	}
	if len(starts)/2 >= ranges { // every key is heavy, and nothing sampled lies below the first
		starts = starts[1:]
	}
	return starts
}

// sortSample sorts keys in byte order.
func sortSample(keys []string) {
	const mostCopied = 32 << 20 // the radix sorter needs a copy of the keys in one buffer
	const indexBytes = 4
	size := sorter.Slack
	for _, key := range keys {
		if size += indexBytes + len(key); size > mostCopied {
			slices.Sort(keys)
			return
		}
	}
	entryBytes := 2 * len(keys) * view.SizeOf[sorter.Entry]()
	memory := slab.New(entryBytes + size)
	defer slab.Free(memory)
	entries, data := view.Slice[sorter.Entry](memory[:entryBytes]), memory[entryBytes:entryBytes]
	entries, scratch := entries[:len(keys)], entries[len(keys):]
	for i, key := range keys {
		data = binary.LittleEndian.AppendUint32(data, uint32(i))
		entries[i] = sorter.Entry{Offset: uint32(len(data)), Length: uint32(len(key))}
		data = append(data, key...)
	}
	new(sorter.Sorter).Sort(data[:size], entries, scratch)
	unsorted := slices.Clone(keys)
	for i, e := range entries {
		keys[i] = unsorted[binary.LittleEndian.Uint32(data[e.Offset-indexBytes:])]
	}
}
