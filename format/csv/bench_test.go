package csv

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/textscan/scantest"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// benchTexts returns about 8 MB each of a table of events, the same with every field quoted, and a wide table.
func benchTexts() map[string]string {
	random := rand.New(rand.NewPCG(1, 1))
	letters := func(most int) string { return strings.Repeat("e", 1+random.IntN(most)) }
	var events, quoted, wide strings.Builder
	for i := range 80_000 {
		row := []string{
			fmt.Sprint(1_000_000 + i), "2026-02-26 11:01:55", fmt.Sprintf("u%08x", random.Uint32()), "QA",
			fmt.Sprintf("%.2f", random.ExpFloat64()*60), "https://www.example.com/" + letters(40), letters(12),
		}
		if i == 0 {
			row = []string{"id", "ts", "user", "country", "amount", "url", "note"}
		} else if random.IntN(10) == 0 {
			row[6] += ", " + letters(8)
		}
		quoted.WriteString(`"` + strings.Join(row, `","`) + "\"\n")
		if strings.Contains(row[6], ",") {
			row[6] = `"` + row[6] + `"`
		}
		events.WriteString(strings.Join(row, ",") + "\n")
	}
	for range 5000 {
		for range 299 {
			wide.WriteString(letters(8) + ",")
		}
		wide.WriteString("e\n")
	}
	return map[string]string{"events": events.String(), "quoted": quoted.String(), "wide": wide.String()}
}

func benchFile(b *testing.B, text string) string {
	path := filepath.Join(b.TempDir(), "bench.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

func benchScan[T any](b *testing.B, src source.Source[T], emit func([]T) error) {
	options := source.Options{Files: &storage.FS{}, Threads: 1, Lend: true}
	input, err := src.Inspect(context.Background(), options.Files)
	rows := 0
	for err == nil && b.Loop() {
		err = scantest.Run(src, input.Splits, options, func() func([]T) error {
			return func(batch []T) error { rows += len(batch); return emit(batch) }
		})
	}
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(input.Bytes)
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(rows), "ns/row")
}

// BenchmarkTable reads from the page cache on one thread: the rows alone, and with two of their cells.
func BenchmarkTable(b *testing.B) {
	for name, text := range benchTexts() {
		table, err := Open(context.Background(), &storage.FS{}, Options{}, benchFile(b, text))
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name+"/rows", func(b *testing.B) { benchScan(b, table, func([]format.Row) error { return nil }) })
		columns := []format.Column{{Index: 2}, {Index: 4}}
		if name == "wide" {
			columns[1].Index = 250
		}
		scanner := format.NewCellScanner(table, columns)
		b.Run(name+"/cells", func(b *testing.B) {
			benchScan(b, table, func(batch []format.Row) error {
				return scanner.Scan(batch, func([]format.Row, []format.Cell) error { return nil })
			})
		})
	}
}

func BenchmarkStructs(b *testing.B) {
	type event struct {
		ID                       int64
		TS                       time.Time
		Amount                   float64
		User, Country, URL, Note string
	}
	benchScan(b, Read[event](Options{}, benchFile(b, benchTexts()["events"])), func([]event) error { return nil })
}
