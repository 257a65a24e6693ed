package cleave_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/cleave/cleave"
)

func ExampleDataSet_Sort() {
	env := cleave.NewEnv(cleave.Parallelism(3))
	printParts(env, cleave.FromSlice(env, []int{9, 5, 5, 1, 5, 5}).Sort(cleave.Itself[int]()))
	// Output:
	// [1 5]
	// [5 5]
	// [5 9]
}

func ExampleDataSet_PartitionByRange() {
	env := cleave.NewEnv(cleave.Parallelism(3))
	printParts(env, cleave.FromSlice(env, []int{9, 5, 2, 5, 1, 5, 8, 5}).PartitionByRange(cleave.Itself[int]()))
	// Output:
	// [2 1]
	// [5 5 5 5]
	// [9 8]
}

func ExampleDataSet_SortPartition() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	printParts(env, cleave.FromSlice(env, purchases).PartitionByRange(byTown).SortPartition(byCents))
	// Output:
	// [{Graz tea 250} {Lund tea 350} {Graz jam 450}]
	// [{Ulm tea 300} {Ulm jam 400} {Ulm oil 900}]
}

func ExampleDataSet_WithBounds() {
	env := cleave.NewEnv()
	numbers := cleave.FromSlice(env, []int{250, 10, 7, 100, 11})
	printParts(env, numbers.PartitionByRange(cleave.Itself[int]()).WithBounds(cleave.Bound{10}, cleave.Bound{100}))
	// Output:
	// [10 7]
	// [100 11]
	// [250]
}

func ExampleDataSet_BalanceBy() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	trees := cleave.FromSlice(env, []string{"oak", "elm", "blackthorn", "fir"})
	printParts(env, trees.Sort(cleave.Itself[string]()).BalanceBy(func(tree string) int64 { return int64(len(tree)) }))
	// Output:
	// [blackthorn]
	// [elm fir oak]
}

func ExampleDataSet_MaxWeight() {
	env := cleave.NewEnv()
	printParts(env, cleave.FromSlice(env, []int{7, 6, 5, 4, 3, 2, 1}).Sort(cleave.Itself[int]()).MaxWeight(3))
	// Output:
	// [1 2 3]
	// [4 5]
	// [6 7]
}

func ExampleDataSet_PartitionByHash() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	result := cleave.FromSlice(env, purchases).PartitionByHash(byTown).CollectParts()
	executeJob(env)
	for _, part := range result.Parts() {
		var inUlm []string
		for _, p := range part {
			if p.Town == "Ulm" {
				inUlm = append(inUlm, p.Item)
			}
		}
		if inUlm != nil {
			fmt.Println("one partition has Ulm's", inUlm)
		}
	}
	// Output: one partition has Ulm's [tea oil jam]
}

func ExampleDataSet_PartitionCustom() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	numbers := cleave.FromSlice(env, []int{1, 2, 3, 4, 5})
	printParts(env, numbers.PartitionCustom(cleave.Itself[int](), func(n, count int) int { return n % count }))
	// Output:
	// [2 4]
	// [1 3 5]
}

func ExampleDataSet_Rebalance() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	printParts(env, cleave.FromSlice(env, []int{5, 1, 4, 2, 3}).Rebalance())
	// Output:
	// [5 1 4]
	// [2 3]
}

func ExampleDataSet_WithParallelism() {
	env := cleave.NewEnv(cleave.Parallelism(8))
	printParts(env, cleave.FromSlice(env, []int{4, 3, 2, 1}).Sort(cleave.Itself[int]()).WithParallelism(2))
	// Output:
	// [1 2]
	// [3 4]
}

func ExampleDataSet_Keeps() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	ranged := cleave.FromSlice(env, purchases).PartitionByRange(byTown)
	towns := cleave.Map(ranged, func(p Purchase) string { return p.Town }).Keeps(byTown, cleave.Itself[string]())
	printParts(env, cleave.Count(towns.GroupBy(cleave.Itself[string]()))) // no second shuffle
	// Output:
	// [{Graz 2} {Lund 1}]
	// [{Ulm 3}]
}

func ExampleBy() {
	env := cleave.NewEnv()
	byLength := cleave.By(func(tree string) int { return len(tree) })
	printRecords(env, cleave.FromSlice(env, []string{"birch", "oak", "pine", "elm"}).Sort(byLength))
	// Output: [oak elm pine birch]
}

func ExampleItself() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, []float64{2.5, -1, 10}).Sort(cleave.Itself[float64]()))
	// Output: [-1 2.5 10]
}

func ExampleKey_Desc() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, []string{"elm", "oak", "ash"}).Sort(cleave.Itself[string]().Desc()))
	// Output: [oak elm ash]
}

func ExampleKey_Then() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	printParts(env, cleave.FromSlice(env, purchases).Sort(byTown.Then(byCents.Desc())))
	// Output:
	// [{Graz jam 450} {Graz tea 250} {Lund tea 350}]
	// [{Ulm oil 900} {Ulm jam 400} {Ulm tea 300}]
}

func ExampleKey_Named() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	byInitial := cleave.By(func(tree string) string { return strings.ToLower(tree[:1]) }).Named("initial")
	cleave.FromSlice(env, []string{"Oak", "elm"}).Sort(byInitial).CollectParts()
	report, err := env.Execute(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ranges of", report.Exchanges[0].Key)
	// Output: ranges of (initial:string)
}
