package cleave

import (
	"encoding/binary"

	"github.com/cleave/cleave/internal/exactsum"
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

type countPartials[T any] struct {
	firsts firsts[T]
	counts exactsum.Tallies
}

func (p *countPartials[T]) Add(batch []T, groups []uint32, position uint64) error {
	p.counts.Count(groups)
	return p.firsts.Add(batch, groups, position)
}

func (p *countPartials[T]) AppendState(dst []byte, group uint32) ([]byte, error) {
	total := p.counts.Total(group)
	count, _ := total.Uint64() // there are never too many rows
	return p.firsts.AppendState(binary.AppendUvarint(dst, count), group)
}

func (p *countPartials[T]) Size() (int64, bool) {
	size, _ := p.firsts.Size()
	return size + p.counts.Size(), false
}

func (p *countPartials[T]) Reset() {
	p.firsts.Reset()
	p.counts.Reset()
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

func (m *countMerger[T]) lendKeys() { m.first.lendKeys() }

func (m *countMerger[T]) Merge(state string) error { return m.first.Merge(m.tally.add(state)) }

func (m *countMerger[T]) Result(key string) (counted Counted[T], err error) {
	counted.Count, m.tally.count = m.tally.count, 0
	counted.First, err = m.first.Result(key)
	return counted, err
}
