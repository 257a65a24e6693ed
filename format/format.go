// Package format treats a file of any format as a table of raw rows with column keys.
// The packages below it open CSV, JSON Lines and Parquet files as a Table.
package format

import (
	"context"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/source"
)

// A Row is one record of a table, still in its format's own form.
type Row struct {
	// Place says where the row was read, for messages. It is zero in a row that a job made.
	Place Place
	// Data is, in a text format, the row's bytes without its line ending.
	Data string
}

// A Place is an input file's index and a line in it, from 1. In Parquet the line is the row's number.
type Place uint64

const lineBits = 42

// PlaceOf returns the place of a line. The place of a later line of that file is larger by the difference.
func PlaceOf(fileIndex int, line int64) Place { return Place(fileIndex)<<lineBits | Place(line) }

// FileIndex returns the file's place among the inputs.
func (p Place) FileIndex() int { return int(p >> lineBits) }

// Line returns the line.
func (p Place) Line() int64 { return int64(p & (1<<lineBits - 1)) }

// A Table is one or more files of one format, opened for reading.
type Table interface {
	Schema
	source.Source[Row]
	// Head calls yield with the rows from the start, in order, until it returns false. The rows are lent.
	// It consumes nothing, even of a pipe.
	Head(ctx context.Context, yield func(batch []Row) bool) error
	// Where names a place for a message, as in "sales.csv, line 12".
	Where(Place) string
}

// A Schema is the shape of some rows: how to find their columns, and how to write them.
type Schema interface {
	// Column finds a column by its name, its position from 1, or its path. Case and outer spaces are
	// ignored where that is unambiguous. The error for an unknown name lists the real ones.
	Column(name string) (Column, error)
	// NewCellReader returns one thread's reader of the given columns, which it finds in one pass over a row.
	NewCellReader(columns []Column) CellReader
	// Format returns how to write the rows. sortedBy is their order, if any, for formats that record it.
	Format(sortedBy []SortColumn) cleave.Format[Row]

	// Project returns a schema of the same format with other columns, and a maker of one thread's row
	// builder. A column is one of this schema's, perhaps renamed, or one whose Index is Computed.
	Project(columns []Column) (Schema, func() RowBuilder, error)
	// Join returns the schema of this one's columns and then right's without its keys, and a maker of one
	// thread's row joiner. A right name that clashes gets the suffix "_right". The keys' Columns stay
	// valid in the result. It refuses a right schema whose rows it cannot express.
	Join(right Schema, keys, rightKeys []Column) (Schema, func() RowJoiner, error)
}

// A CellReader sets cells to the rows' values in its columns, row after row. They are valid until its next
// call. It returns how many rows it has read: all, or those before the one that its error is about.
type CellReader func(rows []Row, cells []Cell) (read int, err error)

// A RowBuilder appends the Data of a row made of one cell for each column.
type RowBuilder func(dst []byte, cells []Cell) ([]byte, error)

// A RowJoiner appends the Data of a joined row. A side that is nil gives nulls, except that the key
// columns then take the right row's values.
type RowJoiner func(dst []byte, left, right *Row) ([]byte, error)

// A Column is one column of a schema.
type Column struct {
	Name  string // as the file spells it; a position from 1 if it has no names; a path in JSON
	Index int    // meaningful to the schema alone, or Computed
	Type  Type
	// Scale is, for a Decimal column, the digits after the point.
	Scale int
	// DecimalComma says that numbers in this column may be written as 3,5, as in a semicolon file.
	DecimalComma bool
	// UnsureHeader, if not empty, says that Name was taken from a first row that might be data. It is the
	// message to stop with if Name reads as a value of the column's number or date type.
	UnsureHeader string
}

// Computed is the Index of a column that a job adds.
const Computed = -1

// A SortColumn is one column of an order.
type SortColumn struct {
	Column
	Descending, NullsFirst bool
	// Native says that the order is that of the column's own Type.
	Native bool
}

// A Type is what a file declares a column to hold.
type Type uint8

// The types of columns.
const (
	Untyped Type = iota // text that may spell anything, as in CSV and JSON
	Text
	Integer // of any width or sign
	Decimal
	Float
	Instant // a date or a timestamp
	Boolean
)

// A Cell is the value of one column in one row.
type Cell struct {
	Kind  CellKind
	Scale int32
	Int   int64
	Text  string
}

// A CellKind says which fields of a Cell hold its value.
type CellKind uint8

// The kinds of cells.
const (
	NullCell    CellKind = iota
	TextCell             // Text, with quotes and escapes resolved
	LiteralCell          // Text: a JSON number, boolean, array or object as written, or a number too wide for Int
	DecimalCell          // Int divided by 10 to the power of Scale
	FloatCell            // the float64 whose bits are Int
	InstantCell          // Int seconds since 1970 in UTC, and Scale nanoseconds
	BooleanCell          // Int, 0 or 1
)
