package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/profile"
)

// A Run is a job and its arguments, on their way through a cluster.
type Run struct {
	config  Config
	job     AnyJob
	args    []byte
	argsErr error

	latest atomic.Pointer[profile.Profile]
}

// Profile returns the job's profile as a worker last reported it, or nil before Execute has planned the
// job. Any goroutine may call it at any time. The result must not be changed.
func (r *Run) Profile() *profile.Profile { return r.latest.Load() }

// Execute submits the job and waits for it. If the same program is running the same job with the same
// arguments already, as after a submitter was killed, it waits for that one instead. When ctx ends, the
// job is cancelled. The profile is nil only if the job could not be planned.
func (r *Run) Execute(ctx context.Context) (*profile.Profile, error) {
	began := time.Now()
	spec, err := r.plan(ctx)
	if err != nil {
		return nil, err
	}
	err = r.submit(ctx, spec)
	last := *r.Profile()
	last.State, last.Seconds = profile.Done, max(last.Seconds, time.Since(began).Seconds())
	if err != nil {
		last.State, last.Error = profile.Failed, err.Error()
	}
	if errors.Is(err, context.Canceled) {
		last.State = profile.Cancelled
	}
	r.latest.Store(&last)
	return &last, err
}

func (r *Run) plan(ctx context.Context) (spec jobSpec, err error) {
	if r.argsErr != nil {
		return spec, fmt.Errorf("the arguments of %s: %w", r.job.jobName(), r.argsErr)
	}
	defer r.config.Files.Release()
	job, err := prepare(ctx, r.job, r.args, cleave.Files(r.config.Files))
	if err == nil {
		err = checkShareable(job.Plan)
	}
	if err != nil {
		return spec, err
	}
	spec = jobSpec{
		Name: r.job.jobName(), Args: r.args, Fingerprint: fingerprintOf(job), TaskBytes: r.config.TaskBytes, Outputs: map[int]outputSpec{},
	}
	for _, sink := range job.Plan.Sinks {
		spec.Outputs[sink.ID] = outputSpec{sink.Output.Path, sink.Output.Folder, sink.Output.Overwrite}
	}
	job.Planned.State = profile.Running
	r.latest.Store(&job.Planned)
	return spec, nil
}

const folderMemo = "folder"

func (r *Run) submit(ctx context.Context, spec jobSpec) error {
	s := &submission{Run: r}
	var err error
	if s.program, err = programFingerprint(); err != nil {
		return err
	}
	root, err := openStore(r.config)
	if err != nil {
		return err
	}
	if s.temporal, err = r.config.dial(ctx); err != nil {
		return err
	}
	defer s.temporal.Close()

	id := "cleave-" + digest(s.program, spec.Name, spec.Args, spec.Fingerprint.Plan, root.String())
	ref := runRef{Folder: id + "-" + strings.ToLower(rand.Text()[:8]), Queue: queueOf(s.program), Timeout: r.config.TaskTimeout}
	s.run = root.under(ref.Folder)
	if err = save(ctx, s.run, specObject, spec); err == nil {
		err = save(ctx, s.run, liveObject, true)
	}
	// Once asked to, the server may start the job, so from here only cancelling it is safe.
	starting, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.config.WorkerWait)
	defer cancel()
	if err == nil {
		s.workflow, err = s.temporal.ExecuteWorkflow(starting, client.StartWorkflowOptions{
			ID: id, TaskQueue: ref.Queue, WorkflowTaskTimeout: workflowTaskTimeout(ref),
			WorkflowExecutionErrorWhenAlreadyStarted: true, Memo: map[string]any{folderMemo: ref.Folder},
		}, jobWorkflowName, ref)
	}
	if err == nil {
		return s.await(ctx)
	}
	_ = s.run.clear(starting) // there is a better error to report
	running, ok := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err)
	if !ok {
		return fmt.Errorf("submitting the job: %w", err)
	}
	described, err := s.temporal.DescribeWorkflow(starting, id, running.RunId)
	if err == nil {
		err = described.GetMemoValue(folderMemo, &ref.Folder)
	}
	if err != nil {
		return fmt.Errorf("attaching to the running job %s: %w", id, err)
	}
	s.run, s.workflow = root.under(ref.Folder), s.temporal.GetWorkflow(ctx, id, running.RunId)
	return s.await(ctx)
}
