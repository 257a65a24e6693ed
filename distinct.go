package cleave

import (
	"encoding/binary"

	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
)

// Distinct returns the first record of each key, in the order that GroupBy gives.
func (d DataSet[T]) Distinct(key Key[T]) DataSet[T] {
	groups := d.GroupBy(key)
	distinct := AggregateBatches(groups, distinctAggregator[T]{newFirstKind(groups)})
	distinct.node.KeepsRecords, distinct.node.Borrows = true, groups.key.Borrows
	return distinct.Named("Distinct")
}

type distinctAggregator[T any] struct{ firstKind[T] }

func (a distinctAggregator[T]) NewPartials() Partials[T] { return &firsts[T]{firstKind: a.firstKind} }

func (a distinctAggregator[T]) NewMerger() Merger[T] { return a.newMerger() }

// A firstKind says how the first record of a group is kept, for Distinct, Sum and Count.
type firstKind[T any] struct {
	recordType recordType[T]
	// inKey says that the record is its key, so that nothing needs keeping.
	inKey, descending bool
}

func newFirstKind[T any](groups Grouped[T]) firstKind[T] {
	kind := firstKind[T]{recordType: newRecordType[T](), inKey: groups.key.Whole, descending: !groups.key.Bare()}
	if kind.recordType.err != nil {
		groups.in.env.mistake("GroupBy", "records must be stored: %w", kind.recordType.err)
	}
	return kind
}

// firsts keeps the first record that a thread sees of each group, encoded, after its position.
type firsts[T any] struct {
	firstKind[T]
	states []byte
	ends   []int
}

func (f *firsts[T]) Add(batch []T, groups []uint32, position uint64) error {
	for i := 0; i < len(groups) && !f.inKey; i++ {
		if int(groups[i]) == len(f.ends) {
			if err := f.keep(&batch[i], position); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep takes the record of a new group.
func (f *firsts[T]) keep(record *T, position uint64) (err error) {
	if !f.inKey {
		const usualRecord = 1024
		f.states, err = f.recordType.Append(binary.AppendUvarint(slab.Roomy(f.states, usualRecord), position), record)
		f.ends = append(slab.Roomy(f.ends, 1), len(f.states))
	}
	return err
}

func (f *firsts[T]) AppendState(dst []byte, group uint32) ([]byte, error) {
	if f.inKey {
		return dst, nil
	} else if group == 0 {
		return append(dst, f.states[:f.ends[0]]...), nil
	}
	return append(dst, f.states[f.ends[group-1]:f.ends[group]]...), nil
}

func (f *firsts[T]) Size() (int64, bool) {
	return heapFactor * int64(len(f.states)+8*len(f.ends)), false
}

func (f *firsts[T]) Reset() { f.states, f.ends = f.states[:0], f.ends[:0] }

// A firstMerger keeps the earliest of some threads' first records.
type firstMerger[T any] struct {
	firstKind[T]
	decoder  *decoder[T]
	open     bool
	position uint64
	encoded  []byte
	record   T
}

func (k firstKind[T]) newMerger() *firstMerger[T] {
	return &firstMerger[T]{firstKind: k, decoder: k.recordType.newDecoder(false)}
}

func (m *firstMerger[T]) lendKeys() {
	if m.inKey && !m.descending {
		m.decoder = m.recordType.newDecoder(true)
	}
}

func (m *firstMerger[T]) Merge(state string) error {
	if m.inKey {
		return nil
	}
	if position, size := binary.Uvarint(view.Bytes(state)); !m.open || position < m.position {
		m.open, m.position, m.encoded = true, position, append(m.encoded[:0], state[size:]...)
	}
	return nil
}

func (m *firstMerger[T]) Result(key string) (T, error) {
	encoded := view.String(m.encoded)
	if m.open = false; m.inKey {
		if encoded = key; m.descending {
			m.encoded, encoded = sortkey.CutDescending(m.encoded[:0], key)
		}
	}
	err := m.decoder.one(encoded, &m.record)
	return m.record, err
}
