package cleave_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/cleave/cleave"
)

func ExampleFromSlice() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, []string{"oak", "elm"}))
	// Output: [oak elm]
}

func ExampleGenerate() {
	env := cleave.NewEnv()
	printRecords(env, cleave.Generate(env, 3, func(_ context.Context, split int, emit func(int)) error {
		emit(10 * split)
		emit(10*split + 1)
		return nil
	}))
	// Output: [0 1 10 11 20 21]
}

func ExampleMap() {
	env := cleave.NewEnv()
	printRecords(env, cleave.Map(cleave.FromSlice(env, []string{"oak", "elm"}), strings.ToUpper))
	// Output: [OAK ELM]
}

func ExampleTryMap() {
	env := cleave.NewEnv()
	cleave.TryMap(cleave.FromSlice(env, []string{"7", "seven"}), strconv.Atoi).Collect()

	_, err := env.Execute(context.Background())
	if failure, ok := errors.AsType[*cleave.OperatorError](err); ok {
		fmt.Println(failure.Operator, "failed:", failure.Err)
	}
	// Output: TryMap failed: strconv.Atoi: parsing "seven": invalid syntax
}

func ExampleFlatMap() {
	env := cleave.NewEnv()
	lines := cleave.FromSlice(env, []string{"oak,elm", "ash"})
	printRecords(env, cleave.FlatMap(lines, func(line string, emit func(string)) error {
		for tree := range strings.SplitSeq(line, ",") {
			emit(tree)
		}
		return nil
	}))
	// Output: [oak elm ash]
}

func ExampleDataSet_Filter() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, purchases).Filter(func(p Purchase) bool { return p.Cents > 400 }))
	// Output: [{Graz jam 450} {Ulm oil 900}]
}

func ExampleMapPartition() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	sorted := cleave.FromSlice(env, []string{"oak", "elm", "ash", "fir"}).Sort(cleave.Itself[string]())
	printParts(env, cleave.MapPartition(sorted, func(part int, trees iter.Seq[string], emit func(string)) error {
		emit(fmt.Sprintf("%d: %s", part, strings.Join(slices.Collect(trees), "+")))
		return nil
	}))
	// Output:
	// [0: ash+elm]
	// [1: fir+oak]
}

func ExampleMapBatches() {
	env := cleave.NewEnv()
	trees := cleave.FromSlice(env, []string{"oak", "birch"})
	printRecords(env, cleave.MapBatches(trees, func(cleave.Thread) func([]string, func([]int) error) error {
		var lengths []int // one buffer for each thread
		return func(batch []string, emit func([]int) error) error {
			lengths = lengths[:0]
			for _, tree := range batch {
				lengths = append(lengths, len(tree))
			}
			return emit(lengths)
		}
	}))
	// Output: [3 5]
}

func ExampleDataSet_Borrows() {
	env := cleave.NewEnv()
	lines := cleave.FromSlice(env, []string{" oak", "elm "})
	printRecords(env, cleave.Map(lines, strings.TrimSpace).Borrows()) // TrimSpace keeps nothing
	// Output: [oak elm]
}

func ExampleDataSet_Union() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, []int{3, 1}).Union(cleave.FromSlice(env, []int{1, 2})))
	// Output: [3 1 1 2]
}

func ExampleDataSet_First() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, purchases).Sort(byCents.Desc()).First(2))
	// Output: [{Ulm oil 900} {Graz jam 450}]
}

func ExampleZipWithIndex() {
	env := cleave.NewEnv()
	printRecords(env, cleave.ZipWithIndex(cleave.FromSlice(env, []string{"oak", "elm", "ash"})))
	// Output: [{0 oak} {1 elm} {2 ash}]
}

func ExampleDataSet_Sample() {
	env := cleave.NewEnv()
	kept := cleave.FromSlice(env, make([]int, 100_000)).Sample(0.25).Count().Collect()
	executeJob(env)
	fmt.Printf("about %.0f thousand\n", float64(kept.Records()[0])/1000)
	// Output: about 25 thousand
}

func ExampleDataSet_SampleN() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, purchases).SampleN(4).Count())
	// Output: [4]
}

func ExampleDataSet_Broadcast() {
	env := cleave.NewEnv()
	all := cleave.FromSlice(env, purchases)
	dearest := all.Max(byCents).Broadcast()
	percent := cleave.Map(all, func(p Purchase) int { return 100 * p.Cents / dearest.Records()[0].Cents })
	printRecords(env, percent.Using(dearest))
	// Output: [33 50 100 38 27 44]
}

func ExampleDataSet_Using() {
	env := cleave.NewEnv()
	closed := cleave.FromSlice(env, []string{"Ulm", "Graz"}).Broadcast()
	isOpen := func(p Purchase) bool { return !slices.Contains(closed.Records(), p.Town) }
	printRecords(env, cleave.FromSlice(env, purchases).Filter(isOpen).Using(closed))
	// Output: [{Lund tea 350}]
}

func ExampleDataSet_Iterate() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, []int{1, 3}).Iterate(10, func(d cleave.DataSet[int]) cleave.DataSet[int] {
		return cleave.Map(d, func(n int) int { return 2 * n })
	}))
	// Output: [1024 3072]
}

func ExampleIterateWhile() {
	env := cleave.NewEnv()
	start := cleave.FromSlice(env, []int{40, 800})
	printRecords(env, cleave.IterateWhile(start, 100, func(d cleave.DataSet[int]) (next, unsettled cleave.DataSet[int]) {
		next = cleave.Map(d, func(n int) int { return n / 2 })
		return next, next.Filter(func(n int) bool { return n > 100 })
	}))
	// Output: [5 100]
}
