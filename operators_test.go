package cleave_test

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/profile"
)

// checkOrder sorts values that are given in ascending order, from shuffled, both ways.
func checkOrder[K cleave.KeyValue](t *testing.T, shown []string, ascending ...K) {
	t.Helper()
	indexes := rand.New(rand.NewPCG(1, 2)).Perm(len(ascending))
	key, dir := cleave.By(func(i int) K { return ascending[i] }), t.TempDir()
	env := cleave.NewEnv()
	in := cleave.FromSlice(env, indexes)
	up, down, first := in.Sort(key).Collect(), in.Sort(key.Desc()).Collect(), in.Sort(key.Then(wholeNumber.Desc())).Collect()
	in.Sort(key.Desc().Then(key)).WriteText(dir+"/out", appendNumber)
	execute(t, env)
	want := upTo(len(ascending))
	wantEqual(t, fmt.Sprintf("%T", ascending), [][]int{up.Records(), first.Records()}, [][]int{want, want})
	slices.Reverse(want)
	wantEqual(t, fmt.Sprintf("%T descending", ascending), down.Records(), want)
	part := manifestOf(t, dir+"/out").Parts[0]
	wantEqual(t, "the manifest's keys", [][]string{part.Last.Values, part.First.Values}, [][]string{{shown[0], shown[0]}, {shown[1], shown[1]}})
}

func TestKeyTypes(t *testing.T) {
	type name string
	type level int16
	checkOrder[name](t, []string{"", "é"}, "", "\x00", "\x00\x00", "\x01", "a", "a\x00", "ab", "é")
	checkOrder(t, []string{"", "ff"}, []byte{}, []byte{0}, []byte{0, 1}, []byte{0xFF})
	checkOrder[level](t, []string{"-32768", "32767"}, math.MinInt16, -1, 0, 1, math.MaxInt16)
	checkOrder[int64](t, []string{"-9223372036854775808", "7300000000000000003"}, math.MinInt64, 0, 7300000000000000001, 7300000000000000003)
	checkOrder[uint64](t, []string{"0", "18446744073709551615"}, 0, 1<<63, math.MaxUint64)
	checkOrder[uint8](t, []string{"0", "255"}, 0, 128, 255)
	checkOrder(t, []string{"-Inf", "NaN"}, math.Inf(-1), -1, -math.SmallestNonzeroFloat64, 0, 4, 7.5, math.Inf(1), math.NaN())
	checkOrder[float32](t, []string{"-1.5", "2"}, -1.5, 0, 2)
	checkOrder(t, []string{"false", "true"}, false, true)
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	checkOrder(t, []string{"0001-01-01T00:00:00Z", "2026-01-01T12:00:00.000000001Z"},
		time.Time{}, noon.Add(-time.Hour).In(time.FixedZone("", 5*3600)), noon, noon.Add(1))
}

// What a function is given stays as it was, however memory is reused afterwards.
func TestRecordsAreTheirsToKeep(t *testing.T) {
	lines := randomLines(4, 8000)
	input := writeFile(t, filepath.Join(t.TempDir(), "in.txt"), strings.Join(lines, "\n"))
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		var mu sync.Mutex
		var kept, copies []string
		keep := func(line string) string {
			mu.Lock()
			defer mu.Unlock()
			kept, copies = append(kept, line), append(copies, strings.Clone(line))
			return line
		}
		env := newEnv(cleave.Parallelism(3))
		read := func() cleave.DataSet[string] { return cleave.ReadLines(env, input) }
		cleave.Map(cleave.Map(read(), keep).Sort(wholeLine.Desc()), keep).Collect()
		read().Sort(cleave.By(keep)).BalanceBy(func(line string) int64 { return int64(len(keep(line))) }).
			WriteText(t.TempDir()+"/out", func(_ []byte, line string) []byte { return []byte(keep(line)) })
		read().GroupBy(wholeLine).Reduce(func(a, _ string) string { return keep(a) }).Collect()
		cleave.Map(cleave.Join(read(), read(), wholeLine, wholeLine), func(p cleave.Pair[string, string]) string { return keep(p.Left) + keep(p.Right) }).Collect()
		cleave.GroupReduce(read().GroupBy(wholeLine), func(group iter.Seq[string], _ func(int)) error {
			for line := range group {
				keep(line)
			}
			return nil
		}).Collect()
		execute(t, env)
		if len(kept) < 7*len(lines) || !slices.Equal(kept, copies) {
			t.Errorf("some of %d kept records have changed", len(kept))
		}
	})
}

func TestADataSetIsComputedOnce(t *testing.T) {
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		env := newEnv(cleave.Parallelism(3))
		calls := env.Counter("calls")
		seen := cleave.Map(cleave.FromSlice(env, upTo(5000)), func(n int) int { calls.Add(1); return n })
		count, pairs := seen.Count().Collect(), cleave.Join(seen, seen.Sort(wholeNumber), wholeNumber, wholeNumber).Count().Collect()
		none := seen.Filter(func(int) bool { return false })
		zero, least := none.Count().Collect(), none.Min(wholeNumber).Collect()
		wantEqual(t, "calls", execute(t, env).Counters, map[string]int64{"calls": 5000})
		wantEqual(t, "counts", slices.Concat(count.Records(), pairs.Records(), zero.Records()), []int64{5000, 5000, 0})
		wantEqual(t, "the least of none", len(least.Records()), 0)
	})
}

func TestOneKeyLargerThanMemory(t *testing.T) {
	const rows = 30_000
	env := cleave.NewEnv(cleave.Memory(cleave.LeastMemory), cleave.TempDir(t.TempDir()), cleave.Parallelism(2))
	same := cleave.By(func(int) bool { return true })
	many, few := cleave.FromSlice(env, upTo(rows)), cleave.FromSlice(env, upTo(3))
	ascending := cleave.GroupReduce(many.GroupBy(same).SortGroup(wholeNumber.Desc()), func(group iter.Seq[int], emit func(int)) error {
		all := slices.Collect(group)
		slices.Reverse(all)
		emit(slices.Compare(all, upTo(rows)))
		return nil
	}).Collect()
	product := func(p cleave.Pair[int, int]) int { return p.Left * p.Right }
	sum := func(pairs cleave.DataSet[cleave.Pair[int, int]]) *cleave.Result[int] {
		return cleave.Sum(cleave.Map(pairs, product).GroupAll(), func(n *int) *int { return n }).Collect()
	}
	hotRight, hotLeft, crossed := sum(cleave.FullJoin(few, many, same, same)), sum(cleave.FullJoin(many, few, same, same)), sum(cleave.Cross(few, many))
	both := sum(cleave.Join(many.First(3000), many.First(3000), same, same))
	if execute(t, env).SpilledBytes == 0 {
		t.Error("nothing spilled")
	}
	const total, part = rows * (rows - 1) / 2, 3000 * 2999 / 2
	wantEqual(t, "results", slices.Concat(ascending.Records(), hotRight.Records(), hotLeft.Records(), crossed.Records(), both.Records()),
		[]int{0, 3 * total, 3 * total, 3 * total, part * part})
}

func TestAJoinGoesByRealSizes(t *testing.T) {
	for want, keep := range map[string]int{"broadcast the right side": 10, "shuffled both sides by hash": 20_000} {
		env := cleave.NewEnv(cleave.Memory(1<<20), cleave.TempDir(t.TempDir()))
		right := cleave.FromSlice(env, upTo(20_000)).Filter(func(n int) bool { return n < keep })
		count := cleave.Join(cleave.FromSlice(env, upTo(40_000)), right, wholeNumber, wholeNumber).Count().Collect()
		details := strings.Join(nodeOf(t, execute(t, env), "Join").Details, "; ")
		if !strings.Contains(details, want) || count.Records()[0] != int64(keep) {
			t.Errorf("%d pairs, by %s; want %d, by %s", count.Records(), details, keep, want)
		}
	}
}

func TestFloatSumsIgnoreOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	terms := mapped(upTo(30_000), func(int) float64 { return random.NormFloat64() * math.Pow(10, float64(random.IntN(12))) })
	var sums []float64
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		random.Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
		env := newEnv()
		sum := cleave.Sum(cleave.FromSlice(env, terms).GroupAll(), func(f *float64) *float64 { return f }).Collect()
		execute(t, env)
		sums = append(sums, sum.Records()...)
	})
	wantEqual(t, "sums", sums, slices.Repeat(sums[:1], len(setups)))
}

func TestSamplesAreFairAndRepeatable(t *testing.T) {
	const rows, draws = 20, 400
	counts := [2][rows]float64{}
	for seed := range uint64(draws) {
		draw := func(options ...cleave.Option) [][]int {
			env := cleave.NewEnv(append(options, cleave.Seed(seed))...)
			in := cleave.FromSlice(env, upTo(rows))
			some, five := in.Sample(0.25).Collect(), in.SampleN(5).Collect()
			execute(t, env)
			return [][]int{some.Records(), five.Records()}
		}
		samples := draw()
		wantEqual(t, "another run", draw(cleave.Parallelism(3), cleave.Memory(cleave.LeastMemory)), samples)
		wantEqual(t, "size", len(samples[1]), 5)
		for kind, sample := range samples {
			for _, n := range sample {
				counts[kind][n]++
			}
		}
	}
	for kind, counts := range counts {
		var chiSquare float64
		for _, count := range counts {
			chiSquare += (count - draws/4) * (count - draws/4) / (draws * 0.25 * 0.75)
		}
		if chiSquare > 46 { // one in a thousand, at 20 degrees of freedom
			t.Errorf("sample %d: chi-square %.1f over %v", kind, chiSquare, counts)
		}
	}
}

func TestIterationsResampleAndKeepWhatIsInvariant(t *testing.T) {
	const rows, steps = 2000, 60
	env := cleave.NewEnv(cleave.Parallelism(4), cleave.Memory(4<<20))
	calls := env.Counter("invariant")
	invariant := cleave.Map(cleave.FromSlice(env, upTo(rows+steps)), func(n int) int { calls.Add(1); return n })
	result := cleave.FromSlice(env, upTo(rows)).Iterate(steps, func(current cleave.DataSet[int]) cleave.DataSet[int] {
		matched := cleave.SemiJoin(current, invariant, wholeNumber, wholeNumber).WithHint(cleave.ShuffleByRange)
		moved := cleave.Map(matched, func(n int) int { return n + 1 }).PartitionByRange(wholeNumber)
		return cleave.MapPartition(moved, func(_ int, records iter.Seq[int], emit func(int)) error {
			all := slices.Collect(records)
			for _, n := range all {
				emit(n)
			}
			if len(all) != rows/4 {
				return fmt.Errorf("a partition has %d records", len(all))
			}
			return nil
		})
	}).Collect()
	report := execute(t, env)
	wantEqual(t, "result", result.Records(), upTo(rows + steps)[steps:])
	wantEqual(t, "calls", calls.Value(), rows+steps)
	rowsIn := func(kind string) (rows []int64) {
		for _, node := range report.Optimized.Nodes {
			if node.Kind == kind {
				rows = append(rows, node.RowsIn)
			}
		}
		slices.Sort(rows)
		return rows
	}
	wantEqual(t, "rows sampled", rowsIn("LocalSample"), []int64{rows + steps, rows * steps})
	wantEqual(t, "rows routed", rowsIn("AssignRange"), []int64{rows + steps, rows * steps, rows * steps})
	// Together the steps store several times what fits, so they would spill if they were kept.
	wantEqual(t, "spilled", report.SpilledBytes, 0)
}

func TestIterateWhileStopsOnConvergence(t *testing.T) {
	env := cleave.NewEnv()
	halved := cleave.IterateWhile(cleave.FromSlice(env, []int{40, 5}), 100, func(current cleave.DataSet[int]) (next, unsettled cleave.DataSet[int]) {
		next = cleave.Map(current, func(n int) int { return n / 2 })
		return next, next.Filter(func(n int) bool { return n > 2 })
	}).Collect()
	details := nodeOf(t, execute(t, env), "Iterate").Details
	wantEqual(t, "result", halved.Records(), []int{2, 0})
	wantEqual(t, "details", details, []string{"at most 100 steps", "took 4 steps"})
}

func TestCombinerAdaptsToItsKeys(t *testing.T) {
	// Keys never repeat at first, so that they go past the table, and then they do.
	const distinct, repeated = 600_000, 1000
	env := cleave.NewEnv(cleave.Threads(1))
	keys := cleave.Generate(env, 1, func(_ context.Context, _ int, emit func(int)) error {
		for i := range 2 * distinct {
			if i >= distinct {
				i %= repeated
			}
			emit(i)
		}
		return nil
	})
	twice := cleave.Count(keys.GroupBy(wholeNumber)).Filter(func(c cleave.Counted[int]) bool { return c.Count == 1+distinct/repeated }).Collect()
	report := execute(t, env)
	wantEqual(t, "repeated keys", len(twice.Records()), repeated)
	if shipped := nodeOf(t, report, "Combine").RowsOut; shipped > distinct+distinct/4 {
		t.Errorf("the combiner shipped %d records", shipped)
	}
}

func TestTheProfileCanBeWatched(t *testing.T) {
	env := cleave.NewEnv(cleave.Name("watched"))
	var during *profile.Profile
	cleave.Map(cleave.FromSlice(env, upTo(1)).Sort(wholeNumber), func(n int) int { during = env.Profile(); return n }).Collect()
	if env.Profile() != nil {
		t.Error("a job has a profile before it starts")
	}
	after := execute(t, env)
	wantEqual(t, "states", []profile.State{during.State, after.State}, []profile.State{profile.Running, profile.Done})
	if last := during.Stages[len(during.Stages)-1]; !last.Running || last.Name != "Sort → Map → Collect" || len(after.Lanes) == 0 || len(after.Memory) == 0 {
		t.Errorf("got stages %+v, and then lanes %+v", during.Stages, after.Lanes)
	}
}

// The engine itself keeps a Reduce's partial results from batch to batch, whatever the function declares.
func TestABorrowingReduceKeepsItsPartialResults(t *testing.T) {
	lines := randomLines(5, 8000)
	input := writeFile(t, filepath.Join(t.TempDir(), "in.txt"), strings.Join(lines, "\n"))
	byNumber := cleave.By(func(line string) string { return line[:2] })
	want := slices.CompactFunc(slices.Sorted(slices.Values(lines)), func(a, b string) bool { return a[:2] == b[:2] })
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		env := newEnv(cleave.Memory(8 << 20))
		least := cleave.ReadLines(env, input).GroupBy(byNumber).Reduce(func(a, b string) string { return min(a, b) }).Borrows()
		result := least.Sort(byNumber).Collect()
		execute(t, env)
		wantEqual(t, "least lines", result.Records(), want)
	})
}

func TestLongSharedPrefixesAreSplitInOneMove(t *testing.T) {
	shared := strings.Repeat("x", 40_000)
	lines := mapped(rand.New(rand.NewPCG(2, 2)).Perm(60), func(i int) string { return shared + fmt.Sprint(i) })
	lines = append(lines, shared[:700]+"y", shared[:700])
	env := cleave.NewEnv(cleave.Memory(1<<20), cleave.TempDir(t.TempDir()))
	sorted := cleave.FromSlice(env, lines).Sort(wholeLine).Collect()
	report := execute(t, env)
	wantEqual(t, "lines", sorted.Records(), slices.Sorted(slices.Values(lines)))
	if size := int64(len(lines) * len(shared)); report.SpilledBytes > 5*size {
		t.Errorf("%d bytes spilled for %d", report.SpilledBytes, size)
	}
}

func TestCountsOfManyKeys(t *testing.T) {
	const keys = 100_000
	var numbers []int
	for round := range 4 {
		numbers = append(numbers, upTo(keys)[:keys>>round]...)
	}
	rand.New(rand.NewPCG(3, 3)).Shuffle(len(numbers), func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
	want := make([]cleave.Counted[int], keys)
	for _, n := range numbers {
		want[n] = cleave.Counted[int]{First: n, Count: want[n].Count + 1}
	}
	for _, memory := range []int64{30 << 20, 0} {
		env := cleave.NewEnv(cleave.Threads(1), cleave.Memory(memory))
		counts := cleave.Count(cleave.FromSlice(env, numbers).PartitionByRange(wholeNumber).GroupBy(wholeNumber)).Collect()
		execute(t, env)
		wantEqual(t, "counts", counts.Records(), want)
	}
}

func sumOf[N cleave.Number](t *testing.T, terms ...N) (N, error) {
	env := cleave.NewEnv()
	sum := cleave.Sum(cleave.FromSlice(env, terms).GroupAll(), func(n *N) *N { return n }).Collect()
	if _, err := env.Execute(t.Context()); err != nil {
		return 0, err
	}
	return sum.Records()[0], nil
}

func TestIntegerSumsAreExactOrFail(t *testing.T) {
	show := func(sum any, err error) string { return fmt.Sprint(sum, " ", err == nil) }
	wantEqual(t, "sums", []string{
		show(sumOf[int64](t, math.MaxInt64, math.MaxInt64, math.MinInt64, -5)), show(sumOf[int64](t, math.MaxInt64, 1)),
		show(sumOf[uint64](t, math.MaxUint64-2, 2)), show(sumOf[uint64](t, math.MaxUint64, 1)),
		show(sumOf[int8](t, -100, -28)), show(sumOf[int8](t, -100, -29)), show(sumOf[uint8](t, 200, 56)),
	}, []string{"9223372036854775801 true", "0 false", "18446744073709551615 true", "0 false", "-128 true", "0 false", "0 false"})
}
