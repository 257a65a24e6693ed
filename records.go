package cleave

import (
	"slices"

	"github.com/cleave/cleave/internal/codec"
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/source"
)

// A recordType is T with its type erased.
type recordType[T any] struct {
	*codec.Codec[T]
	err error
}

func newRecordType[T any]() recordType[T] {
	compiled, err := codec.For[T]()
	return recordType[T]{compiled, err}
}

func (t recordType[T]) Check() error { return t.err }

func (t recordType[T]) NewEncoder() op.Encoder {
	var arena []byte
	var values []string
	return func(batch op.Batch) (_ []string, err error) {
		if t.err != nil {
			return nil, t.err
		}
		values = slab.Resized(values, batch.Len)
		arena, err = t.AppendAll(arena[:0], recordsOf[T](batch), values)
		return values, err
	}
}

func (t recordType[T]) NewDecoder(lend bool) op.Decoder {
	decoder := t.newDecoder(lend)
	return func(values []string) (op.Batch, error) {
		records, err := decoder.all(values)
		return batchOf(records), err
	}
}

// A decoder is one thread's.
type decoder[T any] struct {
	codec   *codec.Codec[T]
	arena   *codec.Arena // nil lends
	records []T
}

func (t recordType[T]) newDecoder(lend bool) *decoder[T] {
	if lend {
		return &decoder[T]{codec: t.Codec}
	}
	return &decoder[T]{codec: t.Codec, arena: &codec.Arena{}}
}

// all returns a slice that is valid until the next call.
func (d *decoder[T]) all(values []string) ([]T, error) {
	d.records = slab.Resized(d.records, len(values))
	return d.records, d.codec.DecodeAll(values, d.records, d.arena)
}

func (d *decoder[T]) one(value string, record *T) error {
	return d.codec.Decode(value, record, d.arena)
}

func recordsOf[T any](batch op.Batch) []T { return batch.Records.([]T) }

func batchOf[T any](records []T) op.Batch { return op.Batch{Records: records, Len: len(records)} }

// emitAll emits records in batches of the usual size.
func emitAll[T any](emit op.Emit, records []T) error {
	for batch := range slices.Chunk(records, source.BatchSize) {
		if err := emit(batchOf(batch)); err != nil {
			return err
		}
	}
	return nil
}

// An outbox gathers single records into batches.
type outbox[T any] struct {
	records []T
	emit    op.Emit
	err     error // kept, in case the program recovers from the panic that carried it
}

// add panics, to leave the program's function, if the job has failed or been cancelled.
func (o *outbox[T]) add(record T) {
	if o.records = append(o.records, record); len(o.records) >= source.BatchSize {
		check(o.Flush())
	}
}

// next returns the place of one more record, which may hold an old one. It panics as add does.
func (o *outbox[T]) next() *T {
	if len(o.records) >= source.BatchSize {
		check(o.Flush())
	}
	o.records = slices.Grow(o.records, 1)[:len(o.records)+1]
	return &o.records[len(o.records)-1]
}

func (o *outbox[T]) Flush() error {
	if len(o.records) > 0 && o.err == nil {
		o.err = o.emit(batchOf(o.records))
	}
	o.records = o.records[:0]
	return o.err
}
