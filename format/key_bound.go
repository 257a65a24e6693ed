package format

import (
	"fmt"
	"math"
	"time"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/date"
	"github.com/cleave/cleave/internal/number"
)

func (k *Key) bound(values cleave.Bound) ([]byte, error) {
	if len(values) > len(k.fields) {
		return nil, fmt.Errorf("%d values were given for a key of %d", len(values), len(k.fields))
	}
	key, e := cleave.KeyBuffer{Order: []byte{}, Warnings: map[string]int64{}}, encoder{key: k}
	for i, value := range values {
		f := &k.fields[i]
		cell, err := cellOf(value)
		if err != nil {
			return nil, err
		}
		if f.kind == rowKind {
			key.Order = f.appendRow(key.Order, e.textOf(&cell))
		} else if !e.appendTyped(&key, f, cell) {
			return nil, fmt.Errorf("%s is not %s, as the key %s needs", quoted(cell), f.expected(), f.Name)
		}
	}
	return key.Order, nil
}

// appendTyped encodes a value that a user gave, in the column's own manner or else in the standard one.
func (e *encoder) appendTyped(key *cleave.KeyBuffer, f *field, cell Cell) bool {
	holdsEmpty := f.kind == textKind && (f.literals || f.column.Type == Text)
	if cell.Kind == TextCell && cell.Text == "" && !holdsEmpty {
		cell = Cell{}
	}
	own := *f
	own.Inferred = false
	standard := own
	standard.style, standard.dates, standard.iso = number.Style{}, date.Evident, true
	return e.appendField(key, &own, &cell) || e.appendField(key, &standard, &cell) ||
		cell.Kind == TextCell && e.appendField(key, f, &cell)
}

func cellOf(value any) (Cell, error) {
	switch v := value.(type) {
	case nil:
		return Cell{}, nil
	case Cell:
		return v, nil
	case string:
		return Cell{Kind: TextCell, Text: v}, nil
	case bool, float32, int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64:
		return Cell{Kind: LiteralCell, Text: fmt.Sprint(v)}, nil
	case float64:
		return Cell{Kind: FloatCell, Int: int64(math.Float64bits(v))}, nil
	case time.Time:
		return instantCell(date.InstantOf(v)), nil
	}
	return Cell{}, fmt.Errorf("a %T cannot be the value of a column: use a string, number, time or nil", value)
}

func instantCell(at date.Instant) Cell {
	return Cell{Kind: InstantCell, Int: at.Seconds, Scale: at.Nanos}
}
