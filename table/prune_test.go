package table_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cleave/cleave/table"
)

func TestJobsReadOnlyTheirParquetColumns(t *testing.T) {
	jobs := func(path string) map[string]table.Job {
		out := table.Output{Path: "result.parquet"}
		return map[string]table.Job{
			"group":     table.Group{Input: in(path), Keys: keys("k"), Aggregates: aggregates("sum n", "max 2"), Output: out},
			"wordcount": table.WordCount{Input: in(path), Columns: []string{"k"}},
			"semi": table.Join{
				Left: in("good.parquet"), Right: in(path), LeftKeys: keys("k"), RightKeys: keys("k"), How: table.Semi, Sorted: true, Output: out,
			},
		}
	}
	eachSetting(t, func(t *testing.T, s setting) {
		good := writeTable(t, "good", table.Parquet, [][]string{{"a", "1", "a"}, {"b", "2", "middling"}, {"b", "3", "z"}})
		spoil := func(from, to string) { write(t, to, strings.Replace(read(t, from), "middling", "muddling", 1)) }
		s.run(t, table.Sort{Input: in(good), Keys: keys("k"), Output: table.Output{Path: "spoilt.parquet"}})
		spoil("spoilt.parquet", "spoilt.parquet")
		_, err := s.try(t, table.Sort{Input: in("spoilt.parquet"), Keys: keys("k"), Output: table.Output{Path: "result.parquet"}}, "")
		fails(t, err, `column "t"`, "checksum")

		s.run(t, table.Sort{Input: in(good), Keys: keys("k"), Output: folder("parts", 1)})
		equal(t, shuffles(s.run(t, jobs("parts")["group"]).profile), 0)
		part := filepath.Join("parts", "part-00000.parquet")
		spoil(part, part)

		for name, job := range jobs("spoilt.parquet") {
			result := func(job table.Job) string {
				if text := s.run(t, job).stdout; text != "" {
					return text
				}
				return read(t, "result.parquet")
			}
			equal(t, result(job), result(jobs(good)[name]))
			_, err := s.try(t, jobs("parts")[name], "")
			fails(t, err, "part-00000.parquet", "changed", "checksum")
		}
	})
}
