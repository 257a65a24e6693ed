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
	// The arena makes no system call, since it is used under a lock. Its user maps the slabs that it has
	// granted, and frees those that it has retired.
	granted int
	retired [][]byte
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

// take returns a block of a slab that has the room, if any has.
func (a *arena) take(size int) (block, bool) {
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
	return block{}, false
}

// grant returns the size of a new slab for a block, which must then be added. It returns 0 rather than
// have more than limit bytes mapped, unless limit is negative.
func (a *arena) grant(size int, limit int64) int {
	grow := a.slabSize
	switch {
	case limit < 0:
		grow = size
	case a.mapped == 0 && size <= firstSlab:
		grow = min(grow, firstSlab)
	case a.trim(limit - int64(size)):
		return 0
	case a.granted > 0: // a whole slab is on its way
		grow = size
	default:
		grow = min(grow, int(limit-a.mapped))
	}
	grow = max(grow, size)
	a.mapped += int64(grow)
	a.granted++
	return grow
}

func (a *arena) add(bytes []byte) {
	a.slabs = append(a.slabs, &region{bytes: bytes, free: []stretch{{0, len(bytes)}}})
	a.granted--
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

// trim retires empty slabs while more than limit bytes are mapped, and reports whether more still are.
func (a *arena) trim(limit int64) (over bool) {
	a.slabs = slices.DeleteFunc(a.slabs, func(r *region) bool {
		if a.mapped <= limit || len(r.free) != 1 || r.free[0] != (stretch{0, len(r.bytes)}) {
			return false
		}
		a.mapped -= int64(len(r.bytes))
		a.retired = append(a.retired, r.bytes)
		return true
	})
	return a.mapped > limit
}

func (a *arena) close() {
	slabs := make([][]byte, len(a.slabs))
	for i, region := range a.slabs {
		slabs[i] = region.bytes
	}
	slab.FreeAll(slabs)
	*a = arena{}
}
