package cleave_test

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave"
)

type lineSet = cleave.DataSet[string]

var byLastDigit = cleave.By(func(line string) string { return line[len(line)-1:] })

// partKeepers are steps that leave records in their partitions, if those hold whole lines' ranges.
var partKeepers = map[string]func(lineSet) lineSet{
	"Filter": func(d lineSet) lineSet {
		return d.Filter(func(line string) bool { return line < "0100" || line > "0300" })
	},
	"Sample":        func(d lineSet) lineSet { return d.Filter(func(string) bool { return true }).Sample(1) },
	"SortPartition": func(d lineSet) lineSet { return d.SortPartition(byLastDigit) },
	"Sorted":        func(d lineSet) lineSet { return d.SortPartition(wholeLine) },
	"Distinct":      func(d lineSet) lineSet { return d.Distinct(wholeLine) },
	"First":         func(d lineSet) lineSet { return d.GroupBy(wholeLine).SortGroup(byLastDigit).First(1) },
	"SemiJoin": func(d lineSet) lineSet {
		return cleave.SemiJoin(d, d.Filter(func(line string) bool { return !strings.HasSuffix(line, "3") }), wholeLine, wholeLine)
	},
	"MapPartition": func(d lineSet) lineSet {
		return cleave.MapPartition(d, func(part int, lines iter.Seq[string], emit func(string)) error {
			for line := range lines {
				emit(line)
			}
			emit(fmt.Sprintf("%02d99 ends part %[1]d", part))
			return nil
		}).Keeps(wholeLine, wholeLine)
	},
}

// Partitions that a limit made, or that come from a folder, are as good as any to the steps that follow.
func TestPartitionsOfLimitsAndFolders(t *testing.T) {
	lines := mapped(upTo(1200), func(i int) string { return fmt.Sprintf("%04d", i*7%600) })
	folder := filepath.Join(t.TempDir(), "parts")
	env := cleave.NewEnv(cleave.Parallelism(6))
	cleave.WriteLines(cleave.FromSlice(env, lines).PartitionByRange(wholeLine), folder)
	execute(t, env)

	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		for _, parallelism := range []int{1, 4} {
			for firstName, first := range partKeepers {
				for secondName, second := range partKeepers {
					env := newEnv(cleave.Parallelism(parallelism))
					results := mapped([]lineSet{
						cleave.FromSlice(env, lines).PartitionByRange(wholeLine).WithParallelism(6),
						cleave.FromSlice(env, lines).PartitionByRange(wholeLine).MaxWeight(200),
						cleave.ReadLines(env, folder),
					}, func(d lineSet) *cleave.Result[string] { return second(first(d)).CollectParts() })
					execute(t, env)
					for i, origin := range []string{"a limit", "a folder"} {
						if got, want := results[i+1].Parts(), results[0].Parts(); !slices.EqualFunc(got, want, slices.Equal) {
							t.Errorf("%s, then %s, behind %s at parallelism %d: got parts of %v, want %v, or other records",
								firstName, secondName, origin, parallelism, sizes(got), sizes(want))
						}
					}
				}
			}
		}
	})
}
