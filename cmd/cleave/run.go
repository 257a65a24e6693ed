package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/table"
	"github.com/cleave/cleave/ui"
	"github.com/cleave/cleave/ui/terminal"
)

// A run is how a job is to be run and watched.
type run struct {
	limits
	cluster place
	name    string
	explain cleave.ExplainFormat
	report  report
	ui      string // the address to serve the page on
}

// anyLoopbackPort is what a bare --ui means.
const anyLoopbackPort = "127.0.0.1:0"

func addRun(command *cobra.Command) *run {
	r, flags := &run{name: command.Name()}, command.Flags()
	r.add(command)
	addChoice(command, &r.explain, "explain", "print the optimized plan in a `FORM`, text, json or dot, and run nothing",
		cleave.ExplainText, cleave.ExplainJSON, cleave.ExplainDOT)
	flags.Func("report", "save the run in `FILE`, an .html page or .json", r.report.set)
	flags.StringVar(&r.ui, "ui", "", "watch the run in a browser, served on `ADDRESS` until Ctrl-C")
	r.cluster.add(command)
	flags.Lookup("explain").NoOptDefVal, flags.Lookup("ui").NoOptDefVal = string(cleave.ExplainText), anyLoopbackPort
	return r
}

// An execution is a job that is ready to run, here or on a cluster.
type execution interface {
	Execute(context.Context) (*profile.Profile, error)
	Profile() *profile.Profile
}

// job builds and runs a job, whose output is out.
func (r *run) job(ctx context.Context, job table.Job, out *table.Output, inputs []string) error {
	files, err := r.start()
	if err != nil {
		return err
	}
	var running execution
	if r.cluster.given() && r.explain == "" {
		config, err := r.cluster.config(files)
		if err = cmp.Or(err, anchor(out, inputs)); err != nil {
			return err
		}
		running = commandJob.With(config, requestFor(r.name, job))
	}
	if r.explain == "" {
		out.Terminal = out.Standard() && isTerminal(os.Stdout)
	} else if out.Folder() && out.Path == "" {
		out.Path = "OUTPUT" // a plan needs no real one
	}
	if err := r.report.begin(ctx, files, *out, inputs); err != nil {
		return err
	}
	defer r.report.abort()
	screen := newScreen(r.quiet, files, *out, inputs)
	env := cleave.NewEnv(cleave.Name(r.name), cleave.Files(files), cleave.Threads(r.threads), cleave.Memory(r.memory), cleave.TempDir(r.tempDir))
	if err := job.Build(ctx, env); errors.As(err, new(table.UsageError)) {
		return err
	} else if err != nil {
		return r.conclude(nil, err)
	}
	if r.explain != "" {
		return r.conclude(r.printPlan(ctx, env))
	}

	if running == nil {
		running = env
	}
	var server *ui.Server
	if r.ui != "" {
		if server, err = ui.Serve(r.ui, running.Profile); err != nil {
			return fmt.Errorf("--ui: %w", err)
		}
		defer server.Close()
		fmt.Fprintf(os.Stderr, "cleave: watch the job at %s\n", server.URL())
	}
	screen.watch(running.Profile)
	result, err := running.Execute(ctx)
	screen.stop()
	if out.Standard() && errors.Is(err, syscall.EPIPE) {
		return r.report.save(result) // the reader has all that it wants
	}
	if err == nil && screen.shown {
		terminal.Summary(os.Stderr, result)
	}
	if err == nil {
		r.warn(result)
	}
	if err = r.conclude(result, err); server == nil || ctx.Err() != nil {
		return err
	}
	return linger(ctx, server, err)
}

func (r *run) printPlan(ctx context.Context, env *cleave.Env) (*profile.Profile, error) {
	planned, err := env.Plan(ctx)
	if err != nil {
		return nil, err
	}
	r.warn(planned)
	text, err := env.Explain(ctx, r.explain)
	if _, printErr := fmt.Print(text); err == nil && !errors.Is(printErr, syscall.EPIPE) {
		err = printErr
	}
	return planned, err
}

// conclude saves the report of a job that ended with err. The job has no profile if it never started.
func (r *run) conclude(result *profile.Profile, err error) error {
	if result == nil {
		result = &profile.Profile{Version: profile.Version, Name: r.name, State: profile.Failed}
	}
	if err != nil {
		result.Error = message(err)
	}
	saveErr := r.report.save(result)
	if err == nil {
		return saveErr
	} else if saveErr != nil {
		complain(os.Stderr, saveErr)
	}
	return err
}

func (r *run) warn(result *profile.Profile) {
	for _, warning := range result.Warnings {
		text := profile.Printable(warning.Text)
		if warning.Count > 0 {
			text += fmt.Sprintf(" (%s %s)", humanize.Comma(warning.Count), english.PluralWord(int(min(warning.Count, 2)), "row", ""))
		}
		if !r.quiet {
			fmt.Fprintf(os.Stderr, "cleave: warning: %s\n", text)
		}
	}
}

// linger keeps the page of a job that ended with err until Ctrl-C, which then does not change its status.
func linger(ctx context.Context, server *ui.Server, err error) error {
	if err != nil {
		complain(os.Stderr, err)
		err = failure{err, true}
	}
	_ = os.Stdout.Close() // so that a reader of the output need not wait too
	fmt.Fprintf(os.Stderr, "cleave: the page stays at %s until Ctrl-C\n", server.URL())
	<-ctx.Done()
	return err
}
