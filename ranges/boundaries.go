package ranges

import (
	"fmt"
	"slices"
	"sort"
	"strings"
)

const maxStarts = 1_000_000

// Boundaries divides all keys, in byte order, into consecutive ranges that are numbered from 0.
// It never changes, so it is safe for concurrent use. Make one with [NewBoundaries].
type Boundaries struct {
	starts []string
	trie   keyTrie
}

// NewBoundaries returns len(starts)+1 ranges, of which range i+1 begins at the key starts[i].
// The starts, at most 1,000,000, must not descend; a repeated one makes an empty range. They are copied.
func NewBoundaries(starts []string) (*Boundaries, error) {
	if len(starts) > maxStarts {
		return nil, fmt.Errorf("%d range starts exceed the limit of %d; use fewer ranges", len(starts), maxStarts)
	}
	own := make([]string, len(starts))
	for i, start := range starts {
		if i > 0 && start < starts[i-1] {
			return nil, fmt.Errorf("range start %d (%.40q) is below the one before it (%.40q); sort the starts in byte order",
				i, start, starts[i-1])
		}
		own[i] = strings.Clone(start)
	}
	return &Boundaries{starts: own, trie: newKeyTrie(own)}, nil
}

// Above returns the least key that is greater than key. As a start, it makes key the last of the range before.
func Above(key string) string { return key + "\x00" }

// Len returns the number of ranges, which is at least 1.
func (b *Boundaries) Len() int { return len(b.starts) + 1 }

// Starts returns the least key of each range but the first, in a new slice.
func (b *Boundaries) Starts() []string { return slices.Clone(b.starts) }

// Locate returns the range that holds key: the number of starts that are at most key.
func (b *Boundaries) Locate(key string) int {
	return sort.Search(len(b.starts), func(i int) bool { return b.starts[i] > key })
}

// LocateAll sets ranges[i] to the range that holds keys[i]; ranges must be at least as long as keys.
// Given hundreds of keys or more, it is several times faster than Locate. It does not allocate.
func (b *Boundaries) LocateAll(keys []string, ranges []uint32) {
	var search trieSearch
	for len(keys) > 0 {
		n := min(len(keys), searchKeys)
		search.run(&b.trie, keys[:n], ranges[:n])
		keys, ranges = keys[n:], ranges[n:]
	}
}
