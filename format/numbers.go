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

// A Term is what a cell adds to a sum. If it is Short, that is Units divided by 10 to the power of Scale.
type Term struct {
	Units int64
	Scale int32
	Kind  TermKind
}

// A TermKind says how a cell is added.
type TermKind uint8

// The kinds of terms.
const (
	OddTerm   TermKind = iota // left to an adder
	ShortTerm                 // a plainly written number
	NullTerm                  // adds nothing
)

// Terms sets each term from one of cells that are stride apart.
func (n *Numbers) Terms(terms []Term, cells []Cell, stride int) {
	style := n.key.fields[0].style
	for i := range terms {
		switch cell, term := &cells[i*stride], &terms[i]; cell.Kind {
		case TextCell, LiteralCell:
			short, ok := number.ParseShort(cell.Text)
			term.Units, term.Scale, term.Kind = short.Units, short.Scale, OddTerm
			if ok && styleOf(cell, style).Allows(short) {
				term.Kind = ShortTerm
			}
		case DecimalCell:
			term.Units, term.Scale, term.Kind = cell.Int, cell.Scale, ShortTerm
		case NullCell:
			term.Kind = NullTerm
		default:
			term.Kind = OddTerm
		}
	}
}

// NewAdder returns one thread's function that adds a cell of the column to a sum. It skips nulls and
// empty texts. Any other value that is no number is an error that names place.
func (n *Numbers) NewAdder() func(sum *Sum, cell *Cell, place Place) error {
	f, e := &n.key.fields[0], new(encoder)
	return func(sum *Sum, cell *Cell, place Place) error {
		var terms [1]Term
		if n.Terms(terms[:], []Cell{*cell}, 1); terms[0].Kind == ShortTerm {
			sum.AddScaled(terms[0].Units, terms[0].Scale)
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
