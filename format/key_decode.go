package format

import (
	"bytes"
	"slices"
	"strings"

	"github.com/cleave/cleave/internal/date"
	"github.com/cleave/cleave/internal/number"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
)

func (k *Key) show(order string) []string {
	var shown []string
	for i := 0; i < len(k.fields) && order != ""; i++ {
		f := &k.fields[i]
		var d decoder
		var value Cell
		value, order = d.cutValue(f, order)
		text := string(AppendCell(nil, value))
		if value.Kind == NullCell {
			text = "null"
		} else if value.Kind == LiteralCell && f.style.Marks == number.GroupedComma {
			text = strings.Replace(text, ".", ",", 1) // so that it reads back as the same number
		}
		shown = append(shown, text)
	}
	return shown
}

// NewCellDecoder returns one thread's function that sets the first cells to those from which a key's order
// and spelling bytes were made. They are valid until its next call, and while those bytes are.
// It returns nil if the bytes do not hold them exactly, as when a declared type merges 0042 with 42.
func (k *Key) NewCellDecoder() func(order, spelling string, cells []Cell) {
	if slices.ContainsFunc(k.fields, func(f field) bool { return !f.exact() }) {
		return nil
	}
	d := new(decoder)
	return func(order, spelling string, cells []Cell) {
		d.text = d.text[:0]
		for i := range k.fields {
			f := &k.fields[i]
			misfit := order != "" && order[0] == leadMisfit
			cells[i], order = d.cutValue(f, order)
			switch {
			case cells[i].Kind == NullCell:
			case f.hasSpellings() && spelling != "":
				cells[i], spelling = d.respell(f, cells[i], misfit, spelling)
			default:
				cells[i] = d.retype(f.column, cells[i])
			}
		}
	}
}

func (f *field) exact() bool {
	switch {
	case f.kind == rowKind || f.side != 0:
		return false
	case f.column.Type != Untyped:
		return f.native() && f.column.Type != Float // which has two zeros
	}
	return f.spelled || f.kind == textKind && !f.literals
}

// A decoder's cells point into text, which it only ever extends.
type decoder struct{ text []byte }

func (d *decoder) since(start int) string { return view.String(d.text[start:]) }

// cutValue decodes one field: a number as a LiteralCell, and a misfit as a TextCell.
func (d *decoder) cutValue(f *field, order string) (value Cell, rest string) {
	var flip byte
	if f.Descending {
		flip = 0xFF
	}
	switch {
	case order == "":
		return Cell{}, ""
	case f.kind == rowKind:
		return d.cutText(order, flip)
	case order[0] == leadNullFirst || order[0] == leadNullLast:
		return Cell{}, order[1:]
	case order[0] == leadMisfit, f.kind == textKind && (order[0] == leadLow || order[0] == leadHigh):
		return d.cutText(order[1:], flip)
	case f.kind == textKind:
		return d.cutText(order, flip)
	case f.kind == dateKind:
		at, length := date.CutKey(order, flip)
		return instantCell(at), order[length:]
	}
	start, length := len(d.text), 0
	d.text, length = number.CutKey(d.text, order, flip)
	return Cell{Kind: LiteralCell, Text: d.since(start)}, order[length:]
}

func (d *decoder) cutText(key string, flip byte) (value Cell, rest string) {
	end := strings.IndexByte(key, flip) + 1
	if end > 0 && flip == 0 {
		text, rest, _ := sortkey.CutString(key)
		return Cell{Kind: TextCell, Text: text}, rest
	}
	if end == 0 { // cut short
		end = len(key)
	}
	start := len(d.text)
	d.text = append(d.text, key[:end]...)
	if flip != 0 {
		sortkey.Invert(d.text[start:])
	}
	d.text = append(d.text, 0)
	text, _, _ := sortkey.CutString(d.since(start))
	return Cell{Kind: TextCell, Text: text}, key[end:]
}

func (d *decoder) respell(f *field, value Cell, misfit bool, spelling string) (cell Cell, rest string) {
	code, rest, start := spelling[0]&^spelledLiteral, spelling[1:], len(d.text)
	cell = Cell{Kind: TextCell, Text: value.Text}
	switch {
	case misfit || f.kind == textKind:
	case code == spelledOut:
		cell, rest = d.cutText(rest, 0)
	case f.kind == dateKind:
		d.text = date.Layout(code).AppendText(d.text, date.Instant{Seconds: value.Int, Nanos: value.Scale})
		cell.Text = d.since(start)
	default:
		cell.Text = d.withScale(value.Text, int(code&^spelledComma))
		if code&spelledComma != 0 {
			d.text[start+bytes.IndexByte(d.text[start:], '.')] = ','
		}
	}
	if spelling[0]&spelledLiteral != 0 {
		cell.Kind = LiteralCell
	}
	return cell, rest
}

// withScale pads a number with zeros to scale digits after its point.
func (d *decoder) withScale(text string, scale int) string {
	start := len(d.text)
	d.text = append(d.text, text...)
	_, fraction, hasPoint := strings.Cut(text, ".")
	if !hasPoint && scale > 0 {
		d.text = append(d.text, '.')
	}
	for range scale - len(fraction) {
		d.text = append(d.text, '0')
	}
	return d.since(start)
}

// retype gives a decoded value the kind of cell that its column holds.
func (d *decoder) retype(column Column, value Cell) Cell {
	switch column.Type {
	case Boolean:
		if value.Text == "true" {
			return Cell{Kind: BooleanCell, Int: 1}
		}
		return Cell{Kind: BooleanCell}
	case Integer, Decimal:
		if !strings.Contains(value.Text, "e") {
			value.Text = d.withScale(value.Text, column.Scale)
		}
		if n, ok := number.ParseShort(value.Text); ok {
			return Cell{Kind: DecimalCell, Int: n.Units, Scale: n.Scale}
		}
	}
	return value
}
