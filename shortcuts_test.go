package cleave_test

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/storage"
)

// These tests are of the ways in which a job avoids storing or copying records.

func TestASortBeforeAFirstStoresLittle(t *testing.T) {
	const rows = 200_000
	byResidue := cleave.By(func(n int) int { return n * 7919 % 5003 })
	want := upTo(rows)
	slices.SortStableFunc(want, func(a, b int) int { return a*7919%5003 - b*7919%5003 })
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		for _, n := range []int{0, 1, 10, 100, rows / 2, rows + 1} {
			for _, probed := range []bool{false, true} {
				env := newEnv(cleave.Parallelism(3))
				in := cleave.FromSlice(env, upTo(rows))
				if !probed {
					in = in.Filter(func(int) bool { return true })
				}
				first := in.Sort(byResidue).First(int64(n)).Collect()
				routed := nodeOf(t, execute(t, env), "AssignRange").RowsOut
				if !slices.Equal(first.Records(), want[:min(n, rows)]) || n <= 10 && routed > rows/20 {
					t.Fatalf("First(%d) gave %d records, and routed %d", n, len(first.Records()), routed)
				}
			}
		}
	})
}

func TestAFirstStoresLittle(t *testing.T) {
	env := cleave.NewEnv(cleave.Threads(3), cleave.Memory(cleave.LeastMemory))
	first := cleave.FromSlice(env, upTo(1_000_000)).Filter(func(n int) bool { return n%2 == 1 }).First(3).Collect()
	wantEqual(t, "spilled", execute(t, env).SpilledBytes, 0)
	wantEqual(t, "records", first.Records(), []int{1, 3, 5})
}

// The size of a result is guessed from its start, which says nothing of the rest here.
func TestCollectingWhateverTheGuess(t *testing.T) {
	const rows = 1_000_000
	for name, keep := range map[string]func(int) bool{
		"all":   func(int) bool { return true },
		"early": func(n int) bool { return n < rows/4 },
		"late":  func(n int) bool { return n%100 == 0 || n > rows/2 },
		"last":  func(n int) bool { return n == rows-1 },
	} {
		t.Run(name, func(t *testing.T) {
			want := slices.DeleteFunc(upTo(rows), func(n int) bool { return !keep(n) })
			inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
				env := newEnv()
				got := cleave.FromSlice(env, upTo(rows)).Union(cleave.FromSlice(env, upTo(rows))).Filter(keep).Collect()
				wantEqual(t, "spilled", execute(t, env).SpilledBytes, 0)
				if !slices.Equal(got.Records(), slices.Concat(want, want)) {
					t.Fatalf("got %d records, want %d", len(got.Records()), 2*len(want))
				}
			})
		})
	}
}

func TestAUnionStreamsIntoOneFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.txt.gz")
	write := func(last func(string) (string, error)) *cleave.Env {
		env := cleave.NewEnv()
		format := cleave.Lines()
		format.Header = []byte("header\n")
		of := func(lines ...string) cleave.DataSet[string] { return cleave.FromSlice(env, lines) }
		of().Union(of("a", "b"), of(), cleave.TryMap(of("c"), last)).Write(path, format, cleave.OneFile(), cleave.Compress(storage.Gzip))
		return env
	}
	report := execute(t, write(func(line string) (string, error) { return line, nil }))
	wantEqual(t, "rows", report.Outputs[0].Parts[0].Rows, 3)
	_ = wantFailure(t, write(func(string) (string, error) { return "", errors.New("too late") }), "too late")

	env := cleave.NewEnv()
	back := cleave.ReadLines(env, filepath.Dir(path)).Collect()
	execute(t, env)
	wantEqual(t, "lines", back.Records(), []string{"header", "a", "b", "c"})
	wantEqual(t, "files", len(contentsOf(t, filepath.Dir(path))), 1)
}

func TestASourceThatNumbersItsRowsIsNotStored(t *testing.T) {
	const rows = 1_000_000
	env := cleave.NewEnv(cleave.Threads(3), cleave.Memory(cleave.LeastMemory))
	wrong := cleave.ZipWithIndex(cleave.FromSlice(env, upTo(rows))).Filter(func(z cleave.Indexed[int]) bool { return z.Index != int64(z.Record) }).Collect()
	few, many := cleave.FromSlice(env, upTo(rows)).SampleN(1000).Collect(), cleave.FromSlice(env, upTo(rows)).SampleN(rows/10).Collect()
	wantEqual(t, "spilled", execute(t, env).SpilledBytes, 0)
	wantEqual(t, "sizes", []int{len(wrong.Records()), len(slices.Compact(few.Records())), len(slices.Compact(many.Records()))}, []int{0, 1000, rows / 10})
}

func TestLongLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for range 120 {
		line := strings.Repeat(string(rune('a'+random.IntN(3))), []int{1, 5000, 300_000, 700_000}[random.IntN(4)])
		lines = append(lines, line+strconv.Itoa(random.IntN(6)))
	}
	path := writeFile(t, filepath.Join(t.TempDir(), "long.txt"), strings.Join(lines, "\n"))
	sorted := slices.Sorted(slices.Values(lines))
	for _, memory := range []int64{48 << 20, 1 << 30} {
		env, dir := cleave.NewEnv(cleave.Threads(3), cleave.Memory(memory), cleave.Parallelism(3)), t.TempDir()
		cleave.ReadLines(env, path).Sort(wholeLine).Write(dir+"/sorted", cleave.Lines(), cleave.OneFile())
		cleave.ReadLines(env, path).Distinct(wholeLine).Sort(wholeLine).Write(dir+"/unique", cleave.Lines(), cleave.OneFile())
		cleave.WriteLines(cleave.ReadLines(env, path).PartitionByRange(wholeLine), dir+"/parts")
		execute(t, env)
		files := contentsOf(t, dir)
		wantEqual(t, "sorted", files["sorted"], strings.Join(sorted, "\n")+"\n")
		wantEqual(t, "unique", files["unique"], strings.Join(slices.Compact(slices.Clone(sorted)), "\n")+"\n")
		wantRangesOf(t, lines, dir+"/parts")
	}
}

func TestLinesArePartitionedByReadingThemTwice(t *testing.T) {
	lines := mapped(upTo(50_000), func(n int) string { return strconv.Itoa(n * 7919 % 9973) })
	path := writeFile(t, filepath.Join(t.TempDir(), "in.txt"), strings.Join(lines, "\n"))
	inEverySetup(t, func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env) {
		env, dir := newEnv(cleave.Parallelism(7)), filepath.Join(t.TempDir(), "parts")
		cleave.WriteLines(cleave.ReadLines(env, path).PartitionByRange(wholeLine), dir)
		wantEqual(t, "rows read", execute(t, env).InputRows, int64(len(lines)))
		wantRangesOf(t, lines, dir)
	})
}

// wantRangesOf checks that each part has the lines from its first key to its last, in input order.
func wantRangesOf(t *testing.T, lines []string, dir string) {
	t.Helper()
	files, rows := contentsOf(t, dir), 0
	for _, part := range manifestOf(t, dir).Parts {
		first, last := string(part.First.Bytes), string(part.Last.Bytes)
		want := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line < first || line > last })
		wantEqual(t, part.Name, files[part.Name], strings.Join(want, "\n")+"\n")
		wantEqual(t, "end keys", []string{slices.Min(want), slices.Max(want)}, []string{first, last})
		rows += len(want)
	}
	wantEqual(t, "rows", rows, len(lines))
}
