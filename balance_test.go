package cleave_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/sortkey/keytest"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

func TestBalanceCases(t *testing.T) {
	byB, byAB := testKeys[1].key, testKeys[3].key
	hot := []rec{{B: "z"}, {B: "a"}}
	for i := range 10 {
		hot = slices.Insert(hot, len(hot)-1, rec{B: "m", V: int64(i)})
	}
	var slots, lengths []rec
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(24) {
		slots = append(slots, rec{A: i % 2, B: fmt.Sprintf("%02d", i/2)})
	}
	for i := range 1010 {
		lengths = append(lengths, rec{B: fmt.Sprintf("%04d", i), V: map[bool]int64{true: 1000, false: 10}[i < 10]})
	}
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		env := newEnv()
		sorted := cleave.FromSlice(env, hot).Sort(byB).WithParallelism(4).CollectParts()
		whole := cleave.FromSlice(env, hot).PartitionByRange(byB).WithParallelism(3).CollectParts()
		composite := cleave.FromSlice(env, slots).PartitionByRange(byAB).WithParallelism(6).CollectParts()
		unequal := cleave.FromSlice(env, upTo(400)[:4]).Union(cleave.FromSlice(env, upTo(400)[4:])).
			PartitionByRange(wholeNumber).WithParallelism(4).CollectParts()
		weighed := cleave.FromSlice(env, lengths).Sort(byB).BalanceBy(func(r rec) int64 { return r.V }).WithParallelism(2).CollectParts()
		var calls atomic.Int64
		fickle := cleave.Generate(env, 1, func(_ context.Context, _ int, emit func(int)) error {
			for _, n := range upTo(50) {
				emit(n * int(calls.Add(1)))
			}
			return nil
		}).Sort(wholeNumber).WithParallelism(5).CollectParts()
		execute(t, env)

		wantEqual(t, "a sorted hot key", sizes(sorted.Parts()), []int{3, 3, 3, 3})
		wantEqual(t, "its order", sorted.Records(), sortedBy(hot, testKeys[1]))
		wantEqual(t, "a whole hot key", sizes(whole.Parts()), []int{1, 10, 1})
		wantEqual(t, "a composite key", sizes(composite.Parts()), []int{4, 4, 4, 4, 4, 4})
		wantEqual(t, "unequal inputs", sizes(unequal.Parts()), []int{100, 100, 100, 100})
		wantEqual(t, "by weight", sizes(weighed.Parts()), []int{10, 1000})
		wantEqual(t, "records of a source that would differ if called again", calls.Load(), 50)
		wantEqual(t, "its parts", sizes(fickle.Parts()), []int{10, 10, 10, 10, 10})
	})
}

// leastLargest returns the smallest largest part that any contiguous cut allows, by trying every size.
func leastLargest(weights []int, parts int) int {
	for limit := slices.Max(weights); ; limit++ {
		used, load := 1, 0
		for _, weight := range weights {
			if load += weight; load > limit {
				used, load = used+1, weight
			}
		}
		if used <= parts {
			return limit
		}
	}
}

func TestBalanceOnAnyKeys(t *testing.T) {
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		random := rand.New(rand.NewPCG(3, 3))
		for i, shape := range keytest.Shapes {
			keys, parts := shape.Keys(uint64(i), 3000), []int{1, 2, 7, 32, 1000, 10_000}[random.IntN(6)]
			if i%3 == 0 { // one key takes over half of the rows
				for j := range keys {
					keys[j] = keys[j*(j%5/3)]
				}
			}
			env := newEnv(cleave.Parallelism(parts))
			in := cleave.FromSlice(env, keys)
			sorted, ranged := in.Sort(wholeLine).CollectParts(), in.PartitionByRange(wholeLine).CollectParts()
			execute(t, env)

			want := slices.Sorted(slices.Values(keys))
			wantEqual(t, shape.Name+" sorted", sorted.Records(), want)
			if got := sizes(sorted.Parts()); len(got) != parts || slices.Max(got)-slices.Min(got) > 1 {
				t.Fatalf("%s: sorted parts of %v", shape.Name, got)
			}
			checkWholeKeys(t, shape.Name, keys, ranged.Parts(), parts)
		}
	})
}

func checkWholeKeys(t *testing.T, name string, keys []string, got [][]string, parts int) {
	t.Helper()
	counts, partOf := map[string]int{}, map[string]int{}
	for i, part := range got {
		for _, key := range part {
			counts[key]++
			partOf[key] = i
		}
	}
	distinct := slices.Sorted(maps.Keys(counts))
	if !slices.IsSorted(mapped(distinct, func(key string) int { return partOf[key] })) {
		t.Fatalf("%s: the parts are not ranges", name)
	}
	want := make([][]string, parts)
	for _, key := range keys {
		want[partOf[key]] = append(want[partOf[key]], key)
	}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Fatalf("%s: a key is split, or a part is not in input order", name)
	}
	wantEqual(t, name+": the largest part", slices.Max(sizes(got)), leastLargest(mapped(distinct, func(key string) int { return counts[key] }), parts))
	wantEqual(t, name+": filled parts", len(slices.DeleteFunc(sizes(got), func(n int) bool { return n == 0 })), min(parts, len(distinct)))
}

func TestRowsAroundAHotKeyAreSpread(t *testing.T) {
	numbers := append(upTo(4000), slices.Repeat([]int{1000}, 6000)...)
	env := cleave.NewEnv(cleave.Parallelism(9))
	parts := cleave.FromSlice(env, numbers).PartitionByRange(wholeNumber).CollectParts()
	report := execute(t, env)
	wantEqual(t, "sizes", sizes(parts.Parts()), []int{500, 500, 6001, 500, 500, 500, 500, 500, 499})
	wantEqual(t, "hot keys", report.Exchanges[0].HotKeys, []profile.HotKey{{Key: []string{"1000"}, Rows: 6001}})
}

// The rewritten steps are what runs: 3 partitions become 5 behind a FlatMap, from a pipe.
func TestRangeStepsReportTheirWork(t *testing.T) {
	const lines, words = 20_000, 60_000
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "a%d b%d c%d\n", i, i, i)
	}
	env := cleave.NewEnv(cleave.Parallelism(3), cleave.Threads(2), cleave.Memory(8<<20), cleave.Files(&storage.FS{Stdin: strings.NewReader(text.String())}))
	split := cleave.FlatMap(cleave.ReadLines(env, "-"), func(line string, emit func(string)) error {
		for word := range strings.FieldsSeq(line) {
			emit(word)
		}
		return nil
	})
	result := split.PartitionByRange(wholeLine).WithParallelism(5).CollectParts()
	report := execute(t, env)
	wantEqual(t, "parts", sizes(result.Parts()), []int{12_000, 12_000, 12_000, 12_000, 12_000})

	local, global, boundaries := nodeOf(t, report, "LocalSample"), nodeOf(t, report, "GlobalSample"), nodeOf(t, report, "Boundaries")
	assign, cuts, remove := nodeOf(t, report, "AssignRange"), nodeOf(t, report, "Cuts"), nodeOf(t, report, "RemoveIndex")
	all := []profile.Node{local, global, boundaries, assign, cuts, remove}
	wantEqual(t, "parallelism", mapped(all, func(n profile.Node) int { return n.Parallelism }), []int{3, 1, 1, 3, 5, 5})
	wantEqual(t, "rows in", mapped(all, func(n profile.Node) int64 { return n.RowsIn }), []int64{words, local.RowsOut, global.RowsOut, words, words, words})
	wantEqual(t, "rows out", []int64{assign.RowsOut, cuts.RowsOut, remove.RowsOut}, []int64{words, words, words})
	exchange := report.Exchanges[0]
	if global.RowsOut < 500 || global.RowsOut > local.RowsOut || local.RowsOut > 2*global.RowsOut || global.RowsOut != int64(exchange.Sampled) {
		t.Errorf("%d keys were drawn, and %d kept; the exchange says %d", local.RowsOut, global.RowsOut, exchange.Sampled)
	}
	if boundaries.RowsOut < 4 || boundaries.RowsOut != int64(exchange.Buckets-1) {
		t.Errorf("%d boundaries for %d buckets", boundaries.RowsOut, exchange.Buckets)
	}
	wantEqual(t, "AssignRange's inputs", mapped(assign.Inputs, func(e profile.Edge) string { return e.Ship + " " + e.Mode }), []string{"forward batch", "broadcast batch"})
	for _, part := range exchange.Parts {
		if part.Rows != 12_000 || part.Predicted < 10_000 || part.Predicted > 14_000 || part.Bytes == 0 {
			t.Errorf("a part is reported as %+v", part)
		}
	}
	wantEqual(t, "input", []int64{report.InputRows, report.InputBytes}, []int64{lines, int64(text.Len())})
}

func TestSampleGrowsWithTheTarget(t *testing.T) {
	sampled := func(parts int) int {
		env := cleave.NewEnv(cleave.Parallelism(parts))
		cleave.FromSlice(env, upTo(50_000)).Sort(wholeNumber).CollectParts()
		return execute(t, env).Exchanges[0].Sampled
	}
	if few, many := sampled(2), sampled(50); many < 5*few {
		t.Errorf("%d keys are sampled for 2 parts, and %d for 50", few, many)
	}
}

func randomLines(seed uint64, count int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	return mapped(upTo(count), func(int) string {
		return fmt.Sprintf("%05d %s", random.IntN(count/2), strings.Repeat("xy", random.IntN(40)))
	})
}

func TestSameBytesEveryTime(t *testing.T) {
	text := strings.Join(randomLines(1, 20_000), "\n")
	file := writeFile(t, filepath.Join(t.TempDir(), "in.txt"), text)
	byNumber := cleave.By(func(line string) string { return line[:4] })
	var first map[string]string
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		for _, input := range []string{file, "-"} {
			dir := t.TempDir()
			env := newEnv(cleave.Parallelism(7), cleave.Files(&storage.FS{Stdin: strings.NewReader(text)}))
			lines := cleave.ReadLines(env, input)
			cleave.WriteLines(lines.Sort(byNumber), dir+"/sorted", cleave.Compress(storage.Gzip))
			cleave.WriteLines(lines.PartitionByRange(byNumber), dir+"/ranges", cleave.BalanceBytes())
			cleave.WriteLines(lines.Sort(wholeLine.Desc()), dir+"/sized", cleave.PartSize(20_000), cleave.Compress(storage.Zstd))
			cleave.WriteLines(lines.Distinct(byNumber), dir+"/hashed")
			cleave.WriteLines(lines.Sample(0.3), dir+"/sample.txt.zst", cleave.OneFile())
			execute(t, env)
			got := contentsOf(t, dir)
			delete(got, "sample.txt.zst") // the setups differ in their seeds
			if first == nil {
				first = got
			} else if !maps.Equal(got, first) {
				t.Errorf("the output from %s differs", input)
			}
		}
	})
}

func TestPartSize(t *testing.T) {
	format := cleave.Lines()
	format.Header = []byte("head\n")
	partBytes := func(dir string) []int64 {
		return mapped(manifestOf(t, dir).Parts, func(p shards.Part) int64 { return p.Bytes })
	}
	rows := mapped(upTo(20), func(i int) string { return fmt.Sprintf("%09d", i) })
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		dir, env := t.TempDir(), newEnv()
		cleave.FromSlice(env, rows).Sort(wholeLine).Write(dir+"/even", format, cleave.PartSize(50))
		cleave.FromSlice(env, rows).Write(dir+"/unsorted", format, cleave.PartSize(50))
		wantEqual(t, "warnings", len(execute(t, env).Warnings), 0)
		wantEqual(t, "sizes", partBytes(dir+"/even"), []int64{45, 45, 45, 45, 45})
		wantEqual(t, "sizes without a sort", partBytes(dir+"/unsorted"), []int64{45, 45, 45, 45, 45})

		hot := append(slices.Repeat(rows[8:9], 9), rows[6:11]...)
		cleave.FromSlice(env, slices.Repeat(hot, 300)).PartitionByRange(wholeLine).Write(dir+"/one", format, cleave.PartSize(1<<20))
		cleave.FromSlice(env, hot).PartitionByRange(wholeLine).Write(dir+"/hot", format, cleave.PartSize(50))
		if warnings := execute(t, env).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0].Text, "part 1") {
			t.Errorf("got warnings %v, want one of part 1", warnings)
		}
		wantEqual(t, "sizes around a key that is too large", partBytes(dir+"/hot"), []int64{25, 105, 25})
		wantEqual(t, "sizes when all fits", partBytes(dir+"/one"), []int64{42_005})
	})
}

func TestCompressedPartSize(t *testing.T) {
	// The first lines shrink far more than the others.
	random := rand.New(rand.NewPCG(5, 5))
	lines := mapped(upTo(60_000), func(i int) string {
		if i%2 == 0 {
			return fmt.Sprintf("a%07d %s", i, strings.Repeat("same ", 20))
		}
		return fmt.Sprintf("b%x%x", random.Uint64(), random.Uint64())
	})
	const size = 30_000
	dir, env := t.TempDir(), cleave.NewEnv()
	in := cleave.FromSlice(env, lines)
	cleave.WriteLines(in.Sort(wholeLine), dir+"/sorted", cleave.PartSize(size), cleave.Compress(storage.Gzip))
	cleave.WriteLines(in.PartitionByRange(wholeLine), dir+"/ranges", cleave.PartSize(size), cleave.Compress(storage.Zstd))
	for _, output := range execute(t, env).Outputs {
		for i, part := range output.Parts {
			if part.Bytes < size*0.85 || part.Bytes > size*1.15 {
				t.Errorf("%s: part %d of %d has %d bytes", output.Path, i, len(output.Parts), part.Bytes)
			}
		}
	}
}

func TestGivenBounds(t *testing.T) {
	byAB := testKeys[3].key
	records := []rec{{A: 2, B: "b"}, {A: 1, B: "z"}, {A: 3}, {A: 2, B: "a"}, {A: 2, B: "aa"}, {A: 1}}
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		env := newEnv()
		parts := cleave.FromSlice(env, records).Sort(byAB).WithBounds(cleave.Bound{1}, cleave.Bound{2, "a"}, cleave.Bound{int8(2)}).CollectParts()
		report := execute(t, env)
		wantEqual(t, "parts", parts.Parts(), [][]rec{{{A: 1}, {A: 1, B: "z"}}, {{A: 2, B: "a"}}, {{A: 2, B: "aa"}, {A: 2, B: "b"}}, {{A: 3}}})
		wantEqual(t, "nodes", len(report.Optimized.Nodes), 3)
	})
	for want, bounds := range map[string][]cleave.Bound{
		"is not above bound 1":   {{2}, {1}},
		"bound 2, [2 a], is not": {{2}, {2, "a"}},
		"is no int":              {{"2"}},
		"has 3 values":           {{1, "a", 2}},
		"has 0 values":           {{}},
	} {
		env := cleave.NewEnv()
		site := nextLine()
		cleave.FromSlice(env, records).PartitionByRange(byAB).WithBounds(bounds...).Collect()
		_ = wantFailure(t, env, want, site)
	}
}

func TestLike(t *testing.T) {
	dir, env := t.TempDir(), cleave.NewEnv(cleave.Parallelism(4))
	write := func(name string, lines []string, like *shards.Manifest) *profile.Profile {
		sorted := cleave.FromSlice(env, lines).Sort(wholeLine)
		if like != nil {
			sorted.Like(like)
		}
		cleave.WriteLines(sorted, filepath.Join(dir, name))
		return execute(t, env)
	}
	write("model", strings.Fields("a b c d e f g h"), nil)
	model := manifestOf(t, dir+"/model")
	wantEqual(t, "warnings", len(write("alike", strings.Fields("0 b ba d da f fa z"), model).Warnings), 0)
	wantEqual(t, "the second part", contentsOf(t, dir+"/alike")["part-00001.txt"], "ba\nd\n")
	wantEqual(t, "bounds", manifestOf(t, dir+"/alike").Bounds(), model.Bounds())
	if warnings := write("drifted", strings.Fields("a x y z"), model).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0].Text, "3.00 times") {
		t.Errorf("got warnings %v, want one of drift", warnings)
	}
	cleave.FromSlice(env, upTo(3)).Sort(wholeNumber).Like(model).Collect()
	_ = wantFailure(t, env, "does not match")
}

func TestProbedSidesOfAJoinCountByTheirSize(t *testing.T) {
	env := cleave.NewEnv(cleave.Parallelism(4))
	many, few := upTo(100_000), mapped(upTo(2000), func(n int) int { return -n })
	cleave.Join(cleave.FromSlice(env, many), cleave.FromSlice(env, few), wholeNumber, wholeNumber).WithHint(cleave.ShuffleByRange).CollectParts()
	for _, part := range execute(t, env).Exchanges[0].Parts {
		if part.Predicted < part.Rows*2/3 || part.Predicted > part.Rows*3/2 {
			t.Errorf("the sample predicted %d rows for a part of %d", part.Predicted, part.Rows)
		}
	}
}

func TestTheProfileShowsThePartsThatALimitMade(t *testing.T) {
	env := cleave.NewEnv(cleave.Parallelism(1))
	cut := cleave.FromSlice(env, upTo(50)).Sort(wholeNumber).MaxWeight(10).Filter(func(int) bool { return true })
	cut.CollectParts()
	cut.PartitionByHash(wholeNumber).Collect()
	report := execute(t, env)
	for kind, want := range map[string]int{"AssignRange": 1, "Cuts": 5, "RemoveIndex": 5, "Sort": 5, "Transform": 5, "Partition": 1} {
		wantEqual(t, kind, nodeOf(t, report, kind).Parallelism, want)
	}
}
