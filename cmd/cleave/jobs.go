package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cleave/cleave/table"
)

const aboutInputs = `

An INPUT is a file, folder, glob or s3:// URL; "-" or none is standard input. The
extension gives the format and compression, and the output has the same format.`

const aboutKeys = `

A key's COLUMN is a name, a position from 1, or a JSON path. Unless its type is
declared, it is read as numbers, dates or text by its first 10,000 values.`

func newWordCount() *cobra.Command {
	var job table.WordCount
	command := &cobra.Command{
		Use:   "wordcount [INPUT]...",
		Short: "Count words",
		Long: `Write word<TAB>count, in byte order of the word. A word is a run of Unicode letters,
marks, digits and underscores, and case is kept.

An INPUT is a file, folder, glob or s3:// URL; "-" or none is standard input.`,
		Example: `  cleave wordcount book.txt
  cleave wordcount 'logs/*.gz' -n 4 -o counts
  cleave wordcount reviews.parquet -k title -k body -o counts.tsv`,
	}
	command.Flags().StringArrayVarP(&job.Columns, "key", "k", nil, "count only the words in a `COLUMN`; repeat it for more")
	addOutput(command, &job.Output)
	addInput(command, &job.Input)
	runsJob(command, &job, &job.Output, &job.Input)
	return command
}

func newSort() *cobra.Command {
	var job table.Sort
	command := &cobra.Command{
		Use:   "sort [INPUT]...",
		Short: "Sort rows, into one file or equal parts",
		Long: `Sort rows by their keys, or else whole, in the byte order of LC_ALL=C sort. Equal keys
keep their input order. Parts differ by at most one row, so a key may span them.` + aboutInputs + aboutKeys,
		Example: `  cleave sort -u words.txt
  cleave sort sales.csv -k town -k amount:desc -o sorted.csv
  cleave sort 'logs/*.jsonl.gz' -k request.time --part-size 128MB -o by-time
  cleave sort s3://data/events -k user -n 64 -o s3://data/sorted`,
	}
	addKeys(command, &job.Keys)
	command.Flags().BoolVarP(&job.Reverse, "reverse", "r", false, "reverse the direction of each key")
	command.Flags().BoolVarP(&job.Unique, "unique", "u", false, "keep only the first row of each key")
	addOutput(command, &job.Output)
	addInput(command, &job.Input)
	runsJob(command, &job, &job.Output, &job.Input)
	return command
}

func newPartition() *cobra.Command {
	var job table.Partition
	command := &cobra.Command{
		Use:   "partition [INPUT]... -o DIR (-n N | --part-size SIZE | --like DIR)",
		Short: "Cut rows into ranges of a key, keeping equal keys together",
		Long: `Cut rows into parts that are ascending ranges of a key. Equal keys share a part, each
part keeps the input order, and the largest is as small as the keys allow.` + aboutInputs + aboutKeys,
		Example: `  cleave partition events.csv -k user -n 16 -o events
  cleave partition users.csv -k user --like events -o users`,
	}
	addKeys(command, &job.Keys)
	command.Flags().BoolVarP(&job.Reverse, "reverse", "r", false, "reverse the direction of each key")
	addOutput(command, &job.Output)
	addInput(command, &job.Input)
	runsJob(command, &job, &job.Output, &job.Input)
	return command
}

func newGroup() *cobra.Command {
	var job table.Group
	command := &cobra.Command{
		Use:   "group [INPUT]... -k KEY...",
		Short: "Count, sum and average the rows of each key",
		Long: `Write one row for each key, in key order: the key's columns, and then the aggregates in
the order given. Decimal sums are exact, and empty values are skipped.` + aboutInputs + aboutKeys,
		Example: `  cleave group sales.csv -k town --count --sum amount
  cleave group events.parquet -k user --min time --max time -o visits.parquet`,
	}
	addKeys(command, &job.Keys)
	add := func(function table.Function) func(string) error {
		return func(column string) error {
			job.Aggregates = append(job.Aggregates, table.Aggregate{Function: function, Column: column})
			return nil
		}
	}
	flags := command.Flags()
	flags.BoolFunc("count", "add the number of rows", switchTo(func() error { return add(table.Count)("") }))
	flags.Func("sum", "add the exact sum of a `COLUMN`", add(table.Sum))
	flags.Func("mean", "add the mean of a `COLUMN`", add(table.Mean))
	flags.Func("min", "add the least number, date or text of a `COLUMN`", add(table.Min))
	flags.Func("max", "add the greatest number, date or text of a `COLUMN`", add(table.Max))
	addOutput(command, &job.Output)
	addInput(command, &job.Input)
	runsJob(command, &job, &job.Output, &job.Input)
	return command
}

func newJoin() *cobra.Command {
	var job table.Join
	command := &cobra.Command{
		Use:   "join LEFT RIGHT -k KEY[=RIGHT_KEY]...",
		Short: "Join the rows of two tables on equal keys",
		Long: `Write the left columns, and then the right ones without their keys. A name that clashes
gets the suffix _right. Empty keys match nothing, and keys of no declared type match
by spelling. Parts are sorted ranges of the key; one file is in no set order.

LEFT and RIGHT are each a file, folder, glob or s3:// URL, and one may be "-".`,
		Example: `  cleave join orders.csv customers.csv -k customer=id -o joined.csv
  cleave join orders.csv refunds.csv -k order:num --how anti`,
		Args: takes(2, 2, "two inputs, LEFT and RIGHT"),
	}
	command.Flags().FuncP("key", "k", "a `KEY` column of both sides, or LEFT=RIGHT, each as COLUMN[:text|num|date[=FORMAT]]", func(text string) error {
		left, right, err := parseJoinKey(text)
		job.LeftKeys, job.RightKeys = append(job.LeftKeys, left), append(job.RightKeys, right)
		return err
	})
	addChoice(command, &job.How, "how", "the `KIND` of join: inner, left, right, full, semi or anti (default: inner)", table.Hows()...)
	command.Flags().BoolVar(&job.Sorted, "sorted", false, "write one file in key order")
	addOutput(command, &job.Output)
	addInput(command, &job.Left)
	run := addRun(command)
	command.RunE = runs(func(ctx context.Context, args []string) error {
		job.Right = job.Left
		job.Left.Paths, job.Right.Paths = args[:1], args[1:]
		return run.job(ctx, &job, &job.Output, args)
	})
	return command
}

// runsJob makes a command run a job on the inputs that are its arguments.
func runsJob(command *cobra.Command, job table.Job, out *table.Output, in *table.Input) {
	run := addRun(command)
	command.RunE = runs(func(ctx context.Context, args []string) error {
		in.Paths = args
		return run.job(ctx, job, out, args)
	})
}
