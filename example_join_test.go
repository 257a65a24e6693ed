package cleave_test

import (
	"fmt"
	"iter"
	"slices"

	"github.com/cleave/cleave"
)

// A Stock is how many of an item there are, and a Price what one costs.
type (
	Stock struct {
		Item  string
		Count int
	}
	Price struct {
		Item  string
		Cents int
	}
)

var (
	stockItem = cleave.By(func(s Stock) string { return s.Item })
	priceItem = cleave.By(func(p Price) string { return p.Item })
)

// stocksAndPrices returns two data sets that both have tea, and each one item that the other lacks.
func stocksAndPrices(env *cleave.Env) (cleave.DataSet[Stock], cleave.DataSet[Price]) {
	return cleave.FromSlice(env, []Stock{{"tea", 4}, {"jam", 2}}), cleave.FromSlice(env, []Price{{"oil", 900}, {"tea", 300}})
}

// printPairs runs the job, and prints a line for each pair. It sorts them, as a join promises no order.
func printPairs[L, R any](env *cleave.Env, pairs cleave.DataSet[cleave.Pair[L, R]]) {
	lines := cleave.Map(pairs, func(p cleave.Pair[L, R]) string {
		switch {
		case !p.HasRight:
			return fmt.Sprint(p.Left, " has no match")
		case !p.HasLeft:
			return fmt.Sprint("no match for ", p.Right)
		}
		return fmt.Sprintf("%v with %v", p.Left, p.Right)
	})
	cleave.WriteLines(lines.Sort(cleave.Itself[string]()), "-")
	executeJob(env)
}

func ExampleJoin() {
	env := cleave.NewEnv()
	stocks, prices := stocksAndPrices(env)
	printRecords(env, cleave.Map(cleave.Join(stocks, prices, stockItem, priceItem), func(p cleave.Pair[Stock, Price]) Price {
		return Price{p.Left.Item, p.Left.Count * p.Right.Cents}
	}))
	// Output: [{tea 1200}]
}

func ExampleLeftJoin() {
	env := cleave.NewEnv()
	stocks, prices := stocksAndPrices(env)
	printPairs(env, cleave.LeftJoin(stocks, prices, stockItem, priceItem))
	// Output:
	// {jam 2} has no match
	// {tea 4} with {tea 300}
}

func ExampleRightJoin() {
	env := cleave.NewEnv()
	stocks, prices := stocksAndPrices(env)
	printPairs(env, cleave.RightJoin(stocks, prices, stockItem, priceItem))
	// Output:
	// no match for {oil 900}
	// {tea 4} with {tea 300}
}

func ExampleFullJoin() {
	env := cleave.NewEnv()
	stocks, prices := stocksAndPrices(env)
	printPairs(env, cleave.FullJoin(stocks, prices, stockItem, priceItem))
	// Output:
	// no match for {oil 900}
	// {jam 2} has no match
	// {tea 4} with {tea 300}
}

func ExampleSemiJoin() {
	env := cleave.NewEnv()
	stocks, prices := stocksAndPrices(env)
	printRecords(env, cleave.SemiJoin(stocks, prices, stockItem, priceItem))
	// Output: [{tea 4}]
}

func ExampleAntiJoin() {
	env := cleave.NewEnv()
	stocks, prices := stocksAndPrices(env)
	printRecords(env, cleave.AntiJoin(stocks, prices, stockItem, priceItem))
	// Output: [{jam 2}]
}

func ExampleDataSet_WithHint() {
	env := cleave.NewEnv()
	stocks, prices := stocksAndPrices(env)
	inKeyOrder := cleave.FullJoin(stocks, prices, stockItem, priceItem).WithHint(cleave.ShuffleByRange)
	printRecords(env, cleave.Map(inKeyOrder, func(p cleave.Pair[Stock, Price]) string { return max(p.Left.Item, p.Right.Item) }))
	// Output: [jam oil tea]
}

func ExampleCoGroup() {
	env := cleave.NewEnv()
	stocks, prices := stocksAndPrices(env)
	lines := cleave.CoGroup(stocks, prices, stockItem, priceItem, func(s iter.Seq[Stock], p iter.Seq[Price], emit func(string)) error {
		emit(fmt.Sprint(slices.Collect(s), slices.Collect(p)))
		return nil
	})
	cleave.WriteLines(lines.Sort(cleave.Itself[string]()), "-")
	executeJob(env)
	// Output:
	// [] [{oil 900}]
	// [{jam 2}] []
	// [{tea 4}] [{tea 300}]
}

func ExampleCross() {
	env := cleave.NewEnv()
	printPairs(env, cleave.Cross(cleave.FromSlice(env, []string{"tea", "jam"}), cleave.FromSlice(env, []int{1, 2})))
	// Output:
	// jam with 1
	// jam with 2
	// tea with 1
	// tea with 2
}
