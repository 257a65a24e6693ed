// Package op is what remains of operators once their types are erased.
//
// The root package implements these contracts with generics, plans carry them, and the runtime calls
// them a batch at a time. Whatever a New function returns belongs to one thread.
package op

import (
	"context"
	"io"

	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// A Batch is a []T of Len records. The slice is valid only during the call that it is passed to.
type Batch struct {
	Records any
	Len     int
}

// An Emit takes a batch.
type Emit func(Batch) error

// An Encoder returns a view of bytes for each record, valid until its next call or the batch's end.
type Encoder func(Batch) ([]string, error)

// A Decoder is the inverse of a type's Encoder.
type Decoder func(values []string) (Batch, error)

// A Type is a type of record.
type Type interface {
	// Check returns why the type cannot be encoded, if it cannot.
	Check() error
	NewEncoder() Encoder
	// NewDecoder returns a decoder whose records point into their encoding if lend is set.
	NewDecoder(lend bool) Decoder
}

// A Task is what a thread is working on. The runtime updates it between tasks and partitions.
type Task struct {
	Context context.Context
	Part    int // the partition that a MapPartition is called for
	// Row is the index of the next record and Rows their total, after a batch edge or a numbered source.
	Row, Rows int64
	// Position grows with the input order from task to task.
	Position uint64
	// Warnings counts the records that each warning concerns.
	Warnings map[string]int64
}

// Abort is the panic that leaves user code when an error has ended the task.
type Abort struct{ Err error }

// A Transform returns the function that feeds a fused operator, which emits all of a batch's results
// before it returns. With lend, nothing downstream keeps them.
type Transform func(task *Task, lend bool, emit Emit) Emit

// Values yields encoded records, in order.
type Values interface {
	// Next returns some more, valid until the next call, or none at the end. On failure it panics with Abort.
	Next() []string
}

// Buffered are values that can be read again.
type Buffered interface {
	Values
	Rewind()
}

// A Reducer takes a group of records, or a partition, at a time.
type Reducer interface {
	// Reduce may leave values unread. Right is nil for an operator with one input.
	Reduce(key string, left Values, right Buffered) error
	// Flush emits what is pending. It is called before any encoded record becomes invalid.
	Flush() error
}

// A NewReducer makes a reducer. With lend, nothing downstream keeps what it emits.
type NewReducer func(task *Task, lend bool, emit Emit) Reducer

// A Combiner holds the partial results of groups, which are numbered from 0 as they first appear.
type Combiner interface {
	Add(batch Batch, groups []uint32, position uint64) error
	AppendState(dst []byte, group uint32) ([]byte, error)
	// Size returns the bytes held, and whether the partial results may also point into their records.
	Size() (bytes int64, pins bool)
	Reset()
	Free()
}

// Matches finds the build side's records of a broadcast join. It is safe for concurrent use.
type Matches interface {
	// Value returns the record at a cursor and the cursor of the next with its key. Zero is the end.
	Value(cursor uint64) (value string, next uint64)
}

// A NewProber makes the function that joins a batch to its matches, given each record's first cursor.
type NewProber func(build int, matches Matches, lend bool, emit Emit) func(batch Batch, cursors []uint64) error

// A Weigher sets the weight of each record.
type Weigher func(batch Batch, weights []int64) error

// A Partitioner sets the partition of each record.
type Partitioner func(batch Batch, count int, parts []uint32) error

// A Receiver takes a whole data set in the process that needs it: a result, or a broadcast variable.
type Receiver interface {
	// Reserve starts over, with room for some records.
	Reserve(rows int64)
	// Expect makes room for all records, and keeps the first ones. Edges are the first row of each
	// partition, and then the number of all.
	Expect(kept int64, edges []int64)
	// NewDecoder returns a function that stores records from a row on.
	NewDecoder() func(row int64, values []string) error
	// NewTrays returns a maker of empty trays.
	NewTrays() func() Tray
}

// A Tray holds copies of records until their rows are known. An empty one has room for a batch.
type Tray interface {
	// Add reports false, and adds nothing, if there is no room.
	Add(Batch) bool
	Len() int
	// EmptyAt moves the records to the receiver, from a row on.
	EmptyAt(row int64)
}

// A Source is an erased source.Source.
type Source interface {
	Inspect(ctx context.Context, files *storage.FS) (source.Input, error)
	Scan(ctx context.Context, splits []source.Split, options source.Options) (Scan, error)
	CanProbe(splits []source.Split) bool
	Probe(ctx context.Context, splits []source.Split, count int, options source.Options, emit func(Batch))
	// Divider returns nil if splits cannot be divided.
	Divider() source.Divider
}

// A Scan is an erased source.Scan.
type Scan interface {
	NewReader() (claim func() (source.Piece, error), read func(Emit) error)
	Close() error
}

// A Format is an erased cleave.Format, with the compression of its files.
type Format struct {
	Name, Extension string
	Settings        map[string]string
	Header          []byte
	Compression     storage.Compression
	NewEncoder      func() func(dst []byte, batch Batch) ([]byte, error)
	Wrap            func(w io.Writer, threads int, memory int64) (io.WriteCloser, error)
	// Ends returns a batch of the first and the last record.
	Ends func(Batch) Batch
}
