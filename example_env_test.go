package cleave_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/cleave/cleave"
)

func ExampleEnv_Execute() {
	env := cleave.NewEnv(cleave.Name("by town"), cleave.Parallelism(2))
	cleave.FromSlice(env, purchases).PartitionByRange(byTown).CollectParts()

	report, err := env.Execute(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s after %d rows\n", report.Name, report.State, report.InputRows)
	for i, part := range report.Exchanges[0].Parts {
		fmt.Printf("part %d has %d\n", i, part.Rows)
	}
	// Output:
	// by town: done after 6 rows
	// part 0 has 3
	// part 1 has 3
}

func ExampleEnv_Explain() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	cleave.FromSlice(env, purchases).PartitionByRange(byTown).CollectParts()

	written, err := env.ExplainAsWritten(context.Background(), cleave.ExplainText)
	if err != nil {
		log.Fatal(err)
	}
	optimized, err := env.Explain(context.Background(), cleave.ExplainText)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("sampled as written:", strings.Contains(written, "LocalSample"))
	fmt.Println("sampled as optimized:", strings.Contains(optimized, "LocalSample"))
	// Output:
	// sampled as written: false
	// sampled as optimized: true
}

func ExampleEnv_Plan() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	cleave.FromSlice(env, purchases).PartitionByRange(byTown).CollectParts()

	planned, err := env.Plan(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, node := range planned.Optimized.Nodes {
		fmt.Println(node.Name)
	}
	// Output:
	// FromSlice
	// LocalSample
	// GlobalSample
	// Boundaries
	// AssignRange
	// Cuts
	// RemoveIndex
	// PartitionByRange
	// CollectParts
}

func ExampleEnv_Counter() {
	env := cleave.NewEnv()
	dropped := env.Counter("dropped")
	printRecords(env, cleave.FromSlice(env, []int{3, -1, 4, -1}).Filter(func(n int) bool {
		if n < 0 {
			dropped.Add(1)
		}
		return n >= 0
	}))
	fmt.Println(dropped.Value(), "dropped")
	// Output:
	// [3 4]
	// 2 dropped
}

// One data set may feed several outputs, and is computed once.
func ExampleDataSet_Collect() {
	env := cleave.NewEnv()
	all := cleave.FromSlice(env, purchases)
	cheapest, dearest := all.Min(byCents).Collect(), all.Max(byCents).Collect()
	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(cheapest.Records(), dearest.Records())
	// Output: [{Graz tea 250}] [{Ulm oil 900}]
}

func ExampleDataSet_CollectParts() {
	env := cleave.NewEnv(cleave.Parallelism(3))
	result := cleave.FromSlice(env, []int{4, 2, 5, 1, 3}).Sort(cleave.Itself[int]()).CollectParts()
	executeJob(env)
	fmt.Println(result.Parts())
	// Output: [[1 2] [3 4] [5]]
}

func ExampleDataSet_Named() {
	env := cleave.NewEnv()
	cleave.Map(cleave.FromSlice(env, []int{0}), func(n int) int { return 1 / n }).Named("invert").Collect()

	_, err := env.Execute(context.Background())
	failure, _ := errors.AsType[*cleave.OperatorError](err)
	panicked, _ := errors.AsType[*cleave.PanicError](err)
	fmt.Printf("%s: %v\n", failure.Operator, panicked.Value)
	// Output: invert: runtime error: integer divide by zero
}

func ExampleFail() {
	errTooDear := errors.New("too dear")
	env := cleave.NewEnv()
	cleave.FromSlice(env, purchases).Filter(func(p Purchase) bool {
		if p.Cents > 500 {
			cleave.Fail(errTooDear)
		}
		return true
	}).Collect()

	_, err := env.Execute(context.Background())
	fmt.Println(errors.Is(err, errTooDear))
	// Output: true
}

// Parallelism shapes the result, and Threads never does.
func ExampleThreads() {
	for _, threads := range []int{1, 4} {
		env := cleave.NewEnv(cleave.Parallelism(2), cleave.Threads(threads))
		result := cleave.FromSlice(env, []int{4, 2, 1, 3}).Sort(cleave.Itself[int]()).CollectParts()
		executeJob(env)
		fmt.Println(result.Parts())
	}
	// Output:
	// [[1 2] [3 4]]
	// [[1 2] [3 4]]
}

func ExampleParallelism() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	printParts(env, cleave.FromSlice(env, []int{4, 2, 1, 3}).Sort(cleave.Itself[int]()))
	// Output:
	// [1 2]
	// [3 4]
}

func ExampleMemory() {
	numbers := make([]int, 200_000)
	for i := range numbers {
		numbers[i] = -i
	}
	env := cleave.NewEnv(cleave.Memory(1<<20), cleave.TempDir(os.TempDir()))
	result := cleave.FromSlice(env, numbers).Sort(cleave.Itself[int]()).Collect()

	report, err := env.Execute(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("spilled:", report.SpilledBytes > 0, "sorted:", slices.IsSorted(result.Records()))
	// Output: spilled: true sorted: true
}

func ExampleSeed() {
	sample := func(seed uint64) []string {
		env := cleave.NewEnv(cleave.Seed(seed))
		result := cleave.FromSlice(env, strings.Split("abcdefghijklmnopqrstuvwxyz", "")).SampleN(5).Collect()
		executeJob(env)
		return result.Records()
	}
	first, again, other := sample(1), sample(1), sample(2)
	fmt.Println(slices.Equal(first, again), slices.Equal(first, other))
	// Output: true false
}
