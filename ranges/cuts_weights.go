package ranges

import "sort"

// Weights describes a sequence of units. A unit is something that is never cut, such as a row or all the
// rows of one key. Its weight is zero or more, and the total fits an int64.
//
// [Cuts] and [PartsFor] call these methods a few times for each part, in sweeps up or down the units, so
// the weights may be paged from disk.
type Weights interface {
	// Len returns the number of units.
	Len() int64
	// Sum returns the weight of the first units, of which there are from 0 to Len.
	Sum(units int64) int64
	// Search returns the largest n with Sum(n) <= weight. The weight is from 0 to the total.
	Search(weight int64) int64
}

// SliceWeights returns the Weights of one unit for each element. It keeps no reference to the slice.
// It panics if a weight is negative or the total overflows.
func SliceWeights(weights []int64) Weights {
	sums := make(runningSums, len(weights)+1)
	for i, w := range weights {
		if sums[i+1] = sums[i] + w; sums[i+1] < sums[i] {
			panic("ranges: a weight is negative, or their total overflows")
		}
	}
	return sums
}

type runningSums []int64

func (s runningSums) Len() int64 { return int64(len(s) - 1) }

func (s runningSums) Sum(units int64) int64 { return s[units] }

func (s runningSums) Search(weight int64) int64 {
	return int64(sort.Search(len(s), func(n int) bool { return s[n] > weight }) - 1)
}
