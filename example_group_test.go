package cleave_test

import (
	"iter"
	"strings"

	"github.com/cleave/cleave"
)

// A grouping behind a range partitioning needs no shuffle of its own, and gives its groups in key order.
func ExampleDataSet_GroupBy() {
	env := cleave.NewEnv(cleave.Parallelism(2))
	printParts(env, cleave.FromSlice(env, purchases).PartitionByRange(byTown).GroupBy(byTown).First(1))
	// Output:
	// [{Graz jam 450} {Lund tea 350}]
	// [{Ulm tea 300}]
}

func ExampleDataSet_GroupAll() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, []int{1, 2, 3, 4}).GroupAll().Reduce(func(a, b int) int { return a * b }))
	// Output: [24]
}

func ExampleGrouped_Reduce() {
	env := cleave.NewEnv()
	totals := cleave.FromSlice(env, purchases).GroupBy(byTown).Reduce(func(a, b Purchase) Purchase {
		return Purchase{a.Town, min(a.Item, b.Item), a.Cents + b.Cents}
	})
	printRecords(env, totals.Sort(byTown))
	// Output: [{Graz jam 700} {Lund tea 350} {Ulm jam 1600}]
}

func ExampleSum() {
	env := cleave.NewEnv()
	totals := cleave.Sum(cleave.FromSlice(env, purchases).GroupBy(byTown), func(p *Purchase) *int { return &p.Cents })
	printRecords(env, totals.Sort(byTown))
	// Output: [{Graz jam 700} {Lund tea 350} {Ulm tea 1600}]
}

func ExampleCount() {
	env := cleave.NewEnv()
	byTree := cleave.Itself[string]()
	trees := cleave.FromSlice(env, []string{"oak", "elm", "oak"})
	printRecords(env, cleave.Count(trees.PartitionByRange(byTree).GroupBy(byTree)))
	// Output: [{elm 1} {oak 2}]
}

func ExampleAggregate() {
	type total struct{ cents, count int }
	env := cleave.NewEnv()
	groups := cleave.FromSlice(env, purchases).PartitionByRange(byTown).GroupBy(byTown)
	printRecords(env, cleave.Aggregate(groups, cleave.Fold[Purchase, total, int]{
		Start:  func(p Purchase) total { return total{p.Cents, 1} },
		Add:    func(t total, p Purchase) total { return total{t.cents + p.Cents, t.count + 1} },
		Merge:  func(a, b total) total { return total{a.cents + b.cents, a.count + b.count} },
		Result: func(t total) int { return t.cents / t.count },
	}))
	// Output: [350 350 533]
}

func ExampleGroupReduce() {
	env := cleave.NewEnv()
	groups := cleave.FromSlice(env, purchases).PartitionByRange(byTown).GroupBy(byTown)
	printRecords(env, cleave.GroupReduce(groups, func(group iter.Seq[Purchase], emit func(string)) error {
		var items []string
		for p := range group {
			items = append(items, p.Item)
		}
		emit(strings.Join(items, "+"))
		return nil
	}))
	// Output: [jam+tea tea tea+oil+jam]
}

func ExampleGrouped_SortGroup() {
	env := cleave.NewEnv()
	dearest := cleave.FromSlice(env, purchases).GroupBy(byTown).SortGroup(byCents.Desc()).First(2)
	printRecords(env, dearest.Sort(byTown))
	// Output: [{Graz jam 450} {Graz tea 250} {Lund tea 350} {Ulm oil 900} {Ulm jam 400}]
}

func ExampleGrouped_First() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, purchases).GroupBy(byTown).First(2).Sort(byTown))
	// Output: [{Graz jam 450} {Graz tea 250} {Lund tea 350} {Ulm tea 300} {Ulm oil 900}]
}

func ExampleGrouped_Min() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, purchases).GroupBy(byTown).Min(byCents).Sort(byTown))
	// Output: [{Graz tea 250} {Lund tea 350} {Ulm tea 300}]
}

func ExampleGrouped_Max() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, purchases).GroupBy(byTown).Max(byCents).Sort(byTown))
	// Output: [{Graz jam 450} {Lund tea 350} {Ulm oil 900}]
}

func ExampleDataSet_Distinct() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, purchases).Distinct(byTown).Sort(byTown))
	// Output: [{Graz jam 450} {Lund tea 350} {Ulm tea 300}]
}

func ExampleDataSet_Count() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, purchases).Count())
	// Output: [6]
}

func ExampleDataSet_Min() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, purchases).Min(byCents))
	// Output: [{Graz tea 250}]
}

func ExampleDataSet_Max() {
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, purchases).Max(byCents))
	// Output: [{Ulm oil 900}]
}
