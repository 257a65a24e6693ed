package csv

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// Read reads rows as structs of type T.
//
// Each exported field takes the column named by its `csv:"name"` tag or else by its own name, ignoring case
// and outer spaces; `csv:"-"` takes none. With HeaderAbsent the fields take the columns in order, or the
// position that a tag gives. A missing column is an error, and other columns are ignored.
//
// A field is a string, bool, integer, float, time.Time or [encoding.TextUnmarshaler], or a pointer to one.
// An empty value gives a nil pointer or an empty string, and is an error for a bool, number or time.
// Times are read in UTC; `csv:"name,date=dmy"` declares their format: dmy, mdy, ymd or a strftime pattern.
func Read[T any](options Options, patterns ...string) source.Source[T] {
	s := &structs[T]{options: options, patterns: patterns}
	s.fields, s.err = fieldsOf(reflect.TypeFor[T](), parsing)
	s.Text = textscan.Text[T]{Begin: s.begin, UTF16: true, NewDecoder: s.newDecoder}
	return s
}

type structs[T any] struct {
	textscan.Text[T]
	options  Options
	patterns []string
	fields   []field
	err      error
	found    atomic.Pointer[binding] // by the latest Inspect
}

// A binding ties the fields of a struct to the columns of some files.
type binding struct {
	table   *table
	columns []int // for each field
}

func (s *structs[T]) Inspect(ctx context.Context, files *storage.FS) (source.Input, error) {
	if s.err != nil {
		return source.Input{}, s.err
	}
	t, err := open(ctx, files, s.options, s.patterns)
	if err != nil {
		return source.Input{}, err
	}
	b := &binding{table: t}
	for i, f := range s.fields {
		name := f.column
		if _, err := strconv.Atoi(name); !t.headed && err != nil {
			name = strconv.Itoa(i + 1)
		}
		column, err := t.Column(name)
		if err != nil {
			return source.Input{}, fmt.Errorf("cannot fill the field %s of %v: %w", f.name, reflect.TypeFor[T](), err)
		}
		b.columns = append(b.columns, column.Index)
	}
	s.found.Store(b)
	return t.Inspect(ctx, files)
}

// CanProbe is false for a struct that reads a field with its own code, which must see each value once.
func (s *structs[T]) CanProbe(splits []source.Split) bool {
	return !slices.ContainsFunc(s.fields, field.isCustom) && s.Text.CanProbe(splits)
}

func (s *structs[T]) begin(file storage.File, index int, text string, whole bool) (textscan.Layout, error) {
	return s.found.Load().table.begin(file, index, text, whole)
}

func (s *structs[T]) newDecoder() textscan.Decoder[T] {
	found, record := s.found.Load(), new(T)
	var from *layout
	var indexes []int
	var parsers []parser
	var b bounds
	var buffer []byte
	return func(block textscan.Block, out *textscan.Batch[T]) error {
		rows := found.table.rowsOf(block)
		if from == nil || from.dialect != rows.layout.dialect || !slices.Equal(from.order, rows.order) {
			from, indexes, parsers = rows.layout, slices.Clone(found.columns), nil
			for i, f := range s.fields {
				if from.order != nil {
					indexes[i] = from.order[indexes[i]]
				}
				parsers = append(parsers, f.newParser(from.delimiter == ';'))
			}
			b = newBounds(reach(indexes))
		}
		for row, ok := rows.next(); ok; row, ok = rows.next() {
			from.split(row, b)
			*record = *new(T)
			buffer = buffer[len(buffer):] // earlier records keep what they point to
			for i, parse := range parsers {
				text := from.value(b.field(row, indexes[i]), &buffer)
				// Sound: the offset is that of a field of T, for whose type the parser was made.
				if err := parse(unsafe.Add(unsafe.Pointer(record), s.fields[i].offset), text); err != nil {
					return fmt.Errorf("%s, line %d, column %q: cannot read %s into the field %s: %w",
						block.File.Name(), rows.line, found.table.columns[found.columns[i]].Name, excerpt(text), s.fields[i].name, err)
				}
			}
			if err := out.Add(*record); err != nil {
				return err
			}
		}
		return rows.err(block)
	}
}

// Format writes structs of type T as rows, with the fields and names that [Read] would take. A nil pointer
// is an empty field, a time is written as in RFC 3339, and an [encoding.TextMarshaler] as its text.
// A type that cannot be written fails the job at its first record.
func Format[T any](options Options) cleave.Format[T] {
	fields, err := fieldsOf(reflect.TypeFor[T](), printing)
	if err == nil {
		err = options.validate()
	}
	style, header := options.style(), ""
	if err == nil {
		names := make([]string, len(fields))
		for i, f := range fields {
			names[i] = f.column
		}
		header, err = style.joinNames(names)
	}
	encoders := sync.Pool{New: func() any { return &encoder[T]{style: style, fields: fields} }}
	f := newFormat[T](style, header)
	f.Borrows = !slices.ContainsFunc(fields, field.isCustom)
	f.NewEncoder = func() func([]byte, []T) ([]byte, error) {
		e := &encoder[T]{style: style, fields: fields}
		return func(dst []byte, batch []T) ([]byte, error) {
			failure := err
			for i := 0; i < len(batch) && failure == nil; i++ {
				dst, failure = e.append(dst, &batch[i])
			}
			return dst, failure
		}
	}
	f.Size = func(record *T) int64 {
		e := encoders.Get().(*encoder[T])
		defer encoders.Put(e)
		e.row, _ = e.append(e.row[:0], record) // writing the record will report the error
		return int64(len(e.row))
	}
	return f
}

type encoder[T any] struct {
	style
	fields     []field
	row, value []byte
}

func (e *encoder[T]) append(dst []byte, record *T) (_ []byte, err error) {
	start := len(dst)
	for i := range e.fields {
		if i > 0 {
			dst = append(dst, e.delimiter)
		}
		f := &e.fields[i]
		// Sound: the offset is that of a field of T, for whose type the printer was made.
		if e.value, err = f.print(e.value[:0], unsafe.Add(unsafe.Pointer(record), f.offset)); err == nil {
			dst, err = e.appendValue(dst, view.String(e.value))
		}
		if err != nil {
			return dst, fmt.Errorf("cannot write the field %s of %v: %w", f.name, reflect.TypeFor[T](), err)
		}
	}
	return append(e.guardBlank(dst, start), '\n'), nil
}

// A field is one column of a struct.
type field struct {
	name, column string
	offset       uintptr
	conversion
}

func (f field) isCustom() bool { return f.custom }

// fieldsOf lists the exported fields of a struct, and in their place those of an embedded one.
func fieldsOf(t reflect.Type, way direction) ([]field, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a CSV row needs a struct, and %v is none", t)
	}
	fields, err := appendFields(nil, t, 0, way)
	if err == nil && len(fields) == 0 {
		err = fmt.Errorf("%v has no exported field to hold a column", t)
	}
	for i, f := range fields {
		if j := slices.IndexFunc(fields[:i], func(other field) bool { return other.column == f.column }); j >= 0 && way == printing {
			return nil, fmt.Errorf("the fields %s and %s of %v both have the column %q; rename one with a tag", fields[j].name, f.name, t, f.column)
		}
	}
	return fields, err
}

func appendFields(fields []field, t reflect.Type, offset uintptr, way direction) (_ []field, err error) {
	for f := range t.Fields() {
		tag := f.Tag.Get("csv")
		column, option, _ := strings.Cut(tag, ",")
		switch {
		case tag == "-":
		case f.Anonymous && f.Type.Kind() == reflect.Struct && !way.isCustom(f.Type):
			if fields, err = appendFields(fields, f.Type, offset+f.Offset, way); err != nil {
				return nil, err
			}
		case f.IsExported():
			c, err := conversionOf(f.Type, option, way)
			if err != nil {
				return nil, fmt.Errorf("the field %s of %v cannot be a column: %w", f.Name, t, err)
			}
			if column == "" {
				column = f.Name
			}
			fields = append(fields, field{f.Name, column, offset + f.Offset, c})
		}
	}
	return fields, nil
}
