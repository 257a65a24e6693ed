package format

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cleave/cleave/internal/date"
	"github.com/cleave/cleave/internal/number"
)

const (
	// sampleValues is how many values of a column decide its type.
	sampleValues = 10_000
	// sampleBytes is how far the search for them goes. A pipe must hold that much in memory.
	sampleBytes = 32 << 20
	// longestSampled bounds the work on one value. A longer one counts by its start.
	longestSampled = 1 << 10
)

// A sample is the first values of a column that are not empty.
type sample struct {
	texts   []string
	numbers int  // cells that are numbers by their kind, whatever the texts' style
	count   int  // of all
	partial bool // the table has more rows
}

func sampleColumns(ctx context.Context, table Table, columns []Column) ([]sample, error) {
	samples := make([]sample, len(columns))
	if len(columns) == 0 {
		return samples, nil
	}
	scanner, size := NewCellScanner(table, columns), 0
	errEnough := errors.New("enough")
	var rowErr error
	err := table.Head(ctx, func(batch []Row) bool {
		rowErr = scanner.Scan(batch, func(rows []Row, cells []Cell) error {
			for row := range rows {
				for i := range samples {
					samples[i].add(cells[row*len(samples)+i])
				}
				size += len(rows[row].Data) + 1
				if size >= sampleBytes || !slices.ContainsFunc(samples, func(s sample) bool { return s.count < sampleValues }) {
					return errEnough
				}
			}
			return nil
		})
		return rowErr == nil
	})
	partial := errors.Is(rowErr, errEnough)
	if rowErr != nil && !partial {
		return nil, rowErr
	}
	for i := range samples {
		samples[i].partial = partial
	}
	return samples, err
}

func (s *sample) add(cell Cell) {
	if s.count == sampleValues {
		return
	}
	cell.Text = cell.Text[:min(len(cell.Text), longestSampled)]
	text := string(AppendCell(nil, cell))
	if text == "" {
		return
	}
	s.count++
	if _, isNumber := number.Parse(text); isNumber && cell.Kind != TextCell {
		s.numbers++
	} else {
		s.texts = append(s.texts, text)
	}
}

// A reading is a type and format for a column.
type reading struct {
	keyType, format string
	fits            int
	doubt           error // if another format fits as well
}

func (s *sample) asNumbers(name string, column Column) reading {
	guess := number.GuessStyle(s.texts, column.DecimalComma)
	r := reading{keyType: NumberKey, format: guess.Style.String(), fits: guess.Fits + s.numbers}
	if guess.Doubt != "" {
		r.doubt = fmt.Errorf("column %s: the point in %q may mark decimals or thousands; say which with %s:num=%s or %s:num=%s",
			name, guess.Doubt, name, guess.Style.WithMarks(number.Point).Example(), name, guess.Style.WithMarks(number.GroupedComma).Example())
	}
	return r
}

func (s *sample) asDates(name string) reading {
	guess := date.GuessFormat(s.texts)
	r := reading{keyType: DateKey, format: string(guess.Format), fits: guess.Fits}
	if guess.Doubt != "" {
		r.doubt = fmt.Errorf("column %[1]s: day and month cannot be told apart in dates such as %[2]q; declare the format: "+
			"%[1]s:date=%[3]s for dates%[4]s, %[1]s:date=%[5]s for dates%[6]s, or a pattern such as %[1]s:date=%%d/%%m/%%Y",
			name, guess.Doubt, guess.Format, dateOrders[guess.Format], guess.Rival, dateOrders[guess.Rival])
	}
	return r
}

// infer returns the reading that fits more than half of the values, or else text.
func (s *sample) infer(name string, column Column) reading {
	// Of values yet to come, numbers are the safe guess: if they are text, they still sort as text.
	if r := s.asNumbers(name, column); 2*r.fits > s.count || s.count == 0 && s.partial {
		return r
	}
	if r := s.asDates(name); 2*r.fits > s.count {
		return r
	}
	return reading{keyType: TextKey}
}
