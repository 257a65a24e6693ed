package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/exec"
)

// profileInterval is how often the driver stores the profile, and the submitter reads it.
const profileInterval = 500 * time.Millisecond

// drive runs the engine's driver, with the cluster as its scheduler.
func (w *worker) drive(ctx context.Context, ref runRef, size sizing) error {
	run := w.store.under(ref.Folder)
	defer clearIfEnded(ctx, run)
	return w.perform(ctx, func() error {
		spec, err := load[jobSpec](ctx, run, specObject)
		if err != nil {
			return err
		}
		return w.withJob(ctx, ref, func(job exec.Job) error {
			job.Config.Threads, job.Config.Memory, job.Config.Remote = size.Threads, size.Memory, &fetcher{ctx: ctx, store: run}
			engine := exec.NewWorker(job)
			defer engine.Close()
			monitor := engine.Monitor()
			monitor.SetStart(size.Began)
			// A profile that fails to be stored is only one that nobody sees.
			report := func() { _ = save(context.WithoutCancel(ctx), run, profileObject, monitor.Snapshot()) }
			stop := every(profileInterval, report)
			err := exec.Execute(ctx, engine, &scheduler{worker: w, ref: ref, run: run, spec: spec, monitor: monitor})
			stop()
			report()
			return err
		})
	})
}

// A scheduler runs each stage as a workflow, unless an earlier driver has.
type scheduler struct {
	*worker
	ref     runRef
	run     store
	spec    jobSpec
	monitor *exec.Monitor
	stages  int
}

func (s *scheduler) TaskBytes(total int64) int64 {
	if s.spec.TaskBytes > 0 {
		return s.spec.TaskBytes
	}
	return min(max(total/16, 16<<20), 256<<20)
}

// accepted is what a stage's tasks wrote.
type accepted struct {
	Work    string // a digest
	Results []string
	Bytes   int64
}

func (s *scheduler) Run(ctx context.Context, work *exec.Work) ([]*exec.Result, error) {
	s.stages++
	stage, shown := fmt.Sprint("stage-", s.stages), s.monitor.StartRemote(work)
	var done taskResult
	defer func() { shown.End(done.Figures) }()

	shares := work.Divide(s.TaskBytes(work.All().Bytes))
	narrow := work.Narrower(len(shares))
	identity := digest(work.Name, work.Nodes, shares, work.Route, work.Layout)
	written, err := s.runOnce(ctx, stage, identity, len(shares), shown.Progress, func(task int) taskSpec {
		return taskSpec{Work: narrow(shares[task]), Share: shares[task]}
	})
	if err == nil && work.Route != nil {
		written, err = s.mergeIfSmall(ctx, stage, work, written)
	}
	if err == nil {
		done, err = loadResults(ctx, s.run, written.Results, work.Sample.Size)
	}
	return []*exec.Result{done.Result}, err
}

// mergeIfSmall joins the objects of neighbouring tasks if the next stage would read too little of each.
// The driver then never sees the index of the small ones.
func (s *scheduler) mergeIfSmall(ctx context.Context, stage string, work *exec.Work, written accepted) (accepted, error) {
	fanIn := mergeFanIn(len(written.Results), written.Bytes, s.TaskBytes(written.Bytes), work.Route.Buckets)
	if fanIn == 1 {
		return written, nil
	}
	count := (len(written.Results) + fanIn - 1) / fanIn
	merged, err := s.runOnce(ctx, stage+"-merge", written.Work, count, func(int, int) {}, func(task int) taskSpec {
		return taskSpec{Merge: written.Results[task*fanIn : min((task+1)*fanIn, len(written.Results))], SampleSize: work.Sample.Size}
	})
	if err != nil {
		return merged, err
	}
	return merged, inParallel(ctx, len(written.Results), func(ctx context.Context, i int) error {
		return s.run.delete(ctx, written.Results[i]+dataSuffix)
	})
}

// mergeFanIn returns how many objects must become one for a read of a task's buckets to be worth its
// request: a little over a megabyte, or with smaller tasks the same share of one.
func mergeFanIn(objects int, bytes, taskBytes int64, buckets int) int {
	if objects <= 32 {
		return 1 // the job is too small for requests to matter
	}
	readers := min(bytes/taskBytes+1, int64(buckets))
	least := min(taskBytes/16, 5<<20/4)
	fanIn := (least*readers*int64(objects) + bytes) / (bytes + 1)
	return int(min(max(fanIn, 1), int64(objects)))
}

// runOnce returns what some tasks wrote, and first runs them if nobody has.
func (s *scheduler) runOnce(ctx context.Context, stage, identity string, tasks int, progress func(done, tasks int), spec func(int) taskSpec) (accepted, error) {
	written, err := once(ctx, s.run.under(stage), acceptedObject, func() (accepted, error) {
		err := inParallel(ctx, tasks, func(ctx context.Context, task int) error {
			return save(ctx, s.run, taskObject(stage, task), spec(task))
		})
		if err != nil {
			return accepted{}, err
		}
		outcome, err := s.runWorkflow(ctx, stageRef{Run: s.ref, Stage: stage, To: tasks}, progress)
		written := accepted{Work: identity, Bytes: outcome.Bytes}
		for task, attempt := range outcome.Attempts {
			written.Results = append(written.Results, resultObject(stage, outcome.Token, task, attempt))
		}
		return written, err
	})
	if err == nil && written.Work != identity {
		err = fmt.Errorf("a fault in cleave: %s is not the one that an earlier driver ran", stage)
	}
	return written, err
}

func (s *scheduler) runWorkflow(ctx context.Context, stage stageRef, progress func(done, tasks int)) (outcome stageOutcome, err error) {
	// Cleaning ends the job first and reads this second, so it misses no workflow.
	id := s.ref.Folder + "/" + stage.Stage
	if err := save(ctx, s.run, stageObject, id); err != nil {
		return outcome, err
	} else if err := confirmLive(ctx, s.run); err != nil {
		return outcome, err
	}
	// If an earlier driver has started it, this finds that one.
	options := client.StartWorkflowOptions{
		ID: id, TaskQueue: s.ref.Queue, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		WorkflowTaskTimeout: workflowTaskTimeout(s.ref),
	}
	started, err := s.temporal.ExecuteWorkflow(ctx, options, stageWorkflowName, stage)
	if err != nil {
		return outcome, passingError{err}
	}
	queries, endQueries := context.WithCancel(ctx)
	defer every(2*profileInterval, func() {
		var done int
		if answer, err := s.temporal.QueryWorkflow(queries, id, "", progressQuery); err == nil && answer.Get(&done) == nil {
			progress(done, stage.To)
		}
	})()
	defer endQueries()
	err = started.Get(ctx, &outcome)
	if _, failed := errors.AsType[*temporal.WorkflowExecutionError](err); failed {
		return outcome, failureOf(err).err()
	} else if err != nil {
		return outcome, passingError{err}
	}
	return outcome, nil
}

func workflowTaskTimeout(ref runRef) time.Duration { return min(ref.Timeout, 10*time.Second) }

// Forget deletes data early, so that an iteration does not fill the store. Cleaning gets what this misses.
func (s *scheduler) Forget(ctx context.Context, set *blocks.Set) {
	if len(set.Runs) > 0 {
		_ = s.run.delete(ctx, set.Runs[0].Object)
	}
}
