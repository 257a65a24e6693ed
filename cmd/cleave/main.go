// Cleave sorts, partitions, groups and joins files of any size into parts that are equal and ordered by key.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/table"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	// A closed pipe then fails the write, and the job cleans up as after any error.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	command, err := newRoot().ExecuteContextC(ctx)
	os.Exit(finish(os.Stderr, command, err))
}

// finish tells the user of an error, and returns the exit status.
func finish(stderr io.Writer, command *cobra.Command, err error) int {
	var failed failure
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case !errors.As(err, &failed) || errors.As(err, new(table.UsageError)):
		fmt.Fprintf(stderr, "cleave: %s (see %s --help)\n", message(err), command.CommandPath())
		return exitUsage
	case failed.told:
	default:
		complain(stderr, err)
	}
	return exitFailed
}

func complain(stderr io.Writer, err error) {
	if panicked, ok := errors.AsType[*cleave.PanicError](err); ok {
		fmt.Fprintf(stderr, "cleave: this is a bug, please report it: %s\n%s", profile.Printable(panicked.Error()), panicked.Stack)
		return
	}
	fmt.Fprintf(stderr, "cleave: %s\n", message(err))
}

// message returns an error as one line, without the step and the line of Go that the library names.
func message(err error) string {
	if step, ok := errors.AsType[*cleave.OperatorError](err); ok {
		err = step.Err
	}
	text := err.Error()
	if errors.Is(err, shards.ErrExists) {
		text += "; pass --overwrite to replace it"
	}
	return profile.Printable(text)
}

// A failure is an error of a command that ran. Any other comes from parsing the command line.
type failure struct {
	error
	told bool
}

func (f failure) Unwrap() error { return f.error }

// runs returns a command's RunE.
func runs(action func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := action(command.Context(), args)
		if err == nil || errors.As(err, new(failure)) {
			return err
		} else if stopped := command.Context().Err(); stopped != nil {
			return stopped
		}
		return failure{error: err}
	}
}

const exitStatus = `
Exit status:
  0 on success, 1 if the job or check fails, 2 for wrong usage, 130 after Ctrl-C.
`

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "cleave COMMAND",
		Short: "Cut data of any size into parts that are equal and ordered by key",
		Long: `cleave sorts, partitions, groups and joins files of any size, into one file or into
parts that are equal in size and ordered by key. It reads lines, CSV, TSV, JSON Lines
and Parquet, plain or compressed, from disk, pipes or S3.`,
		Example: `  cleave wordcount book.txt -n 4 -o counts
  cleave sort sales.csv -k town -k amount:desc -o sorted.csv
  cleave partition events.jsonl -k user -n 16 -o by-user
  cleave lookup by-user --key u1042`,
		Version:       version(),
		SilenceErrors: true, SilenceUsage: true, DisableSuggestions: true, DisableFlagsInUseLine: true,
		Args: func(root *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			root.SuggestionsMinimumDistance = 2
			if near := root.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("there is no command %q; did you mean %s?", args[0], strings.Join(near, " or "))
			}
			return fmt.Errorf("there is no command %q", args[0])
		},
		RunE: func(root *cobra.Command, _ []string) error {
			root.SetOut(root.ErrOrStderr())
			return errors.Join(root.Help(), errors.New("name a command"))
		},
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if command == root { // a mistyped command is the cause, not its flags
			return cmp.Or(root.Args(root, root.Flags().Args()), err)
		}
		return err
	})
	root.PersistentPreRunE = refuseConflicts
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetUsageTemplate(usage + exitStatus)
	root.AddCommand(newWordCount(), newSort(), newPartition(), newGroup(), newJoin(), newVerify(), newLookup(), newWorker(), newVersion())
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if command.Flags().SortFlags = false; command.Name() == "completion" {
			command.Short, command.Args = "Print the completion script for a shell", cobra.ArbitraryArgs
			command.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, zsh, fish or powershell") }
		}
	}
	return root
}

const usage = `Usage:
  {{.UseLine}}
{{if .HasAvailableSubCommands}}
Commands:
{{range .Commands}}{{if .IsAvailableCommand}}  {{rpad .Name .NamePadding}} {{.Short}}
{{end}}{{end}}{{end}}{{if .HasExample}}
Examples:
{{.Example}}
{{end}}{{if .HasAvailableLocalFlags}}
Flags:
{{.LocalFlags.FlagUsagesWrapped 100}}{{end}}`
