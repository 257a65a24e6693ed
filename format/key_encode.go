package format

import (
	"fmt"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/date"
	"github.com/cleave/cleave/internal/number"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
)

// The first byte of a field's order bytes. A value's lies in leadLow to leadHigh, inverted or not, so
// nulls and misfits keep their places in either direction. Manifests store these bytes: see docs/keys.md.
const (
	leadNullFirst = 0x00
	leadLow       = 0x02 // before a text that is empty or starts this low
	leadHigh      = 0xFD // before a text that starts this high
	leadMisfit    = 0xFE
	leadNullLast  = 0xFF
)

// A spelling is one byte that, with the order bytes, gives the text: a number's scale or a date's layout.
// It is left out where the order bytes say it all.
const (
	spelledOut     = 0x3F // the text itself follows
	spelledComma   = 0x40
	spelledLiteral = 0x80
)

// An encoder belongs to one thread.
type encoder struct {
	key         *Key
	stride      int
	text, plain []byte
}

func (e *encoder) encode(keys *cleave.KeyBuffer, rows []Row, cells []Cell) error {
	fields := e.key.fields
	for row := range rows {
		for i := range fields {
			f, cell := &fields[i], &cells[row*e.stride+i]
			if f.kind == textKind && cell.Kind == TextCell && !f.Descending && !f.literals {
				keys.Order = appendText(keys.Order, cell.Text)
			} else if !e.appendField(keys, f, cell) {
				return located(e.key.where, rows[row].Place, f.misfit(cell))
			}
		}
		keys.End()
	}
	return nil
}

func (f *field) misfit(cell *Cell) error {
	return fmt.Errorf("column %s: %s is not %s; correct it, or use the key %s:text", f.Name, quoted(*cell), f.expected(), f.Name)
}

// appendField returns false for a misfit under a declared type.
func (e *encoder) appendField(key *cleave.KeyBuffer, f *field, cell *Cell) bool {
	if cell.Kind == NullCell {
		f.appendNull(key)
		return true
	}
	start, spelling, fits := len(key.Order), byte(0), true
	switch f.kind {
	case numberKind:
		key.Order, spelling, fits = e.appendNumber(key.Order, f, cell)
	case dateKind:
		key.Order, spelling, fits = e.appendDate(key.Order, f, cell)
	default:
		key.Order = appendText(key.Order, e.textOf(cell))
	}
	if !fits {
		if !f.Inferred {
			return false
		}
		key.Warnings[f.warning]++
		key.Order = sortkey.AppendString(append(key.Order, leadMisfit), e.textOf(cell))
		start, spelling = start+1, 0
	}
	if f.Descending {
		sortkey.Invert(key.Order[start:])
	}
	if key.WantSpelling && f.spelled && (f.kind != textKind || f.marksLiterals()) {
		key.Spelling = e.appendSpelling(key.Spelling, f, cell, spelling)
	}
	return true
}

func (f *field) appendNull(key *cleave.KeyBuffer) {
	if f.NullsFirst {
		key.Order = append(key.Order, leadNullFirst)
	} else {
		key.Order = append(key.Order, leadNullLast)
	}
	if key.WantSpelling && f.side != 0 {
		key.Spelling = append(key.Spelling, f.side)
	}
}

func (f *field) appendRow(dst []byte, data string) []byte {
	start := len(dst)
	dst = sortkey.AppendString(dst, data)
	if f.Descending {
		sortkey.Invert(dst[start:])
	}
	return dst
}

func (e *encoder) appendSpelling(dst []byte, f *field, cell *Cell, spelling byte) []byte {
	if cell.Kind == LiteralCell && f.marksLiterals() {
		dst = append(dst, spelling|spelledLiteral)
	} else {
		dst = append(dst, spelling)
	}
	if spelling == spelledOut {
		dst = sortkey.AppendString(dst, e.textOf(cell))
	}
	return dst
}

// textOf's result is valid until the next call.
func (e *encoder) textOf(cell *Cell) string {
	if cell.Kind <= LiteralCell {
		return cell.Text
	}
	return e.format(cell)
}

func (e *encoder) format(cell *Cell) string {
	e.text = AppendCell(e.text[:0], *cell)
	return view.String(e.text)
}

func appendText(dst []byte, text string) []byte {
	if text == "" || text[0] <= leadLow {
		dst = append(dst, leadLow)
	} else if text[0] >= leadHigh {
		dst = append(dst, leadHigh)
	}
	return sortkey.AppendString(dst, text)
}

// styleOf returns the style of a cell's text. Only a TextCell was written by people.
func styleOf(cell *Cell, style number.Style) number.Style {
	if cell.Kind == TextCell {
		return style
	}
	return number.Style{}
}

func (e *encoder) appendNumber(dst []byte, f *field, cell *Cell) (order []byte, spelling byte, fits bool) {
	if cell.Kind == DecimalCell && !f.spelled {
		return number.AppendScaledKey(dst, cell.Int, int(cell.Scale)), 0, true
	}
	text, style := e.textOf(cell), styleOf(cell, f.style)
	if n, ok := number.ParseShort(text); ok && style.Allows(n) {
		if spelling = byte(n.Scale); n.Comma {
			spelling |= spelledComma
		}
		return number.AppendScaledKey(dst, n.Units, int(n.Scale)), spelling, true
	}
	if n, ok := style.Parse(text, &e.plain); ok {
		return n.AppendKey(dst), spelledOut, true
	}
	return dst, 0, false
}

func (e *encoder) appendDate(dst []byte, f *field, cell *Cell) (order []byte, spelling byte, fits bool) {
	if cell.Kind == InstantCell {
		return date.Instant{Seconds: cell.Int, Nanos: cell.Scale}.AppendKey(dst), spelledOut, true
	}
	text := e.textOf(cell)
	if at, layout, ok := date.ParseISO(text); ok && f.iso {
		return at.AppendKey(dst), byte(layout), true
	}
	if at, ok := f.dates.Parse(text); ok {
		return at.AppendKey(dst), spelledOut, true
	}
	return dst, 0, false
}
