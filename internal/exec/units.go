package exec

import (
	"encoding/binary"
	"sort"

	"github.com/cleave/cleave/internal/blocks"
)

// units are the exact weights of ordered data, as ranges.Weights. They are read from the block store a
// chunk at a time, so there may be any number. A failed read panics with op.Abort.
type units struct {
	store  *blocks.Store
	chunks []unitChunk // those in which a unit starts
	count  int64
	end    tally

	cache  map[int][]tally
	cached int64
	budget int64
}

// A tally is the rows and the weight that come before some place.
type tally struct{ rows, weight int64 }

type unitChunk struct {
	run       *blocks.Run
	continues bool  // its first listed unit is the rest of an earlier one
	firstUnit int64 // the first that starts in it
	start     tally // of that unit
}

func newUnits(store *blocks.Store, budget int64, whole bool, chunks []Chunk, runs []*blocks.Run) *units {
	u := &units{store: store, budget: budget, cache: map[int][]tally{}}
	for i, chunk := range chunks {
		entry := unitChunk{run: runs[i], firstUnit: u.count, start: u.end}
		if entry.continues = whole && i > 0 && chunks[i-1].Last == chunk.First; entry.continues {
			entry.start = tally{u.end.rows + chunk.LeadRows, u.end.weight + chunk.LeadWeight}
			chunk.Units--
		}
		if chunk.Units > 0 {
			u.chunks = append(u.chunks, entry)
		}
		u.count += chunk.Units
		u.end = tally{u.end.rows + chunk.Rows, u.end.weight + chunk.Weight}
	}
	return u
}

func (u *units) Len() int64 { return u.count }

func (u *units) Sum(units int64) int64 { return u.before(units).weight }

func (u *units) Search(weight int64) int64 {
	if weight >= u.end.weight {
		return u.count
	}
	at := sort.Search(len(u.chunks), func(i int) bool { return u.chunks[i].start.weight > weight }) - 1
	if at < 0 {
		return 0
	}
	starts := u.starts(at)
	return u.chunks[at].firstUnit + int64(sort.Search(len(starts), func(i int) bool { return starts[i].weight > weight })-1)
}

// before returns what comes before a unit.
func (u *units) before(unit int64) tally {
	if unit >= u.count {
		return u.end
	}
	at := sort.Search(len(u.chunks), func(i int) bool { return u.chunks[i].firstUnit > unit }) - 1
	return u.starts(at)[unit-u.chunks[at].firstUnit]
}

// starts returns what comes before each unit that starts in a chunk.
func (u *units) starts(at int) []tally {
	if starts, ok := u.cache[at]; ok {
		return starts
	}
	chunk := u.chunks[at]
	reader := u.store.Open(chunk.run, 0)
	list := make([]byte, reader.Len())
	check(reader.ReadFull(list))
	starts := make([]tally, 0, len(list)/2)
	for next, skip := chunk.start, chunk.continues; len(list) > 0; skip = false {
		rows, rowsSize := binary.Uvarint(list)
		weight, weightSize := binary.Uvarint(list[rowsSize:])
		if list = list[rowsSize+weightSize:]; !skip {
			starts = append(starts, next)
			next = tally{next.rows + int64(rows), next.weight + int64(weight)}
		}
	}
	size := int64(cap(starts)) * 16
	if u.cached += size; u.cached > u.budget {
		u.cache, u.cached = map[int][]tally{}, size
	}
	u.cache[at] = starts
	return starts
}

// taskEdges returns rows at which units start, about a chunk apart, and then the end.
func (u *units) taskEdges() []int64 {
	edges := make([]int64, 0, len(u.chunks)+1)
	for _, chunk := range u.chunks {
		edges = append(edges, chunk.start.rows)
	}
	return append(edges, u.end.rows)
}
