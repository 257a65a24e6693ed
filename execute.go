package cleave

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/cleave/cleave/internal/exec"
	"github.com/cleave/cleave/internal/optimize"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/profile"
)

// Execute runs the steps that the job's outputs need, and returns its profile, which is nil only if the
// job could not be planned. Outputs appear when all are whole. It returns soon after ctx ends.
//
// Afterwards the Env has no outputs, so that further steps make a new job.
func (e *Env) Execute(ctx context.Context) (*profile.Profile, error) {
	defer e.config.Files.Release()
	job, err := e.Prepare(ctx)
	e.sinks, e.mistakes, e.notes, e.warnings = nil, nil, nil, nil
	if err != nil {
		return nil, err
	}
	worker := exec.NewWorker(job)
	monitor := worker.Monitor()
	e.mu.Lock()
	e.monitor = monitor
	e.mu.Unlock()

	err = exec.Execute(ctx, worker, worker)
	if closeErr := worker.Close(); err == nil {
		err = closeErr
	} else if ctx.Err() != nil {
		err = ctx.Err() // whatever failed did so because of this
	}
	monitor.Finish(err)
	return monitor.Snapshot(), err
}

// Profile returns the profile of the running or latest job as it stands, or nil if none has started.
// Any goroutine may call it at any time.
func (e *Env) Profile() *profile.Profile {
	e.mu.Lock()
	monitor := e.monitor
	e.mu.Unlock()
	if monitor == nil {
		return nil
	}
	return monitor.Snapshot()
}

// Plan returns a profile that holds the plan as written and as optimized. It lists the inputs, and runs nothing.
func (e *Env) Plan(ctx context.Context) (*profile.Profile, error) {
	job, err := e.Prepare(ctx)
	if err != nil {
		return nil, err
	}
	return &job.Planned, nil
}

// Prepare lists the inputs and optimizes the plan. It is for package cluster, which runs the result.
func (e *Env) Prepare(ctx context.Context) (exec.Job, error) {
	if len(e.mistakes) > 0 {
		return exec.Job{}, errors.Join(e.mistakes...)
	} else if len(e.sinks) == 0 {
		return exec.Job{}, errNoSink
	}
	p := plan.New(e.sinks, e.parallelism)
	planned := profile.Profile{Version: profile.Version, Name: e.name, State: profile.Planned, Notes: slices.Clone(e.notes)}
	planned.Warnings = slices.Clone(e.warnings)
	for _, node := range p.Nodes {
		if node.Kind != plan.Source {
			continue
		}
		input, err := node.Source.Inspect(ctx, e.config.Files)
		if err != nil {
			return exec.Job{}, &OperatorError{Operator: node.Name, Site: node.Site, Err: err}
		}
		node.Input = &input
		for _, warning := range input.Warnings {
			planned.Warnings = append(planned.Warnings, profile.Warning{Text: warning})
		}
	}
	planned.Written = p.Describe()
	if err := optimize.Optimize(p, e.skipPasses...); err != nil {
		return exec.Job{}, err
	}
	planned.Optimized, planned.Changes = p.Describe(), p.Changes
	return exec.Job{Plan: p, Planned: planned, Config: e.resolvedConfig(), Counters: e.counterValues}, nil
}

func (e *Env) resolvedConfig() exec.Config {
	config := e.config
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	if config.Memory == 0 {
		config.Memory = DefaultMemory()
	}
	return config
}

// DefaultMemory returns half of what the machine has, or the container if that is less.
func DefaultMemory() int64 {
	available, err := memlimit.FromSystem()
	if err != nil {
		available = 2 << 30
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		available = min(available, container)
	}
	return int64(available / 2)
}

// An ExplainFormat is a way to print a plan.
type ExplainFormat string

// The formats of Explain.
const (
	ExplainText ExplainFormat = "text"
	ExplainJSON ExplainFormat = "json"
	ExplainDOT  ExplainFormat = "dot" // for Graphviz
)

// Explain returns the optimized plan, with the reason for each choice. It lists the inputs, and runs nothing.
func (e *Env) Explain(ctx context.Context, format ExplainFormat) (string, error) {
	planned, err := e.Plan(ctx)
	if err != nil {
		return "", err
	}
	return explain(planned.Optimized, planned.Changes, format)
}

// ExplainAsWritten is like Explain for the plan before optimization.
func (e *Env) ExplainAsWritten(ctx context.Context, format ExplainFormat) (string, error) {
	planned, err := e.Plan(ctx)
	if err != nil {
		return "", err
	}
	return explain(planned.Written, nil, format)
}

func explain(described profile.Plan, changes []profile.Change, format ExplainFormat) (string, error) {
	switch format {
	case ExplainText:
		return plan.Text(described, changes), nil
	case ExplainDOT:
		return plan.DOT(described), nil
	case ExplainJSON:
		text, err := json.MarshalIndent(struct {
			profile.Plan
			Changes []profile.Change `json:"changes,omitempty"`
		}{described, changes}, "", "  ")
		return string(text) + "\n", err
	}
	return "", fmt.Errorf("a plan is explained as text, json or dot, not as %q", format)
}
