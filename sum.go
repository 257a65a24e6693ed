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
	switch zero := reflect.Zero(reflect.TypeFor[N]()); {
	case zero.CanFloat():
		aggregator = summer[T, N, exactsum.Float]{kind, field, addFloats[N], (*exactsum.Float).Merge, floatTotal[N]}
	case zero.CanInt():
		aggregator = summer[T, N, exactsum.Int]{kind, field, addInts[N], (*exactsum.Int).Merge, intTotal[N]}
	default:
		aggregator = summer[T, N, exactsum.Int]{kind, field, addUints[N], (*exactsum.Int).Merge, uintTotal[N]}
	}
	sums := AggregateBatches(groups, aggregator)
	sums.node.KeepsRecords = true
	return sums.Named("Sum")
}

func addFloats[N Number](sums []exactsum.Float, groups []uint32, terms []N) {
	for i, group := range groups {
		sums[group].Add(float64(terms[i]))
	}
}

func addInts[N Number](sums []exactsum.Int, groups []uint32, terms []N) {
	for i, group := range groups {
		sums[group].Add(int64(terms[i]))
	}
}

func addUints[N Number](sums []exactsum.Int, groups []uint32, terms []N) {
	for i, group := range groups {
		sums[group].AddUint(uint64(terms[i]))
	}
}

func floatTotal[N Number](sum *exactsum.Float) (N, bool) { return N(sum.Value()), true }

func intTotal[N Number](sum *exactsum.Int) (N, bool) {
	total, ok := sum.Int64()
	return N(total), ok && int64(N(total)) == total
}

func uintTotal[N Number](sum *exactsum.Int) (N, bool) {
	total, ok := sum.Uint64()
	return N(total), ok && uint64(N(total)) == total
}

// A summer keeps sums of type S, which holds no pointers. A state is the bytes of one, then the first record.
type summer[T any, N Number, S any] struct {
	firstKind[T]
	field func(*T) *N
	add   func(sums []S, groups []uint32, terms []N)
	merge func(into, from *S)
	total func(*S) (total N, fits bool)
}

func (s summer[T, N, S]) NewPartials() Partials[T] {
	return &sumPartials[T, N, S]{summer: s, firsts: firsts[T]{firstKind: s.firstKind}}
}

func (s summer[T, N, S]) NewMerger() Merger[T] {
	return &sumMerger[T, N, S]{summer: s, first: s.newMerger()}
}

type sumPartials[T any, N Number, S any] struct {
	summer summer[T, N, S]
	firsts firsts[T]
	sums   []S
	terms  []N
}

func (p *sumPartials[T, N, S]) Add(batch []T, groups []uint32, position uint64) error {
	terms, field := resized(p.terms, len(batch)), p.summer.field
	p.sums = slab.Roomy(p.sums, len(batch))
	for i, group := range groups {
		terms[i] = *field(&batch[i])
		if int(group) == len(p.sums) {
			var zero S
			p.sums = append(p.sums, zero)
			if err := p.firsts.keep(&batch[i], position); err != nil {
				return err
			}
		}
	}
	p.summer.add(p.sums, groups, terms)
	p.terms = terms
	return nil
}

func (p *sumPartials[T, N, S]) AppendState(dst []byte, group uint32) ([]byte, error) {
	return p.firsts.AppendState(append(dst, view.Raw(&p.sums[group])...), group)
}

func (p *sumPartials[T, N, S]) Size() (int64, bool) {
	size, _ := p.firsts.Size()
	return size + heapFactor*int64(len(p.sums)*view.SizeOf[S]()), false
}

func (p *sumPartials[T, N, S]) Reset() {
	p.firsts.Reset()
	p.sums = p.sums[:0]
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
