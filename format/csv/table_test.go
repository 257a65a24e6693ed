package csv

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/textscan/scantest"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestFilesAreCopied(t *testing.T) {
	const same = "the first file"
	type files = []string
	headless := Options{Header: HeaderAbsent}
	for _, c := range []struct {
		name    string
		options Options
		files   files
		want    string
		columns int
	}{
		{"quoted newlines", Options{}, files{"id,memo\n3,\"x\n1,like a row\ny\"\n2,\"say \"\"hi\"\"\"\n"}, same, 2},
		{"stray quotes", Options{}, files{"a,b\n9\" nail,1\n\"Big\" Joe,2\"\nx,\"y\"\n"}, same, 2},
		{"quotes in TSV", Options{TSV: true}, files{"a\tb\n\"open\t1\nx\t\"\n"}, same, 2},
		{"two marks", Options{}, files{"\ufeff\"k\",\"v\"\r\n1,a\r\n", "\ufeff\"k\",\"v\"\r\n2,b\r\n"}, "\ufeff\"k\",\"v\"\r\n1,a\r\n2,b\r\n", 2},
		{"a later mark", headless, files{"\ufeff1,a\n", "\ufeff2,b"}, "1,a\n2,b\n", 2},
		{"column order", Options{}, files{"town,pop\nUlm,12\n", "pop,town\n7,Aue\n"}, "town,pop\nUlm,12\nAue,7\n", 2},
		{"dialects", Options{}, files{"a,b\n", "B ;A\r\n1,5;\"x;y\"\r\n9\" nail;\r\n"}, "a,b\n\"x;y\",\"1,5\"\n,\"9\"\" nail\"\n", 2},
		{"repeated names", Options{}, files{"a,b,a\n", "b,a,a\n1,2,3\n"}, "a,b,a\n2,1,3\n", 3},
		{"empty files", Options{}, files{"", "\n\n", "k\n8\n2", "k", "\ufeff", "k\n5\n"}, "k\n8\n2\n5\n", 1},
		{"only a header", Options{}, files{"a;b"}, "a;b\n", 2},
		{"nothing", Options{}, files{"", ",,\n"}, "", 0},
		{"blank rows", Options{}, files{"\n;\na;b\n\n1;2\n;\n  \n\"\";\n;;;\r\n"}, "a;b\n1;2\n\"\";\n", 2},
		{"pipes", Options{}, files{"a|b\n1,2|3\n"}, same, 2},
		{"tabs", Options{}, files{"a\tb\n\"1\t2\"\t3\n"}, same, 2},
		{"decimal commas", Options{}, files{"name;price\nA;1,5\nB;2,5\n"}, same, 2},
		{"quotes decide", Options{}, files{"\"a\";\"b,c\"\n\"1\";\"2,3\"\n"}, same, 2},
		{"one column", Options{}, files{"tags\nx\ny;z\n\"p,q\"\n"}, same, 1},
		{"one declared column", Options{Delimiter: ','}, files{"tags\na|b\nc|d\n"}, same, 1},
		{"the first file settles", Options{}, files{"a;b,c\n1;2\n", "b,c;a\n3,5;4\n"}, "a;b,c\n1;2\n4;3,5\n", 2},
		{"sep line", Options{}, files{"sep=;\r\na;b,c\r\n1;2,3\r\n"}, "a;b,c\r\n1;2,3\r\n", 2},
		{"UTF-16", Options{}, files{utf16(unicode.LittleEndian, "a\tb\r\nü\t𝄞\r\n"), utf16(unicode.BigEndian, "b,a\n1,2")}, "\ufeffa\tb\r\nü\t𝄞\r\n2\t1\r\n", 2},
		{"title", Options{}, files{"Sales report\n\ntown,kind\nUlm,big\n"}, "town,kind\nUlm,big\n", 2},
		{"padded title", Options{}, files{"Sales;;\n;;\na;b;c\nx;y;z\n"}, "a;b;c\nx;y;z\n", 3},
		{"title with a comma", Options{}, files{"Sales, May\n\na,b,c\nx,y,z\np,q,r\n"}, "a,b,c\nx,y,z\np,q,r\n", 3},
		{"comments", Options{}, files{"# Exported\n# By, us\ntown;pop\nUlm;12\nAue;7\n", "May\ntown;pop\nHof;3\n"}, "town;pop\nUlm;12\nAue;7\nHof;3\n", 2},
		{"an unnamed index", Options{}, files{",name\nx,Ann\ny,Bo\n"}, same, 2},
		{"an unnamed last column", Options{}, files{"id,\n1,x\n2,y\n"}, same, 2},
		{"skip", Options{Skip: 2}, files{"a \"title\nx,y,z\nk,v\n1,2\n", "one\n"}, "k,v\n1,2\n", 2},
		{"no header", headless, files{"1;a\n", "2,b\n"}, "1;a\n2;b\n", 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			opened := mustOpen(t, c.options, inputs(t, c.files...)...)
			rows, err := readEveryWay(t, opened, len(slices.MaxFunc(c.files, func(a, b string) int { return len(a) - len(b) })))
			if c.want == same {
				c.want = c.files[0]
			}
			if got, columns := written(t, opened, rows), len(opened.(*table).columns); err != nil || got != c.want || columns != c.columns {
				t.Errorf("got %q in %d columns, %v; want %q in %d", got, columns, err, c.want, c.columns)
			}
		})
	}
}

func TestBadFilesNameTheirCause(t *testing.T) {
	type list = []string
	for _, c := range []struct {
		name        string
		options     Options
		files, want list
	}{
		{"too few", Options{}, list{"a,b\n\"x\ny\",2\n\n3\n4,5\n"}, list{"a.csv, line 5", "1 field,", "has 2"}},
		{"too many", Options{}, list{"a,b\n1,2,3\n"}, list{"a.csv, line 2", "3 fields", "--skip"}},
		{"a space before a quote", Options{}, list{"a, b\n1, \"x, y\"\n"}, list{"line 2", "remove the space"}},
		{"too many columns", Options{}, list{strings.Repeat("a,", mostColumns) + "a\n"}, list{"line 1", "limit is 1000000"}},
		{"open to the end", Options{}, list{"a,b\n1,2\n3,\"x\n4,5\n"}, list{"a.csv, line 3", "never closed"}},
		{"open to the next quote", Options{}, list{"a,b\n1,\"x\n2,\"y\"\n"}, list{"a.csv, line 2", "never closed"}},
		{"open on the last line", Options{}, list{"a,b\n1,\"x"}, list{"a.csv, line 2", "never closed"}},
		{"open in the header", Options{}, list{"a,\"b\n1,2\n"}, list{"a.csv, line 1", "never closed"}},
		{"missing column", Options{}, list{"a,b\n", "a,c\n"}, list{"a.csv has the column \"b\"", "b.csv does not"}},
		{"extra column", Options{}, list{"a,b\n", "a,c,b\n"}, list{"b.csv has the column \"c\"", "a.csv does not"}},
		{"other width", Options{Header: HeaderAbsent}, list{"1,2\n", "1,2,3\n"}, list{"a.csv", "b.csv, line 1"}},
		{"two delimiters", Options{}, list{"a;b,c\n1;2,3\n"}, list{"a.csv", "--delimiter"}},
		{"title or one column", Options{}, list{"name\nLee, Ann\nWu, Bo\n"}, list{"a.csv, line 1", "--skip 1", "--delimiter"}},
		{"decimals in one column", Options{}, list{"price\n1,5\n2,5\n"}, list{"--skip 1", "--delimiter"}},
		{"title or header", Options{}, list{"Sales,,\na,b,c\nx,y,z\n"}, list{"--skip 1", "--header"}},
		{"title over years", Options{}, list{"Sales\n\ntown;2019\nUlm;3\n"}, list{"--skip 2"}},
		{"title and a declared header", Options{Header: HeaderPresent}, list{"Sales\n\na;b\n1;2\n"}, list{"--skip 2"}},
		{"long title", Options{}, list{strings.Repeat("x\n", 25) + strings.Repeat("a;b\n", 30)}, list{"--skip 25"}},
		{"old Mac", Options{}, list{"a,b\r1,\"2\"\r"}, list{"a.csv", "CR alone"}},
		{"UTF-16 with no mark", Options{}, list{utf16(unicode.LittleEndian, "a,b\n1,2\n")[2:]}, list{"a.csv", "UTF-16"}},
		{"a quote as delimiter", Options{Delimiter: '"'}, list{""}, list{"cannot be the delimiter"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			table, err := Open(context.Background(), &storage.FS{}, c.options, inputs(t, c.files...)...)
			if err == nil {
				_, err = readEveryWay(t, table, len(c.files[0]))
			}
			wantError(t, err, c.want...)
		})
	}
}

func TestAnOpenQuoteIsRefusedAtTheRowLimit(t *testing.T) {
	table := mustOpen(t, Options{}, inputs(t, "a,b\n1,2\n3,\"x\n"+strings.Repeat("4,5\n", 50_000))...)
	_, err := scantest.ReadAll(table, source.Options{Files: &storage.FS{}, MaxRecord: 1000, Threads: 2}, keepRow)
	wantError(t, err, "a.csv, line 3", "quote", "memory limit")
}

func TestAHeaderMayBeLongerThanTheHead(t *testing.T) {
	names := positions(30_000)
	header := "c" + strings.Join(names, ";c") + "\n"
	row := strings.Join(names, ";") + "\n"
	table := mustOpen(t, Options{}, inputs(t, header+row, "\n"+header+row)...)
	if got := written(t, table, mustRead(t, table)); got != header+row+row || columnsOf(t, table, "c30000")[0].Index != 29_999 {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestPlaces(t *testing.T) {
	paths := inputs(t, "Title\n\nk,v\n\"a\nb\",1\n\nc,2\n", "", "v,k\n3,d\n")
	table := mustOpen(t, Options{}, paths...)
	var got []string
	for _, row := range mustRead(t, table) {
		got = append(got, table.Where(row.Place))
	}
	if want := []string{paths[0] + ", line 4", paths[0] + ", line 7", paths[2] + ", line 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if input, _ := table.Inspect(context.Background(), nil); !strings.Contains(fmt.Sprint(input.Warnings), `"Title"`) {
		t.Errorf("the warnings %q do not name the title", input.Warnings)
	}
}

func TestHeadConsumesNothingOfAPipe(t *testing.T) {
	text := "k;v\n" + strings.Repeat("1;\"a\nb\"\n", 30_000)
	files := &storage.FS{Stdin: strings.NewReader(text)}
	table, err := Open(context.Background(), files, Options{}, "-")
	if err != nil {
		t.Fatal(err)
	}
	seen := 0
	if err := table.Head(context.Background(), func(batch []format.Row) bool { seen += len(batch); return seen < 10_000 }); err != nil || seen < 10_000 || seen > 12_000 {
		t.Fatalf("saw %d rows: %v", seen, err)
	}
	rows, err := scantest.ReadAll(table, source.Options{Files: files, PieceBytes: 999, Threads: 3}, keepRow)
	if err != nil || written(t, table, rows) != text {
		t.Errorf("read %d rows: %v", len(rows), err)
	}
}

func TestProbeFindsRowsAmidQuotedNewlines(t *testing.T) {
	var text strings.Builder
	text.WriteString("id,memo,end\n")
	for i := range 20_000 {
		fmt.Fprintf(&text, "%d,\"one\ntwo\",z\n", i)
	}
	table := mustOpen(t, Options{}, inputs(t, text.String())...)
	input, _ := table.Inspect(context.Background(), nil)
	count := 0
	table.(source.Prober[format.Row]).Probe(context.Background(), input.Splits, 1000, source.Options{Files: &storage.FS{}}, func(batch []format.Row) {
		for _, row := range batch {
			if count++; !strings.HasSuffix(row.Data, ",\"one\ntwo\",z") {
				t.Errorf("%q is no row", row.Data)
			}
		}
	})
	if count < 900 || count > 1100 {
		t.Errorf("asked for 1000 rows, and got %d", count)
	}
}
