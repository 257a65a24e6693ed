package cleave

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
)

// Min returns the record of each group that is least by a key; of several, the first.
func (g Grouped[T]) Min(by Key[T]) DataSet[T] { return g.extreme("Min", by, -1) }

// Max returns the record of each group that is greatest by a key; of several, the first.
func (g Grouped[T]) Max(by Key[T]) DataSet[T] { return g.extreme("Max", by, +1) }

// Min returns the record that is least by a key, if there is any; of several, the first.
func (d DataSet[T]) Min(by Key[T]) DataSet[T] { return d.GroupAll().Min(by) }

// Max returns the record that is greatest by a key, if there is any; of several, the first.
func (d DataSet[T]) Max(by Key[T]) DataSet[T] { return d.GroupAll().Max(by) }

func (g Grouped[T]) extreme(name string, by Key[T], direction int) DataSet[T] {
	aggregator := extremes[T]{newFirstKind(g).recordType, by.erased(g.in.env, name), direction}
	best := AggregateBatches(g, aggregator)
	best.node.KeepsRecords, best.node.Borrows = true, borrowAll(g.key, aggregator.by)
	return best.Named(name)
}

// The state of an extreme is its position, the length of its key, its key and its record.
type extremes[T any] struct {
	recordType recordType[T]
	by         *op.Key
	direction  int // that in which a key is better
}

const extremeHeader = 12

func splitExtreme(state string) (position uint64, key, record string) {
	header := view.Bytes(state[:extremeHeader])
	end := extremeHeader + int(binary.LittleEndian.Uint32(header[8:]))
	return binary.LittleEndian.Uint64(header), state[extremeHeader:end], state[end:]
}

func (e extremes[T]) NewPartials() Partials[T] {
	return &extremePartials[T]{extremes: e, keyOf: e.by.NewEncoder(&op.Task{Warnings: map[string]int64{}}, false)}
}

func (e extremes[T]) NewMerger() Merger[T] {
	return &extremeMerger[T]{direction: e.direction, decoder: e.recordType.newDecoder(false)}
}

type extremePartials[T any] struct {
	extremes[T]
	keyOf  op.Encoder
	states [][]byte
	bytes  int64
}

func (p *extremePartials[T]) Add(batch []T, groups []uint32, position uint64) error {
	keys, err := p.keyOf(batchOf(batch))
	p.states = slab.Roomy(p.states, len(batch))
	view.Touch(p.states, 1, groups)
	view.TouchStarts(p.states, groups)
	for i := 0; i < len(groups) && err == nil; i++ {
		if int(groups[i]) == len(p.states) {
			p.states = append(p.states, nil)
		} else if _, best, _ := splitExtreme(view.String(p.states[groups[i]])); strings.Compare(keys[i], best) != p.direction {
			continue
		}
		old := p.states[groups[i]]
		state := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(old[:0], position), uint32(len(keys[i])))
		state, err = p.recordType.Append(append(state, keys[i]...), &batch[i])
		p.states[groups[i]], p.bytes = state, p.bytes+int64(cap(state)-cap(old))
	}
	return err
}

func (p *extremePartials[T]) AppendState(dst []byte, group uint32) ([]byte, error) {
	return append(dst, p.states[group]...), nil
}

func (p *extremePartials[T]) Size() (int64, bool) {
	return 2*p.bytes + heapFactor*int64(len(p.states)*view.SizeOf[[]byte]()), false
}

func (p *extremePartials[T]) Reset() {
	clear(p.states)
	p.states, p.bytes = p.states[:0], 0
}

type extremeMerger[T any] struct {
	direction int
	decoder   *decoder[T]
	best      []byte
	record    T
}

func (m *extremeMerger[T]) Merge(state string) error {
	if len(m.best) > 0 {
		position, key, _ := splitExtreme(state)
		bestPosition, bestKey, _ := splitExtreme(view.String(m.best))
		if cmp.Or(strings.Compare(key, bestKey)*m.direction, cmp.Compare(bestPosition, position)) <= 0 {
			return nil
		}
	}
	m.best = append(m.best[:0], state...)
	return nil
}

func (m *extremeMerger[T]) Result(string) (T, error) {
	_, _, encoded := splitExtreme(view.String(m.best))
	err := m.decoder.one(encoded, &m.record)
	m.best = m.best[:0]
	return m.record, err
}
