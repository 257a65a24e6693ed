package csv

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"
	"unsafe"

	"github.com/cleave/cleave/format"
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

// A structDecoder is one thread's. It fills a field of many structs at a time.
type structDecoder[T any] struct {
	*binding
	fields  []field
	from    *layout
	reader  *cellReader
	parsers []parser
	rows    []format.Row
	cells   []format.Cell
}

func (s *structs[T]) newDecoder() textscan.Decoder[T] {
	const cellsAtOnce = 512
	rows := max(cellsAtOnce/len(s.fields), 1)
	d := &structDecoder[T]{
		binding: s.found.Load(), fields: s.fields, rows: make([]format.Row, rows), cells: make([]format.Cell, rows*len(s.fields)),
	}
	return d.decode
}

func (d *structDecoder[T]) decode(block textscan.Block, out *textscan.Batch[T]) error {
	rows := d.table.rowsOf(block)
	d.follow(rows.layout)
	for more := true; more; {
		room := out.Room()
		room = room[:min(len(room), len(d.rows))]
		count := rows.take(d.rows[:len(room)])
		if err := d.fill(room[:count]); err != nil {
			return fmt.Errorf("%s, %w", block.File.Name(), err)
		} else if err := out.Filled(count); err != nil {
			return err
		}
		more = count == len(room)
	}
	return rows.err(block)
}

// follow prepares for the rows of a file.
func (d *structDecoder[T]) follow(from *layout) {
	if d.from != nil && from.dialect == d.from.dialect && slices.Equal(from.order, d.from.order) {
		return
	}
	indexes := slices.Clone(d.columns)
	d.from, d.parsers = from, nil
	for i, f := range d.fields {
		if from.order != nil {
			indexes[i] = from.order[indexes[i]]
		}
		d.parsers = append(d.parsers, f.newParser(from.delimiter == ';'))
	}
	d.reader = newCellReader(from.dialect, indexes)
}

// fill sets records from the first rows. Its error is about the first row that has one.
func (d *structDecoder[T]) fill(records []T) error {
	d.reader.buffer = d.reader.buffer[len(d.reader.buffer):] // earlier records keep what they point to
	count, err := d.reader.read(d.rows[:len(records)], d.cells)
	clear(records)
	for i := 0; i < len(d.fields) && count > 0; i++ {
		// Sound: the offset is that of a field of T, for whose type the conversion was made.
		values := column{unsafe.Add(unsafe.Pointer(&records[0]), d.fields[i].offset), view.SizeOf[T](), d.cells[i:], len(d.fields)}
		if done, failure := d.fields[i].parseColumn(values, count, d.parsers[i]); failure != nil {
			count, err = done, fmt.Errorf("line %d, column %q: cannot read %s into the field %s: %w",
				d.rows[done].Place.Line(), d.table.columns[d.columns[i]].Name, excerpt(values.text(done)), d.fields[i].name, failure)
		}
	}
	return err
}
