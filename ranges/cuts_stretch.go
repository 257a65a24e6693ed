package ranges

import (
	"cmp"
	"container/heap"
	"math/bits"
)

// A stretch is one unit over the cap, or all the units between two such, and the parts that it is given.
type stretch struct {
	from, to edge
	parts    int64
}

// stretches divides the units, giving each stretch the fewest parts that limit allows.
func (q sequence) stretches(limit int64) []*stretch {
	var all []*stretch
	open := false // whether the last stretch can go on
	for from := (edge{}); from.units < q.end.units; {
		to := q.fill(from, limit)
		fits := to.weight-from.weight <= limit
		if !open || !fits {
			all = append(all, &stretch{from: from})
		}
		last := all[len(all)-1]
		last.to = to
		last.parts++
		from, open = to, fits
	}
	return all
}

// shareSpareParts brings the stretches' parts up to the given total. They must have that many units.
func shareSpareParts(stretches []*stretch, parts int) {
	spare := int64(parts)
	for _, s := range stretches {
		spare -= s.parts
	}
	queue := append(stretchQueue(nil), stretches...)
	heap.Init(&queue)
	for spare > 0 {
		if s := queue[0]; s.parts == s.to.units-s.from.units {
			heap.Pop(&queue)
		} else {
			s.parts++
			spare--
			heap.Fix(&queue, 0)
		}
	}
}

// A stretchQueue has the heaviest mean part first.
type stretchQueue []*stretch

func (h stretchQueue) Len() int      { return len(h) }
func (h stretchQueue) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *stretchQueue) Push(s any)   { *h = append(*h, s.(*stretch)) }

func (h *stretchQueue) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func (h stretchQueue) Less(i, j int) bool {
	a, b := h[i], h[j]
	// Cross-multiplied, to compare the means exactly.
	aHigh, aLow := bits.Mul64(uint64(a.to.weight-a.from.weight), uint64(b.parts))
	bHigh, bLow := bits.Mul64(uint64(b.to.weight-b.from.weight), uint64(a.parts))
	return cmp.Or(cmp.Compare(bHigh, aHigh), cmp.Compare(bLow, aLow), cmp.Compare(a.from.units, b.from.units)) < 0
}

// appendEvenEdges appends the end of each part of s.
func (q sequence) appendEvenEdges(edges []int64, s *stretch, limit int64) []int64 {
	// earliest[n] is the first edge from which n parts reach the stretch's end.
	earliest := make([]int64, s.parts)
	earliest[0] = s.to.units
	for n := int64(1); n < s.parts; n++ {
		earliest[n] = max(s.from.units, q.firstWith(q.Sum(earliest[n-1])-limit))
	}
	from := s.from
	for later := s.parts - 1; later > 0; later-- {
		first, last := q.nearest(from.weight + ceilDiv(s.to.weight-from.weight, later+1))
		even := from.units + ceilDiv(s.to.units-from.units, later+1)
		wanted := min(max(even, first), last)
		to := q.edgeAt(min(max(wanted, earliest[later], from.units+1), s.to.units-later))
		if to.weight-from.weight > limit {
			to = q.fill(from, limit)
		}
		edges = append(edges, to.units)
		from = to
	}
	return append(edges, s.to.units)
}

// nearest returns the first and last of the edges that are nearest to weight.
func (q sequence) nearest(weight int64) (first, last int64) {
	below := q.edgeAt(q.Search(weight))
	distance := weight - below.weight
	if distance > 0 {
		distance = min(distance, q.Sum(below.units+1)-weight)
	}
	return q.firstWith(weight - distance), q.Search(weight + min(distance, q.end.weight-weight))
}
