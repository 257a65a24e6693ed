package csv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/textscan/scantest"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// inputs writes the texts as a.csv, b.csv and so on.
func inputs(t testing.TB, texts ...string) []string {
	t.Helper()
	dir := t.TempDir()
	var paths []string
	for i, text := range texts {
		paths = append(paths, filepath.Join(dir, string(rune('a'+i))+".csv"))
		if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func mustOpen(t testing.TB, options Options, paths ...string) format.Table {
	t.Helper()
	table, err := Open(context.Background(), &storage.FS{}, options, paths...)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func keepRow(row format.Row) format.Row {
	row.Data = strings.Clone(row.Data)
	return row
}

func mustRead(t testing.TB, table format.Table) []format.Row {
	t.Helper()
	rows, err := scantest.ReadAll(table, source.Options{Files: &storage.FS{}}, keepRow)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// readEveryWay reads a table at each piece size up to most, on several threads, and divided into splits.
// All ways must give the same rows or the same error.
func readEveryWay(t testing.TB, table format.Table, most int) ([]format.Row, error) {
	t.Helper()
	options := source.Options{Files: &storage.FS{}}
	input, _ := table.Inspect(context.Background(), options.Files)
	want, wantErr := scantest.Read(table, input.Splits, options, keepRow)
	for size := 1; size <= most; size++ {
		options.PieceBytes, options.Threads, options.Lend = size, 1+size%3, size%2 == 0
		check := func(way string, got []format.Row, err error) {
			if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !slices.Equal(got, want) {
				t.Fatalf("%s of %d bytes give %v, %v; one piece gives %v, %v", way, size, got, err, want, wantErr)
			}
		}
		got, err := scantest.Read(table, input.Splits, options, keepRow)
		check("pieces", got, err)
		if options.PieceBytes = 7; wantErr == nil {
			splits, err := scantest.Divide(table.(source.Divider), input.Splits, int64(size), options)
			if err == nil {
				got, err = scantest.Read(table, splits, options, keepRow)
			}
			check("stretches", got, err)
		}
	}
	return want, wantErr
}

// written returns the file that holds the rows.
func written(t testing.TB, schema format.Schema, rows []format.Row) string {
	t.Helper()
	f := schema.Format(nil)
	out, err := f.NewEncoder()(slices.Clone(f.Header), rows)
	size := int64(len(f.Header))
	for i := range rows {
		size += f.Size(&rows[i])
	}
	if err != nil || size != int64(len(out)) {
		t.Fatalf("wrote %d bytes, and Size promised %d: %v", len(out), size, err)
	}
	return string(out)
}

func columnsOf(t testing.TB, schema format.Schema, names ...string) []format.Column {
	t.Helper()
	var columns []format.Column
	for _, name := range names {
		column, err := schema.Column(name)
		if err != nil {
			t.Fatal(err)
		}
		columns = append(columns, column)
	}
	return columns
}

// valuesOf returns every cell of the rows as text.
func valuesOf(t testing.TB, opened format.Table, rows []format.Row) [][]string {
	t.Helper()
	columns := opened.(*table).columns
	read, cells := opened.NewCellReader(columns), make([]format.Cell, len(rows)*len(columns))
	if _, err := read(rows, cells); err != nil {
		t.Fatal(err)
	}
	var all [][]string
	for i, row := range rows {
		var values []string
		for _, cell := range cells[i*len(columns):][:len(columns)] {
			if (cell.Kind == format.NullCell) != (cell.Text == "") {
				t.Fatalf("the row %q has the cell %+v", row.Data, cell)
			}
			values = append(values, strings.Clone(cell.Text))
		}
		all = append(all, values)
	}
	return all
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error %v lacks %q", err, part)
		}
	}
}
