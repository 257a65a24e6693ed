package csv

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cleave/cleave/format"
)

// The rows are of all lengths around a window's, and lie at all offsets of a page.
func TestCellsOfSomeColumnsAreThoseThatWereWritten(t *testing.T) {
	const width = 6
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "bb", "-", "é", "0123456789", "0123456789", "x", "y", "z", ",", `"`}
	for range 200 {
		s := NewSchema(Options{}).(*schema)
		usable := pieces[:len(pieces)-random.IntN(3)]
		var text []byte
		var values [][width]string
		var ends []int
		for range 100 {
			var row [width]string
			for i := range row {
				for range random.IntN(5) {
					row[i] += usable[random.IntN(len(usable))]
				}
				text, _ = s.appendValue(append(text, ","[:min(i, 1)]...), row[i])
			}
			values, ends = append(values, row), append(ends, len(text))
		}
		all, start := strings.Clone(string(text)), 0
		var rows []format.Row
		for _, end := range ends {
			rows, start = append(rows, format.Row{Data: all[start:end]}), end
		}
		columns := make([]format.Column, 1+random.IntN(3))
		for i := range columns {
			columns[i].Index = random.IntN(width)
		}
		cells := make([]format.Cell, len(rows)*len(columns))
		if _, err := s.NewCellReader(columns)(rows, cells); err != nil {
			t.Fatal(err)
		}
		for i, cell := range cells {
			row, index := i/len(columns), columns[i%len(columns)].Index
			if want := values[row][index]; cell.Text != want || (cell.Kind == format.NullCell) != (want == "") {
				t.Fatalf("field %d of %q is %+v", index, rows[row].Data, cell)
			}
		}
	}
}

func TestNoSpecialValueIsOverlooked(t *testing.T) {
	for _, d := range []dialect{{delimiter: ',', quotes: true}, {delimiter: '\t'}, {delimiter: '|', quotes: true}} {
		for length := 1; length < 20; length++ {
			for at := range length {
				for c := range 256 {
					value := bytes.Repeat([]byte{"x\xff\x80"[length%3]}, length)
					if value[at] = byte(c); d.isSpecial(string(value)) && !d.maybeSpecial(string(value)) {
						t.Fatalf("%q is overlooked", value)
					}
				}
			}
		}
	}
}
