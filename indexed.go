package cleave

import (
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// The steps here depend on each record's place in the order of the data set, and on nothing else.

// First returns the first n records. Behind a Sort, only as much is sorted as that takes.
func (d DataSet[T]) First(n int64) DataSet[T] {
	if n < 0 {
		d.env.mistake("First", "%d records are fewer than none", n)
	}
	return addStep[T](d.env, &plan.Node{Kind: plan.First, Name: "First", Count: n, Borrows: true}, d)
}

// An Indexed is a record and its place in its data set, from 0.
type Indexed[T any] struct {
	Index  int64
	Record T
}

// ZipWithIndex numbers the records in order.
func ZipWithIndex[T any](in DataSet[T]) DataSet[Indexed[T]] {
	zipped := transform(in, "ZipWithIndex", func(task *op.Task, records []T, out []Indexed[T]) ([]Indexed[T], error) {
		for _, record := range records {
			out = append(out, Indexed[T]{task.Row, record})
			task.Row++
		}
		return out, nil
	})
	zipped.node.Indexed, zipped.node.Borrows = true, true
	return zipped
}
