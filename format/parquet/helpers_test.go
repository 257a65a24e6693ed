package parquet_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/parquet"
	"github.com/cleave/cleave/internal/testenv"
	"github.com/cleave/cleave/internal/textscan/scantest"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// must ends a test by panicking, which lets it wrap a call with two results.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func roomy() source.Options {
	return source.Options{Files: new(storage.FS), Threads: 2, Memory: 256 << 20}
}

// cramped shares row groups among threads and rewrites their pages.
func cramped() source.Options {
	return source.Options{Files: new(storage.FS), Threads: 3, Memory: 16 << 10, PieceBytes: 1 << 10, Lend: true}
}

func open(t testing.TB, paths ...string) format.Table {
	return must(parquet.Open(t.Context(), new(storage.FS), paths...))
}

func readRows(table format.Table, options source.Options) ([]format.Row, error) {
	return scantest.ReadAll(table, options, func(row format.Row) format.Row {
		return format.Row{Place: row.Place, Data: strings.Clone(row.Data)}
	})
}

func readStructs[T any](paths ...string) ([]T, error) {
	return scantest.ReadAll(parquet.Read[T](paths...), roomy(), nil)
}

func encode[T any](f cleave.Format[T], records []T, threads int, memory int64) []byte {
	var file bytes.Buffer
	w := must(f.Wrap(&file, threads, memory))
	must(w.Write(must(f.NewEncoder()(nil, records))))
	must(0, w.Close())
	return file.Bytes()
}

func save(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "data.parquet")
	must(0, os.WriteFile(path, data, 0o600))
	return path
}

func write[T any](t testing.TB, f cleave.Format[T], records ...T) string {
	return save(t, encode(f, records, 2, 1<<30))
}

// duckDB runs SQL in which $A and $B stand for the paths.
func duckDB(t *testing.T, sql string, paths ...string) string {
	t.Helper()
	for i, path := range paths {
		sql = strings.ReplaceAll(sql, "$"+string(rune('A'+i)), "'"+path+"'")
	}
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "duckdb"), "-csv", "-noheader", "-c", sql).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", sql, err, out)
	}
	return string(out)
}

func fromSQL(t *testing.T, query, options string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in.parquet")
	duckDB(t, "copy ("+query+") to $A (format parquet"+options+")", path)
	return path
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}
