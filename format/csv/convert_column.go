package csv

import (
	"unsafe"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/number"
)

// A column is one field of consecutive structs, and the cells to set it from. As in convert.go, the field
// has the type for which the conversion that gets it was made.
type column struct {
	first  unsafe.Pointer
	stride int
	cells  []format.Cell
	width  int // from cell to cell
}

func (c column) value(i int) unsafe.Pointer { return unsafe.Add(c.first, i*c.stride) }
func (c column) text(i int) string          { return c.cells[i*c.width].Text }

// parseColumn returns how many values it has set before an error.
func (v *conversion) parseColumn(c column, count int, parse parser) (int, error) {
	for i := 0; i < count; i++ {
		if v.parseUsual != nil {
			if i = v.parseUsual(c, i, count); i == count {
				break
			}
		}
		if err := parse(c.value(i), c.text(i)); err != nil {
			return i, err
		}
	}
	return count, nil
}

func takeStrings(c column, from, to int) int {
	for i := from; i < to; i++ {
		*(*string)(c.value(i)) = c.text(i)
	}
	return to
}

func parseShortIntegers[V cleave.Number](c column, from, to int) int {
	for i := from; i < to; i++ {
		n, ok := number.ParseShort(c.text(i))
		if !ok || n.Scale != 0 || int64(V(n.Units)) != n.Units || (V(n.Units) < 0) != (n.Units < 0) {
			return i
		}
		*(*V)(c.value(i)) = V(n.Units)
	}
	return to
}

func parseShortFloats(c column, from, to int) int {
	for i := from; i < to; i++ {
		n, ok := number.ParseShort(c.text(i))
		f, exact := n.Float()
		if !ok || n.Comma || !exact {
			return i
		}
		*(*float64)(c.value(i)) = f
	}
	return to
}
