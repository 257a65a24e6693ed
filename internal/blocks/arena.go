package blocks

import (
	"slices"

	"github.com/cleave/cleave/internal/slab"
)

// An arena hands out blocks of slabs, first fit. Freed memory is used again without another page fault.
type arena struct {
	slabSize     int
	slabs        []*region
	used, mapped int64
}

// A region is a slab and its free stretches, in order.
type region struct {
	bytes []byte
	free  []stretch
	used  int // how much has ever been handed out
}

type stretch struct{ start, end int }

// A block is a stretch of a region. The zero block holds no memory.
type block struct {
	region *region
	stretch
	fresh bool // some of it has never been written
}

func (b block) bytes() []byte { return b.region.bytes[b.start:b.end] }

// firstSlab keeps a small job from touching a huge page.
const firstSlab = 64 << 10

// take fails rather than map more than limit bytes, unless limit is negative.
func (a *arena) take(size int, limit int64) (block, bool) {
	for _, region := range a.slabs {
		for i := range region.free {
			if free := &region.free[i]; free.end-free.start >= size {
				taken := block{region, stretch{free.start, free.start + size}, free.start+size > region.used}
				region.used = max(region.used, taken.end)
				if free.start += size; free.start == free.end {
					region.free = slices.Delete(region.free, i, i+1)
				}
				a.used += int64(size)
				return taken, true
			}
		}
	}
	grow := a.slabSize
	if limit < 0 {
		grow = size
	} else if len(a.slabs) == 0 && size <= firstSlab {
		grow = min(grow, firstSlab)
	} else if a.trim(limit - int64(size)) {
		return block{}, false
	} else {
		grow = max(size, min(grow, int(limit-a.mapped)))
	}
	grow = max(grow, size)
	a.slabs = append(a.slabs, &region{bytes: slab.NewPlain(grow), free: []stretch{{0, grow}}})
	a.mapped += int64(grow)
	return a.take(size, limit)
}

func (a *arena) give(b block) {
	if b.region == nil {
		return
	}
	a.used -= int64(b.end - b.start)
	free := b.region.free
	i, _ := slices.BinarySearchFunc(free, b.start, func(s stretch, start int) int { return s.start - start })
	j, joined := i, b.stretch
	if j < len(free) && free[j].start == joined.end {
		joined.end = free[j].end
		j++
	}
	if i > 0 && free[i-1].end == joined.start {
		i--
		joined.start = free[i].start
	}
	b.region.free = slices.Replace(free, i, j, joined)
}

// trim unmaps empty slabs while more than limit bytes are mapped, and reports whether more still are.
func (a *arena) trim(limit int64) (over bool) {
	a.slabs = slices.DeleteFunc(a.slabs, func(r *region) bool {
		if a.mapped <= limit || len(r.free) != 1 || r.free[0] != (stretch{0, len(r.bytes)}) {
			return false
		}
		a.mapped -= int64(len(r.bytes))
		slab.Free(r.bytes)
		return true
	})
	return a.mapped > limit
}

func (a *arena) close() {
	for _, region := range a.slabs {
		slab.Free(region.bytes)
	}
	*a = arena{}
}
