package format

import (
	"fmt"

	"github.com/cleave/cleave/internal/date"
	"github.com/cleave/cleave/internal/number"
	"github.com/cleave/cleave/shards"
)

type keyKind uint8

const (
	textKind keyKind = iota
	numberKind
	dateKind
	rowKind
)

// A field is one column of a key, with all that reading it takes.
type field struct {
	shards.KeyField
	column Column
	kind   keyKind
	style  number.Style
	dates  date.Format

	iso      bool   // date.ParseISO agrees with dates
	spelled  bool   // two spellings of a value are two keys
	literals bool   // the schema is a LiteralSchema
	side     byte   // in a join, the spelling of this side's nulls; otherwise 0
	warning  string // for a misfit
}

func newField(recorded shards.KeyField, column Column) (field, error) {
	f := field{KeyField: recorded, column: column, spelled: recorded.Inferred}
	var err error
	switch recorded.Type {
	case TextKey:
		f.kind = textKind
	case RowKey:
		f.kind = rowKind
	case NumberKey:
		f.kind = numberKind
		f.style, err = number.ParseStyle(recorded.Format)
	case DateKey:
		f.kind = dateKind
		f.dates, err = date.ParseFormat(recorded.Format)
		f.iso = !f.dates.IsPattern()
	default:
		err = fmt.Errorf("%q is no type of a column: use text, num or date", recorded.Type)
	}
	f.warning = fmt.Sprintf("%s is read as %s; values that do not fit sort after those that do", f.label(), f.reading())
	return f, err
}

func (s KeySpec) keyField() shards.KeyField {
	return shards.KeyField{Name: s.Column, Type: s.Type, Format: s.Format, Descending: s.Descending, NullsFirst: s.NullsFirst}
}

// keyTypeOf returns the key type that a file's own type calls for, or "".
func keyTypeOf(t Type) string {
	switch t {
	case Text, Boolean:
		return TextKey
	case Integer, Decimal, Float:
		return NumberKey
	case Instant:
		return DateKey
	}
	return ""
}

func (f *field) native() bool { return keyTypeOf(f.column.Type) == f.Type }

// marksLiterals reports whether spellings tell 42 from "42". In a join they must match.
func (f *field) marksLiterals() bool { return f.spelled && f.literals && f.side == 0 }

func (f *field) hasSpellings() bool {
	return f.side != 0 || f.marksLiterals() || f.spelled && (f.kind == numberKind || f.kind == dateKind)
}

// label names the field in a sentence.
func (f *field) label() string {
	if position, ok := number.ParseShort(f.Name); ok && position.Scale == 0 {
		return "column " + f.Name
	}
	return f.Name
}

// reading completes "is read as".
func (f *field) reading() string {
	switch f.kind {
	case numberKind:
		return "numbers" + f.manner()
	case dateKind:
		return "dates" + f.manner()
	}
	return "text"
}

// expected completes "is not".
func (f *field) expected() string {
	if f.kind == dateKind {
		return "a date" + f.manner()
	}
	return "a number" + f.manner()
}

func (f *field) manner() string {
	switch {
	case f.kind == numberKind && f.style != number.Style{}:
		return " like " + f.style.String()
	case f.dates.IsPattern():
		return " like " + string(f.dates)
	}
	return dateOrders[f.dates]
}

var dateOrders = map[date.Format]string{
	date.DayFirst:   " with the day first",
	date.MonthFirst: " with the month first",
	date.YearFirst:  " with the year first",
}

// quoted shows a cell in a message, cut if it is long.
func quoted(cell Cell) string {
	const longest = 60
	text := AppendCell(nil, cell)
	if len(text) > longest {
		return fmt.Sprintf("%q...", text[:longest])
	}
	return fmt.Sprintf("%q", text)
}
