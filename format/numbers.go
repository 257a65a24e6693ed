package format

import (
	"context"
	"fmt"

	"github.com/cleave/cleave/internal/number"
)

// A Sum adds decimal numbers exactly, in any order with the same result. Its zero value is the sum of none.
type Sum = number.Sum

// Numbers is a column whose values are to be added.
type Numbers struct {
	Column Column
	key    *Key
}

// ResolveNumbers finds a column and how it writes numbers, as ResolveKey does for COLUMN:num.
// The column may be given as COLUMN:num=FORMAT.
func ResolveNumbers(ctx context.Context, table Table, column string) (*Numbers, error) {
	spec, err := ParseKeySpec(column)
	if err != nil || spec.Type != NumberKey {
		spec = KeySpec{Column: column, Type: NumberKey}
	}
	key, err := ResolveKey(ctx, table, spec)
	if err != nil {
		return nil, err
	}
	return &Numbers{Column: key.fields[0].column, key: key}, nil
}

// Notes says what was found out from the data, as Key.Notes does.
func (n *Numbers) Notes() []string { return n.key.Notes() }

// Short returns a plainly written number as units divided by 10 to the power of scale.
// If it returns false, the cell is left to an adder.
func (n *Numbers) Short(cell *Cell) (units int64, scale int32, ok bool) {
	switch cell.Kind {
	case DecimalCell:
		return cell.Int, cell.Scale, true
	case TextCell, LiteralCell:
		short, ok := number.ParseShort(cell.Text)
		return short.Units, short.Scale, ok && styleOf(cell, n.key.fields[0].style).Allows(short)
	}
	return 0, 0, false
}

// NewAdder returns one thread's function that adds a cell of the column to a sum. It skips nulls and
// empty texts. Any other value that is no number is an error that names place.
func (n *Numbers) NewAdder() func(sum *Sum, cell *Cell, place Place) error {
	f, e := &n.key.fields[0], new(encoder)
	return func(sum *Sum, cell *Cell, place Place) error {
		if units, scale, ok := n.Short(cell); ok {
			sum.AddScaled(units, scale)
			return nil
		}
		text, style := e.textOf(cell), styleOf(cell, f.style)
		if text == "" || cell.Kind == NullCell {
			return nil
		}
		parsed, ok := style.Parse(text, &e.plain)
		if !ok {
			return located(n.key.where, place, fmt.Errorf("column %s: %s is not %s; correct it or leave it empty", f.Name, quoted(*cell), f.expected()))
		}
		if err := sum.Add(parsed); err != nil {
			return located(n.key.where, place, fmt.Errorf("column %s: %s cannot be added: %w", f.Name, quoted(*cell), err))
		}
		return nil
	}
}
