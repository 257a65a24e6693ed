package cleave

import (
	"context"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/source"
)

// Read returns the records of a source, such as one of the format packages'.
func Read[T any](env *Env, from source.Source[T]) DataSet[T] {
	return addStep[T](env, &plan.Node{Kind: plan.Source, Name: "Read", Source: erasedSource[T]{from}})
}

// ReadLines returns the lines of files, folders, globs and URLs, or of standard input for "-".
// Files that end in .gz or .zst are decompressed. A line is the bytes before "\n", whatever they are.
//
// A folder that WriteLines wrote is known to be partitioned and sorted as its manifest says.
func ReadLines(env *Env, inputs ...string) DataSet[string] {
	return Read(env, textscan.Lines(inputs...)).Named("ReadLines")
}

type erasedSource[T any] struct{ source.Source[T] }

func (s erasedSource[T]) Scan(ctx context.Context, splits []source.Split, options source.Options) (op.Scan, error) {
	scan, err := s.Source.Scan(ctx, splits, options)
	return erasedScan[T]{scan}, err
}

func (s erasedSource[T]) CanProbe(splits []source.Split) bool {
	prober, ok := s.Source.(source.Prober[T])
	return ok && prober.CanProbe(splits)
}

func (s erasedSource[T]) Probe(ctx context.Context, splits []source.Split, count int, options source.Options, emit func(op.Batch)) {
	s.Source.(source.Prober[T]).Probe(ctx, splits, count, options, func(batch []T) { emit(batchOf(batch)) })
}

func (s erasedSource[T]) Divider() source.Divider {
	divider, _ := s.Source.(source.Divider)
	return divider
}

type erasedScan[T any] struct{ source.Scan[T] }

func (s erasedScan[T]) NewReader() (claim func() (source.Piece, error), read func(op.Emit) error) {
	reader := s.Scan.NewReader()
	return reader.Claim, func(emit op.Emit) error {
		return reader.Read(func(batch []T) error { return emitAll(emit, batch) })
	}
}
