package table

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/view"
)

// A merger makes the output row of a group from its states.
type merger struct {
	*grouping
	count  int64
	totals []format.Sum
	best   [][]byte // of each pick

	encoding  cleave.KeyEncoding[format.Row]
	decodeKey func(order, spelling string, cells []format.Cell)
	build     format.RowBuilder
	cells     []format.Cell
	row       []byte
	arena     []byte // of the rows that were returned, which stay valid
}

// NewMerger implements cleave.Aggregator. The spare capacities keep threads off one another's cache lines.
func (g *grouping) NewMerger() cleave.Merger[format.Row] {
	return &merger{
		grouping: g, totals: make([]format.Sum, len(g.sums), len(g.sums)+2), best: make([][]byte, len(g.picks), len(g.picks)+4),
		encoding: g.key.Encoding(), decodeKey: g.key.NewCellDecoder(), build: g.newBuilder(), cells: make([]format.Cell, len(g.columns), len(g.columns)+4),
	}
}

func (m *merger) Merge(state string) error {
	r := reader(view.Bytes(state))
	m.count += int64(r.unsigned())
	for i := range m.totals {
		units, packed := r.signed(), r.unsigned()
		m.totals[i].AddTotal(units, int32(packed&(1<<scaleBits-1)), int64(packed>>scaleBits))
		if encoded := r.sized(); len(encoded) > 0 {
			var wide format.Sum
			if _, err := wide.CutState(encoded); err != nil {
				return err
			}
			m.totals[i].Merge(&wide)
		}
	}
	for i, best := range m.best {
		if pick := r.sized(); len(pick) > 0 && (len(best) == 0 || bytes.Compare(pick, best) < 0) {
			m.best[i] = append(best[:0], pick...)
		}
	}
	return nil
}

func (m *merger) Result(key string) (_ format.Row, err error) {
	order, spelling := m.encoding.Split(key)
	keys := len(m.encoding.Fields)
	if m.spelling < 0 {
		m.decodeKey(order, spelling, m.cells[:keys])
	} else {
		decodePick(m.best[m.spelling], m.cells[:keys])
	}
	for i, result := range m.results {
		cell := m.cells[keys+i:][:1]
		switch result.function {
		case Count:
			cell[0] = format.Cell{Kind: format.DecimalCell, Int: m.count}
		case Sum, Mean:
			cell[0] = result.cellOf(&m.totals[result.index])
		default:
			decodePick(m.best[result.index], cell)
		}
	}
	if m.row, err = m.build(m.row[:0], m.cells); err != nil {
		return format.Row{}, fmt.Errorf("the group %q: %w", m.encoding.Show(order), err)
	}
	m.count = 0
	clear(m.totals)
	for i := range m.best {
		m.best[i] = m.best[i][:0]
	}
	return rowOf(m.keep(m.row)), nil
}

func (m *merger) keep(data []byte) string {
	const arenaBytes = 16 << 10
	if len(data) > cap(m.arena)-len(m.arena) {
		m.arena = make([]byte, 0, max(len(data), arenaBytes))
	}
	m.arena = append(m.arena, data...)
	return view.String(m.arena[len(m.arena)-len(data):])
}

func (r result) cellOf(sum *format.Sum) format.Cell {
	if sum.Count() == 0 {
		return format.Cell{}
	} else if r.function == Mean {
		return floatCell(sum.Mean())
	} else if units, scale, ok := sum.Short(); ok && !r.float {
		return format.Cell{Kind: format.DecimalCell, Int: units, Scale: scale}
	}
	text := string(sum.AppendSum(nil))
	if last := text[len(text)-1]; r.float || last < '0' || last > '9' { // inf or NaN
		value, _ := strconv.ParseFloat(text, 64) // out of range, it is the infinity of that sign
		return floatCell(value)
	}
	return format.Cell{Kind: format.LiteralCell, Text: text}
}

func floatCell(value float64) format.Cell {
	return format.Cell{Kind: format.FloatCell, Int: int64(math.Float64bits(value))}
}
