package format_test

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/csv"
	"github.com/cleave/cleave/format/jsonl"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open makes a table whose column k holds values, which are parted by |. The separator "" means JSON.
func open(t *testing.T, separator, values string) format.Table {
	path, text := filepath.Join(t.TempDir(), "in"), ""
	rows := strings.Split(values, "|")
	if separator == "" {
		text = `{"k":` + strings.Join(rows, "}\n"+`{"k":`) + "}\n"
	} else {
		text = "n" + separator + "k\nx" + separator + `"` + strings.Join(rows, "\"\nx"+separator+`"`) + "\"\n"
	}
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, separator+`""`, cmp.Or(separator, `""`))), 0o600); err != nil {
		t.Fatal(err)
	}
	if separator == "" {
		return must(jsonl.Open(t.Context(), new(storage.FS), path))
	}
	return must(csv.Open(t.Context(), new(storage.FS), csv.Options{}, path))
}

type keyed struct {
	cell            format.Cell
	order, spelling string
}

func encodeAll(t *testing.T, table format.Table, key *format.Key) (rows []keyed, warnings map[string]int64, err error) {
	encode, read, cells := key.Encoding().NewEncoder(), table.NewCellReader(key.Columns()), make([]format.Cell, 1)
	warnings = map[string]int64{}
	headErr := table.Head(t.Context(), func(batch []format.Row) bool {
		for _, row := range batch {
			buffer := cleave.KeyBuffer{WantSpelling: true, Warnings: warnings}
			_, err = read([]format.Row{row}, cells)
			if err = cmp.Or(encode(&buffer, []format.Row{row}), err); err != nil {
				return false
			}
			order, spelling := sortkey.CutTail(buffer.Take()[0])
			cells[0].Text = strings.Clone(cells[0].Text)
			rows = append(rows, keyed{cells[0], order, spelling})
		}
		return true
	})
	return rows, warnings, cmp.Or(err, headErr)
}

func resolve(t *testing.T, table format.Table, spec string) (*format.Key, error) {
	return format.ResolveKey(t.Context(), table, must(format.ParseKeySpec(spec)))
}

func TestOrder(t *testing.T) {
	for _, c := range []struct{ separator, spec, ascending string }{
		{",", "k", "-inf|-1|4|7.50|1e1| 11 |+12|0042|7300000000000000001|7300000000000000003|18446744073709551615|inf|NaN|NA|X9|"},
		{",", "k:desc", "10|9|0.5|-2|-10|X9|NA|"},
		{",", "k:desc:nullsfirst", "|b|ab|a|\x01"},
		{",", "k:text", "10|9|\xff|"},
		{",", "k", "999|1,234|1,234.5|1,23,456"},
		{",", "k", "($1,000)|-$7|$5|$10.50|$1,200"},
		{",", "k", "5%|10.5 %"},
		{";", "k", "-3,5|3,25|3,50|10|999|1.234|1.234,5"},
		{";", "k", "2.5|3,5|10"},
		{",", "k", "2026-01-02|2026-01-02T03:00:00+02:00|2026-01-02 02:00:00|2026-01-02T02:00:00.50Z|2026/1/3|4 Jan 2026|soon"},
		{",", "k", "2/1/2026|13/1/2026|1/2/2026"},
		{",", "k", "1/2/2026|1/13/2026|2/1/2026"},
		{",", "k", "02.01.2026|01.02.2026"},
		{",", "k:date=%H:%M %d/%m/%Y:desc", "09:00 01/02/2026|10:00 02/01/2026"},
		{"", "k", `""|"elm"|"oak"|true|null`},
		{"", "k", `-1|"2"|2.50|1e1|""|null`},
	} {
		t.Run(c.spec+" "+c.ascending, func(t *testing.T) {
			table := open(t, c.separator, c.ascending)
			key := must(resolve(t, table, c.spec))
			rows, _, err := encodeAll(t, table, key)
			recorded, _, _ := encodeAll(t, table, must(format.KeyOf(table, key.Fields())))
			if err != nil || len(rows) != strings.Count(c.ascending, "|")+1 || !slices.Equal(rows, recorded) {
				t.Fatalf("got %#v and %v; the manifest's key gives %#v", rows, err, recorded)
			}
			encoding, decode, cells := key.Encoding(), key.NewCellDecoder(), make([]format.Cell, 1)
			for i, row := range rows {
				if i > 0 && (rows[i-1].order >= row.order || strings.HasPrefix(row.order, rows[i-1].order)) {
					t.Errorf("%q does not sort after %q", row.cell.Text, rows[i-1].cell.Text)
				}
				if decode != nil {
					if decode(row.order, row.spelling, cells); cells[0] != row.cell {
						t.Errorf("%v decodes as %v", row.cell, cells[0])
					}
				}
				for n := range len(row.order) {
					encoding.Show(row.order[:n]) // must not panic
				}
				for _, typed := range []string{row.cell.Text, encoding.Show(row.order)[0]} {
					if bound, err := encoding.Bound(cleave.Bound{typed}); row.cell.Text != "" && string(bound) != row.order {
						t.Errorf("the bound %q is %x, %v; want %x", typed, bound, err, row.order)
					}
				}
			}
		})
	}
}

// Manifests hold these bytes, so they must never change.
func TestGoldenBytes(t *testing.T) {
	table := open(t, "", "null")
	for _, c := range []struct {
		spec  string
		value any
		want  string
	}{
		{"k:text", "oak", "6f616b00"}, {"k:text", "", "0200"}, {"k:text", "\xff\x00", "fdff010100"}, {"k:text:desc", "a", "9eff"},
		{"k:text", nil, "ff"}, {"k:num:nullsfirst", nil, "00"}, {"k:num", "-0.0", "80"}, {"k:num", 42, "ac54"}, {"k:num", -42, "53ab"},
		{"k:num", "8.810", "abb114"}, {"k:num", 8.81, "abb114"}, {"k:num", format.Cell{Kind: format.DecimalCell, Int: 88100, Scale: 4}, "abb114"},
		{"k:num", "1e100", "faad151414"}, {"k:num", "1e-51", "81539b14"}, {"k:num", math.Inf(-1), "04"}, {"k:num", "inf", "fb"}, {"k:num", "NaN", "fc"},
		{"k:date", "1970-01-01", "4000000000"}, {"k:date", time.Unix(1, 2), "400000000300000002"},
	} {
		got, err := must(resolve(t, table, c.spec)).Encoding().Bound(cleave.Bound{c.value})
		if fmt.Sprintf("%x", got) != c.want {
			t.Errorf("%s of %v: got %x, %v; want %s", c.spec, c.value, got, err, c.want)
		}
	}
}

func TestDistinctKeys(t *testing.T) {
	for _, c := range []struct {
		separator, spec, values string
		want                    int
	}{
		{",", "k:num", "-0.0|0|0.00|-2", 2}, {",", "k", "0042|42|007|42|42.0", 4}, {"", "k", `42|"42"|42`, 2},
		{",", "k", "2026-01-02|2026-01-02 00:00:00|2026-01-02T00:00:00|2026/1/2", 4},
	} {
		table, distinct := open(t, c.separator, c.values), map[string]bool{}
		rows, _, err := encodeAll(t, table, must(resolve(t, table, c.spec)))
		for _, row := range rows {
			distinct[row.order+row.spelling] = true
		}
		if len(distinct) != c.want {
			t.Errorf("%s of %s: got %d keys and %v, want %d", c.spec, c.values, len(distinct), err, c.want)
		}
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestLateMisfits(t *testing.T) {
	table := open(t, ",", strings.Repeat("7|", 10_000)+strings.Repeat("X9|", 20_000)+"8")
	key := must(resolve(t, table, "K"))
	_, warnings, err := encodeAll(t, table, key)
	if err != nil || warnings["k is read as numbers; values that do not fit sort after those that do"] != 20_000 ||
		!slices.Equal(key.Notes(), []string{"k is read as numbers"}) {
		t.Errorf("got %v, %v and %q", err, warnings, key.Notes())
	}
	_, _, err = encodeAll(t, table, must(resolve(t, table, "k:num")))
	wantError(t, err, `line 10002: column k: "X9" is not a number`)
}

func TestDoubts(t *testing.T) {
	_, err := resolve(t, open(t, ",", "1/2/2026|3/4/2026"), "k")
	wantError(t, err, "k:date=dmy")
	_, err = resolve(t, open(t, ";", "1.250|980"), "k")
	wantError(t, err, "k:num=1.234,5")
	_, err = resolve(t, open(t, ",", "1"), "k:int")
	wantError(t, err, `":int" was meant as an option`)
}

func TestParseKeySpec(t *testing.T) {
	for text, want := range map[string]format.KeySpec{
		"dc:title":            {Column: "dc:title"},
		"a:desc:text":         {Column: "a:desc", Type: "text"},
		"2:num:nullsfirst":    {Column: "2", Type: "num", NullsFirst: true},
		"t:0:date=%H:%M:desc": {Column: "t:0", Type: "date", Format: "%H:%M", Descending: true},
	} {
		if got, err := format.ParseKeySpec(text); got != want || got.String() != text {
			t.Errorf("%s: got %#v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", ":num", "t:date=DD/MM", "t:date=%Q", "n:num=12"} {
		if got, err := format.ParseKeySpec(text); err == nil {
			t.Errorf("%q reads as %#v", text, got)
		}
	}
}

func TestJoinKeys(t *testing.T) {
	for _, c := range []struct {
		left, spec, right string // the right side is JSON
		matches           int
	}{
		{"||x", "k", `null|null|"x"`, 1}, {"042|42|7", "k", `42|"7"`, 2}, {"042|42|7", "k:num", `42.0|"7"`, 3},
		{"1|2|a", "k", `"a"|"b"|1`, 2}, {"1/2/2026", "k", `"1/2/2026"`, 1}, {"13/1/2026", "k:date", `"2026-01-13"`, 1},
	} {
		left, right := open(t, ",", c.left), open(t, "", c.right)
		leftKey, rightKey, err := format.ResolveJoinKeys(t.Context(), left, right,
			[]format.KeySpec{must(format.ParseKeySpec(c.spec))}, []format.KeySpec{{Column: "k"}})
		if err != nil {
			t.Fatal(err)
		}
		lefts, _, _ := encodeAll(t, left, leftKey)
		rights, _, _ := encodeAll(t, right, rightKey)
		matches := 0
		for _, l := range lefts {
			for _, r := range rights {
				if l.order == r.order && l.spelling == r.spelling {
					matches++
				}
			}
		}
		rightFields := rightKey.Fields()
		rightFields[0].Format = leftKey.Fields()[0].Format // each side has its own
		if matches != c.matches || !slices.Equal(leftKey.Fields(), rightFields) {
			t.Errorf("%v: got %d matches under %v and %v", c, matches, leftKey.Fields(), rightKey.Fields())
		}
	}
	table := open(t, ",", "1")
	_, _, err := format.ResolveJoinKeys(t.Context(), table, table,
		[]format.KeySpec{{Column: "k", Type: "num"}}, []format.KeySpec{{Column: "k", Type: "text"}})
	wantError(t, err, "the keys cannot match")
}

func TestNumbers(t *testing.T) {
	add := must(format.ResolveNumbers(t.Context(), open(t, ";", "0,1"), "k")).NewAdder()
	var sum format.Sum
	for _, text := range []string{"0,1", "", "0,2", "9007199254740993"} {
		if err := add(&sum, &format.Cell{Kind: format.TextCell, Text: text}, 0); err != nil {
			t.Fatal(err)
		}
	}
	if got := string(sum.AppendSum(nil)); got != "9007199254740993.3" || sum.Count() != 3 {
		t.Errorf("got %s of %d values", got, sum.Count())
	}
	wantError(t, add(&sum, &format.Cell{Kind: format.TextCell, Text: "NA"}, format.PlaceOf(0, 9)), `line 9: column k: "NA" is not a number`)
}
