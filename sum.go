package cleave

import (
	"fmt"
	"reflect"

	"github.com/cleave/cleave/internal/exactsum"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
)

// Sum returns the first record of each group, with the sum of one field in that field, which must be no
// part of the key. An integer sum that does not fit the field's type fails the job. A float sum does not
// depend on the order of its terms.
func Sum[T any, N Number](groups Grouped[T], field func(*T) *N) DataSet[T] {
	kind := newFirstKind(groups)
	var aggregator Aggregator[T, T]
	if reflect.Zero(reflect.TypeFor[N]()).CanFloat() {
		newSums := func() groupSums[N, exactsum.Float] { return &floatSums[N]{} }
		aggregator = summer[T, N, exactsum.Float]{kind, field, newSums, (*exactsum.Float).Merge, floatTotal[N]}
	} else {
		newSums := func() groupSums[N, exactsum.Int] { return &intSums[N]{} }
		aggregator = summer[T, N, exactsum.Int]{kind, field, newSums, (*exactsum.Int).Merge, intTotal[N]}
	}
	sums := AggregateBatches(groups, aggregator)
	sums.node.KeepsRecords = true
	return sums.Named("Sum")
}

// groupSums are a sum of type S for each group.
type groupSums[N Number, S any] interface {
	AddTerms(groups []uint32, terms []N)
	Total(group uint32) S
	Size() int64
	Reset()
}

type floatSums[N Number] struct{ sums []exactsum.Float }

func (f *floatSums[N]) AddTerms(groups []uint32, terms []N) {
	f.sums = slab.Roomy(f.sums, len(groups))
	view.Touch(f.sums, 1, groups)
	for i, group := range groups {
		if int(group) == len(f.sums) {
			f.sums = append(f.sums, exactsum.Float{})
		}
		f.sums[group].Add(float64(terms[i]))
	}
}

func (f *floatSums[N]) Total(group uint32) exactsum.Float { return f.sums[group] }

func (f *floatSums[N]) Size() int64 {
	return heapFactor * int64(len(f.sums)*view.SizeOf[exactsum.Float]())
}

func (f *floatSums[N]) Reset() { f.sums = f.sums[:0] }

func floatTotal[N Number](sum *exactsum.Float) (N, bool) { return N(sum.Value()), true }

type intSums[N Number] struct {
	exactsum.Tallies
	values []int64
}

func (s *intSums[N]) AddTerms(groups []uint32, terms []N) {
	var huge []uint32
	var halves []int64
	s.values = slab.Resized(s.values, len(terms))
	for i, term := range terms {
		if s.values[i] = int64(term); s.values[i] < 0 && term > 0 { // an unsigned one goes in halves
			half := int64(uint64(term) / 2)
			huge, halves = append(huge, groups[i], groups[i]), append(halves, half, half)
			s.values[i] &= 1
		}
	}
	if s.Add(groups, s.values); len(huge) > 0 {
		s.Add(huge, halves)
	}
}

func intTotal[N Number](sum *exactsum.Int) (N, bool) {
	if total, ok := sum.Uint64(); ok {
		return N(total), N(total) >= 0 && uint64(N(total)) == total
	}
	total, ok := sum.Int64()
	return N(total), ok && N(total) < 0 && int64(N(total)) == total
}

// A summer keeps sums of type S, which holds no pointers. A state is the bytes of one, then the first record.
type summer[T any, N Number, S any] struct {
	firstKind[T]
	field   func(*T) *N
	newSums func() groupSums[N, S]
	merge   func(into, from *S)
	total   func(*S) (total N, fits bool)
}

func (s summer[T, N, S]) NewPartials() Partials[T] {
	return &sumPartials[T, N, S]{field: s.field, firsts: firsts[T]{firstKind: s.firstKind}, sums: s.newSums()}
}

func (s summer[T, N, S]) NewMerger() Merger[T] {
	return &sumMerger[T, N, S]{summer: s, first: s.newMerger()}
}

type sumPartials[T any, N Number, S any] struct {
	field  func(*T) *N
	firsts firsts[T]
	sums   groupSums[N, S]
	terms  []N
	sum    S
}

func (p *sumPartials[T, N, S]) Add(batch []T, groups []uint32, position uint64) error {
	terms, field := slab.Resized(p.terms, len(batch)), p.field
	for i := range batch {
		terms[i] = *field(&batch[i])
	}
	p.sums.AddTerms(groups, terms)
	p.terms = terms
	return p.firsts.Add(batch, groups, position)
}

func (p *sumPartials[T, N, S]) AppendState(dst []byte, group uint32) ([]byte, error) {
	p.sum = p.sums.Total(group)
	return p.firsts.AppendState(append(dst, view.Raw(&p.sum)...), group)
}

func (p *sumPartials[T, N, S]) Size() (int64, bool) {
	size, _ := p.firsts.Size()
	return size + p.sums.Size(), false
}

func (p *sumPartials[T, N, S]) Reset() {
	p.firsts.Reset()
	p.sums.Reset()
}

type sumMerger[T any, N Number, S any] struct {
	summer    summer[T, N, S]
	first     *firstMerger[T]
	sum, term S
	record    T
}

func (m *sumMerger[T, N, S]) Merge(state string) error {
	size := copy(view.Raw(&m.term), state)
	m.summer.merge(&m.sum, &m.term)
	return m.first.Merge(state[size:])
}

func (m *sumMerger[T, N, S]) Result(key string) (_ T, err error) {
	total, fits := m.summer.total(&m.sum)
	clear(view.Raw(&m.sum))
	if m.record, err = m.first.Result(key); err == nil && !fits {
		err = fmt.Errorf("the sum for the group of %v does not fit in %T; use a wider type", m.record, total)
	}
	*m.summer.field(&m.record) = total
	return m.record, err
}
