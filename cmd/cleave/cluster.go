package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/cluster"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/table"
)

// A request is one of the commands' jobs, as it travels to workers.
type request struct {
	Name      string
	WordCount *table.WordCount `json:",omitempty"`
	Sort      *table.Sort      `json:",omitempty"`
	Partition *table.Partition `json:",omitempty"`
	Group     *table.Group     `json:",omitempty"`
	Join      *table.Join      `json:",omitempty"`
}

func requestFor(name string, job table.Job) request {
	r := request{Name: name}
	switch job := job.(type) {
	case *table.WordCount:
		r.WordCount = job
	case *table.Sort:
		r.Sort = job
	case *table.Partition:
		r.Partition = job
	case *table.Group:
		r.Group = job
	case *table.Join:
		r.Join = job
	}
	return r
}

var commandJob = cluster.Define("command", func(ctx context.Context, r request, options ...cleave.Option) (*cleave.Env, error) {
	env := cleave.NewEnv(append(options, cleave.Name(r.Name))...)
	switch {
	case r.WordCount != nil:
		return env, r.WordCount.Build(ctx, env)
	case r.Sort != nil:
		return env, r.Sort.Build(ctx, env)
	case r.Partition != nil:
		return env, r.Partition.Build(ctx, env)
	case r.Group != nil:
		return env, r.Group.Build(ctx, env)
	case r.Join != nil:
		return env, r.Join.Build(ctx, env)
	}
	return nil, fmt.Errorf("%s does not run on a cluster", r.Name)
})

// A place is where a cluster is, if the command was given one.
type place struct{ address, store, namespace string }

func (p *place) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&p.address, "temporal", "", "use the cluster whose Temporal server is at `HOST:PORT`")
	flags.StringVar(&p.store, "store", "", "keep the cluster's exchange under `URL`, file:///FOLDER or s3://BUCKET/PREFIX")
	flags.StringVar(&p.namespace, "namespace", "", "use Temporal's namespace `NAME` (default: $TEMPORAL_NAMESPACE, or default)")
}

func (p place) given() bool { return p != place{} }

// config takes TLS and the API key from Temporal's usual environment variables and profile, which keeps them off the command line.
func (p place) config(files *storage.FS) (cluster.Config, error) {
	if p.address == "" || p.store == "" {
		return cluster.Config{}, table.UsageError("a cluster needs both --temporal and --store")
	}
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return cluster.Config{}, fmt.Errorf("reading Temporal's settings: %w", err)
	}
	options.HostPort, options.Namespace = p.address, cmp.Or(p.namespace, options.Namespace)
	return cluster.Config{Temporal: options, Store: p.store, Files: files}, nil
}

// anchor makes a job's paths mean the same to workers, which run in other folders.
func anchor(out *table.Output, inputs []string) error {
	if out.Standard() || len(inputs) == 0 || slices.Contains(inputs, "-") {
		return table.UsageError("workers cannot reach standard input or output; name the inputs, and the output with -o")
	}
	paths := []*string{&out.Path, &out.Like}
	for i := range inputs {
		paths = append(paths, &inputs[i])
	}
	here, err := os.Getwd()
	for _, path := range paths {
		if *path != "" && !storage.IsURL(*path) && !filepath.IsAbs(*path) {
			*path = storage.Join(here, *path)
		}
	}
	return err
}

func newWorker() *cobra.Command {
	var (
		limits limits
		place  place
		name   string
	)
	command := &cobra.Command{
		Use:   "worker --temporal HOST:PORT --store URL",
		Short: "Work for a cluster until Ctrl-C",
		Long: `Run the tasks of jobs that are given the same --temporal and --store. Start one on each
machine, from the very same binary. Inputs and outputs must be at the same paths on all.

TLS and API keys come from Temporal's own settings, such as TEMPORAL_API_KEY and
TEMPORAL_TLS_CLIENT_CERT_PATH, and S3's from the usual AWS ones.`,
		Example: `  cleave worker --temporal localhost:7233 --store file:///mnt/shared/exchange
  cleave sort /mnt/shared/big.csv -k id -n 64 -o /mnt/shared/sorted \
    --temporal localhost:7233 --store file:///mnt/shared/exchange`,
		Args: takes(0, 0, "no arguments"),
	}
	place.add(command)
	command.Flags().StringVar(&name, "name", "", "call this worker `NAME` in reports (default: host and process id)")
	limits.add(command)
	command.RunE = runs(func(ctx context.Context, _ []string) error {
		files, err := limits.start()
		config, configErr := place.config(files)
		if err = errors.Join(configErr, err); err != nil {
			return err
		}
		options := cluster.WorkerOptions{Name: name, Threads: limits.threads, Memory: limits.memory, TempDir: limits.tempDir}
		if !limits.quiet {
			options.Log = slog.New(slog.NewTextHandler(os.Stderr, nil))
		}
		return cmp.Or(cluster.Work(ctx, config, options, commandJob), ctx.Err())
	})
	return command
}
