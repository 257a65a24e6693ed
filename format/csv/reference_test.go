package csv

import (
	stdcsv "encoding/csv"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/internal/testenv"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/storage"
)

var commas = dialect{',', true}

// plainStep is the framer, one byte at a time.
func plainStep(state textscan.State, c byte) textscan.State {
	switch {
	case state == inQuotes && c == '"':
		return afterQuote
	case state == inQuotes, c == '"' && state != inPlainField:
		return inQuotes
	case c == ',' || c == '\n':
		return atFieldStart
	}
	return inPlainField
}

// plainEnds returns the offsets of the given byte where it is outside quotes, and the last state.
func plainEnds(state textscan.State, text string, c byte) (ends []int, _ textscan.State) {
	for i := range len(text) {
		if state = plainStep(state, text[i]); text[i] == c && state == atFieldStart {
			ends = append(ends, i)
		}
	}
	return ends, state
}

// checkKernels compares the framer, the walker and the splitter with the plain state machine.
func checkKernels(t *testing.T, text string) {
	for state := range stateCount {
		ends, wantState := plainEnds(state, text, '\n')
		want := -1
		if len(ends) > 0 {
			want, wantState = ends[0]+1, atFieldStart
		}
		if got, after := commas.First(state, text); got != want || after != wantState {
			t.Fatalf("First(%d, %q) = %d, %d; want %d, %d", state, text, got, after, want, wantState)
		}
	}
	ends, state := plainEnds(atFieldStart, text, '\n')
	if got, after := commas.Last(text); got != slices.Max(append(ends, -1))+1 || after != state {
		t.Fatalf("Last(%q) = %d, %d", text, got, after)
	}
	start := 0
	for w, i := commas.walk(text, 1), 0; w.more(); i++ {
		w.dense = w.dense || i%2 == 0
		row, end := w.next(), append(ends, len(text))[i]
		if w.fields == unclosed {
			if !strings.Contains(text[start:end], "\n") && (i < len(ends) || state != inQuotes) {
				t.Fatalf("%q is taken for unclosed", text[start:end])
			}
			return
		}
		delimiters, last := plainEnds(atFieldStart, row, ',')
		if row != strings.TrimSuffix(text[start:end], "\r") || last == inQuotes || w.fields != len(delimiters)+1 || w.line != int64(strings.Count(text[:start], "\n")+1) {
			t.Fatalf("row %d of %q is %q with %d fields, on line %d", i, text, row, w.fields, w.line)
		}
		for _, fields := range []int{1, w.fields / 2, w.fields, w.fields + 1} {
			b := newBounds(fields)
			if ok := commas.split(row, b); ok != (fields <= w.fields) || ok && !slices.Equal(b[1:], append(delimiters, len(row))[:fields]) {
				t.Fatalf("%d fields of %q end at %v (%v)", fields, row, b[1:], ok)
			}
		}
		start = end + 1
	}
}

// checkValues compares with encoding/csv, on text that it accepts.
func checkValues(t *testing.T, text string) {
	if strings.Contains(text, "\r") {
		return // it drops some of these from values
	}
	reader := stdcsv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	want, err := reader.ReadAll()
	if err != nil {
		return
	}
	var got [][]string
	for w := commas.walk(text, 1); w.more(); {
		if row := w.next(); row != "" {
			got = append(got, commas.fieldsOf(row, max(w.fields, 0)))
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%q reads as %q, want %q", text, got, want)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add("id,memo\n3,\"x\n1,like a row\ny\"\n2,\"say \"\"hi\"\"\"\n")
	f.Add("\"a\",\"b\",\"a longer field, which crosses a mask's edge\",\"\"\n9\" nail,\"x\" y\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		checkKernels(t, text)
		checkValues(t, text)
	})
}

// FuzzOpen checks that any two files are read alike at every piece size, or refused alike.
func FuzzOpen(f *testing.F) {
	f.Add("Title\n\na;b\n1;\"2\n\"\n", "b,a\r\n3,4", uint8(0))
	f.Add("sep=|\na|b\n", "\xff\xfea\x00", uint8(5))
	f.Fuzz(checkOpen)
}

func checkOpen(t *testing.T, first, second string, mode uint8) {
	options := Options{Header: HeaderMode(mode % 3), TSV: mode&48 == 48, Skip: int(mode>>6) / 3}
	if opened, err := open(t.Context(), &storage.FS{}, options, inputs(t, first, second)); err == nil {
		if rows, err := readEveryWay(t, opened, 3); err == nil {
			valuesOf(t, opened, rows)
		}
	}
}

func TestRandomFilesAreReadOrRefusedAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	parts := []string{`"`, ",", ",", ";", "\t", "\n", "\n", "\n", "\r\n", " ", "a", "b", "1", "a,b\n", "\ufeff", "sep=;\n"}
	for range 500 {
		var texts [2]string
		for range random.IntN(16) {
			texts[random.IntN(3)/2] += parts[random.IntN(len(parts))]
		}
		checkOpen(t, texts[0], texts[1], uint8(random.Uint32()))
	}
}

func TestRandomTextMatchesTheReferences(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	anything := []string{`"`, `"`, `""`, `","`, ",", ",", "\n", "\r\n", " ", "a", "some longer text"}
	wellFormed := []string{`"a",`, `"",`, `"x""y",`, `"p,q",`, "\"l1\nl2\",", "plain,", ",", "\n", `"last"` + "\n"}
	for i := range 6000 {
		parts := [][]string{anything, wellFormed}[i%2]
		var text strings.Builder
		for range random.IntN(map[bool]int{false: 60, true: 3000}[i%200 < 4]) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkKernels(t, text.String())
		checkValues(t, text.String())
	}
}

func TestRandomTablesMatchEncodingCSV(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	parts := []string{`"`, ",", "\n", "a", "1,2\n", ";"}
	for range 20 {
		want := [][]string{{"x", "y", "z"}}
		for range 1 + random.IntN(6) {
			row := []string{"k", "", ""}
			for range random.IntN(8) {
				row[random.IntN(3)] += parts[random.IntN(len(parts))]
			}
			want = append(want, row)
		}
		var text strings.Builder
		if err := stdcsv.NewWriter(&text).WriteAll(want); err != nil {
			t.Fatal(err)
		}
		table := mustOpen(t, Options{}, inputs(t, text.String())...)
		rows, err := readEveryWay(t, table, 12)
		if got := valuesOf(t, table, rows); err != nil || !reflect.DeepEqual(got, want[1:]) {
			t.Fatalf("%q reads as %q, %v", text.String(), got, err)
		}
	}
}

func TestSpectrum(t *testing.T) {
	dir := filepath.Join(testenv.Setting(t, "CLEAVE_TEST_DATA"), "csv-spectrum")
	paths, _ := filepath.Glob(filepath.Join(dir, "csvs", "*.csv"))
	if len(paths) == 0 {
		t.Fatal("no files in", dir)
	}
	for _, path := range paths {
		var want, got []map[string]string
		data, _ := os.ReadFile(filepath.Join(dir, "json", strings.TrimSuffix(filepath.Base(path), "csv")+"json"))
		if err := json.Unmarshal(data, &want); err != nil {
			t.Fatal(err)
		}
		opened := mustOpen(t, Options{}, path)
		rows, err := readEveryWay(t, opened, 40)
		for _, values := range valuesOf(t, opened, rows) {
			record := map[string]string{}
			for i, name := range opened.(*table).names() {
				record[name] = values[i]
			}
			got = append(got, record)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v; want %q", path, got, err, want)
		}
	}
}

func TestBirdStrikes(t *testing.T) {
	path := filepath.Join(testenv.Setting(t, "CLEAVE_TEST_DATA"), "vega-datasets", "birdstrikes.csv")
	data, _ := os.ReadFile(path)
	want, err := stdcsv.NewReader(strings.NewReader(string(data))).ReadAll()
	if err != nil || len(want) < 2 {
		t.Fatal("cannot read", path, err)
	}
	table := mustOpen(t, Options{}, path)
	rows := mustRead(t, table)
	if !reflect.DeepEqual(valuesOf(t, table, rows), want[1:]) {
		t.Error("the values differ from those of encoding/csv")
	}
	if strings.TrimRight(written(t, table, rows), "\r\n") != strings.TrimRight(string(data), "\r\n") {
		t.Error("the rows did not pass through unchanged")
	}
}
