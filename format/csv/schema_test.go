package csv

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

func TestColumnNames(t *testing.T) {
	table := mustOpen(t, Options{}, inputs(t, "Town ;id;ID; \"Pop\";2020\n")...)
	for name, want := range map[string]int{"town": 0, "id": 1, "ID": 2, " pop": 3, "2020": 4, "2": 1} {
		if got := columnsOf(t, table, name)[0]; got.Index != want || !got.DecimalComma || !strings.Contains(got.UnsureHeader, "--no-header") {
			t.Errorf("%q is %+v, want column %d", name, got, want)
		}
	}
	_, err := table.Column("Id")
	wantError(t, err, "column 2", "column 3")
	_, err = table.Column("6")
	wantError(t, err, "a.csv", `"Town "`, `"2020"`)

	if got := columnsOf(t, mustOpen(t, Options{Header: HeaderPresent}, inputs(t, "1,2\n")...), "2")[0]; got.UnsureHeader != "" || got.DecimalComma {
		t.Errorf("a declared header gives %+v", got)
	}
	_, err = mustOpen(t, Options{Header: HeaderAbsent}, inputs(t, "a,b\n")...).Column("a")
	wantError(t, err, "no header", "1 to 2")
}

func TestCells(t *testing.T) {
	table := mustOpen(t, Options{}, inputs(t, "a,b,c\n\"x\"\"y\",\"\"\"\",\"\"\n\"Big\" Joe,\"p,q\" ,9\" nail\n1,,\"l1\r\nl2\"\r\n")...)
	want := [][]string{{`x"y`, `"`, ""}, {`"Big" Joe`, "p,q", `9" nail`}, {"1", "", "l1\r\nl2"}}
	if got := valuesOf(t, table, mustRead(t, table)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if read, err := table.NewCellReader(columnsOf(t, table, "c"))([]format.Row{{Data: "1,2,3"}, {Data: "1,2"}}, make([]format.Cell, 2)); read != 1 || err == nil {
		t.Error("a short row has a third cell")
	}
}

func TestProject(t *testing.T) {
	text := func(s string) format.Cell { return format.Cell{Kind: format.TextCell, Text: s} }
	cells := [][]format.Cell{
		{text("a;\"b\""), {Kind: format.DecimalCell, Int: -35, Scale: 1}},
		{text("1.5,x"), {Kind: format.FloatCell, Int: int64(math.Float64bits(0.25))}},
		{{}, {}},
	}
	for input, want := range map[string]string{
		"k,v\r\n":      "k,\"sum, all\"\r\n\"a;\"\"b\"\"\",-3.5\r\n\"1.5,x\",0.25\r\n\"\",\r\n",
		"k;v\nx;1.5\n": "k;sum, all\n\"a;\"\"b\"\"\";-3.5\n1.5,x;0.25\n\"\";\n",
		"k;v\nx;1,5\n": "k;sum, all\n\"a;\"\"b\"\"\";-3,5\n1.5,x;0,25\n\"\";\n",
		"":             "k,\"sum, all\"\n\"a;\"\"b\"\"\",-3.5\n\"1.5,x\",0.25\n\"\",\n",
	} {
		table := mustOpen(t, Options{}, inputs(t, input)...)
		schema, newBuilder, err := table.Project(append(columnsOf(t, table, "k"), format.Column{Name: "sum, all", Index: format.Computed}))
		if err != nil {
			t.Fatal(err)
		}
		var rows []format.Row
		for _, row := range cells {
			data, err := newBuilder()([]byte("before"), row)
			if err != nil {
				t.Fatal(err)
			}
			rows = append(rows, format.Row{Data: string(data[len("before"):])})
		}
		if got := written(t, schema, rows); got != want || columnsOf(t, schema, "sum, all")[0].Index != 1 {
			t.Errorf("from %q: got %q, want %q", input, got, want)
		}
	}

	counts := NewSchema(Options{TSV: true, Header: HeaderAbsent}, "word", "count")
	schema, newBuilder, _ := counts.Project(columnsOf(t, counts, "word", "count"))
	data, _ := newBuilder()(nil, []format.Cell{text(`"a`), {Kind: format.DecimalCell, Int: 2}})
	if got := written(t, schema, []format.Row{{Data: string(data)}}); got != "\"a\t2\n" {
		t.Errorf("got %q", got)
	}
	_, err := newBuilder()(nil, []format.Cell{text("a\tb"), {}})
	wantError(t, err, "TSV cannot hold")
}

func TestJoin(t *testing.T) {
	for _, c := range []struct{ left, right, want string }{
		{"v,k\n\"a\",1\n", "k,v,w\n1,\"x\",y\n", "v,k,v_right,w\n\"a\",1,\"x\",y\n\"a\",1,,\n,1,\"x\",y\n"},
		{"k,v\n1,a\n", "p,k,q\nx,\"1\",\n", "k,v,p,q\n1,a,x,\n1,a,,\n\"1\",,x,\n"},
		{"k,v\n1,a\n", "k\n1\n", "k,v\n1,a\n1,a\n1,\n"},
		{"k,v\n1,a\n", "p;q;k\r\n1,5;\"x;y\";1,0\r\n", "k,v,p,q\n1,a,\"1,5\",\"x;y\"\n1,a,,\n\"1,0\",,\"1,5\",\"x;y\"\n"},
		{"", "p;k\nx;1\n", "k;p\n1;x\n"},
		{"v,k\na,1\n", "", "v,k\na,1\n"},
		{"", "", ""},
	} {
		paths := inputs(t, c.left, c.right)
		left, right := mustOpen(t, Options{}, paths[0]), mustOpen(t, Options{}, paths[1])
		schema, newJoiner, err := left.Join(right, columnsOf(t, left, "k"), columnsOf(t, right, "k"))
		if err != nil {
			t.Fatal(err)
		}
		sides := func(table format.Table) (rows []*format.Row) {
			for _, row := range mustRead(t, table) {
				rows = append(rows, &row)
			}
			return append(rows, nil)
		}
		var rows []format.Row
		join := newJoiner()
		for _, l := range sides(left) {
			for _, r := range sides(right) {
				if l == nil && r == nil {
					continue
				}
				data, err := join(nil, l, r)
				if err != nil {
					t.Fatal(err)
				}
				rows = append(rows, format.Row{Data: string(data)})
			}
		}
		if got := written(t, schema, rows); got != c.want {
			t.Errorf("%q with %q: got %q, want %q", c.left, c.right, got, c.want)
		}
	}
}

// Read as plain files, these parts would be ambiguous, lose their first row to the header, and lose a row of nulls.
func TestAFolderOfPartsIsReadAsWritten(t *testing.T) {
	f := NewSchema(Options{Delimiter: ';', Header: HeaderAbsent}, "a", "b").Format(nil)
	dir, parts := t.TempDir(), []string{"", "\ufeff1;2,5\n", "3;4,5\n;\n"}
	manifest := shards.Manifest{Version: shards.Version, Format: f.Name, Settings: f.Settings}
	write := func(name string, data []byte) {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for i, part := range parts {
		var hasher storage.Hasher
		_, _ = hasher.Write([]byte(part))
		manifest.Parts = append(manifest.Parts, shards.Part{Name: shards.PartName(i, f.Extension), Bytes: int64(len(part)), Checksum: hasher.Checksum()})
		write(manifest.Parts[i].Name, []byte(part))
	}
	data, _ := json.Marshal(manifest)
	write(shards.ManifestName, data)

	table := mustOpen(t, Options{}, dir)
	rows, err := readEveryWay(t, table, 10)
	if got := written(t, table, rows); err != nil || got != strings.Join(parts, "") || columnsOf(t, table, "2")[0].Index != 1 {
		t.Errorf("got %q, %v", got, err)
	}
	write(manifest.Parts[2].Name, []byte("3;4,6\n;\n"))
	_, err = readEveryWay(t, mustOpen(t, Options{}, dir), 0)
	wantError(t, err, "part-00002.csv", "checksum")
}
