package cleave_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/cleave/cleave"
)

// A Purchase is the record of most examples.
type Purchase struct {
	Town, Item string
	Cents      int
}

var (
	purchases = []Purchase{
		{"Ulm", "tea", 300},
		{"Graz", "jam", 450},
		{"Ulm", "oil", 900},
		{"Lund", "tea", 350},
		{"Graz", "tea", 250},
		{"Ulm", "jam", 400},
	}
	byTown  = cleave.By(func(p Purchase) string { return p.Town }).Named("town")
	byCents = cleave.By(func(p Purchase) int { return p.Cents }).Named("cents")
)

func executeJob(env *cleave.Env) {
	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// printRecords runs the job, and prints the records of a data set.
func printRecords[T any](env *cleave.Env, d cleave.DataSet[T]) {
	result := d.Collect()
	executeJob(env)
	fmt.Println(result.Records())
}

// printParts runs the job, and prints a line for each partition of a data set.
func printParts[T any](env *cleave.Env, d cleave.DataSet[T]) {
	result := d.CollectParts()
	executeJob(env)
	for _, part := range result.Parts() {
		fmt.Println(part)
	}
}

// A word count into two ranges of words.
func Example() {
	type count struct {
		word string
		n    int
	}
	env := cleave.NewEnv(cleave.Parallelism(2))
	byWord := cleave.By(func(c count) string { return c.word })

	lines := cleave.FromSlice(env, []string{"one gate one ditch", "two gates one river"})
	ones := cleave.FlatMap(lines, func(line string, emit func(count)) error {
		for word := range strings.FieldsSeq(line) {
			emit(count{word, 1})
		}
		return nil
	})
	totals := cleave.Sum(ones.PartitionByRange(byWord).GroupBy(byWord), func(c *count) *int { return &c.n })
	result := totals.CollectParts()

	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Parts())
	// Output: [[{ditch 1} {gate 1} {gates 1}] [{one 3} {river 1} {two 1}]]
}
