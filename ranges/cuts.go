package ranges

import "math"

// EvenCuts returns parts+1 edges from 0 to rows; part i is the rows from edge i up to edge i+1. Sizes
// differ by at most one, and the larger parts come first. It panics if parts < 1 or rows < 0.
func EvenCuts(rows int64, parts int) []int64 {
	if parts < 1 || rows < 0 {
		panic("ranges: cuts need at least one part, and no fewer than zero rows")
	}
	size, larger := rows/int64(parts), rows%int64(parts)
	edges := make([]int64, parts+1)
	for i := range edges {
		edges[i] = int64(i)*size + min(int64(i), larger)
	}
	return edges
}

// Cuts returns parts+1 edges from 0 to w.Len(); part i is the units from edge i up to edge i+1. The
// heaviest part is as light as any such cut allows. No part is empty unless there are fewer units than
// parts, and then the empty ones come last. If every weight is 1, the result is that of [EvenCuts].
//
// One rule picks among the cuts that are that good. The cap is the least weight that every part of
// several units can keep to, and a unit over the cap is a part alone. Each stretch between such units gets
// the parts that it needs; spare ones go one by one to the stretch with the heaviest mean part that has a
// unit to spare, the first on a tie. Within a stretch, each part in turn ends as near to an even share
// (rounded up) of the remaining weight as the cap and the later parts allow, and among edges equally near,
// nearest to an even share of the remaining units.
//
// It makes O(parts × log(total weight)) calls on w, and panics if parts < 1.
func Cuts(w Weights, parts int) []int64 {
	if parts < 1 || w.Len() <= int64(parts) {
		return EvenCuts(w.Len(), parts)
	}
	units := measure(w)
	limit := units.leastCap(parts)
	stretches := units.stretches(limit)
	shareSpareParts(stretches, parts)
	edges := make([]int64, 1, parts+1)
	for _, s := range stretches {
		edges = units.appendEvenEdges(edges, s, limit)
	}
	return edges
}

// PartsFor returns the fewest parts, at least 1, in which none weighs more than limit except a single
// unit that does so alone. [Cuts] into that many parts keeps to the same limit. A negative limit counts as
// zero. It makes two calls on w for each part.
func PartsFor(w Weights, limit int64) int {
	parts, _ := measure(w).countParts(max(limit, 0), math.MaxInt)
	return max(parts, 1)
}

// An edge is a place between units, with the weight before it.
type edge struct{ units, weight int64 }

// A sequence is some Weights with their last edge.
type sequence struct {
	Weights
	end edge
}

func measure(w Weights) sequence {
	n := w.Len()
	return sequence{w, edge{n, w.Sum(n)}}
}

func (q sequence) edgeAt(units int64) edge { return edge{units, q.Sum(units)} }

// reach returns the last edge that is at most limit past from.
func (q sequence) reach(from edge, limit int64) int64 {
	if limit >= q.end.weight-from.weight {
		return q.end.units
	}
	return q.Search(from.weight + limit)
}

// firstWith returns the first edge that has at least weight before it.
func (q sequence) firstWith(weight int64) int64 {
	if weight <= 0 {
		return 0
	}
	return q.Search(weight-1) + 1
}

// fill returns the end of the longest part that starts at from: what fits limit, or else one unit.
func (q sequence) fill(from edge, limit int64) edge {
	return q.edgeAt(max(q.reach(from, limit), from.units+1))
}

// countParts returns the fewest parts that limit allows, giving up once they exceed most. It also returns
// the heaviest of those parts that have several units, which as a limit would do as well.
func (q sequence) countParts(limit int64, most int) (parts int, heaviest int64) {
	for from := (edge{}); from.units < q.end.units && parts <= most; parts++ {
		to := q.fill(from, limit)
		if to.units-from.units > 1 {
			heaviest = max(heaviest, to.weight-from.weight)
		}
		from = to
	}
	return parts, heaviest
}

// leastCap returns the least limit that needs no more than parts. Each try is a sweep of the units, so the
// search starts at the mean, which the answer is usually close to, and widens from there before it halves.
func (q sequence) leastCap(parts int) int64 {
	low, high := int64(0), q.end.weight // the answer is between them
	try := ceilDiv(q.end.weight, int64(parts))
	for step := int64(1); low < high; step = 8 * min(step, math.MaxInt64/8) {
		needed, heaviest := q.countParts(try, parts)
		if needed <= parts {
			high = heaviest
			try = high - min(step, ceilDiv(high-low, 2))
		} else {
			low = try + 1
			try = low + min(step-1, (high-low)/2)
		}
	}
	return high
}

func ceilDiv(a, b int64) int64 { return a/b + min(a%b, 1) }
