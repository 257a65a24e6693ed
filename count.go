package cleave

import (
	"encoding/binary"
	"slices"

	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
)

// A Counted is the first record of a group, and the number of its records.
type Counted[T any] struct {
	First T
	Count int64
}

// Count counts the records of each group.
func Count[T any](groups Grouped[T]) DataSet[Counted[T]] {
	counts := AggregateBatches(groups, counter[T]{newFirstKind(groups)})
	counts.node.Borrows = groups.key.Borrows
	return counts.Named("Count")
}

// Count returns one record: how many d has.
func (d DataSet[T]) Count() DataSet[int64] {
	count := AggregateBatches(d.GroupAll(), tally[T]{})
	count.node.Borrows, count.node.OfNothing = true, true
	return count.Named("Count")
}

type counter[T any] struct{ firstKind[T] }

func (c counter[T]) NewPartials() Partials[T] {
	return &countPartials[T]{firsts: firsts[T]{firstKind: c.firstKind}}
}

func (c counter[T]) NewMerger() Merger[Counted[T]] { return &countMerger[T]{first: c.newMerger()} }

// A tally is a counter that keeps no record.
type tally[T any] struct{}

func (tally[T]) NewPartials() Partials[T] { return counter[T]{firstKind[T]{inKey: true}}.NewPartials() }

func (tally[T]) NewMerger() Merger[int64] { return new(tallyMerger) }

// earlyGroups is how many counts stay in cache. Frequent keys appear early, so they are among them. Each
// later one would miss the cache, so those are noted, and counted in bursts in which they share its lines.
const earlyGroups = 1 << 15

type countPartials[T any] struct {
	firsts firsts[T]
	counts []int64  // zero beyond its length
	late   []uint32 // groups that have yet to be counted, once for each time
}

func (p *countPartials[T]) Add(batch []T, groups []uint32, position uint64) error {
	if used := int(slices.Max(groups)) + 1; used > len(p.counts) {
		p.counts = slab.Roomy(p.counts, used-len(p.counts))[:used]
	}
	counts, late, n := p.counts, slab.Roomy(p.late, len(groups))[:len(p.late)+len(groups)], len(p.late)
	for _, group := range groups {
		early := (int64(group) - earlyGroups) >> 63 // all ones or zero, since a branch would be mispredicted
		late[n] = group
		n += int(early + 1)
		counts[group%earlyGroups] -= early
	}
	if p.late = late[:n]; n >= len(counts) {
		p.catchUp()
	}
	return p.firsts.Add(batch, groups, position)
}

func (p *countPartials[T]) catchUp() {
	for _, group := range p.late {
		p.counts[group]++
	}
	p.late = p.late[:0]
}

func (p *countPartials[T]) AppendState(dst []byte, group uint32) ([]byte, error) {
	p.catchUp()
	return p.firsts.AppendState(binary.AppendUvarint(dst, uint64(p.counts[group])), group)
}

func (p *countPartials[T]) Size() (int64, bool) {
	size, _ := p.firsts.Size()
	return size + heapFactor*(8+4)*int64(len(p.counts)), false
}

func (p *countPartials[T]) Reset() {
	p.firsts.Reset()
	clear(p.counts)
	p.counts, p.late = p.counts[:0], p.late[:0]
}

type tallyMerger struct{ count int64 }

// add takes the count at the start of a state, and returns the rest.
func (m *tallyMerger) add(state string) string {
	count, size := binary.Uvarint(view.Bytes(state))
	m.count += int64(count)
	return state[size:]
}

func (m *tallyMerger) Merge(state string) error {
	m.add(state)
	return nil
}

func (m *tallyMerger) Result(string) (count int64, err error) {
	count, m.count = m.count, 0
	return count, nil
}

type countMerger[T any] struct {
	tally tallyMerger
	first *firstMerger[T]
}

func (m *countMerger[T]) Merge(state string) error { return m.first.Merge(m.tally.add(state)) }

func (m *countMerger[T]) Result(key string) (counted Counted[T], err error) {
	counted.Count, m.tally.count = m.tally.count, 0
	counted.First, err = m.first.Result(key)
	return counted, err
}
