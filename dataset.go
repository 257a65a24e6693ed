package cleave

import (
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// A DataSet is the output of one step of a plan: records of type T in some order. It may feed any number
// of further steps, and is computed once.
//
// Records are in partitions, as many as the step's parallelism. Where no step has put them there, as
// behind a source, they are cut in order into runs of equal length at the first step that can tell.
type DataSet[T any] struct {
	env  *Env
	node *plan.Node
}

// An input is a data set of any type.
type input interface {
	step() (*Env, *plan.Node)
}

func (d DataSet[T]) step() (*Env, *plan.Node) { return d.env, d.node }

// addStep completes a node whose output is of type T.
func addStep[T any](env *Env, node *plan.Node, inputs ...input) DataSet[T] {
	node.Site, node.Type = callSite(), newRecordType[T]()
	for _, in := range inputs {
		node.Inputs = append(node.Inputs, env.channelFrom(node.Name, in))
	}
	return DataSet[T]{env, node}
}

func (e *Env) channelFrom(step string, in input) *plan.Channel {
	owner, from := in.step()
	if owner != e {
		e.mistake(step, "an input belongs to another Env, or to none")
	}
	return plan.Pipe(from)
}

// WithParallelism sets the number of partitions of this step's output, and returns it.
//
// A step that shuffles has the Env's parallelism by default, and any other that of its input.
func (d DataSet[T]) WithParallelism(n int) DataSet[T] {
	if d.env.checkParallelism("WithParallelism", n) {
		d.node.Parallelism = n
	}
	if d.node.Ranges != nil {
		d.checkRanges("WithParallelism")
	}
	return d
}

// Named sets this step's name in plans, profiles and errors, and returns it.
func (d DataSet[T]) Named(name string) DataSet[T] {
	d.node.Name = name
	return d
}

// Keeps declares that each record of this step's output has, as the key to, the value that its input
// record or group had as the key from. The input's partitioning and order by from then pass through the
// step, and may spare a shuffle or a sort. If the declaration is untrue, so are results.
func (d DataSet[T]) Keeps(from AnyKey, to Key[T]) DataSet[T] {
	d.node.Kept = append(d.node.Kept, plan.KeptKey{From: from.erased(d.env, "Keeps"), To: to.erased(d.env, "Keeps")})
	return d
}

// Borrows declares that this step's functions keep nothing that a record points to, except in what they
// emit. The engine may then reuse the memory of records, and spare a copy.
func (d DataSet[T]) Borrows() DataSet[T] {
	d.node.Borrows = true
	for _, key := range d.node.Keys {
		key.Borrows = true
	}
	return d
}

func borrowAll(keys ...*op.Key) bool {
	for _, key := range keys {
		if key != nil && !key.Borrows {
			return false
		}
	}
	return true
}
