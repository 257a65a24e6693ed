package cluster

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// A tally counts what each workflow schedules, and how much is pending at once.
type tally struct {
	interceptor.WorkerInterceptorBase
	mu                   sync.Mutex
	scheduled            map[string]int
	pending, mostPending int
}

type tallyInbound struct {
	interceptor.WorkflowInboundInterceptorBase
	tally *tally
}

type tallyOutbound struct {
	interceptor.WorkflowOutboundInterceptorBase
	tally *tally
}

func (t *tally) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &tallyInbound{interceptor.WorkflowInboundInterceptorBase{Next: next}, t}
}

func (i *tallyInbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return i.Next.Init(&tallyOutbound{interceptor.WorkflowOutboundInterceptorBase{Next: next}, i.tally})
}

func (o *tallyOutbound) ExecuteActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	o.tally.mu.Lock()
	defer o.tally.mu.Unlock()
	o.tally.scheduled[workflow.GetInfo(ctx).WorkflowExecution.ID]++
	o.tally.pending++
	o.tally.mostPending = max(o.tally.mostPending, o.tally.pending)
	return o.Next.ExecuteActivity(ctx, name, args...)
}

func TestTwentyThousandTasksStayWithinTemporalsLimits(t *testing.T) {
	const tasks = 20_000
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env, counts := suite.NewTestWorkflowEnvironment(), &tally{scheduled: map[string]int{}}
	env.SetTestTimeout(time.Minute)
	env.SetWorkerOptions(sdkworker.Options{Interceptors: []interceptor.WorkerInterceptor{counts}, DeadlockDetectionTimeout: time.Minute})
	env.RegisterWorkflowWithOptions(stageWorkflow, workflow.RegisterOptions{Name: stageWorkflowName})
	env.RegisterActivityWithOptions(func(_ context.Context, task stageRef) (stageOutcome, error) {
		counts.mu.Lock()
		defer counts.mu.Unlock()
		counts.pending--
		return stageOutcome{Attempts: []int32{int32(task.From%7 + 1)}, Bytes: 3}, nil
	}, activity.RegisterOptions{Name: taskActivity})

	env.ExecuteWorkflow(stageWorkflowName, stageRef{Run: runRef{Queue: "queue", Timeout: time.Minute}, To: tasks})
	var outcome stageOutcome
	if err := env.GetWorkflowResult(&outcome); err != nil {
		t.Fatal(err)
	}
	want := make([]int32, tasks)
	for task := range want {
		want[task] = int32(task%7 + 1)
	}
	if !slices.Equal(outcome.Attempts, want) || outcome.Bytes != 3*tasks {
		t.Errorf("got %d bytes, or other attempts", outcome.Bytes)
	}
	// An activity takes six events of the 51,200 in a history, and a payload holds 2 MB.
	for id, scheduled := range counts.scheduled {
		if 6*scheduled > 51_200/2 {
			t.Errorf("workflow %s has %d activities", id, scheduled)
		}
	}
	payload, err := converter.GetDefaultDataConverter().ToPayload(outcome)
	if err != nil || len(payload.GetData()) > 200_000 || counts.mostPending > 500 || counts.mostPending < 100 {
		t.Errorf("got %v, a result of %d bytes, and %d tasks in flight", err, len(payload.GetData()), counts.mostPending)
	}
}

func TestLargeJobsReadAtLeastAMegabyte(t *testing.T) {
	const taskBytes, buckets = 256 << 20, 4096
	for _, bytes := range []int64{4e9, 20e9, 60e9, 100e9, 1e12, 10e12, 100e12} {
		objects := int(bytes/taskBytes + 1)
		fanIn := mergeFanIn(objects, bytes, taskBytes, buckets)
		reads := int64((objects+fanIn-1)/fanIn) * min(int64(objects), buckets)
		if mean := bytes / reads; mean < 1e6 || fanIn > 1 && mean > 3e6 {
			t.Errorf("%d bytes: merging %d into one gives reads of %d", bytes, fanIn, mean)
		}
	}
}
