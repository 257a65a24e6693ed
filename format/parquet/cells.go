package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
)

const (
	secondsPerDay = 24 * 60 * 60
	julianEpoch   = 2440588 // the Julian day of 1970-01-01
)

// A step passes one leaf, and sets a cell from it unless that is -1.
type step struct {
	*leaf
	cell     int
	same     bool // the step before was on the same leaf
	plainInt bool // the value is a cell's Int as it stands
}

// A cellReader is one thread's.
type cellReader struct {
	steps  []step
	width  int
	maker  cellMaker
	fields []field // of each row, the one that the step is at
}

// A field is where a row has a value, and ends. A null starts after its end.
type field struct{ start, end int }

func (s *schema) NewCellReader(columns []format.Column) format.CellReader {
	var steps []step
	for i := range s.leaves {
		first := len(steps)
		for cell, column := range columns {
			if column.Index == i {
				l := &s.leaves[i]
				exact := l.kind == kindInteger || l.kind == kindDecimal
				steps = append(steps, step{l, cell, len(steps) > first, exact && l.physical < spec.ByteArray && !l.unsigned})
			}
		}
		if len(steps) == first {
			steps = append(steps, step{leaf: &s.leaves[i], cell: -1})
		}
	}
	for len(steps) > 0 && steps[len(steps)-1].cell < 0 {
		steps = steps[:len(steps)-1]
	}
	for _, column := range columns {
		if _, err := s.leafOf(column); err != nil {
			return func([]format.Row, []format.Cell) (int, error) { return 0, err }
		}
	}
	return (&cellReader{steps: steps, width: len(columns)}).read
}

// read goes leaf by leaf, so that the loops over the rows are short and have no branch on a null.
func (r *cellReader) read(rows []format.Row, cells []format.Cell) (read int, err error) {
	r.maker.text, r.fields = r.maker.text[:0], slab.Resized(r.fields, len(rows))
	clear(r.fields)
	for i := range r.steps {
		step := &r.steps[i]
		if !step.same {
			if whole := step.advance(rows, r.fields); whole < len(rows) {
				rows, err = rows[:whole], errForeignRow
			}
		}
		if step.cell >= 0 && len(rows) > 0 {
			r.setCells(step, rows, cells[step.cell:])
		}
	}
	return len(rows), err
}

// advance moves each row to its next field, which is of this leaf. It returns how many rows have one.
func (l *leaf) advance(rows []format.Row, fields []field) int {
	maxDef, width, short := int(l.maxDef), l.width, l.hasHead() && l.maxRep == 0
	for i := range rows {
		data, f := rows[i].Data, &fields[i]
		switch at := f.end; {
		case short && uint(at) < uint(len(data)) && data[at] < 0x80:
			size := int(data[at]) - maxDef
			null := size >> 63
			if width != varying {
				size = width
			}
			f.start, f.end = at+1-null, at+1+size&^null
		case l.maxRep > 0:
			f.end = l.skip(data, at)
		default:
			def, value, end := l.entry(data, at)
			if f.start, f.end = end-len(value), end; def < l.maxDef {
				f.start++
			}
		}
		if f.end > len(data) {
			return i
		}
	}
	return len(rows)
}

// setCells sets every cell that is a row's width from the one before.
func (r *cellReader) setCells(step *step, rows []format.Row, cells []format.Cell) {
	fields, width := r.fields[:len(rows)], r.width
	switch {
	case step.kind == kindBytes:
		for i, f := range fields {
			cell, null := &cells[i*width], (f.end-f.start)>>63
			cell.Kind, cell.Scale, cell.Int, cell.Text = format.TextCell&^format.CellKind(null), 0, 0, rows[i].Data[f.start+null:f.end]
		}
	case step.plainInt:
		unused, scale := uint(64-8*step.width)&63, int32(step.scale)
		for i, f := range fields {
			// A null loads its own head, so that there is always something to load.
			cell, null := &cells[i*width], (f.end-f.start)>>63
			value := int64(view.Load(rows[i].Data[f.start+2*null:])<<unused) >> unused
			cell.Kind, cell.Scale, cell.Int, cell.Text = format.DecimalCell&^format.CellKind(null), scale&^int32(null), value&^int64(null), ""
		}
	default:
		for i, f := range fields {
			if cell := &cells[i*width]; f.start > f.end {
				*cell = format.Cell{}
			} else {
				r.maker.set(cell, &step.valueType, rows[i].Data[f.start:f.end])
			}
		}
	}
}

// A cellMaker turns values into cells. Those that need text point into its buffer.
type cellMaker struct {
	text []byte
	wide big.Int
}

func (m *cellMaker) set(cell *format.Cell, t *valueType, value string) {
	start, textKind := len(m.text), format.TextCell
	switch t.kind {
	case kindInteger, kindDecimal:
		if n, fits := t.integer(value); fits {
			*cell = format.Cell{Kind: format.DecimalCell, Int: n, Scale: int32(t.scale)}
			return
		} else if textKind = format.LiteralCell; t.unsigned {
			m.text = strconv.AppendUint(m.text, uint64(n), 10)
		} else {
			m.appendWide(value, t.scale)
		}
	case kindTimestamp:
		*cell = instantCell(signedOf(value), t.unit)
		return
	case kindFloat:
		f := floatOf(value)
		if t.width == 4 { // 0.1 is to stay 0.1
			f, _ = strconv.ParseFloat(view.String(strconv.AppendFloat(make([]byte, 0, 32), f, 'e', -1, 32)), 64)
		}
		*cell = format.Cell{Kind: format.FloatCell, Int: int64(math.Float64bits(f))}
		return
	case kindDate:
		*cell = format.Cell{Kind: format.InstantCell, Int: signedOf(value) * secondsPerDay}
		return
	case kindInt96:
		*cell = instantCell(signedOf(value[:8]), time.Nanosecond)
		cell.Int += (signedOf(value[8:]) - julianEpoch) * secondsPerDay
		return
	case kindBoolean:
		*cell = format.Cell{Kind: format.BooleanCell, Int: int64(value[0])}
		return
	case kindTime:
		m.appendTimeOfDay(time.Duration(signedOf(value))*t.unit, t.unit)
	case kindUUID:
		for _, part := range [...]string{value[:4], value[4:6], value[6:8], value[8:10], value[10:]} {
			m.text = append(hex.AppendEncode(m.text, view.Bytes(part)), '-')
		}
		m.text = m.text[:len(m.text)-1]
	default:
		*cell = format.Cell{Kind: format.TextCell, Text: value}
		return
	}
	*cell = format.Cell{Kind: textKind, Text: view.String(m.text[start:])}
}

// signedOf reads a little-endian number of 4 or 8 bytes.
func signedOf(value string) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(view.Bytes(value))))
	}
	return int64(binary.LittleEndian.Uint64(view.Bytes(value)))
}

// integer returns an integer or a decimal's unscaled value, and whether an int64 holds it.
func (t *valueType) integer(value string) (n int64, fits bool) {
	switch {
	case t.physical >= spec.ByteArray:
		n = int64(int8(signByte(view.Bytes(value))))
		for i := range len(value) {
			if n != n<<8>>8 {
				return 0, false
			}
			n = n<<8 | int64(value[i])
		}
		return n, true
	case t.unsigned && t.width == 4:
		return int64(uint32(signedOf(value))), true
	}
	n = signedOf(value)
	return n, n >= 0 || !t.unsigned
}

// appendWide spells a big-endian two's complement number with scale digits after the point.
func (m *cellMaker) appendWide(value string, scale int) {
	start := len(m.text)
	m.text = append(m.text, value...)
	negative := value[0] >= 0x80
	if negative {
		negate(m.text[start:])
	}
	m.wide.SetBytes(m.text[start:])
	if m.text = m.text[:start]; negative {
		m.text = append(m.text, '-')
		start++
	}
	m.text = m.wide.Append(m.text, 10)
	for len(m.text)-start <= scale {
		m.text = slices.Insert(m.text, start, '0')
	}
	if scale > 0 {
		m.text = slices.Insert(m.text, len(m.text)-scale, '.')
	}
}

// negate changes the sign of a big-endian two's complement number.
func negate(number []byte) {
	carry := 1
	for i := len(number) - 1; i >= 0; i-- {
		carry += int(^number[i])
		number[i], carry = byte(carry), carry>>8
	}
}

// floatOf reads a float of 2, 4 or 8 bytes.
func floatOf(value string) float64 {
	switch len(value) {
	case 8:
		return math.Float64frombits(uint64(signedOf(value)))
	case 4:
		return float64(math.Float32frombits(uint32(signedOf(value))))
	}
	half := int(value[0]) | int(value[1])<<8
	exponent, fraction := half>>10&31, float64(half&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	return math.Copysign(f, float64(int16(half)))
}

func instantCell(count int64, unit time.Duration) format.Cell {
	var seconds, nanos int64
	switch unit { // constant divisors are several times as fast
	case time.Millisecond:
		seconds, nanos = count/1e3, count%1e3*1e6
	case time.Microsecond:
		seconds, nanos = count/1e6, count%1e6*1e3
	default:
		seconds, nanos = count/1e9, count%1e9
	}
	if nanos < 0 {
		seconds, nanos = seconds-1, nanos+1e9
	}
	return format.Cell{Kind: format.InstantCell, Int: seconds, Scale: int32(nanos)}
}

// appendTimeOfDay writes all the digits of the unit, so that the text has the order of the times.
func (m *cellMaker) appendTimeOfDay(sinceMidnight, unit time.Duration) {
	layout := "15:04:05.000000000"
	for ; unit > time.Nanosecond; unit /= 1000 {
		layout = layout[:len(layout)-3]
	}
	start := len(m.text)
	m.text = time.Unix(0, int64(sinceMidnight)).UTC().AppendFormat(m.text, layout)
	if sinceMidnight == 24*time.Hour {
		copy(m.text[start:], endOfDayHour)
	}
}

const endOfDayHour = "24"
