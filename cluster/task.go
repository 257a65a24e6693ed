package cluster

import (
	"context"
	"io"

	"go.temporal.io/sdk/activity"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/exec"
)

// runTask runs one task of a stage, and stores its result under the name of this attempt.
func (w *worker) runTask(ctx context.Context, task stageRef) (outcome stageOutcome, err error) {
	slot := <-w.slots
	defer func() { w.slots <- slot }()
	run, attempt := w.store.under(task.Run.Folder), activity.GetInfo(ctx).Attempt
	defer clearIfEnded(ctx, run)
	outcome.Attempts = []int32{attempt}
	err = w.perform(ctx, func() error {
		spec, err := load[taskSpec](ctx, run, taskObject(task.Stage, task.From))
		if err != nil {
			return err
		}
		return w.withJob(ctx, task.Run, func(job exec.Job) (err error) {
			job.Config.Confirm, job.Config.Retried = func() error { return confirmLive(ctx, run) }, attempt > 1
			a := &taskAttempt{worker: w, run: run, slot: slot, name: resultObject(task.Stage, task.Token, task.From, attempt)}
			outcome.Bytes, err = a.do(ctx, job, spec)
			return err
		})
	})
	return outcome, err
}

type taskAttempt struct {
	*worker
	run  store
	slot int
	name string
}

// do returns the bytes of the data that the task wrote.
func (a *taskAttempt) do(ctx context.Context, job exec.Job, spec taskSpec) (bytes int64, err error) {
	remote := &fetcher{ctx: ctx, store: a.run}
	defer remote.close()
	job.Config.Remote = remote
	engine := exec.NewWorker(job)
	defer engine.Close()

	var done taskResult
	var extents []blocks.Extent
	if spec.Work != nil {
		extents = spec.Work.Extents(spec.Share)
	} else if done, err = loadResults(ctx, a.run, spec.Merge, spec.SampleSize); err == nil {
		extents = done.Result.Data.Extents()
	}
	if err == nil {
		err = remote.fetch(extents, a.options.TempDir)
	}
	if err == nil && spec.Work != nil {
		done.Result, err = engine.RunShare(ctx, spec.Work, spec.Share)
	}
	if err == nil && done.Result.Data != nil {
		bytes, err = a.publish(ctx, engine, done.Result)
	}
	if err != nil {
		return 0, err
	}
	figures := engine.Monitor().Figures()
	figures.Worker, figures.FirstThread = a.options.Name, a.slot*a.task.Threads
	done.Figures = append(done.Figures, figures)
	return bytes, save(ctx, a.run, a.name, done)
}

func (a *taskAttempt) publish(ctx context.Context, engine *exec.Worker, result *exec.Result) (bytes int64, err error) {
	var published *exec.Data
	err = a.run.write(ctx, a.name+dataSuffix, false, func(out io.Writer) (err error) {
		published, err = engine.Publish(result, a.name+dataSuffix, out)
		return err
	})
	if err != nil {
		return 0, err
	}
	result.Data = published
	for _, span := range published.Spans {
		bytes += span.Bytes
	}
	return bytes, nil
}

// resultsAtOnce is how many results are held before they are merged into the ones before.
const resultsAtOnce = 256

// loadResults returns the results of consecutive tasks as one.
func loadResults(ctx context.Context, run store, names []string, sampleSize int) (all taskResult, err error) {
	var merged []*exec.Result
	for len(names) > 0 {
		batch := make([]taskResult, min(len(names), resultsAtOnce))
		err := inParallel(ctx, len(batch), func(ctx context.Context, i int) (err error) {
			batch[i], err = load[taskResult](ctx, run, names[i])
			return err
		})
		if err != nil {
			return all, err
		}
		for _, done := range batch {
			merged, all.Figures = append(merged, done.Result), append(all.Figures, done.Figures...)
		}
		merged, names = []*exec.Result{exec.Merge(merged, sampleSize)}, names[len(batch):]
	}
	all.Result = merged[0]
	return all, nil
}
