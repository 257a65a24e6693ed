// Package textscan is the parallel reader under every text format: lines, CSV, TSV and JSON Lines.
//
// A file is cut into chunks at arbitrary bytes. Each chunk finds its last row end on the guess that a row
// starts after its first newline. It then takes from the chunk before it the unfinished row, the framer's
// state and the line number, confirms or repairs its guess, and hands the same on. Only then does it decode
// anything, so no record and no error ever rests on a guess, and the chain of waits holds almost no work.
package textscan

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// A Text reads one text format. Add an Inspect method, and it is a [source.Source], a [source.Prober] and
// a [source.Divider].
type Text[T any] struct {
	// Begin examines the start of a file: its first [HeadBytes] bytes, or all of it if whole is true. It may
	// return [ErrShortHead] to see twice as much. It is called from many threads, perhaps several times for a
	// file, and must keep nothing of head. If it is nil, all files have the zero Layout.
	Begin func(file storage.File, fileIndex int, head string, whole bool) (Layout, error)
	// UTF16 has a file that starts with a UTF-16 byte order mark read as the same text, and mark, in UTF-8.
	UTF16 bool
	// NewDecoder returns one thread's decoder.
	NewDecoder func() Decoder[T]
}

// HeadBytes is how much of a file [Text.Begin] sees first.
const HeadBytes = 64 << 10

// ErrShortHead is how [Text.Begin] asks for more of a file that it has not seen whole.
var ErrShortHead = errors.New("the start of the file is too short to tell")

// A Layout says where a file's rows are.
type Layout struct {
	Start  int    // the bytes of the head that come before the first row, such as a header
	Framer Framer // nil if every newline ends a row
}

// A State is what a [Framer] remembers between two bytes. A row starts in state 0.
type State uint8

// A Framer is a state machine that tells which newlines end a row. It is used from many threads.
type Framer interface {
	// States returns how many states there are.
	States() int
	// First returns the offset just past the first row end in text, or else -1 and the state after text.
	First(state State, text string) (end int, after State)
	// Last returns the offset just past the last row end in text, or 0, and the state after text.
	// The text starts with a row.
	Last(text string) (end int, after State)
	// Explain says what may keep a row in this state from ending, or returns "".
	Explain(state State) string
}

// A Decoder adds the records of a block to out, and returns the first error of out or of its own.
// The records may point into the block's text.
type Decoder[T any] func(block Block, out *Batch[T]) error

// A Block is one or more whole rows of a file. Each ends with its newline, but for the file's last.
type Block struct {
	Text      string
	File      *storage.File
	FileIndex int
	Line      int64  // of the first row, from 1; meaningless in a probe
	Framer    Framer // the one in the file's Layout
}

// Lines yields each line's number and its text without the "\n".
func (b Block) Lines() iter.Seq2[int64, string] {
	return func(yield func(int64, string) bool) {
		for text, number := b.Text, b.Line; text != ""; number++ {
			line := text
			if end := strings.IndexByte(text, '\n'); end >= 0 {
				line, text = text[:end], text[end+1:]
			} else {
				text = ""
			}
			if !yield(number, line) {
				return
			}
		}
	}
}

// A Batch gathers records, and emits them when it is full.
type Batch[T any] struct {
	records []T
	emit    func([]T) error
}

// Add appends a record. Its error is the consumer's, and ends the scan.
func (b *Batch[T]) Add(record T) error {
	if b.records = append(b.records, record); len(b.records) < source.BatchSize {
		return nil
	}
	return b.flush()
}

// Room returns the places of some more records, which hold anything. Call Filled next.
func (b *Batch[T]) Room() []T {
	b.records = slices.Grow(b.records, 1)
	return b.records[len(b.records):min(cap(b.records), source.BatchSize)]
}

// Filled adds the first records of Room, as Add would.
func (b *Batch[T]) Filled(count int) error {
	if b.records = b.records[:len(b.records)+count]; len(b.records) < source.BatchSize {
		return nil
	}
	return b.flush()
}

func (b *Batch[T]) flush() error {
	records := b.records
	if len(records) == 0 {
		return nil
	}
	b.records = records[:0]
	return b.emit(records)
}

// forget lets go of the buffers that emitted records point into.
func (b *Batch[T]) forget() {
	b.records = b.records[:0]
	clear(b.records[:cap(b.records)])
}

// newlines is the Framer of a format in which every newline ends a row.
type newlines struct{}

func (newlines) States() int          { return 1 }
func (newlines) Explain(State) string { return "" }

func (newlines) First(_ State, text string) (int, State) {
	if i := strings.IndexByte(text, '\n'); i >= 0 {
		return i + 1, 0
	}
	return -1, 0
}

func (newlines) Last(text string) (int, State) {
	// Only the forward search is vectorized, so it finds the stretch in which to look backwards.
	const stretch = 4096
	for len(text) > stretch && strings.IndexByte(text[len(text)-stretch:], '\n') < 0 {
		text = text[:len(text)-stretch]
	}
	return strings.LastIndexByte(text, '\n') + 1, 0
}

func countLines(text string) int64 { return int64(strings.Count(text, "\n")) }
