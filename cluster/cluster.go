// Package cluster runs cleave's jobs on several machines. Temporal schedules the tasks, finds dead workers
// and retries; an S3 bucket or a shared folder holds the exchange. The operators are those of a local run,
// and the output is the same, byte for byte.
//
// A program defines each job as a named function that builds it from arguments. The same binary then
// submits jobs, with Job.With, and works on them, with Work. Every worker builds the plan for itself.
package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/storage"
)

// Config says where a cluster is. Nothing in Temporal, Store or Files is sent to anyone.
type Config struct {
	// Temporal has the server's address, the namespace, TLS and credentials.
	Temporal client.Options
	// Store is the URL under which the exchange is kept: file:///folder, which all machines share, or s3://bucket/prefix.
	Store string
	// Files is where the paths of the store, inputs and outputs lead. It needs a remote for s3:// URLs.
	Files *storage.FS

	// The rest is the submitter's to choose.

	// WorkerWait is how long to wait for the server, and for a first worker. The default is 10 seconds.
	WorkerWait time.Duration
	// TaskTimeout is how long a worker may be silent before its task goes to another. The default is 30 seconds.
	TaskTimeout time.Duration
	// TaskBytes is the input of one task. The default is a sixteenth of a stage's, from 16 to 256 MB.
	TaskBytes int64
}

func (c Config) withDefaults() Config {
	c.WorkerWait, c.TaskTimeout = cmp.Or(c.WorkerWait, 10*time.Second), cmp.Or(c.TaskTimeout, 30*time.Second)
	c.Temporal.HostPort = cmp.Or(c.Temporal.HostPort, client.DefaultHostPort)
	if c.Files == nil {
		c.Files = &storage.FS{}
	}
	if c.Temporal.Logger == nil {
		c.Temporal.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	}
	return c
}

func (c Config) dial(ctx context.Context) (client.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, c.WorkerWait)
	defer cancel()
	temporal, err := client.DialContext(ctx, c.Temporal)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w", c.Temporal.HostPort, err)
	}
	return temporal, nil
}

// A Job is a plan that any process of a program can build from arguments of type A, which travel as JSON.
type Job[A any] struct {
	name  string
	build func(ctx context.Context, args A, options ...cleave.Option) (*cleave.Env, error)
}

// An AnyJob is a Job with any arguments.
type AnyJob interface {
	jobName() string
	buildFrom(ctx context.Context, args []byte, options ...cleave.Option) (*cleave.Env, error)
}

// Define names a job. Build must pass the options, which are each machine's own, to cleave.NewEnv, and
// must make the same plan wherever it is called. Paths must lead to the same files on every machine.
// The job's outputs are files: it cannot collect records.
func Define[A any](name string, build func(ctx context.Context, args A, options ...cleave.Option) (*cleave.Env, error)) *Job[A] {
	return &Job[A]{name, build}
}

func (j *Job[A]) jobName() string { return j.name }

func (j *Job[A]) buildFrom(ctx context.Context, encoded []byte, options ...cleave.Option) (*cleave.Env, error) {
	var args A
	if err := json.Unmarshal(encoded, &args); err != nil {
		return nil, fmt.Errorf("reading the arguments of %s: %w", j.name, err)
	}
	return j.build(ctx, args, options...)
}

// Build builds the job here, to explain it or to run it on this machine alone.
func (j *Job[A]) Build(ctx context.Context, args A, options ...cleave.Option) (*cleave.Env, error) {
	return j.build(ctx, args, options...)
}

// With returns a run of the job that has not started.
func (j *Job[A]) With(config Config, args A) *Run {
	encoded, err := json.Marshal(args)
	return &Run{config: config.withDefaults(), job: j, args: encoded, argsErr: err}
}
