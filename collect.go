package cleave

import (
	"errors"

	"github.com/cleave/cleave/internal/codec"
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/source"
)

// A Result is a data set in the program's memory, once the job has run without an error.
type Result[T any] struct{ receiver receiver[T] }

// Collect makes the records an output of the job. They do not count against the memory limit.
func (d DataSet[T]) Collect() *Result[T] { return d.collect("Collect", false) }

// CollectParts is Collect for a result whose partitions matter.
func (d DataSet[T]) CollectParts() *Result[T] { return d.collect("CollectParts", true) }

func (d DataSet[T]) collect(name string, byPartition bool) *Result[T] {
	result := &Result[T]{receiver[T]{recordType: newRecordType[T]()}}
	d.addSink(&plan.Node{Kind: plan.Collect, Name: name, Receiver: &result.receiver, ByPartition: byPartition})
	return result
}

func (d DataSet[T]) addSink(node *plan.Node) {
	d.env.sinks = append(d.env.sinks, addStep[T](d.env, node, d).node)
}

// Records returns the records in order, partition after partition.
func (r *Result[T]) Records() []T { return r.receiver.records }

// Parts returns the records of each partition. After Collect, all are in one.
func (r *Result[T]) Parts() [][]T {
	var parts [][]T
	for i := 1; i < len(r.receiver.edges); i++ {
		from, to := r.receiver.edges[i-1], r.receiver.edges[i]
		parts = append(parts, r.receiver.records[from:to:to])
	}
	return parts
}

// A Variable is a data set that the functions of other steps can read whole, as Flink's broadcast sets.
type Variable[T any] struct {
	from     DataSet[T]
	receiver receiver[T]
}

// An AnyVariable is a Variable of any type.
type AnyVariable interface {
	channel(env *Env) *plan.Channel
}

// Broadcast returns d as a variable. Its records do not count against the memory limit.
func (d DataSet[T]) Broadcast() *Variable[T] {
	return &Variable[T]{d, receiver[T]{recordType: newRecordType[T]()}}
}

// Using lets this step's functions read some variables, and returns it. In an iteration, a variable
// holds what its data set is in the current step.
func (d DataSet[T]) Using(variables ...AnyVariable) DataSet[T] {
	switch d.node.Kind {
	case plan.Transform, plan.MapPartition, plan.Aggregate, plan.GroupReduce, plan.CoGroup:
		for _, variable := range variables {
			d.node.Variables = append(d.node.Variables, variable.channel(d.env))
		}
	default:
		d.env.mistake("Using", "it must follow a step that maps, filters or reduces, not %s", d.node.Name)
	}
	return d
}

func (v *Variable[T]) channel(env *Env) *plan.Channel {
	channel := env.channelFrom("Using", v.from)
	channel.Ship, channel.Receiver = plan.Broadcast, &v.receiver
	return channel
}

// Records returns the variable's records in order, inside a function of a step that is Using it.
// All threads share them, so they must not be changed.
func (v *Variable[T]) Records() []T {
	if v.receiver.edges == nil {
		Fail(errors.New("a broadcast variable is read by a step that does not declare it: add Using"))
	}
	return v.receiver.records
}

type receiver[T any] struct {
	recordType recordType[T]
	records    []T
	edges      []int64
}

func (r *receiver[T]) Reserve(rows int64) {
	r.records, r.edges = slab.Make[T](int(rows), int(rows)), nil
}

func (r *receiver[T]) Expect(kept int64, edges []int64) {
	rows := int(edges[len(edges)-1])
	if reserved := r.records; kept == 0 || rows > len(reserved) || rows < len(reserved)*3/4 {
		r.records = slab.Make[T](rows, rows)
		copy(r.records, reserved[:kept])
	}
	r.records, r.edges = r.records[:rows:rows], edges
}

func (r *receiver[T]) NewDecoder() func(row int64, values []string) error {
	arena := &codec.Arena{}
	return func(row int64, values []string) error {
		return r.recordType.DecodeAll(values, r.records[row:][:len(values)], arena)
	}
}

// NewTrays cuts trays from ever larger chunks, which can have huge pages.
func (r *receiver[T]) NewTrays() func() op.Tray {
	const largestChunk = 16 << 20
	var chunk []T
	trays, room := 1, min(max(256<<10/max(view.SizeOf[T](), 1), 1), 4*source.BatchSize)
	return func() op.Tray {
		if len(chunk) == 0 {
			chunk = slab.Make[T](trays*room, trays*room)
			if trays*room*view.SizeOf[T]() < largestChunk {
				trays *= 2
			}
		}
		t := &tray[T]{r, chunk[:0:room]}
		chunk = chunk[room:]
		return t
	}
}

type tray[T any] struct {
	to      *receiver[T]
	records []T
}

func (t *tray[T]) Len() int { return len(t.records) }

func (t *tray[T]) Add(batch op.Batch) bool {
	fits := len(t.records)+batch.Len <= cap(t.records) || len(t.records) == 0
	if fits {
		t.records = append(t.records, recordsOf[T](batch)...)
	}
	return fits
}

func (t *tray[T]) EmptyAt(row int64) {
	copy(t.to.records[row:], t.records)
	t.records = t.records[:0]
}
