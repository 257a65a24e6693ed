package csv

import (
	"math/bits"
	"slices"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/view"
)

// A cellReader is one thread's.
type cellReader struct {
	dialect
	indexes []int
	// cellOf has, for each leading field, its cell or -1. It is nil if readNear cannot serve.
	cellOf []int
	bounds bounds
	buffer []byte // of the values that had quotes in them
}

func (s *schema) NewCellReader(columns []format.Column) format.CellReader {
	return newCellReader(s.dialect, indexesOf(columns)).read
}

func newCellReader(d dialect, indexes []int) *cellReader {
	r := &cellReader{dialect: d, indexes: indexes, bounds: newBounds(reach(indexes))}
	if distinct := slices.Compact(slices.Sorted(slices.Values(indexes))); len(distinct) == len(indexes) && reach(indexes) <= view.WindowBytes {
		for field := range reach(indexes) {
			r.cellOf = append(r.cellOf, slices.Index(indexes, field))
		}
	}
	return r
}

func (r *cellReader) read(rows []format.Row, cells []format.Cell) (int, error) {
	r.buffer = r.buffer[:0]
	width := len(r.indexes)
	for i, refused := 0, 0; i < len(rows); i++ {
		if r.cellOf != nil && refused <= 2+i/2 { // otherwise trying costs more than it saves
			if i, refused = i+r.readNear(rows[i:], cells[i*width:]), refused+1; i == len(rows) {
				break
			}
		}
		row := rows[i].Data
		if !r.split(row, r.bounds) {
			return i, errShortRow
		}
		for c, index := range r.indexes {
			setCell(&cells[i*width+c], r.value(r.bounds.field(row, index), &r.buffer))
		}
	}
	return len(rows), nil
}

// readNear reads rows for as long as the fields up to the last wanted one lie in the first window, and none
// starts with a quote. It returns how many. Its loop calls nothing, which makes it twice as fast as split.
func (r *cellReader) readNear(rows []format.Row, cells []format.Cell) int {
	pattern, width := uint64(r.delimiter)*everyByte, len(r.indexes)
	for i := range rows {
		row := rows[i].Data
		w := view.Window(row)
		if w == nil {
			return i
		}
		ends := uint64(^uint32(nonzero(word(w[:])^pattern) | nonzero(word(w[8:])^pattern)<<8 |
			nonzero(word(w[16:])^pattern)<<16 | nonzero(word(w[24:])^pattern)<<24))
		if len(row) > stretch && bits.OnesCount64(ends) < len(r.cellOf) {
			ends |= ^(nonzero(word(w[32:])^pattern) | nonzero(word(w[40:])^pattern)<<8 |
				nonzero(word(w[48:])^pattern)<<16 | nonzero(word(w[56:])^pattern)<<24) << stretch
		}
		rowEnd := uint64(1) << uint(len(row))
		ends = ends&(rowEnd-1) | rowEnd
		start := 0
		for _, c := range r.cellOf {
			if ends == 0 || w[start&63] == '"' {
				return i
			}
			end := bits.TrailingZeros64(ends)
			if c >= 0 {
				setCell(&cells[i*width+c], row[start:end])
			}
			start, ends = end+1, ends&(ends-1)
		}
	}
	return len(rows)
}

// setCell goes field by field: copying a whole Cell would wait for the stores that made it.
func setCell(cell *format.Cell, text string) {
	kind := format.TextCell
	if text == "" {
		kind = format.NullCell
	}
	cell.Kind, cell.Scale, cell.Int, cell.Text = kind, 0, 0, text
}
