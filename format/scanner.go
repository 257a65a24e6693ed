package format

import (
	"fmt"

	"github.com/cleave/cleave/internal/slab"
)

// scannedCells is how many cells a CellScanner holds at a time: few enough to stay in the first-level cache.
const scannedCells = 512

// A CellScanner takes batches of rows apart. It belongs to one thread.
type CellScanner struct {
	read  CellReader
	where func(Place) string // nil if the rows come from no table
	width int
	cells []Cell
}

// NewCellScanner returns a scanner of some columns of a source's rows.
func NewCellScanner(rows CellSource, columns []Column) *CellScanner {
	return &CellScanner{read: rows.NewCellReader(columns), where: rows.Where, width: len(columns)}
}

// Scan calls visit with one or more rows at a time, and their cells row after row, which are valid during the call.
// If a row cannot be read, those before it are visited, and the error names its place.
func (s *CellScanner) Scan(batch []Row, visit func(rows []Row, cells []Cell) error) error {
	step := max(scannedCells/max(s.width, 1), 1)
	for len(batch) > 0 {
		rows := batch[:min(step, len(batch))]
		s.cells = slab.Resized(s.cells, len(rows)*s.width)
		count, readErr := s.read(rows, s.cells)
		if count > 0 {
			if err := visit(rows[:count], s.cells[:count*s.width]); err != nil {
				return err
			}
		}
		if readErr != nil {
			return located(s.where, rows[count].Place, readErr)
		}
		batch = batch[count:]
	}
	return nil
}

func located(where func(Place) string, place Place, err error) error {
	if where == nil || place == 0 {
		return err
	}
	return fmt.Errorf("%s: %w", where(place), err)
}
