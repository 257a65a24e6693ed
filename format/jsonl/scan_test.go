package jsonl

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/storage"
)

var seeds = []string{
	`{"a":[1,-0.5e+3,{"b":null}], "c" : true,"":false}`, `"\ud83d\ude00 \ud83d\u00e9\n\/ and ! # [ ]"`, `{"a":1,}`, `[1 2]`,
	`01`, `1.`, `-`, `1e`, `"\x"`, "\"\t\"", `"\u+123"`, `{"a"}`, `tru`, `{} {}`, "\t[ ]\r", `"unclosed`, `"é€ ¢ Ü"`,
	strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth), strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
}

func checkLine(t *testing.T, line string) {
	if strings.Contains(line, "\n") || strings.Trim(line, " \t\r") == "" {
		return
	}
	for _, text := range []string{line, line + "\n12345678\n"} {
		err := eachRow(textscan.Block{Text: text, File: new(storage.File)}, func(int64, string) error { return nil })
		if valid := json.Valid([]byte(line)); valid != (err == nil) {
			t.Fatalf("%q: got %v, but its validity is %t", line, err, valid)
		}
	}
	cells := make([]format.Cell, 2)
	read := newCellReader([]string{"k", "a.2.b"})
	_, _ = read([]format.Row{{Data: line}}, cells) // must not panic
	var want, back string
	if json.Unmarshal([]byte(line), &want) != nil || !utf8.ValidString(line) {
		return
	}
	if _, err := read([]format.Row{{Data: `{"k":` + line + `}`}}, cells); err != nil || cells[0].Text != want {
		t.Fatalf("%q: got %q and %v, want %q", line, cells[0].Text, err, want)
	}
	if err := json.Unmarshal(appendQuoted(nil, want), &back); err != nil || back != want {
		t.Fatalf("%q came back as %q, %v", want, back, err)
	}
}

func FuzzLine(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(checkLine)
}

func TestMutatedLines(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		line := []byte(seeds[r.IntN(len(seeds)-2)])
		if i := r.IntN(len(line)); r.IntN(2) == 0 {
			line[i] = byte(r.Uint32())
		} else {
			line = append(line[:i], line[i+1:]...)
		}
		checkLine(t, string(line))
	}
}

func BenchmarkValidateAndFind(b *testing.B) {
	const rows = 4000
	r := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, `{"id":%d,"ts":"2026-02-26 11:01:55","user":"u%08x","country":"QA","amount":%.2f,"url":"https://www.site.example/articles/%s","note":"%s"}`+"\n",
			1e6+i, r.Uint32(), r.Float64()*100, strings.Repeat("a", r.IntN(14)), strings.Repeat("b", r.IntN(24)))
	}
	read, batch, cells := newCellReader([]string{"ts"}), make([]format.Row, 1), make([]format.Cell, 1)
	for b.Loop() {
		if err := eachRow(textscan.Block{Text: text.String()}, func(_ int64, row string) error {
			batch[0].Data = row
			_, err := read(batch, cells)
			return err
		}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
}

func TestReadingAllocatesNothing(t *testing.T) {
	read, cells := newCellReader([]string{"eightchr.b.1", "c"}), make([]format.Cell, 2)
	rows := []format.Row{{Data: `{"c":"\n","eightchr":{"b":[1,2]}}`}}
	allocations := testing.AllocsPerRun(10, func() { _, _ = read(rows, cells) })
	if allocations > 0 || cells[0].Text != "2" || cells[1].Text != "\n" {
		t.Errorf("got %v with %v allocations", cells, allocations)
	}
}
