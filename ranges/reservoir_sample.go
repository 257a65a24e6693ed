package ranges

import (
	"cmp"
	"slices"
)

// An Item is a sampled value with its random weight, which lies between 0 and 1.
type Item[T any] struct {
	Value  T
	Weight float64
}

// A Sample is what a reservoir held. It is plain data, and its zero value is the sample of nothing.
type Sample[T any] struct {
	// Items are in random order, so any prefix is a sample too. Without replacement, the order is that
	// of falling weight.
	Items []Item[T]
	// Seen is the number of values that Items were drawn from.
	Seen int64
	// WithReplacement is set if each item is an independent draw.
	WithReplacement bool
}

// Values returns the items' values in a new slice.
func (s Sample[T]) Values() []T {
	values := make([]T, len(s.Items))
	for i, item := range s.Items {
		values[i] = item.Value
	}
	return values
}

// Merge returns a uniform sample of at most size of all the values that the samples saw. It leaves them
// unchanged, and its result can be merged again.
//
// A sample that was cut short, by a smaller size or by [Reservoir.Limit], can shorten the result, since
// filling up from the others would favor them. Merge panics if size is negative, or if only some of the
// samples were drawn with replacement.
func Merge[T any](size int, samples ...Sample[T]) Sample[T] {
	checkSampleSize(size)
	var merged Sample[T]
	samples = slices.DeleteFunc(slices.Clone(samples), func(s Sample[T]) bool { return s.Seen == 0 && len(s.Items) == 0 })
	for _, s := range samples {
		if s.WithReplacement != samples[0].WithReplacement {
			panic("ranges: Merge of samples with and without replacement")
		}
		merged.Seen += s.Seen
		merged.WithReplacement = s.WithReplacement
	}
	if merged.WithReplacement {
		merged.Items = highestOfEachDraw(size, samples)
	} else {
		merged.Items = highestOfAll(size, samples)
	}
	return merged
}

func highestOfAll[T any](size int, samples []Sample[T]) []Item[T] {
	// A sample that dropped values is complete only down to its lowest weight.
	floor := 0.0
	for _, s := range samples {
		if int64(len(s.Items)) < s.Seen {
			lowest := 1.0
			for _, item := range s.Items {
				lowest = min(lowest, item.Weight)
			}
			floor = max(floor, lowest)
		}
	}
	var top itemHeap[T]
	for _, s := range samples {
		for _, item := range s.Items {
			if item.Weight < floor {
				continue
			}
			if top.push(item); len(top) > size {
				floor = top.pop().Weight
			}
		}
	}
	sortByWeight(top)
	return top
}

func highestOfEachDraw[T any](size int, samples []Sample[T]) []Item[T] {
	for _, s := range samples {
		size = min(size, len(s.Items))
	}
	items := slices.Clone(samples[0].Items[:size])
	for _, s := range samples[1:] {
		for i, item := range s.Items[:size] {
			if item.Weight > items[i].Weight {
				items[i] = item
			}
		}
	}
	return items
}

func sortByWeight[T any](items []Item[T]) {
	slices.SortFunc(items, func(a, b Item[T]) int { return cmp.Compare(b.Weight, a.Weight) })
}

func checkSampleSize(size int) {
	if size < 0 {
		panic("ranges: negative sample size")
	}
}
