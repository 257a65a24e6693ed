// Package table holds the jobs of the cleave command, over files of any format: [WordCount], [Sort],
// [Partition], [Group], [Join] and [Lookup], and the check [Verify].
//
// A job is a struct of plain options that survives JSON, so that any process can build the same plan from it.
// Its output has the format of its input.
package table

import (
	"context"
	"fmt"

	"github.com/cleave/cleave"
)

// A Job is a plan waiting to be built.
type Job interface {
	// Build adds the job's steps and its output to env, whose Parallelism it ignores. It lists the inputs
	// and may read their start, but consumes nothing of a pipe and touches no output.
	Build(ctx context.Context, env *cleave.Env) error
}

// A UsageError says that options are wrong or in conflict, whatever the files hold.
// Its text names them by the command's flags.
type UsageError string

func (e UsageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }

func addNotes(env *cleave.Env, notes []string) {
	for _, note := range notes {
		env.Note(note)
	}
}
