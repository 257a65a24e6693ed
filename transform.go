package cleave

import (
	"context"
	"iter"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/source"
)

// transform adds a step that turns each batch into another, in the memory of the one before.
func transform[T, U any](in DataSet[T], name string, each func(task *op.Task, records []T, out []U) ([]U, error)) DataSet[U] {
	open := func(task *op.Task, _ bool, emit op.Emit) op.Emit {
		var out []U
		return func(batch op.Batch) (err error) {
			if out, err = each(task, recordsOf[T](batch), out[:0]); err != nil {
				return err
			}
			return emit(batchOf(out))
		}
	}
	return addStep[U](in.env, &plan.Node{Kind: plan.Transform, Name: name, Transform: open}, in)
}

// Map returns what f makes of each record. What is known of keys is lost, unless declared with Keeps.
func Map[T, U any](in DataSet[T], f func(T) U) DataSet[U] {
	return transform(in, "Map", func(_ *op.Task, records []T, out []U) ([]U, error) {
		out = slab.Resized(out, len(records))
		for i := range records {
			out[i] = f(records[i])
		}
		return out, nil
	})
}

// TryMap is Map with a function that can fail.
func TryMap[T, U any](in DataSet[T], f func(T) (U, error)) DataSet[U] {
	return transform(in, "TryMap", func(_ *op.Task, records []T, out []U) (_ []U, err error) {
		out = slab.Resized(out, len(records))
		for i := 0; i < len(records) && err == nil; i++ {
			out[i], err = f(records[i])
		}
		return out, err
	})
}

// Filter returns the records that keep accepts. They stay in their partitions and order.
func (d DataSet[T]) Filter(keep func(T) bool) DataSet[T] {
	return d.filter("Filter", func(_ *op.Task, record *T) bool { return keep(*record) })
}

func (d DataSet[T]) filter(name string, keep func(*op.Task, *T) bool) DataSet[T] {
	kept := transform(d, name, func(task *op.Task, records, out []T) ([]T, error) {
		for i := range records {
			if keep(task, &records[i]) {
				out = append(out, records[i])
			}
		}
		return out, nil
	})
	kept.node.KeepsRecords = true
	return kept
}

// FlatMap returns the records that f emits for each record. Emit does not return once the job has failed
// or been cancelled, and must be called before f returns, from its goroutine.
func FlatMap[T, U any](in DataSet[T], f func(record T, emit func(U)) error) DataSet[U] {
	open := func(_ *op.Task, _ bool, emit op.Emit) op.Emit {
		out := &outbox[U]{emit: emit}
		// This is outbox.add, which a closure could not inline.
		add := func(record U) {
			if out.records = append(out.records, record); len(out.records) >= source.BatchSize {
				check(out.Flush())
			}
		}
		return func(batch op.Batch) error {
			for _, record := range recordsOf[T](batch) {
				if err := f(record, add); err != nil {
					return err
				}
			}
			return out.Flush()
		}
	}
	return addStep[U](in.env, &plan.Node{Kind: plan.Transform, Name: "FlatMap", Transform: open}, in)
}

// A Thread is what a function that is made for each thread can know of it.
type Thread struct {
	// Context ends when the job fails or is cancelled.
	Context context.Context
	// Lend says that nothing keeps an emitted record, so that what it points to may be reused afterwards.
	Lend bool
}

// MapBatches is FlatMap for a function with a state, such as a buffer or a parser. Open is called on each
// thread, and its function with batches of consecutive records, which it must neither change nor keep.
// Where batches end depends on the threads and the memory, so the result should not.
func MapBatches[T, U any](in DataSet[T], open func(Thread) func(batch []T, emit func([]U) error) error) DataSet[U] {
	erased := func(task *op.Task, lend bool, emit op.Emit) op.Emit {
		f := open(Thread{Context: task.Context, Lend: lend})
		emitTyped := func(records []U) error { return emitAll(emit, records) }
		return func(batch op.Batch) error { return f(recordsOf[T](batch), emitTyped) }
	}
	return addStep[U](in.env, &plan.Node{Kind: plan.Transform, Name: "MapBatches", Transform: erased}, in)
}

// MapPartition calls f exactly once for each partition, even an empty one, with its index and its records
// in order. They are streamed, so a partition may exceed memory, and can be iterated once.
func MapPartition[T, U any](in DataSet[T], f func(part int, records iter.Seq[T], emit func(U)) error) DataSet[U] {
	newReducer := reducerOf(func(task *op.Task, records iter.Seq[T], emit func(U)) error { return f(task.Part, records, emit) })
	return addStep[U](in.env, &plan.Node{Kind: plan.MapPartition, Name: "MapPartition", NewReducer: newReducer}, in)
}

// Union returns the records of d and then those of each other, duplicates included.
// A range partitioning of it takes one sample of them all.
func (d DataSet[T]) Union(others ...DataSet[T]) DataSet[T] {
	inputs := []input{d}
	for _, other := range others {
		inputs = append(inputs, other)
	}
	return addStep[T](d.env, &plan.Node{Kind: plan.Union, Name: "Union", Borrows: true}, inputs...)
}
