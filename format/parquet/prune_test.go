package parquet_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/parquet"
	"github.com/cleave/cleave/internal/textscan/scantest"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

func columnsOf(table format.Table, names ...string) (columns []format.Column) {
	for _, name := range names {
		columns = append(columns, must(table.Column(name)))
	}
	return columns
}

// showCells returns each row's place and cells.
func showCells(rows format.CellSource, columns []format.Column, options source.Options) (shown []string, _ error) {
	all, err := scantest.ReadAll(rows, options, func(row format.Row) format.Row {
		return format.Row{Place: row.Place, Data: strings.Clone(row.Data)}
	})
	read, cells := rows.NewCellReader(columns), make([]format.Cell, len(columns))
	for _, row := range all {
		must(read([]format.Row{row}, cells))
		shown = append(shown, fmt.Sprint(rows.Where(row.Place), cells))
	}
	return shown, err
}

func TestPrunedRowsHaveTheSameCells(t *testing.T) {
	table := open(t, save(t, encode(parquet.Format[order](), randomOrders(3000), 1, 1<<20)), write(t, parquet.Format[order]()))
	for _, names := range [][]string{{"id"}, {"gift.code", "2"}, {"note", "price", "note", "hash"}} {
		columns := columnsOf(table, names...)
		pruned, want := format.Prune(table, columns), must(showCells(table, columns, roomy()))
		for _, options := range []source.Options{roomy(), cramped()} {
			if got := must(showCells(pruned, columns, options)); len(got) != 3000 || !slices.Equal(got, want) {
				t.Errorf("%v: the cells differ", names)
			}
		}
		if part, whole := must(pruned.Inspect(t.Context(), nil)), must(table.Inspect(t.Context(), nil)); part.Bytes >= whole.Bytes {
			t.Errorf("%v take %d bytes of %d", names, part.Bytes, whole.Bytes)
		}
		_, err := pruned.NewCellReader(columnsOf(table, "at"))(make([]format.Row, 1), make([]format.Cell, 1))
		wantError(t, err, `"at"`)
	}
}

func TestPruningFollowsEachFilesColumns(t *testing.T) {
	type first struct{ A, B, C int32 }
	type second struct {
		C *int32
		A int32
		B int32
	}
	// There are so many files that the last ones' footers are not kept.
	paths := slices.Repeat([]string{write(t, parquet.Format[first](), first{1, 2, 3}), write(t, parquet.Format[second](), second{nil, 4, 5})}, 100)
	table := open(t, paths...)
	columns := columnsOf(table, "C", "B")
	got := must(showCells(format.Prune(table, columns), columns, roomy()))
	if want := must(showCells(table, columns, roomy())); len(got) != len(paths) || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPrunedColumnsAreNotRead(t *testing.T) {
	type note struct {
		ID   int64
		Text string
	}
	path := write(t, parquet.Format[note](), note{1, "a"}, note{2, "middling"}, note{3, "z"})
	must(0, os.WriteFile(path, bytes.Replace(must(os.ReadFile(path)), []byte("middling"), []byte("muddling"), 1), 0o600))
	table := open(t, path)
	columns := columnsOf(table, "ID")
	_, err := showCells(table, columns, roomy())
	wantError(t, err, "Text", "checksum")
	if got, err := showCells(format.Prune(table, columns), columns, roomy()); err != nil || len(got) != 3 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRemoteColumnsFarApartAreFetchedAlone(t *testing.T) {
	type wide struct {
		First int64
		Noise []byte
		Last  int64
	}
	rows := make([]wide, 100)
	for i := range rows {
		rows[i] = wide{int64(i), make([]byte, 30_000), int64(-i)}
		must(rand.NewChaCha8([32]byte{byte(i)}).Read(rows[i].Noise))
	}
	store := &oneObject{data: encode(parquet.Format[wide](), rows, 1, 1<<30)}
	table := must(parquet.Open(t.Context(), &storage.FS{Remotes: map[string]storage.Remote{"mem": store}}, "mem://bucket/a.parquet"))
	columns := columnsOf(table, "First", "Last")
	got := must(showCells(format.Prune(table, columns), columns, roomy()))
	if gets := store.gets.Load(); gets != 3 {
		t.Errorf("%d requests, want one for the footer and one for each column", gets)
	}
	if !slices.Equal(got, must(showCells(table, columns, roomy()))) {
		t.Error("the cells differ")
	}
}
