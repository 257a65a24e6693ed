// Cluster sorts lines by their length on a cluster. The same binary works and submits:
//
//	cluster HOST:PORT STORE work
//	cluster HOST:PORT STORE sort INPUT OUTPUT
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"

	"go.temporal.io/sdk/client"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/cluster"
)

type paths struct{ Input, Output string }

// byLength is built again by every worker, from the same arguments.
var byLength = cluster.Define("by-length", func(_ context.Context, args paths, options ...cleave.Option) (*cleave.Env, error) {
	env := cleave.NewEnv(append(options, cleave.Parallelism(4))...)
	length := cleave.By(func(line string) int { return len(line) })
	cleave.WriteLines(cleave.ReadLines(env, args.Input).Sort(length), args.Output)
	return env, nil
})

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	works, sorts := len(args) == 3 && args[2] == "work", len(args) == 5 && args[2] == "sort"
	if !works && !sorts {
		return errors.New("usage: cluster HOST:PORT STORE (work | sort INPUT OUTPUT)")
	}
	config := cluster.Config{Temporal: client.Options{HostPort: args[0]}, Store: args[1]}
	if works {
		return cluster.Work(ctx, config, cluster.WorkerOptions{}, byLength)
	}
	report, err := byLength.With(config, paths{args[3], args[4]}).Execute(ctx)
	if err == nil {
		fmt.Printf("sorted %d lines\n", report.InputRows)
	}
	return err
}
