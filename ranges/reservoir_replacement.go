package ranges

import "slices"

// A ReservoirWithReplacement makes independent uniform draws from a stream of unknown length, so a value
// may be drawn many times. Each draw is a reservoir of one. It serves one goroutine.
type ReservoirWithReplacement[T any] struct {
	size   int
	items  []Item[T]
	due    itemHeap[int] // indexes of items, weighted by the position in the stream that replaces each
	random draws
	seen   int64
}

// NewReservoirWithReplacement returns a reservoir of size draws, which takes its memory at the first value.
// Seed and task are as for [NewReservoir]. It panics if size is negative.
func NewReservoirWithReplacement[T any](size int, seed, task uint64) *ReservoirWithReplacement[T] {
	checkSampleSize(size)
	return &ReservoirWithReplacement[T]{size: size, random: newDraws(seed, task)}
}

// Add offers one value.
func (r *ReservoirWithReplacement[T]) Add(v T) { r.AddBatch(1, func(int) T { return v }) }

// AddBatch offers n values, with the same result as n calls of Add. It calls item, with ascending i, once
// for each value that enters.
func (r *ReservoirWithReplacement[T]) AddBatch(n int, item func(i int) T) {
	if n == 0 {
		return
	}
	if r.seen == 0 {
		r.items, r.due = make([]Item[T], r.size), make(itemHeap[int], r.size)
		for i := range r.due {
			r.due[i].Value = i
		}
	}
	first := r.seen
	r.seen += int64(n)
	for r.size > 0 && r.due[0].Weight < float64(r.seen) {
		position := r.due[0].Weight
		v := item(int(int64(position) - first))
		for r.due[0].Weight == position {
			held := &r.items[r.due[0].Value]
			*held = Item[T]{v, r.random.weightAbove(held.Weight)}
			r.due[0].Weight += 1 + float64(r.random.runBelow(held.Weight))
			r.due.sinkTop()
		}
	}
}

// Sample returns the draws: size of them, or none if no value was offered. Later calls on the reservoir
// do not change it.
func (r *ReservoirWithReplacement[T]) Sample() Sample[T] {
	return Sample[T]{Items: slices.Clone(r.items), Seen: r.seen, WithReplacement: true}
}
