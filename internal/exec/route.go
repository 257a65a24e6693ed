package exec

import (
	"slices"

	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/ranges"
)

// A Route says which bucket each record goes to: by its key among Starts, or by its prefix.
type Route struct {
	// Starts are the least key of each bucket but the first. Heavy marks the buckets of a single sampled key.
	Starts []string
	Heavy  []bool

	// Prefixes, if not zero, is how many prefixes there can be. They are spread evenly over Buckets and Parts.
	Prefixes uint64
	Buckets  int
	Parts    int
	// Relabel gives each record the index of its range among Starts as its prefix and its whole key.
	Relabel bool
	// Keyed says that there is more to a key than its prefix.
	Keyed bool
}

const hashPrefixes = 1 << 32

// routeByPrefix spreads some partitions over buckets.
func routeByPrefix(prefixes uint64, parts, buckets int, keyed bool) *Route {
	return &Route{Prefixes: prefixes, Parts: parts, Buckets: int(min(uint64(buckets), prefixes)), Keyed: keyed}
}

// routeBySample picks the starts of about that many buckets.
func routeBySample(sample []Sampled, buckets int, drawn Sampling) *Route {
	keys := make([]string, len(sample))
	for i, item := range sample {
		keys[i] = item.Key
	}
	heavy := map[string]string{}
	starts := ranges.PickStarts(keys, buckets, func(key string) (above string, ok bool) {
		// A head, or a key that was cut short, stands for all keys that start with it.
		cutShort := len(key) >= drawn.KeyBytes
		if above, ok = ranges.Above(key), true; drawn.Tails > 0 || cutShort {
			above, ok = sortkey.Successor(key)
		}
		if !cutShort {
			heavy[key] = above
		}
		return above, ok
	})
	route := &Route{Starts: starts, Heavy: make([]bool, len(starts)+1), Buckets: len(starts) + 1, Keyed: true}
	for key, above := range heavy {
		at, found := slices.BinarySearch(starts, key)
		if found {
			at++
		}
		// The empty key needs no start, and a key with nothing above it no end.
		isolated := (found || key == "") && (at < len(starts) && starts[at] == above || above == "")
		route.Heavy[at] = route.Heavy[at] || isolated
	}
	return route
}

// orderOf returns what reading a bucket will take, given how many tails the route's starts leave out.
func (r *Route) orderOf(bucket, tails int) Order {
	switch {
	case r.Prefixes != 0:
		if !r.Keyed && uint64(r.Buckets) == r.Prefixes {
			return inOrder
		}
	case r.Heavy[bucket] && tails == 0:
		return inOrder
	case r.Heavy[bucket]:
		return oneHead
	}
	return unsorted
}

// spread returns the share, among count, that a prefix falls into.
func (r *Route) spread(prefix uint32, count int) uint32 {
	if r.Prefixes == hashPrefixes {
		return uint32(uint64(prefix) * uint64(count) >> 32)
	}
	return uint32(uint64(prefix) * uint64(count) / r.Prefixes)
}
