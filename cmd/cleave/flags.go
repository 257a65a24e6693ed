package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/csv"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/table"
)

// takes accepts from least to most arguments, which a message calls what.
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s takes %s, and was given %d", command.Name(), what, len(args))
		}
		return nil
	}
}

// addChoice adds a flag whose value is one of some words, which the shell can complete.
func addChoice[T ~string](command *cobra.Command, to *T, name, usage string, choices ...T) {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	command.Flags().Func(name, usage, func(text string) error {
		if *to = T(strings.ToLower(text)); !slices.Contains(choices, *to) {
			return fmt.Errorf("use %s or %s", strings.Join(words[:len(words)-1], ", "), words[len(words)-1])
		}
		return nil
	})
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag is new
}

// switchTo returns the parser of a flag that takes no value.
func switchTo(set func() error) func(string) error {
	return func(text string) error {
		if text != "true" {
			return errors.New("it takes no value")
		}
		return set()
	}
}

func parseCount(to *int, least, most int, advice string) func(string) error {
	return func(text string) (err error) {
		if *to, err = strconv.Atoi(text); err != nil || *to < least || *to > most {
			return errors.New(advice)
		}
		return nil
	}
}

func parsePath(to *string) func(string) error {
	return func(text string) error {
		if *to = text; text == "" {
			return errors.New("the path is empty")
		}
		return nil
	}
}

func parseSize(to *int64, least uint64) func(string) error {
	return func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size > math.MaxInt64/4 || strings.Contains(text, ",") { // which might be 1.5 or 15
			return errors.New("give a size such as 100MB or 1.5GiB")
		} else if size < least {
			return fmt.Errorf("the least is %s", humanize.Bytes(least))
		}
		*to = int64(size)
		return nil
	}
}

const keyUsage = "a `KEY` column, as COLUMN[:text|num|date[=FORMAT]][:desc][:nullsfirst]; repeat it for more"

func addKeys(command *cobra.Command, keys *[]format.KeySpec) {
	command.Flags().FuncP("key", "k", keyUsage, func(text string) error {
		spec, err := format.ParseKeySpec(text)
		*keys = append(*keys, spec)
		return err
	})
}

func addInput(command *cobra.Command, in *table.Input) {
	flags := command.Flags()
	addChoice(command, &in.Format, "format", "read `FORMAT`, whatever the extension: lines, csv, tsv, jsonl or parquet", table.Formats()...)
	flags.Func("delimiter", "the `CHARACTER` between CSV fields, or \"tab\" (default: detected)", func(text string) error {
		if text == `\t` || strings.EqualFold(text, "tab") {
			text = "\t"
		}
		if len(text) != 1 || text[0] >= 0x80 || strings.Contains("\"\r\n", text) {
			return errors.New("give one ASCII character other than a quote or a line break")
		}
		in.Delimiter = text[0]
		return nil
	})
	header := func(mode csv.HeaderMode) func(string) error {
		return switchTo(func() error {
			in.Header = mode
			return nil
		})
	}
	flags.BoolFunc("header", "the first CSV row names the columns, whatever it holds", header(csv.HeaderPresent))
	flags.BoolFunc("no-header", "every CSV row is data, and columns are positions from 1", header(csv.HeaderAbsent))
	flags.Func("skip", "ignore the first `N` lines of each CSV file", parseCount(&in.Skip, 0, math.MaxInt32, "give a number of lines"))
}

func addOutputFile(command *cobra.Command, out *table.Output, usage string) {
	command.Flags().FuncP("output", "o", usage, parsePath(&out.Path))
	addChoice(command, &out.Compression, "compress", "compress with `METHOD`, gzip or zstd (default: as a .gz or .zst name asks)", storage.Gzip, storage.Zstd)
}

func addOutput(command *cobra.Command, out *table.Output) {
	flags := command.Flags()
	addOutputFile(command, out, "write to `PATH`: a file, or with -n, --part-size or --like a folder (default: standard output)")
	flags.FuncP("parts", "n", "write `N` equal parts", parseCount(&out.Parts, 1, cleave.MaxParallelism,
		fmt.Sprintf("give a number of parts from 1 to %d", cleave.MaxParallelism)))
	flags.Func("part-size", "write the fewest parts of at most `SIZE`, such as 128MB", parseSize(&out.PartSize, 1))
	var unit string
	addChoice(command, &unit, "balance", "make the parts equal in `UNIT`, rows or bytes (default: rows)", "rows", "bytes")
	flags.Func("like", "cut at the boundaries of the earlier output in `DIR`", parsePath(&out.Like))
	flags.BoolVar(&out.Overwrite, "overwrite", false, "replace a folder that holds an earlier output")
	_ = command.MarkFlagDirname("like") // the flag exists
	command.PreRunE = func(*cobra.Command, []string) error {
		if out.BalanceBytes = unit == "bytes"; unit == "rows" && out.Parts == 0 {
			return errors.New("--balance rows needs -n")
		}
		return nil
	}
}

// refuseConflicts is for the flags whose conflict a job cannot see.
func refuseConflicts(command *cobra.Command, _ []string) error {
	for _, pair := range [][2]string{{"header", "no-header"}, {"explain", "ui"}} {
		if command.Flags().Changed(pair[0]) && command.Flags().Changed(pair[1]) {
			return fmt.Errorf("--%s and --%s cannot go together", pair[0], pair[1])
		}
	}
	return nil
}

// parseJoinKey reads KEY[=RIGHT_KEY]. An "=" that gives a type its format does not divide them.
func parseJoinKey(text string) (left, right format.KeySpec, err error) {
	pieces := strings.Split(text, "=")
	cut := 1
	if len(pieces) > 1 {
		if spec, err := format.ParseKeySpec(pieces[0] + "=" + pieces[1]); err == nil && spec.Format != "" {
			cut = 2
		}
	}
	if left, err = format.ParseKeySpec(strings.Join(pieces[:cut], "=")); err != nil || cut == len(pieces) {
		return left, left, err
	}
	right, err = format.ParseKeySpec(strings.Join(pieces[cut:], "="))
	return left, right, err
}
