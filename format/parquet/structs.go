package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// Read returns a source of the rows of some Parquet files, folders or globs, as structs.
//
// Each exported field takes the column with its name, or with that of its `parquet:"name"` tag; the tag "-"
// leaves a field out. Other columns are ignored. A null leaves the zero value, which a pointer field tells
// apart. A missing column, or a value that its field cannot hold, is an error.
func Read[T any](patterns ...string) source.Source[T] { return &structSource[T]{patterns: patterns} }

type structSource[T any] struct {
	patterns []string
	opened   atomic.Pointer[structTable]
}

type structTable struct {
	*table
	decode decodeFunc
}

func (s *structSource[T]) Inspect(ctx context.Context, files *storage.FS) (source.Input, error) {
	t, err := open(ctx, files, s.patterns)
	if err != nil {
		return source.Input{}, err
	}
	decode, err := compileDecoder(t.schema, reflect.TypeFor[T]())
	if err != nil {
		return source.Input{}, inFile(t.files[0].Name(), err)
	}
	s.opened.Store(&structTable{t, decode})
	return t.input, nil
}

func (s *structSource[T]) Scan(ctx context.Context, splits []source.Split, options source.Options) (source.Scan[T], error) {
	t := s.opened.Load()
	if t == nil {
		return nil, errors.New("a Parquet source was scanned before it was inspected")
	}
	rows, err := t.Scan(ctx, splits, options) // the structs' strings point into the rows, and last as long
	if err != nil {
		return nil, err
	}
	return structScan[T]{rows, t}, nil
}

type structScan[T any] struct {
	source.Scan[format.Row]
	table *structTable
}

func (s structScan[T]) NewReader() source.Reader[T] {
	return &structReader[T]{Reader: s.Scan.NewReader(), table: s.table, row: rowCursor{leaves: s.table.leaves}}
}

type structReader[T any] struct {
	source.Reader[format.Row]
	table *structTable
	row   rowCursor
	batch []T
}

func (r *structReader[T]) Read(emit func(batch []T) error) error {
	return r.Reader.Read(func(rows []format.Row) error {
		r.batch, _ = extend(r.batch[:0], len(rows))
		clear(r.batch)
		for i, row := range rows {
			r.row.start(row.Data)
			// Sound because decode was compiled for T.
			if err := r.table.decode(&r.row, unsafe.Pointer(&r.batch[i])); err != nil {
				return inFile(r.table.Where(row.Place), err)
			}
		}
		return emit(r.batch)
	})
}

// Format returns the format that writes structs as Parquet, with a column for each field as [Read] names them.
//
// Pointers become optional columns, slices lists, maps maps, structs groups, and time.Time a UTC timestamp
// in nanoseconds. A type that Parquet cannot hold is an error when the job writes.
func Format[T any]() cleave.Format[T] {
	s, encode, err := compileEncoder(reflect.TypeFor[T]())
	f := cleave.Format[T]{Name: formatName, Extension: extension, Borrows: true}
	if err != nil {
		f.Wrap = func(io.Writer, int, int64) (io.WriteCloser, error) { return nil, err }
		f.NewEncoder = func() func([]byte, []T) ([]byte, error) {
			return func(dst []byte, _ []T) ([]byte, error) { return dst, err }
		}
		f.Size = func(*T) int64 { return 0 }
		return f
	}
	newFields := func() *rowFields { return &rowFields{leaves: s.leaves, fields: make([][]byte, len(s.leaves))} }
	f.Wrap = s.wrap(nil)
	f.NewEncoder = func() func([]byte, []T) ([]byte, error) {
		row := newFields()
		return func(dst []byte, batch []T) ([]byte, error) {
			for i := range batch {
				size, err := row.set(encode, unsafe.Pointer(&batch[i])) // sound because encode was compiled for T
				if err != nil {
					return dst, fmt.Errorf("writing Parquet: %w", err)
				}
				dst = binary.AppendUvarint(dst, uint64(size))
				for _, field := range row.fields {
					dst = append(dst, field...)
				}
			}
			return dst, nil
		}
	}
	spare := sync.Pool{New: func() any { return newFields() }}
	f.Size = func(record *T) int64 {
		row := spare.Get().(*rowFields)
		defer spare.Put(row)
		size, _ := row.set(encode, unsafe.Pointer(record)) // the encoder reports the error
		return int64(uvarintSize(size) + size)
	}
	return f
}
