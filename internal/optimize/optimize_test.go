package optimize_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/profile"
)

var update = flag.Bool("update", false, "rewrite the golden plans")

type (
	sale struct {
		Shop, Item string
		N          int
	}
	sales = cleave.DataSet[sale]
)

var (
	shop = cleave.By(func(s sale) string { return s.Shop }).Named("shop")
	item = cleave.By(func(s sale) string { return s.Item }).Named("item")
	line = cleave.Itself[string]()

	rows = []sale{{"b", "x", 1}, {"a", "y", 2}, {"b", "y", 4}, {"c", "x", 8}, {"b", "x", 16}, {"a", "x", 32}}
)

const (
	allRows = "ax32 ay2 bx1 bx16 by4 cx8"
	byShop  = "ay34 bx21 cx8"
	byBoth  = "ax32 ay2 bx17 by4 cx8"
)

func sum(in sales, key cleave.Key[sale]) sales {
	return cleave.Sum(in.GroupBy(key), func(s *sale) *int { return &s.N })
}

func opaque(in sales) sales { return cleave.Map(in, func(s sale) sale { return s }) }

func semi(left, right sales) sales { return cleave.SemiJoin(left, right, shop, shop) }

// A planCase is a job, how many of its channels move records and how many sort them, and its rows.
// Each case where a shuffle goes is followed by one where it must stay.
type planCase struct {
	name            string
	shuffles, sorts int
	rows            string
	build           func(read func() sales) sales
}

var cases = []planCase{
	{"range rewrite", 1, 0, allRows, func(read func() sales) sales { return opaque(read()).PartitionByRange(shop).WithParallelism(5) }},
	{"probed sort", 1, 1, allRows, func(read func() sales) sales { return read().Sort(shop) }},
	{"given bounds", 1, 0, allRows, func(read func() sales) sales { return read().PartitionByRange(shop).WithBounds(cleave.Bound{"a"}) }},
	{"same bounds again", 1, 0, allRows, func(read func() sales) sales {
		return read().PartitionByRange(shop).WithBounds(cleave.Bound{"a"}).PartitionByRange(shop).WithBounds(cleave.Bound{"a"})
	}},
	{"other bounds", 2, 0, allRows, func(read func() sales) sales {
		return read().PartitionByRange(shop).WithBounds(cleave.Bound{"a"}).PartitionByRange(shop).WithBounds(cleave.Bound{"b"})
	}},
	{"sum reuses ranges", 1, 1, byShop, func(read func() sales) sales { return sum(opaque(read()).PartitionByRange(shop), shop) }},
	{"sum by a longer key", 1, 1, byBoth, func(read func() sales) sales { return sum(read().PartitionByRange(shop), shop.Then(item)) }},
	{"sum by a shorter key", 2, 1, "ax34 bx21 cx8", func(read func() sales) sales {
		return sum(read().PartitionByRange(shop.Then(item)).WithParallelism(5), shop)
	}},
	{"sum behind a declared map", 1, 1, byShop, func(read func() sales) sales {
		return sum(opaque(read().PartitionByRange(shop)).Keeps(shop, shop), shop)
	}},
	{"sum behind an opaque map", 2, 1, byShop, func(read func() sales) sales { return sum(opaque(read().PartitionByRange(shop)), shop) }},
	{"sum at another parallelism", 2, 1, byShop, func(read func() sales) sales { return sum(read().PartitionByRange(shop), shop).WithParallelism(2) }},
	{"sum of keys that span parts", 1, 1, byShop, func(read func() sales) sales {
		return sum(read().Sort(shop).Filter(func(sale) bool { return true }), shop)
	}},
	{"sum then sort", 1, 1, byShop, func(read func() sales) sales { return sum(read(), shop).Sort(shop) }},
	{"sum then sort by another key", 2, 2, byShop, func(read func() sales) sales { return sum(read(), shop).Sort(item) }},
	{"sort by a prefix", 1, 1, allRows, func(read func() sales) sales { return read().Sort(shop.Then(item)).Sort(shop) }},
	{"sort in reverse", 2, 2, allRows, func(read func() sales) sales { return read().Sort(shop).Sort(shop.Desc()) }},
	{"first of a sort", 1, 1, "ax32 ay2", func(read func() sales) sales { return read().Sort(shop).First(2) }},
	{"first of a sort that is read whole", 1, 1, "ax32 ay2 ay2 bx1 bx16 by4 cx8", func(read func() sales) sales {
		sorted := read().Sort(shop)
		return sorted.First(1).Union(sorted)
	}},
	{"sort within ranges", 1, 1, allRows, func(read func() sales) sales { return read().PartitionByRange(shop).SortPartition(shop.Then(item)) }},
	{"union shares a sample", 1, 1, byShop, func(read func() sales) sales {
		return sum(read().Union(read().Filter(func(sale) bool { return false })).PartitionByRange(shop), shop)
	}},
	{"adaptive join", 2, 2, allRows, func(read func() sales) sales { return semi(read(), read()) }},
	{"hinted join", 1, 0, allRows, func(read func() sales) sales { return semi(read(), read()).WithHint(cleave.BroadcastRight) }},
	{"join shares boundaries", 2, 2, allRows, func(read func() sales) sales {
		return semi(read().PartitionByRange(shop), read().PartitionByRange(shop))
	}},
	{"join of hashed inputs", 2, 2, allRows, func(read func() sales) sales { return semi(read().PartitionByHash(shop), read().PartitionByHash(shop)) }},
	{"join of inputs hashed differently", 4, 2, allRows, func(read func() sales) sales {
		return semi(read().PartitionByHash(shop), read().PartitionByHash(shop).WithParallelism(2))
	}},
	{"range inside an iteration", 1, 1, byShop, func(read func() sales) sales {
		return read().Iterate(3, func(step sales) sales { return sum(step.PartitionByRange(shop), shop) })
	}},
	{"invariant side of an iteration", 2, 2, allRows, func(read func() sales) sales {
		return read().Iterate(3, func(step sales) sales { return semi(step, opaque(read())).WithHint(cleave.ShuffleByRange) })
	}},
	{"partitions of a source", 0, 0, allRows, func(read func() sales) sales {
		return cleave.MapPartition(read(), func(_ int, records iter.Seq[sale], emit func(sale)) error {
			for record := range records {
				emit(record)
			}
			return nil
		})
	}},
}

func TestPlans(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			env := cleave.NewEnv(cleave.Parallelism(3))
			result := c.build(func() sales { return cleave.FromSlice(env, rows) }).CollectParts()
			checkPlan(t, env, c.name, c.shuffles, c.sorts)
			var got []string
			for _, s := range result.Records() {
				got = append(got, fmt.Sprint(s.Shop, s.Item, s.N))
			}
			if slices.Sort(got); strings.Join(got, " ") != c.rows {
				t.Errorf("got rows %v, want %s", got, c.rows)
			}
		})
	}
}

var sites = regexp.MustCompile(` at \w+\.go:\d+`)

// checkPlan compares a plan with its golden file, counts its shuffles and sorts, and runs it.
func checkPlan(t *testing.T, env *cleave.Env, name string, shuffles, sorts int) {
	t.Helper()
	text, err := env.Explain(t.Context(), cleave.ExplainText)
	if err != nil {
		t.Fatal(err)
	}
	checkGolden(t, name+".txt", text)
	planned, err := env.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, node := range planned.Optimized.Nodes {
		for _, edge := range node.Inputs {
			if edge.Key != "" && edge.Ship != "rebalance" {
				shuffles--
			}
			if edge.Sort != "" {
				sorts--
			}
		}
	}
	if shuffles != 0 || sorts != 0 {
		t.Errorf("the plan has %d shuffles and %d sorts too many:\n%s", -shuffles, -sorts, text)
	}
	if _, err := env.Execute(t.Context()); err != nil {
		t.Fatal(err)
	}
}

var testdata, _ = filepath.Abs("testdata")

func checkGolden(t *testing.T, name, got string) {
	t.Helper()
	got = sites.ReplaceAllString(got, "")
	path := filepath.Join(testdata, strings.ReplaceAll(name, " ", "_"))
	if *update {
		if err := cmp.Or(os.MkdirAll(testdata, 0o755), os.WriteFile(path, []byte(got), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("the plan differs from %s (%v); run with -update if that is meant:\n%s", path, err, got)
	}
}

func TestPlansOverFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	type lines = cleave.DataSet[string]
	env := cleave.NewEnv(cleave.Parallelism(2))
	words := func(text string) lines { return cleave.FromSlice(env, strings.Fields(text)) }
	cleave.WriteLines(words("d a c b").Sort(line), "sorted")
	cleave.WriteLines(words("b a b b").Sort(line), "spanning")
	cleave.WriteLines(words("d a c b a").PartitionByRange(line), "ranges")
	cleave.WriteLines(words("z b a").Sort(line).WithBounds(cleave.Bound{"b"}), "alike")
	cleave.WriteLines(words("z b a").Sort(line).WithBounds(cleave.Bound{"c"}), "unlike")
	cleave.WriteLines(words("d a c b").Sort(line), "changed")
	if _, err := env.Execute(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("changed/part-00000.txt", []byte("z\nb\na\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	read := func(dir string) lines { return cleave.ReadLines(env, dir) }
	for _, c := range []struct {
		name            string
		shuffles, sorts int
		want            string
		build           func() lines
	}{
		{"sort of a sorted folder", 0, 0, "[[a b] [c d]]", func() lines { return read("sorted").Sort(line) }},
		{"sort of a changed folder", 1, 1, "[[a b c] [d z]]", func() lines { return read("changed").Sort(line) }},
		{"distinct of a spanning folder", 0, 0, "[[a] [b]]", func() lines { return read("spanning").Distinct(line) }},
		{"distinct of a partitioned folder", 0, 1, "[[a b] [c d]]", func() lines { return read("ranges").Distinct(line) }},
		{"join of folders cut alike", 0, 0, "[[a b] []]", func() lines { return cleave.SemiJoin(read("sorted"), read("alike"), line, line) }},
		{"join of folders cut otherwise", 2, 2, "[[a] [b]]", func() lines { return cleave.SemiJoin(read("sorted"), read("unlike"), line, line).Sort(line) }},
	} {
		result := c.build().CollectParts()
		if checkPlan(t, env, c.name, c.shuffles, c.sorts); fmt.Sprint(result.Parts()) != c.want {
			t.Errorf("%s: got %v, want %s", c.name, result.Parts(), c.want)
		}
	}
}

func TestExplainFormats(t *testing.T) {
	env := cleave.NewEnv(cleave.Parallelism(2))
	cleave.FromSlice(env, rows).Named("a \"name\"\x1b\\").Sort(shop).Collect()
	dot, dotErr := env.Explain(t.Context(), cleave.ExplainDOT)
	written, writtenErr := env.ExplainAsWritten(t.Context(), cleave.ExplainText)
	text, jsonErr := env.Explain(t.Context(), cleave.ExplainJSON)
	var decoded profile.Plan
	if err := cmp.Or(dotErr, writtenErr, jsonErr, json.Unmarshal([]byte(text), &decoded)); err != nil {
		t.Fatal(err)
	}
	checkGolden(t, "sort.dot", dot)
	checkGolden(t, "sort as written.txt", written)
	if len(decoded.Nodes) != 8 || decoded.Nodes[1].Kind != "LocalSample" {
		t.Errorf("got %s", text)
	}
	if _, err := env.Explain(t.Context(), "yaml"); err == nil {
		t.Error("an unknown format was accepted")
	}
}
