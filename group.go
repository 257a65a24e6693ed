package cleave

import (
	"iter"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// A Grouped is a data set whose next step takes the records of each key together.
//
// Groups come out in key order if the data set is partitioned by ranges of the key or sorted by it,
// and otherwise in an order that depends on the keys alone.
type Grouped[T any] struct {
	in          DataSet[T]
	key, within *op.Key
}

// GroupBy groups the records by a key. It reuses a partitioning on the key, and else shuffles by hash.
func (d DataSet[T]) GroupBy(key Key[T]) Grouped[T] {
	return Grouped[T]{in: d, key: key.erased(d.env, "GroupBy")}
}

// GroupAll makes one group of all records, or none if there are none. Its result has one partition.
func (d DataSet[T]) GroupAll() Grouped[T] { return Grouped[T]{in: d, key: constantKey()} }

// SortGroup orders each group by a second key, for GroupReduce and First. It is stable.
func (g Grouped[T]) SortGroup(key Key[T]) Grouped[T] {
	if len(g.key.Fields) == 0 {
		g.in = g.in.Sort(key)
	} else {
		g.within = key.erased(g.in.env, "SortGroup")
	}
	return g
}

// groupStep adds the step that takes the groups.
func groupStep[U, T any](g Grouped[T], node *plan.Node) DataSet[U] {
	node.Keys, node.Within = []*op.Key{new(*g.key)}, g.within
	return addStep[U](g.in.env, node, g.in)
}

// GroupReduce calls f once for each group, with its records in input order or as SortGroup has them.
// They are streamed, so a group may exceed memory, and can be iterated once. Every record is shuffled,
// so prefer Reduce, Sum or Aggregate where they will do.
func GroupReduce[T, U any](groups Grouped[T], f func(group iter.Seq[T], emit func(U)) error) DataSet[U] {
	newReducer := reducerOf(func(_ *op.Task, group iter.Seq[T], emit func(U)) error { return f(group, emit) })
	return groupStep[U](groups, &plan.Node{Kind: plan.GroupReduce, Name: "GroupReduce", NewReducer: newReducer})
}

// First returns the first n records of each group.
func (g Grouped[T]) First(n int) DataSet[T] {
	if n < 1 {
		g.in.env.mistake("First", "%d records are fewer than one", n)
	}
	first := GroupReduce(g, func(group iter.Seq[T], emit func(T)) error {
		left := n
		for record := range group {
			emit(record)
			if left--; left == 0 {
				break
			}
		}
		return nil
	})
	first.node.KeepsRecords = true
	return first.Named("First")
}

// CoGroup calls f once for each key of either input, with the records of both that have it, in input
// order. Either may exceed memory. The left ones can be iterated once, and the right ones again and again.
func CoGroup[L, R, U any](left DataSet[L], right DataSet[R], leftKey Key[L], rightKey Key[R],
	f func(left iter.Seq[L], right iter.Seq[R], emit func(U)) error,
) DataSet[U] {
	leftType, rightType := newRecordType[L](), newRecordType[R]()
	node := &plan.Node{Kind: plan.CoGroup, Name: "CoGroup", Keys: pairKeys(left.env, "CoGroup", leftKey, rightKey)}
	node.NewReducer = func(_ *op.Task, _ bool, emit op.Emit) op.Reducer {
		r := &funcReducer[U]{outbox: outbox[U]{emit: emit}}
		lefts, rights := &stream[L]{decoder: leftType.newDecoder(false)}, &stream[R]{decoder: rightType.newDecoder(false)}
		var buffered op.Buffered
		add, leftSeq := r.add, iter.Seq[L](lefts.each)
		rightSeq := func(yield func(R) bool) {
			buffered.Rewind()
			rights.start(buffered)
			rights.each(yield)
		}
		r.reduce = func(left op.Values, right op.Buffered) error {
			buffered = right
			lefts.start(left)
			defer lefts.start(nil)
			return f(leftSeq, rightSeq, add)
		}
		return r
	}
	return addStep[U](left.env, node, left, right)
}

func reducerOf[T, U any](f func(task *op.Task, records iter.Seq[T], emit func(U)) error) op.NewReducer {
	recordType := newRecordType[T]()
	return func(task *op.Task, _ bool, emit op.Emit) op.Reducer {
		r, in := &funcReducer[U]{outbox: outbox[U]{emit: emit}}, &stream[T]{decoder: recordType.newDecoder(false)}
		add, records := r.add, iter.Seq[T](in.each)
		r.reduce = func(values op.Values, _ op.Buffered) error {
			in.start(values)
			defer in.start(nil)
			return f(task, records, add)
		}
		return r
	}
}

type funcReducer[U any] struct {
	outbox[U]
	reduce func(left op.Values, right op.Buffered) error
}

func (r *funcReducer[U]) Reduce(_ string, left op.Values, right op.Buffered) error {
	return r.reduce(left, right)
}

// A stream decodes records as they are asked for. An iteration goes on where the one before stopped.
type stream[T any] struct {
	decoder *decoder[T]
	values  op.Values
	pending []string
	decoded []T // the next ones
}

func (s *stream[T]) start(values op.Values) { s.values, s.pending, s.decoded = values, nil, nil }

func (s *stream[T]) each(yield func(T) bool) {
	// Few are decoded ahead at first, since the program may want no more.
	for ahead := 4; s.values != nil; {
		if len(s.decoded) == 0 && !s.decode(&ahead) {
			return
		}
		record := &s.decoded[0]
		if s.decoded = s.decoded[1:]; !yield(*record) {
			return
		}
	}
}

func (s *stream[T]) decode(ahead *int) (more bool) {
	if len(s.pending) == 0 {
		s.pending = s.values.Next()
	}
	count := min(*ahead, len(s.pending))
	decoded, err := s.decoder.all(s.pending[:count])
	check(err)
	s.decoded, s.pending, *ahead = decoded, s.pending[count:], min(2**ahead, 256)
	return count > 0
}
