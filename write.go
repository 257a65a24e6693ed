package cleave

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/storage"
)

// A WriteOption changes how an output is written.
type WriteOption func(*writeOptions)

type writeOptions struct {
	oneFile, overwrite, balanceBytes bool
	partSize                         int64
	compression                      storage.Compression
}

// OneFile writes all partitions into one file, in order, and replaces that atomically. A name that ends
// in .gz or .zst compresses it. A device or pipe is written in place.
func OneFile() WriteOption { return func(o *writeOptions) { o.oneFile = true } }

// Overwrite replaces a folder that holds an earlier output and nothing else.
func Overwrite() WriteOption { return func(o *writeOptions) { o.overwrite = true } }

// Compress compresses each file.
func Compress(compression storage.Compression) WriteOption {
	return func(o *writeOptions) { o.compression = compression }
}

// BalanceBytes makes the parts equal in bytes before compression, not in records. The Sort or
// PartitionByRange that is being written does the cutting; anything else is cut as Rebalance does.
func BalanceBytes() WriteOption { return func(o *writeOptions) { o.balanceBytes = true } }

// PartSize is BalanceBytes into the fewest parts of at most some bytes. For plain text that is a hard cap,
// but for a record or whole key that alone exceeds it, which gets a part and a warning. Compressed and
// Parquet parts are sized by trial, and may be up to 15% larger.
func PartSize(bytes int64) WriteOption {
	return func(o *writeOptions) { o.balanceBytes, o.partSize = true, max(bytes, 0) }
}

// Write makes the records an output of the job: a folder with a file for each partition, part-00000 and
// so on, and a _manifest.json. The path "-" is standard output. The output appears whole or not at all.
func (d DataSet[T]) Write(path string, format Format[T], options ...WriteOption) {
	d.write("Write", path, format, options)
}

// WriteText writes a line for each record, which a function appends to a buffer without its "\n".
// It is otherwise like Write.
func (d DataSet[T]) WriteText(path string, appendLine func(line []byte, record T) []byte, options ...WriteOption) {
	encode := func(dst []byte, batch []T) ([]byte, error) {
		for _, record := range batch {
			// The function sees an empty buffer, so that it may also return a slice of its own.
			dst = append(append(dst, appendLine(dst[len(dst):], record)...), '\n')
		}
		return dst, nil
	}
	newEncoder := func() func([]byte, []T) ([]byte, error) { return encode }
	d.write("WriteText", path, Format[T]{Name: "text", Extension: ".txt", NewEncoder: newEncoder}, options)
}

// WriteLines writes each string, which must hold no "\n", as a line. It is otherwise like Write.
func WriteLines(lines DataSet[string], path string, options ...WriteOption) {
	lines.write("WriteLines", path, Lines(), options)
}

// Lines returns the format of WriteLines.
func Lines() Format[string] {
	return Format[string]{
		Name: "lines", Extension: ".txt", Borrows: true,
		NewEncoder: func() func([]byte, []string) ([]byte, error) { return appendLines },
		Size:       func(line *string) int64 { return int64(len(*line)) + 1 },
	}
}

func appendLines(dst []byte, lines []string) ([]byte, error) {
	start := len(dst)
	for _, line := range lines {
		dst = append(append(dst, line...), '\n')
	}
	if bytes.Count(dst[start:], []byte{'\n'}) != len(lines) {
		return nil, errors.New(`a line holds "\n", so it would be read back as two; WriteText allows that`)
	}
	return dst, nil
}

func (d DataSet[T]) write(step, path string, format Format[T], options []WriteOption) {
	o := writeOptions{partSize: -1}
	for _, option := range options {
		option(&o)
	}
	output := &plan.Output{Path: path, Folder: !o.oneFile && path != "-", Overwrite: o.overwrite}
	if !output.Folder && o.compression == storage.None {
		_, o.compression = storage.SplitExtension(path)
	}
	output.Format = format.erased(o.compression)
	if err := d.env.checkOutput(output, format.NewEncoder != nil); err != nil {
		d.env.mistake(step, "%w", err)
	}
	if o.balanceBytes {
		d = d.balancedByBytes(step, format, output, o.partSize)
	}
	d.addSink(&plan.Node{Kind: plan.Sink, Name: step, Output: output, Borrows: format.Borrows})
}

func (e *Env) checkOutput(output *plan.Output, encodes bool) error {
	if output.Path == "" {
		return errors.New(`the path is empty; standard output is "-"`)
	} else if !encodes {
		return errors.New("the format has no NewEncoder")
	}
	for _, sink := range e.sinks {
		if sink.Output != nil && output.Path != "-" && filepath.Clean(sink.Output.Path) == filepath.Clean(output.Path) {
			return fmt.Errorf("%s is written at %s already", storage.Display(output.Path), sink.Site)
		}
	}
	return nil
}

// balancedByBytes returns d cut by the size of its records. A negative part size is none.
func (d DataSet[T]) balancedByBytes(step string, format Format[T], output *plan.Output, partSize int64) DataSet[T] {
	if d.node.Ranges == nil {
		parallelism := d.node.Parallelism
		d = d.Rebalance()
		d.node.Parallelism = parallelism
	} else {
		// Other steps may read d, and keep its cuts.
		d.node = new(*d.node)
		d.node.Ranges = new(*d.node.Ranges)
	}
	return d.changeRanges(step, func(ranges *plan.Ranges) error {
		ranges.NewWeigher, ranges.WeighsBytes, ranges.WeightBorrows = weigherOf(format.Size), true, format.Borrows
		switch header := int64(len(format.Header)); {
		case !output.Folder:
			return errors.New("one file has no parts to balance")
		case format.Size == nil:
			return errors.New("the format cannot tell a record's size; use BalanceBy and MaxWeight")
		case partSize < 0:
		case partSize <= header:
			return fmt.Errorf("a part of %d bytes has no room for a row after its header of %d", partSize, header)
		case format.Wrap != nil || output.Format.Compression != storage.None:
			ranges.Limit, ranges.Stored = partSize, output.Format
		default:
			ranges.Limit = partSize - header
		}
		return nil
	})
}

func (f Format[T]) erased(compression storage.Compression) *op.Format {
	return &op.Format{
		Name: f.Name, Extension: f.Extension, Settings: f.Settings, Header: f.Header, Compression: compression, Wrap: f.Wrap,
		NewEncoder: func() func([]byte, op.Batch) ([]byte, error) {
			encode := f.NewEncoder()
			return func(dst []byte, batch op.Batch) ([]byte, error) { return encode(dst, recordsOf[T](batch)) }
		},
		Ends: func(batch op.Batch) op.Batch {
			records := recordsOf[T](batch)
			return batchOf([]T{records[0], records[len(records)-1]})
		},
	}
}
