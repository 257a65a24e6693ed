package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/internal/testenv"
)

// Other programs judge the command here.

func TestLinesAsSortHasThem(t *testing.T) {
	sort := testenv.Program(t, "sort")
	if !strings.Contains(output(t, sort, "--version"), "coreutils") {
		t.Skip("this sort is not GNU's")
	}
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"\n", "\n", "\x00", "\x01", "\r", "\t", " ", "a", "B", "é", "\xff", "\xfe", "\ufeff", "shared prefix of some length"}
	text := []byte("\xff\xfe") // which is no byte order mark to a sort of lines
	for range 200_000 {
		text = append(text, pieces[random.IntN(len(pieces))]...)
	}
	long := strings.Repeat("x", 1<<20)
	must(t, os.WriteFile("a", append(text, long+"\n"+long+"y\n"+long...), 0o666))
	must(t, os.WriteFile("b", text[:999], 0o666))
	for _, flags := range [][]string{nil, {"-u"}, {"-r"}, {"-ru"}} {
		args := slices.Concat(flags, []string{"a", "b"})
		if output(t, "cleave", slices.Concat([]string{"sort", "--memory", "64MB"}, args)...) != output(t, sort, args...) {
			t.Errorf("sort %v differs", flags)
		}
	}
}

type judge struct {
	*testing.T
	duckdb string
}

func newJudge(t *testing.T) (j judge, data string) {
	data, err := filepath.Abs(testenv.Setting(t, "CLEAVE_TEST_DATA"))
	must(t, err)
	return judge{t, testenv.Program(t, "duckdb")}, data
}

// same compares the rows of two queries, in order.
func (j judge) same(got, want string) {
	j.Helper()
	a, b := output(j.T, j.duckdb, "-csv", "-c", got), output(j.T, j.duckdb, "-csv", "-c", want)
	if a != b || strings.Count(a, "\n") < 2 {
		j.Errorf("%s gives\n%.600s\n%s gives\n%.600s", got, a, want, b)
	}
}

func (j judge) each(pattern string, test func(j judge, file string)) {
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		j.Fatalf("no files match %s", pattern)
	}
	for _, file := range files {
		j.Run(filepath.Base(file), func(t *testing.T) {
			t.Chdir(t.TempDir())
			test(judge{t, j.duckdb}, file)
		})
	}
}

func csvText(path string) string {
	return fmt.Sprintf(`read_csv('%s', all_varchar=true, header=true, delim=',', quote='"', escape='"')`, path)
}

func TestOutsideCSV(t *testing.T) {
	j, data := newJudge(t)
	j.each(data+"/csv-spectrum/csvs/*.csv", func(j judge, file string) {
		output(j.T, "cleave", "sort", file, "-k", "1:text:desc", "-n", "2", "-o", "out")
		output(j.T, "cleave", "verify", "out")
		j.same("from "+csvText("out/*.csv"), "from "+csvText(file)+" order by 1 desc")
	})
}

func TestOutsideParquet(t *testing.T) {
	j, data := newJudge(t)
	keys := map[string]string{"nested_maps.snappy.parquet": "2"} // the first column is a map
	j.each(data+"/parquet-testing/*.parquet", func(j judge, file string) {
		key := keys[filepath.Base(file)]
		if key == "" {
			key = "1"
		}
		output(j.T, "cleave", "sort", file, "-k", key+":desc", "-n", "3", "-o", "out")
		output(j.T, "cleave", "verify", "out")
		j.same("from 'out/*.parquet'",
			fmt.Sprintf("select * exclude (file_row_number) from read_parquet('%s', file_row_number=true) order by %s desc nulls last, file_row_number", file, key))
	})
}

func TestBirdStrikes(t *testing.T) {
	j, data := newJudge(t)
	t.Chdir(t.TempDir())
	file := data + "/vega-datasets/birdstrikes.csv"
	const state, speed, day = "Origin State", "Speed IAS in knots", "Flight Date"
	for _, extension := range []string{".csv", ".tsv", ".jsonl", ".parquet", ".csv.gz", ".jsonl.zst"} {
		in, sorted, grouped, joined := "in"+extension, "sorted"+extension, "grouped"+extension, "joined"+extension
		switch extension {
		case ".csv":
			in = file
		case ".tsv":
			output(t, j.duckdb, "-c", fmt.Sprintf(`copy (from '%s') to '%s' (delimiter e'\t')`, file, in))
		default:
			output(t, j.duckdb, "-c", fmt.Sprintf("copy (from '%s') to '%s'", file, in))
		}
		numbered := fmt.Sprintf("(select *, row_number() over () place from '%s')", in)

		output(t, "cleave", "sort", in, "-k", speed+":desc", "-k", day, "-o", sorted)
		j.same(fmt.Sprintf("from '%s'", sorted), fmt.Sprintf("select * exclude (place) from %s order by %q desc nulls last, %q, place", numbered, speed, day))

		output(t, "cleave", "group", in, "-k", state, "--count", "--sum", speed, "--max", day, "--mean", speed, "-o", grouped)
		j.same(fmt.Sprintf("select k, n, s::bigint s, d, round(m::double, 9) m from '%s' t(k, n, s, d, m)", grouped),
			fmt.Sprintf("select %q k, count(*) n, sum(%[2]q)::bigint s, max(%[3]q) d, round(avg(%[2]q), 9) m from '%[4]s' group by 1 order by 1", state, speed, day, in))

		output(t, "cleave", "join", in, grouped, "-k", state, "-o", joined)
		j.same(fmt.Sprintf("from '%s' order by all", joined), fmt.Sprintf("from '%s' a join '%s' b using (%q) order by all", in, grouped, state))
	}
}
