package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/table"
)

func newVerify() *cobra.Command {
	var check table.Check
	var limits limits
	command := &cobra.Command{
		Use:   "verify PATH",
		Short: "Check a folder of parts, or the order of a file",
		Long: `Check a folder against its manifest: missing and extra parts, sizes, checksums, counts,
and the order within and across parts. Or check that one file is as sort would write
it with the same flags. The first fault is named.`,
		Example: `  cleave verify by-user
  cleave verify sorted.csv -k town -k amount:desc`,
		Args: takes(1, 1, "one folder or file"),
		RunE: runs(func(ctx context.Context, args []string) error {
			check.Input.Paths, check.Threads, check.Memory = args, limits.threads, limits.memory
			files, err := limits.start()
			if err != nil {
				return err
			}
			verdict, err := table.Verify(ctx, files, check)
			if err == nil && !limits.quiet {
				_, err = fmt.Println(profile.Printable(describeVerdict(verdict)))
			}
			return err
		}),
	}
	addKeys(command, &check.Keys)
	command.Flags().BoolVarP(&check.Reverse, "reverse", "r", false, "reverse the direction of each key")
	command.Flags().BoolVarP(&check.Unique, "unique", "u", false, "also check that no key is repeated")
	addInput(command, &check.Input)
	limits.add(command)
	return command
}

func describeVerdict(v table.Verdict) string {
	text := "ok: " + humanize.Comma(v.Rows) + " " + english.PluralWord(int(min(v.Rows, 2)), "row", "")
	if v.Parts > 0 {
		text += " in " + english.Plural(v.Parts, "part", "")
	}
	switch {
	case v.Key == "":
		return text + "; their order was not checked, since the manifest names no columns"
	case v.Sorted:
		return text + ", sorted by " + v.Key
	}
	return text + ", cut by " + v.Key
}

func newLookup() *cobra.Command {
	var job table.Lookup
	command := &cobra.Command{
		Use:   "lookup DIR (--key VALUE | --from VALUE --to VALUE)",
		Short: "Print the rows of a key or a range from a folder of parts",
		Long: `Print the rows of one key or an inclusive range, opening only the parts that can hold
them. For a key of several columns, repeat a flag for as many as you want to match.`,
		Example: `  cleave lookup by-user --key u1042
  cleave lookup by-time --from 2026-03-01 --to '2026-03-31 23:59:59'
  cleave lookup by-town-and-year --key Ulm --key 2026 -o ulm.parquet`,
		Args: takes(1, 1, "one folder"),
	}
	add := func(bound *cleave.Bound) func(string) error {
		return func(value string) error {
			*bound = append(*bound, value)
			return nil
		}
	}
	flags := command.Flags()
	flags.FuncP("key", "k", "the `VALUE` of the key", add(&job.Key))
	flags.BoolFunc("null", "in place of a --key: that column is null", switchTo(func() error {
		job.Key = append(job.Key, nil)
		return nil
	}))
	flags.Func("from", "the least `VALUE` of a range (default: no limit)", add(&job.From))
	flags.Func("to", "the greatest `VALUE` of a range (default: no limit)", add(&job.To))
	addOutputFile(command, &job.Output, "write to `FILE` (default: standard output)")
	run := addRun(command)
	command.RunE = runs(func(ctx context.Context, args []string) error {
		job.Folder = args[0]
		return run.job(ctx, &job, &job.Output, args)
	})
	return command
}
