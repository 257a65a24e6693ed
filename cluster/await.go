package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/cleave/cleave/profile"
)

// A submission is a run that Temporal has.
type submission struct {
	*Run
	program  string
	temporal client.Client
	run      store
	workflow client.WorkflowRun
}

// await waits for the job's end, keeps its profile current, and gives up if no worker is at it.
func (s *submission) await(ctx context.Context) error {
	waiting, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	ended := make(chan error, 1)
	var packed []byte
	go func() { ended <- s.workflow.Get(waiting, &packed) }()

	var last pulse
	lastChange, ticker := time.Now(), time.Tick(profileInterval)
	for {
		select {
		case err := <-ended:
			if _, over := errors.AsType[*temporal.WorkflowExecutionError](err); over {
				_ = s.run.clear(waiting) // in case the workers have another store; there is a better error to report
			}
			return s.outcome(packed, err)
		case <-ctx.Done():
			return s.cancel(ctx, waiting, ended)
		case <-ticker:
		}
		now, err := s.poll(ctx)
		if err == nil && now != last {
			last, lastChange = now, time.Now()
		}
		switch silence := time.Since(lastChange); {
		case err == nil && !now.taken() && silence > s.config.WorkerWait:
			return s.withdraw(waiting)
		case silence > s.config.WorkerWait+2*s.config.TaskTimeout && err != nil:
			return fmt.Errorf("lost Temporal at %s: %w; the job may go on, and running it again attaches to it", s.config.Temporal.HostPort, err)
		case silence > s.config.WorkerWait+2*s.config.TaskTimeout:
			return fmt.Errorf("no worker has been at the job for %s; it goes on when one starts, and running it again attaches to it", silence.Round(time.Second))
		}
	}
}

// A pulse changes for as long as some worker is at a job.
type pulse struct {
	events    int64
	heartbeat int64
}

// taken reports whether any worker ever was: a new workflow has two events.
func (p pulse) taken() bool { return p.events > 2 }

func (s *submission) poll(ctx context.Context) (now pulse, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.config.WorkerWait)
	defer cancel()
	if current, err := load[*profile.Profile](ctx, s.run, profileObject); err == nil {
		s.latest.Store(current)
	}
	described, err := s.temporal.DescribeWorkflow(ctx, s.workflow.GetID(), s.workflow.GetRunID())
	if err != nil {
		return now, err
	}
	now.events = described.RawResponse.GetWorkflowExecutionInfo().GetHistoryLength()
	for _, pending := range described.RawResponse.GetPendingActivities() {
		now.heartbeat = max(now.heartbeat, pending.GetLastHeartbeatTime().AsTime().UnixNano())
	}
	return now, nil
}

func (s *submission) outcome(packed []byte, err error) error {
	var described failure
	if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		_ = cancelled.Details(&described, &packed) // without them there is only no final profile
		err = fmt.Errorf("the job was cancelled: %w", context.Canceled)
	} else if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok && failed.Details(&described, &packed) == nil {
		err = described.err()
	}
	if final := unpack(packed); final != nil {
		s.latest.Store(final)
	}
	return err
}

// cancel asks the job to stop, and waits a while for it to clean up, which it does in any case.
func (s *submission) cancel(ctx, waiting context.Context, ended <-chan error) error {
	waiting, stop := context.WithTimeout(waiting, s.config.WorkerWait)
	defer stop()
	if now, err := s.poll(waiting); err == nil && !now.taken() {
		_ = s.withdraw(waiting) // its error only says that there was no worker
		return ctx.Err()
	}
	if err := s.temporal.CancelWorkflow(waiting, s.workflow.GetID(), s.workflow.GetRunID()); err != nil {
		return fmt.Errorf("%w, but the job could not be told, and may go on: %w", ctx.Err(), err)
	}
	select {
	case err := <-ended:
		if err == nil {
			return nil // it was too late, and the output is whole
		}
		_ = s.outcome(nil, err)
	case <-waiting.Done():
	}
	return ctx.Err()
}

// withdraw takes back a job that no worker has seen, and says why none did.
func (s *submission) withdraw(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.config.WorkerWait)
	defer cancel()
	err := s.temporal.TerminateWorkflow(ctx, s.workflow.GetID(), s.workflow.GetRunID(), "no worker")
	if err == nil {
		err = s.run.clear(ctx)
	}
	var others []string
	if present, err := s.temporal.DescribeTaskQueue(ctx, presenceQueue, enums.TASK_QUEUE_TYPE_ACTIVITY); err == nil {
		for _, poller := range present.GetPollers() {
			if !strings.HasSuffix(poller.GetIdentity(), identity("", s.program)) {
				others = append(others, poller.GetIdentity())
			}
		}
	}
	advice := "start one with this program, server and namespace"
	if slices.Sort(others); len(others) > 0 {
		advice = fmt.Sprintf("this is program %s, but worker %s; workers must run the very same binary", s.program, others[0])
	}
	return errors.Join(fmt.Errorf("no worker took the job within %s: %s", s.config.WorkerWait, advice), err)
}
