package cleave

import (
	"context"
	"io"
	"slices"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// Generate returns the records that a function emits for each of some splits, in the order of the splits.
// It is called exactly once for each, and for several at a time. Emit does not return once the job has
// failed or been cancelled, and must be called from the function's own goroutine.
func Generate[T any](env *Env, splits int, generate func(ctx context.Context, split int, emit func(T)) error) DataSet[T] {
	if splits < 0 {
		env.mistake("Generate", "%d splits are fewer than none", splits)
	}
	return Read(env, generator[T]{splits, generate}).Named("Generate")
}

type generator[T any] struct {
	splits   int
	generate func(ctx context.Context, split int, emit func(T)) error
}

func (g generator[T]) Inspect(context.Context, *storage.FS) (source.Input, error) {
	input := source.Input{Bytes: -1, Splits: make([]source.Split, g.splits)}
	for i := range input.Splits {
		input.Splits[i] = source.Split{Offset: int64(i), Length: 1, Bytes: -1}
	}
	return input, nil
}

func (g generator[T]) Scan(ctx context.Context, splits []source.Split, _ source.Options) (source.Scan[T], error) {
	return &rangeScan[T]{splits: splits, step: 1, read: func(split, _ int64, emit func([]T) error) error {
		out := outbox[T]{emit: func(batch op.Batch) error { return emit(recordsOf[T](batch)) }}
		if err := g.generate(ctx, int(split), out.add); err != nil {
			return err
		}
		return out.Flush()
	}}, nil
}

// FromSlice returns the elements of a slice, which must not change until the job has run.
func FromSlice[T any](env *Env, records []T) DataSet[T] {
	return Read(env, sliceSource[T](records)).Named("FromSlice")
}

type sliceSource[T any] []T

// sliceSplit is the records of a split, which only a cluster goes by.
const sliceSplit = 1 << 18

func (s sliceSource[T]) Inspect(context.Context, *storage.FS) (source.Input, error) {
	rows, size := int64(len(s)), s.meanSize()
	input := source.Input{Rows: rows, Numbered: true, Bytes: rows * size}
	for offset := int64(0); offset < rows; offset += sliceSplit {
		length := min(sliceSplit, rows-offset)
		input.Splits = append(input.Splits, source.Split{Offset: offset, Length: length, Bytes: length * size})
	}
	return input, nil
}

// meanSize estimates the bytes of a record.
func (s sliceSource[T]) meanSize() int64 {
	sample := s.spread(64)
	values, err := newRecordType[T]().NewEncoder()(batchOf(sample))
	if err != nil || len(sample) == 0 {
		return int64(view.SizeOf[T]()) + 1
	}
	bytes := 0
	for _, value := range values {
		bytes += len(value)
	}
	return int64(bytes/len(values)) + 1
}

// spread returns at most count records, one from each of as many equal stretches.
func (s sliceSource[T]) spread(count int) []T {
	records := make([]T, min(count, len(s)))
	for i := range records {
		from, to := i*len(s)/len(records), (i+1)*len(s)/len(records)
		// A fixed place in each stretch might fall in step with a pattern in the data.
		records[i] = s[from+int(uint32(i)*2654435761>>8)%(to-from)]
	}
	return records
}

func (s sliceSource[T]) Scan(_ context.Context, splits []source.Split, options source.Options) (source.Scan[T], error) {
	size := s.meanSize()
	read := func(from, to int64, emit func([]T) error) error { return emit(s[from:to]) }
	return &rangeScan[T]{splits: splits, step: int64(options.PieceBytes)/(size+8) + 1, size: size, read: read}, nil
}

func (s sliceSource[T]) CanProbe([]source.Split) bool { return true }

func (s sliceSource[T]) Probe(_ context.Context, _ []source.Split, count int, _ source.Options, emit func([]T)) {
	for batch := range slices.Chunk(s.spread(count), source.BatchSize) {
		emit(batch)
	}
}

// A rangeScan cuts splits that are ranges of indexes into pieces of at most step.
type rangeScan[T any] struct {
	splits     []source.Split
	done       int64 // of the first split
	step, size int64
	read       func(from, to int64, emit func([]T) error) error
}

func (s *rangeScan[T]) NewReader() source.Reader[T] { return &rangeReader[T]{scan: s} }

func (s *rangeScan[T]) Close() error { return nil }

type rangeReader[T any] struct {
	scan     *rangeScan[T]
	from, to int64
}

func (r *rangeReader[T]) Claim() (source.Piece, error) {
	s := r.scan
	if len(s.splits) == 0 {
		return source.Piece{}, io.EOF
	}
	length := min(s.step, s.splits[0].Length-s.done)
	r.from = s.splits[0].Offset + s.done
	r.to = r.from + length
	if s.done += length; s.done == s.splits[0].Length {
		s.splits, s.done = s.splits[1:], 0
	}
	return source.Piece{Bytes: length * s.size, FirstRow: r.from}, nil
}

func (r *rangeReader[T]) Read(emit func([]T) error) error { return r.scan.read(r.from, r.to, emit) }
