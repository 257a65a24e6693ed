package jsonl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/jsonl"
	"github.com/cleave/cleave/internal/textscan/scantest"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func piped(text string) *storage.FS { return &storage.FS{Stdin: strings.NewReader(text)} }

// rewrite reads text in pieces of a given size and writes it again.
func rewrite(t *testing.T, text string, pieceBytes int) (string, error) {
	files := piped(text)
	table, err := jsonl.Open(t.Context(), files, "-")
	if err != nil {
		return "", err
	}
	rows, err := scantest.ReadAll(table, source.Options{Files: files, Threads: 2, PieceBytes: pieceBytes}, func(row format.Row) format.Row { return row })
	return string(must(table.Format(nil).NewEncoder()(nil, rows))), err
}

func TestRowsPassThrough(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF{\"a\": 1.0 } \r\n\r\n [2]\r\n3": "{\"a\": 1.0 } \r\n [2]\r\n3\r\n",
		"\n[{}]\n \n[{}]\n":                     "[{}]\n[{}]\n",
		"\xff\xfe1\x00\n\x00":                   "1\n",
		"":                                      "",
	} {
		for size := 1; size <= len(text)+1; size++ {
			if got, err := rewrite(t, text, size); got != want || err != nil {
				t.Fatalf("%q in pieces of %d: got %q, %v", text, size, got, err)
			}
		}
	}
}

func TestInvalidFiles(t *testing.T) {
	for text, want := range map[string]string{
		"{}\n\n{\"a\":NaN}\n":  `line 3 is not valid JSON: unexpected "NaN}" at byte 6`,
		"{}\n{\"a\":\"b":       "line 2 is not valid JSON: it ends too soon",
		"{\n  \"a\": 1\n}\n":   "pretty-printed",
		"[\n  {\"a\": 1}\n]\n": "one JSON array",
		`[{"a":1},{"a":2}]`:    "one JSON array",
	} {
		if _, err := rewrite(t, text, 4); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestPaths(t *testing.T) {
	const row = `{"Id":7,"a":{"b":[10,{"c":"x\ty"}]},"d.e":"","*":null,"ab":1,"AB":2,"\u00e9":true}`
	table := must(jsonl.Open(t.Context(), piped("{}\n"+row), "-"))
	for name, want := range map[string]string{
		" id ": "2 7", "a.b.1.c": "1 x\ty", "$.A.b[0]": "2 10", "d.e": "1 ", "*": "0 ", "AB": "2 2", "é": "2 true", "1": "2 7",
		"Ab": `any of "ab", "AB"`, "a.*": `they have "Id", "a.b", "d.e"`,
	} {
		cells := make([]format.Cell, 1)
		column, err := table.Column(name)
		if err == nil {
			_, err = table.NewCellReader([]format.Column{column})([]format.Row{{Data: row}}, cells)
		}
		if got := fmt.Sprint(cells[0].Kind, " ", cells[0].Text); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestJoin(t *testing.T) {
	l, r := &format.Row{Data: `{"id": 1, "name": "a"}`}, &format.Row{Data: `{"name":"b","ref":1,"n":[2]}`}
	left, right := must(jsonl.Open(t.Context(), piped(l.Data), "-")), must(jsonl.Open(t.Context(), piped(r.Data), "-"))
	_, newJoiner, err := left.Join(right, []format.Column{must(left.Column("id"))}, []format.Column{must(right.Column("ref"))})
	if err != nil {
		t.Fatal(err)
	}
	join := newJoiner()
	for want, sides := range map[string][2]*format.Row{
		`{"id": 1, "name": "a","name_right":"b","n":[2]}`:   {l, r},
		`{"id": 1, "name": "a","name_right":null,"n":null}`: {l, nil},
		`{"id":1,"name":null,"name_right":"b","n":[2]}`:     {nil, r},
		`{"n":0,"name_right":"b","n_right":[2]}`:            {{Data: `{"n":0}`}, r},
	} {
		if got, err := join(nil, sides[0], sides[1]); string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestProject(t *testing.T) {
	table := must(jsonl.Open(t.Context(), piped(""), "-"))
	_, newBuilder, err := table.Project([]format.Column{must(table.Column("a.b")), {Name: `"n"`, Index: format.Computed}, {Name: "sum", Index: format.Computed}})
	if err != nil {
		t.Fatal(err)
	}
	cells := []format.Cell{{Kind: format.TextCell, Text: "x\n"}, {Kind: format.DecimalCell, Int: 5, Scale: 2}, {Kind: format.LiteralCell, Text: "inf"}}
	if got, err := newBuilder()(nil, cells); string(got) != `{"a.b":"x\n","\"n\"":0.05,"sum":"inf"}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestValues(t *testing.T) {
	type town struct {
		Name string `json:"name,omitempty"`
		Pop  int    `json:"pop"`
	}
	read := func(text string) ([]town, error) {
		return scantest.ReadAll(jsonl.Read[town]("-"), source.Options{Files: piped(text), Threads: 1}, func(v town) town { return v })
	}
	towns, writer := []town{{"A&B", 12}, {"", 7}}, jsonl.Format[town]()
	text := string(must(writer.NewEncoder()(nil, towns)))
	if got, err := read(text); !slices.Equal(got, towns) || writer.Size(&towns[0])+writer.Size(&towns[1]) != int64(len(text)) {
		t.Errorf("%q came back as %v, %v", text, got, err)
	}
	if _, err := read(text + `{"pop":"many"}`); err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("got %v, want an error on line 3", err)
	}
}
