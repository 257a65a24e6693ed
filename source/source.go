// Package source is the contract between the engine and whatever reads records for it.
//
// An input is a list of splits, which are plain data, so that another process can read them. A scan cuts
// consecutive splits into pieces, which threads claim in order and then read at the same time.
// Most programs need none of this: see cleave.ReadLines, cleave.FromSlice and cleave.Generate.
package source

import (
	"context"

	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

// A Source reads records of type T.
type Source[T any] interface {
	// Inspect lists the input. It is called before the other methods, in every process that runs the job,
	// and again for each Explain or Execute. It consumes nothing.
	Inspect(ctx context.Context, files *storage.FS) (Input, error)
	// Scan starts reading consecutive splits. A run of a job scans each split once, or twice if it can be probed.
	Scan(ctx context.Context, splits []Split, options Options) (Scan[T], error)
}

// Input describes what a source will read.
type Input struct {
	Name   string // for the plan, such as a file's name
	Splits []Split
	Bytes  int64 // about what the records take in all, or -1 if that is unknown
	Rows   int64 // how many there are, or 0 if that is unknown
	// Numbered says that Rows is exact, and that each Piece has its FirstRow.
	Numbered bool
	// Manifest is set if the input is an unchanged folder of parts whose records are this source's.
	// The splits' FileIndex is then the part, and reading must verify each part's checksum.
	Manifest *shards.Manifest
	Warnings []string
}

// A Split is a stretch of the input that begins and ends between records.
type Split struct {
	File      storage.File
	FileIndex int // the file's place among the inputs
	// Offset and Length are in the source's own unit, such as bytes or row groups. Length -1 is "to the end".
	Offset, Length int64
	Line           int64 // the lines or rows of the file that come before Offset
	Bytes          int64 // the stored bytes that reading it takes, or -1 if that is unknown
}

// Options tell a scan how to read. They never change which records it yields.
type Options struct {
	Files      *storage.FS
	Threads    int
	Memory     int64 // what each reader may use
	PieceBytes int   // about how many bytes of records a piece should yield
	MaxRecord  int   // a longer record is an error, raised before much more than this has been read
	Separate   bool  // no piece may hold records of two files
	// Lend says that nothing keeps a record after emit returns, so that its memory may be reused.
	// Otherwise records must stay valid for good.
	Lend bool
}

// A Scan is one pass over some splits.
type Scan[T any] interface {
	// NewReader returns the reader of one thread.
	NewReader() Reader[T]
	// Close is called once, when no reader is at work.
	Close() error
}

// A Reader reads pieces on one thread.
type Reader[T any] interface {
	// Claim takes the scan's next piece, or returns io.EOF. Claims on one scan never overlap,
	// so whatever can be done in parallel belongs in Read.
	Claim() (Piece, error)
	// Read emits the claimed piece in order, in batches of at most BatchSize, and returns emit's first
	// error. The slice may be reused when emit returns. Read follows each successful Claim at once,
	// so it may wait for the Read of an earlier piece, as long as it also watches the scan's context.
	Read(emit func(batch []T) error) error
}

// BatchSize is the most records that travel together from operator to operator.
const BatchSize = 1024

// A Piece describes what a reader has claimed.
type Piece struct {
	FileIndex int   // of its first record
	Bytes     int64 // the stored bytes that it accounts for, as progress
	FirstRow  int64 // how many records of the input come before it, if that is Numbered
}

// A Prober is a source that can be sampled without being read through.
type Prober[T any] interface {
	// CanProbe reports whether probing these splits is possible and cheap.
	CanProbe(splits []Split) bool
	// Probe emits about count records from all over the splits, lent as under Options.Lend.
	// It is a hint: it raises no error, and leaves out what it cannot make sense of.
	Probe(ctx context.Context, splits []Split, count int, options Options, emit func(batch []T))
}

// A Divider is a source whose splits must be surveyed before several machines can share one.
type Divider interface {
	// Divide cuts a split into stretches of about size stored bytes, wherever the cuts may fall.
	Divide(split Split, size int64) []Split
	// Survey finds what reading a stretch does to every state in which a reader might enter it.
	// Stretches are surveyed in parallel, in any process.
	Survey(ctx context.Context, stretch Split, options Options) ([]byte, error)
	// Align turns all of an input's stretches and their surveys into splits.
	Align(stretches []Split, surveys [][]byte) ([]Split, error)
}
