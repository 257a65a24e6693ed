package ranges

import "math"

// Limit never shrinks a reservoir below this many items.
const leastLimited = 8

// A Reservoir keeps a uniform sample, without replacement, of a stream of unknown length. In effect every
// value gets a random weight and the highest are kept; in fact only those that enter cost a random number.
// It serves one goroutine.
type Reservoir[T any] struct {
	size      int
	items     itemHeap[T]
	random    draws
	seen      int64
	threshold float64 // a value enters if its weight is higher
	skip      int64   // values to pass over before one does

	cost          func(T) int
	spent, budget int
}

// NewReservoir returns a reservoir of at most size values, whose memory grows only as they arrive.
// Reservoirs that are to be merged must differ in task or seed, which makes their weights independent.
// It panics if size is negative.
func NewReservoir[T any](size int, seed, task uint64) *Reservoir[T] {
	checkSampleSize(size)
	r := &Reservoir[T]{size: size, random: newDraws(seed, task)}
	if size == 0 {
		r.skip = math.MaxInt64
	}
	return r
}

// Add offers one value.
func (r *Reservoir[T]) Add(v T) {
	r.seen++
	if r.skip--; r.skip < 0 {
		r.enter(v)
	}
}

// AddBatch offers n values, with the same result as n calls of Add. It calls item, with ascending i, only
// for those that enter: about size × (1 + ln(seen/size)) over the whole stream.
func (r *Reservoir[T]) AddBatch(n int, item func(i int) T) {
	r.seen += int64(n)
	next := 0
	for r.skip < int64(n-next) {
		next += int(r.skip)
		r.enter(item(next))
		next++
	}
	r.skip -= int64(n - next)
}

// Limit also drops the lowest weights, now and later, until the values cost no more than budget plus one
// value, or only 8 are left. The value that crosses the budget stays, or costly values would have worse
// odds than cheap ones. The cost of a value must not change.
func (r *Reservoir[T]) Limit(budget int, cost func(T) int) {
	r.budget, r.cost, r.spent = budget, cost, 0
	for _, item := range r.items {
		r.spent += cost(item.Value)
	}
	if r.overBudget() {
		r.trim()
	}
}

// Sample returns the values now held. Later calls on the reservoir do not change it.
func (r *Reservoir[T]) Sample() Sample[T] {
	items := append([]Item[T](nil), r.items...)
	sortByWeight(items)
	return Sample[T]{Items: items, Seen: r.seen}
}

func (r *Reservoir[T]) enter(v T) {
	r.items.push(Item[T]{v, r.random.weightAbove(r.threshold)})
	if r.cost != nil {
		r.spent += r.cost(v)
	}
	r.trim()
}

// trim drops what does not fit, and draws the distance to the next value that enters.
func (r *Reservoir[T]) trim() {
	for len(r.items) > r.size || r.overBudget() {
		dropped := r.items.pop()
		// Lower weights stay out even if room comes free, or late values would have better odds.
		r.threshold = dropped.Weight
		if r.cost != nil {
			r.spent -= r.cost(dropped.Value)
		}
	}
	if len(r.items) == r.size {
		r.threshold = r.items[0].Weight
	}
	r.skip = r.random.runBelow(r.threshold)
}

func (r *Reservoir[T]) overBudget() bool {
	return r.cost != nil && len(r.items) > leastLimited && r.spent-r.cost(r.items[0].Value) >= r.budget
}
