package cleave

import (
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
)

// A Fold computes an R from each group of Ts by way of a partial result A, such as a sum and a count for
// a mean. Threads fold what they see of a group, and the partial results are shuffled and merged in any
// order. So the result must not depend on how the records were ordered or divided.
type Fold[T, A, R any] struct {
	Start  func(record T) A
	Add    func(partial A, record T) A
	Merge  func(a, b A) A
	Result func(A) R
}

// Aggregate folds each group into one record.
func Aggregate[T, A, R any](groups Grouped[T], fold Fold[T, A, R]) DataSet[R] {
	partialType := newRecordType[A]()
	if partialType.err != nil {
		groups.in.env.mistake("Aggregate", "partial results must be stored: %w", partialType.err)
	}
	if fold.Start == nil || fold.Add == nil || fold.Merge == nil || fold.Result == nil {
		groups.in.env.mistake("Aggregate", "a Fold needs all four of its functions")
	}
	folded := AggregateBatches(groups, folder[T, A, R]{fold, partialType})
	folded.node.Pins = partialType.err == nil && !partialType.PointerFree()
	return folded.Named("Aggregate")
}

// Reduce merges each group into one record with a function that is associative and commutative, and that
// keeps the key. Records are merged before they are shuffled.
func (g Grouped[T]) Reduce(merge func(a, b T) T) DataSet[T] {
	same := func(record T) T { return record }
	reduced := Aggregate(g, Fold[T, T, T]{Start: same, Add: merge, Merge: merge, Result: same})
	reduced.node.KeepsRecords = true
	return reduced.Named("Reduce")
}

// An Aggregator is a Fold that manages the memory of its partial results, and takes a batch at a time.
type Aggregator[T, R any] interface {
	// NewPartials and NewMerger are called on each thread.
	NewPartials() Partials[T]
	NewMerger() Merger[R]
}

// Partials are one thread's partial results, by group. Groups are numbered from 0 as they first appear.
type Partials[T any] interface {
	// Add adds batch[i] to groups[i]. A batch with a lower position comes earlier in the input.
	Add(batch []T, groups []uint32, position uint64) error
	// AppendState appends a group's partial result as bytes.
	AppendState(dst []byte, group uint32) ([]byte, error)
	// Size returns the bytes held, and whether partial results may also point into records.
	Size() (bytes int64, pins bool)
	// Reset forgets all groups.
	Reset()
}

// FreeingPartials are Partials that hold memory which the garbage collector does not manage.
type FreeingPartials[T any] interface {
	Partials[T]
	// Free is called once and last, whether the job succeeds or fails.
	Free()
}

// KeyingPartials are Partials that also encode a CustomKey, so that a record that has to be parsed is
// parsed once. AppendKeys is called for each batch, and then Add.
type KeyingPartials[T any] interface {
	Partials[T]
	// AppendKeys must do what the key's own encoder would.
	AppendKeys(keys *KeyBuffer, batch []T) error
}

// A Merger merges the states of one group after another.
type Merger[R any] interface {
	// Merge adds a state, which is valid only during the call. States of one position come in input order.
	Merge(state string) error
	// Result ends the group, whose key has the given identity bytes.
	Result(key string) (R, error)
}

// AggregateBatches is Aggregate with an Aggregator.
func AggregateBatches[T, R any](groups Grouped[T], aggregator Aggregator[T, R]) DataSet[R] {
	if groups.within != nil {
		groups.in.env.mistake("SortGroup", "only GroupReduce and First see the order of a group")
	}
	return groupStep[R](groups, &plan.Node{
		Kind: plan.Aggregate, Name: "AggregateBatches",
		NewCombiner: func(task *op.Task) (op.Combiner, op.Encoder) {
			partials := aggregator.NewPartials()
			if keying, ok := partials.(KeyingPartials[T]); ok {
				return erasedPartials[T]{partials}, customEncoder(task, groups.key.Spelled, keying.AppendKeys)
			}
			return erasedPartials[T]{partials}, groups.key.NewEncoder(task, true)
		},
		NewReducer: func(_ *op.Task, lend bool, emit op.Emit) op.Reducer {
			merger := aggregator.NewMerger()
			if lender, ok := merger.(keyLender); ok && lend {
				lender.lendKeys()
			}
			return &merging[R]{outbox[R]{emit: emit}, merger}
		},
	})
}

type erasedPartials[T any] struct{ Partials[T] }

func (p erasedPartials[T]) Add(batch op.Batch, groups []uint32, position uint64) error {
	return p.Partials.Add(recordsOf[T](batch), groups, position)
}

func (p erasedPartials[T]) Free() {
	if freeing, ok := p.Partials.(FreeingPartials[T]); ok {
		freeing.Free()
	}
}

// A keyLender is a Merger whose results may point into their keys, if nothing keeps them.
type keyLender interface{ lendKeys() }

type merging[R any] struct {
	outbox[R]
	merger Merger[R]
}

func (m *merging[R]) Reduce(key string, states op.Values, _ op.Buffered) error {
	for batch := states.Next(); len(batch) > 0; batch = states.Next() {
		for _, state := range batch {
			if err := m.merger.Merge(state); err != nil {
				return err
			}
		}
	}
	result, err := m.merger.Result(key)
	if err == nil {
		m.add(result)
	}
	return err
}

type folder[T, A, R any] struct {
	Fold[T, A, R]
	partialType recordType[A]
}

func (f folder[T, A, R]) NewPartials() Partials[T] { return &foldPartials[T, A, R]{folder: f} }

func (f folder[T, A, R]) NewMerger() Merger[R] {
	return &foldMerger[T, A, R]{fold: f.Fold, decoder: f.partialType.newDecoder(false)}
}

type foldPartials[T, A, R any] struct {
	folder[T, A, R]
	partials []A
	// What partial results point to is estimated from the encoding of one now and then.
	rows, measured, measuredBytes int64
	scratch                       []byte
}

func (p *foldPartials[T, A, R]) Add(batch []T, groups []uint32, _ uint64) (err error) {
	partials, start, add := slab.Roomy(p.partials, len(batch)), p.Start, p.Fold.Add
	view.Touch(partials, 1, groups)
	for i, group := range groups {
		if int(group) == len(partials) {
			partials = append(partials, start(batch[i]))
		} else {
			partials[group] = add(partials[group], batch[i])
		}
	}
	p.partials = partials
	// Measuring takes time, so it may cover no more bytes than there have been records.
	if p.rows += int64(len(batch)); !p.partialType.PointerFree() && p.measuredBytes <= p.rows {
		p.scratch, err = p.AppendState(p.scratch[:0], uint32(mix(uint64(p.rows))%uint64(len(partials))))
		p.measured, p.measuredBytes = p.measured+1, p.measuredBytes+int64(len(p.scratch))
	}
	return err
}

func (p *foldPartials[T, A, R]) AppendState(dst []byte, group uint32) ([]byte, error) {
	return p.partialType.Append(dst, &p.partials[group])
}

func (p *foldPartials[T, A, R]) Size() (int64, bool) {
	each := int64(view.SizeOf[A]()) + p.measuredBytes/max(p.measured, 1)
	return heapFactor * each * int64(len(p.partials)), !p.partialType.PointerFree()
}

// heapFactor is the memory that a growing slice on the heap takes for each byte in it, at worst.
const heapFactor = 3

func (p *foldPartials[T, A, R]) Reset() {
	clear(p.partials)
	p.partials, p.rows, p.measured, p.measuredBytes = p.partials[:0], 0, 0, 0
}

type foldMerger[T, A, R any] struct {
	fold         Fold[T, A, R]
	decoder      *decoder[A]
	merged, next A
	open         bool
}

func (m *foldMerger[T, A, R]) Merge(state string) error {
	if !m.open {
		m.open = true
		return m.decoder.one(state, &m.merged)
	}
	err := m.decoder.one(state, &m.next)
	if err == nil {
		m.merged = m.fold.Merge(m.merged, m.next)
	}
	return err
}

func (m *foldMerger[T, A, R]) Result(string) (R, error) {
	m.open = false
	return m.fold.Result(m.merged), nil
}
