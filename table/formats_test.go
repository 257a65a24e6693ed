package table_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/cleave/cleave/table"
)

// The tests write and read tables with other code than cleave's. An empty value is null.

var tableFormats = []table.Format{table.CSV, table.TSV, table.JSONLines, table.Parquet}

// A sample is a row with a text key, an integer and a text.
type sample struct {
	K *string `json:"k" parquet:"k,optional"`
	N *int64  `json:"n" parquet:"n,optional"`
	T *string `json:"t" parquet:"t,optional"`
}

func writeTable(t testing.TB, name string, f table.Format, rows [][]string) string {
	t.Helper()
	samples := make([]sample, len(rows))
	for i, row := range rows {
		if row[0] != "" {
			samples[i].K = &row[0]
		}
		if n, err := strconv.ParseInt(row[1], 10, 64); err == nil {
			samples[i].N = &n
		}
		samples[i].T = &row[2]
	}
	var text bytes.Buffer
	headed := append([][]string{{"k", "n", "t"}}, rows...)
	switch f {
	case table.CSV:
		must(t, csv.NewWriter(&text).WriteAll(headed))
	case table.TSV:
		for _, row := range headed {
			text.WriteString(strings.Join(row, "\t") + "\n")
		}
	case table.JSONLines:
		for _, s := range samples {
			must(t, json.NewEncoder(&text).Encode(s))
		}
	case table.Parquet:
		must(t, parquet.Write(&text, samples, parquet.MaxRowsPerRowGroup(400)))
	}
	return write(t, name+"."+string(f), text.String())
}

// readTable returns some columns of a file's rows. It fails if the file has others.
func readTable(t testing.TB, f table.Format, text string, columns ...string) (rows [][]string) {
	t.Helper()
	var err error
	switch f {
	case table.CSV:
		rows, err = csv.NewReader(strings.NewReader(text)).ReadAll()
		must(t, err)
	case table.TSV:
		for line := range strings.Lines(text) {
			rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
		}
	case table.JSONLines:
		rows = append([][]string{columns}, readJSON(t, text, columns)...)
	case table.Parquet:
		rows = readParquet(t, text)
	}
	equal(t, rows[0], columns)
	return rows[1:]
}

func readJSON(t testing.TB, text string, columns []string) (rows [][]string) {
	for line := range strings.Lines(text) {
		decoder, object := json.NewDecoder(strings.NewReader(line)), map[string]any{}
		decoder.UseNumber()
		must(t, decoder.Decode(&object))
		row := make([]string, len(columns))
		for i, name := range columns {
			if object[name] != nil {
				row[i] = fmt.Sprint(object[name])
			}
			delete(object, name)
		}
		equal(t, object, map[string]any{})
		rows = append(rows, row)
	}
	return rows
}

func readParquet(t testing.TB, text string) [][]string {
	reader := parquet.NewReader(strings.NewReader(text))
	rows := [][]string{nil}
	for _, field := range reader.Schema().Fields() {
		rows[0] = append(rows[0], field.Name())
	}
	for batch := make([]parquet.Row, 1); ; {
		count, err := reader.ReadRows(batch)
		if count == 1 {
			row := make([]string, len(batch[0]))
			for i, value := range batch[0] {
				row[i] = parquetText(value)
			}
			rows = append(rows, row)
		}
		if errors.Is(err, io.EOF) {
			return rows
		}
		must(t, err)
	}
}

func parquetText(value parquet.Value) string {
	switch {
	case value.IsNull():
		return ""
	case value.Kind() == parquet.Double:
		return strconv.FormatFloat(value.Double(), 'f', -1, 64)
	case value.Kind() == parquet.FixedLenByteArray: // a decimal without a fraction
		n := new(big.Int).SetBytes(value.ByteArray())
		if bits := 8 * len(value.ByteArray()); n.BitLen() == bits {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(bits)))
		}
		return n.String()
	}
	return value.String()
}

// readFolder returns the rows of a folder, once it has been verified and found balanced.
func (s setting) readFolder(t testing.TB, f table.Format, path string, columns ...string) (rows [][]string) {
	t.Helper()
	least, most := -1, 0
	for _, part := range s.parts(t, filepath.Clean(path)) {
		own := readTable(t, f, part, columns...)
		if rows, most = append(rows, own...), max(most, len(own)); least < 0 || len(own) < least {
			least = len(own)
		}
	}
	if most-least > 1 {
		t.Fatalf("the parts of %s have from %d to %d rows", path, least, most)
	}
	return rows
}
