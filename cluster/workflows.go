package cluster

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// A job is one workflow of three activities: check, drive and clean. The driver is the engine's own. For
// each stage it stores the tasks, starts a stage workflow, and stores which attempts were accepted. A
// driver that takes over from a dead one starts from the beginning, and finds those stages done.
//
// Only names and counts pass through Temporal. Arguments, splits, boundaries and indexes are in the store.

const (
	jobWorkflowName   = "cleave.Job"
	stageWorkflowName = "cleave.Stage"
	checkActivity     = "cleave.Check"
	driveActivity     = "cleave.Drive"
	cleanActivity     = "cleave.Clean"
	taskActivity      = "cleave.Task"
)

// Each kind of activity has a queue of its own, so that none waits for a slot that another kind holds.
const (
	// presenceQueue has no tasks. Workers of every program poll it, so that a submitter can tell that they exist.
	presenceQueue = "cleave"
	driveSuffix   = "-drive"
	taskSuffix    = "-task"
)

func queueOf(program string) string { return "cleave-" + program }

// A runRef names one run of a job.
type runRef struct {
	Folder  string // in the store
	Queue   string
	Timeout time.Duration
}

// A sizing is the resources of a task, for which the driver plans. It is the first worker's, and stays
// the same for any later driver.
type sizing struct {
	Threads int
	Memory  int64
	Began   time.Time
}

func (r runRef) activityContext(ctx workflow.Context, suffix string, attempts int32) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: r.Queue + suffix, StartToCloseTimeout: 365 * 24 * time.Hour, HeartbeatTimeout: r.Timeout,
		WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval: 200 * time.Millisecond, MaximumInterval: max(r.Timeout/4, 200*time.Millisecond), MaximumAttempts: attempts,
		},
	})
}

// jobWorkflow returns the job's packed profile, as its result or as the last detail of its error.
func jobWorkflow(ctx workflow.Context, run runRef) ([]byte, error) {
	var size sizing
	err := workflow.ExecuteActivity(run.activityContext(ctx, "", 5), checkActivity, run).Get(ctx, &size)
	if err == nil {
		size.Began = workflow.GetInfo(ctx).WorkflowStartTime
		err = workflow.ExecuteActivity(run.activityContext(ctx, driveSuffix, 20), driveActivity, run, size).Get(ctx, nil)
	}
	cancelled := ctx.Err() != nil
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	var packed []byte
	cleanErr := workflow.ExecuteActivity(run.activityContext(ctx, "", 10), cleanActivity, run, err == nil).Get(ctx, &packed)
	switch {
	case err == nil && cleanErr == nil:
		return packed, nil
	case err == nil:
		err = cleanErr
	case cancelled:
		return nil, temporal.NewCanceledError(failure{}, packed)
	}
	described := failureOf(err)
	return nil, temporal.NewNonRetryableApplicationError(described.Message, failureType, nil, described, packed)
}

// A stageRef names some tasks of a stage.
type stageRef struct {
	Run      runRef
	Stage    string
	From, To int
	// Token is in the name of each object that they write, beside the attempt.
	Token string
}

// A stageOutcome is which attempt of each task was accepted, and the bytes of data that those wrote.
type stageOutcome struct {
	Token    string
	Attempts []int32
	Bytes    int64
}

// A history holds about 8,500 activities, and a workflow hangs with more than 2,000 pending.
const (
	tasksPerWorkflow = 2000
	tasksInFlight    = 250
	childrenInFlight = 2
	progressQuery    = "done"
)

// stageWorkflow runs some tasks itself, or through child workflows if they are many.
func stageWorkflow(ctx workflow.Context, stage stageRef) (stageOutcome, error) {
	if stage.Token == "" {
		stage.Token = workflow.GetInfo(ctx).OriginalRunID
	}
	outcome := stageOutcome{Token: stage.Token, Attempts: make([]int32, stage.To-stage.From)}
	done := 0
	if err := workflow.SetQueryHandler(ctx, progressQuery, func() (int, error) { return done, nil }); err != nil {
		return outcome, err
	}
	step, limit := 1, tasksInFlight
	if stage.To-stage.From > tasksPerWorkflow {
		step, limit = tasksPerWorkflow, childrenInFlight
	}

	running, cancel := workflow.WithCancel(ctx)
	selector := workflow.NewSelector(ctx)
	var failed error
	for next, inFlight := stage.From, 0; inFlight > 0 || next < stage.To && failed == nil; {
		if next == stage.To || inFlight == limit || failed != nil {
			selector.Select(ctx)
			inFlight--
			continue
		}
		piece := stage
		piece.From, piece.To = next, min(next+step, stage.To)
		selector.AddFuture(piece.start(running, step > 1), func(future workflow.Future) {
			var part stageOutcome
			if err := future.Get(ctx, &part); err != nil && failed == nil {
				failed = err
				cancel()
			}
			done += copy(outcome.Attempts[piece.From-stage.From:], part.Attempts)
			outcome.Bytes += part.Bytes
		})
		next, inFlight = piece.To, inFlight+1
	}
	return outcome, failed
}

func (s stageRef) start(ctx workflow.Context, asChild bool) workflow.Future {
	if asChild {
		ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WaitForCancellation: true})
		return workflow.ExecuteChildWorkflow(ctx, stageWorkflowName, s)
	}
	return workflow.ExecuteActivity(s.Run.activityContext(ctx, taskSuffix, 10), taskActivity, s)
}
