//go:build unix

package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/cluster"
	"github.com/cleave/cleave/profile"
)

func TestEveryKindOfStageMatchesALocalRun(t *testing.T) {
	r := newRig(t, "everything")
	r.worker()
	r.worker()
	report := r.run(r.config())
	workers := map[string]bool{}
	for _, lane := range report.Lanes {
		workers[lane.Worker] = true
	}
	if report.State != profile.Done || report.Counters["lines"] != inputLines || report.InputRows != inputLines || len(workers) != 2 || len(report.Outputs) != 7 {
		t.Errorf("got state %s, counters %v, %d rows, workers %v and %d outputs", report.State, report.Counters, report.InputRows, workers, len(report.Outputs))
	}
}

var (
	resultPath = regexp.MustCompile(`/(stage-[^/]+)/\d+-[^/.]+$`)
	dataPath   = regexp.MustCompile(`/(stage-[^/]+)/[^/]+\.data$`)
)

// reportingStage returns the stage of a request that stores a task's result.
func reportingStage(request *http.Request) string {
	if match := resultPath.FindStringSubmatch(request.URL.Path); match != nil && request.Method == http.MethodPut {
		return match[1]
	}
	return ""
}

// In each stage, the first worker to finish a task is killed before it can say so, and another is added.
// Some of them are driving the job as well.
func TestWorkersAreKilledInEveryStage(t *testing.T) {
	r := newRig(t, "ranges").onS3()
	var stages sync.Map
	var kills atomic.Int64
	var gate func(*os.Process, *http.Request) bool
	gate = func(worker *os.Process, request *http.Request) bool {
		stage := reportingStage(request)
		if _, seen := stages.LoadOrStore(stage, true); stage == "" || seen {
			return true
		}
		kills.Add(1)
		_ = worker.Kill()
		r.gatedWorker(gate)
		return false
	}
	r.gatedWorker(gate)
	r.gatedWorker(gate)
	report := r.run(r.config())
	if runs := len(report.Stages); kills.Load() != int64(runs) || runs < 9 || report.InputRows != 2*inputLines {
		t.Errorf("%d workers were killed in %d stages, and %d rows counted", kills.Load(), runs, report.InputRows)
	}
}

func TestAPausedWorkerComesBack(t *testing.T) {
	for name, pausedStages := range map[string]int{"during the job": 2, "after the job": 100} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "ranges").onS3()
			var paused atomic.Pointer[os.Process]
			var later sync.Map
			var stages atomic.Int64
			resume := func() { _ = paused.Load().Signal(syscall.SIGCONT) }
			// The first worker, which drives, stops while it reads its first shuffle data. Only then is there a second.
			r.gatedWorker(func(worker *os.Process, request *http.Request) bool {
				if request.Method == http.MethodGet && dataPath.MatchString(request.URL.Path) && paused.CompareAndSwap(nil, worker) {
					_ = worker.Signal(syscall.SIGSTOP)
					r.gatedWorker(func(_ *os.Process, request *http.Request) bool {
						if _, seen := later.LoadOrStore(reportingStage(request), true); !seen && stages.Add(1) == int64(pausedStages)+1 {
							resume()
						}
						return true
					})
				}
				return true
			})
			r.run(r.config())
			resume()
			time.Sleep(2 * time.Second) // for it to do whatever harm it can
			r.checkOutput()
			r.checkClean()
		})
	}
}

func TestTheStoreFailsSomeRequests(t *testing.T) {
	r := newRig(t, "ranges").onS3()
	var mu sync.Mutex
	random, failed := rand.New(rand.NewPCG(1, 1)), 0
	for range 2 {
		r.gatedWorker(func(*os.Process, *http.Request) bool {
			mu.Lock()
			defer mu.Unlock()
			if random.IntN(12) > 0 {
				return true
			}
			failed++
			return false
		})
	}
	r.run(r.config())
	mu.Lock()
	defer mu.Unlock()
	if failed < 10 {
		t.Errorf("only %d requests failed", failed)
	}
}

func TestSmallReadsAreMergedAway(t *testing.T) {
	r := newRig(t, "many parts").onS3()
	var mu sync.Mutex
	reads := map[string]int{}
	r.gatedWorker(func(_ *os.Process, request *http.Request) bool {
		if match := dataPath.FindStringSubmatch(request.URL.Path); match != nil && request.Method == http.MethodGet {
			mu.Lock()
			defer mu.Unlock()
			reads[match[1]]++
		}
		return true
	})
	config := r.config()
	config.TaskBytes = 16_000
	r.run(config)
	mu.Lock()
	defer mu.Unlock()
	// Each small object is read once, whole. Without merging, each of about 40 tasks would read all of them.
	if small, merged := reads["stage-3"], reads["stage-3-merge"]; small < 35 || small > 50 || merged == 0 || merged > 40*small/2 {
		t.Errorf("got reads %v", reads)
	}
}

func TestAKilledSubmitterAttachesAgain(t *testing.T) {
	r := newRig(t, "waiting")
	r.worker()
	submitting := r.role
	submitting.Submit = &r.args
	submitter := r.start(os.Args[0], submitting)
	r.awaitMarker()
	r.must(submitter.Kill())
	before := len(r.histories())

	run := testJob.With(r.config(), r.args)
	go func() {
		for p := run.Profile(); (p == nil || len(p.Stages) == 0) && t.Context().Err() == nil; p = run.Profile() {
			time.Sleep(10 * time.Millisecond)
		}
		_ = os.WriteFile(r.args.Marker, nil, 0o600) // without it the job is only slow
	}()
	report, err := run.Execute(t.Context())
	r.must(err)
	r.checkOutput()
	r.checkClean()
	histories := r.histories()
	if len(histories) != before || report.Stages[0].Runs != 1 {
		t.Errorf("attaching took the workflows from %d to %d", before, len(histories))
	}
	for _, history := range histories {
		if strings.Contains(history, r.args.Input) || strings.Contains(history, strings.TrimPrefix(r.Store, "file://")) {
			t.Errorf("a history has the arguments or the store: %s", history)
		}
	}
}

// histories returns the events of each workflow of the run that is in the store, or was when this was first called.
func (r *rig) histories() (histories []string) {
	if r.folder == "" {
		entries, err := os.ReadDir(strings.TrimPrefix(r.Store, "file://"))
		r.must(err)
		r.folder = entries[0].Name()
	}
	temporal, err := client.Dial(r.config().WithDefaults().Temporal)
	r.must(err)
	defer temporal.Close()
	job := r.folder[:strings.LastIndexByte(r.folder, '-')]
	time.Sleep(1500 * time.Millisecond) // the list lags
	listed, err := temporal.ListWorkflow(r.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("WorkflowId STARTS_WITH %q", job)})
	r.must(err)
	for _, found := range listed.GetExecutions() {
		var text strings.Builder
		for events := temporal.GetWorkflowHistory(r.Context(), found.GetExecution().GetWorkflowId(), found.GetExecution().GetRunId(), false, 0); events.HasNext(); {
			event, err := events.Next()
			r.must(err)
			text.WriteString(event.String())
		}
		histories = append(histories, text.String())
	}
	if len(histories) < 2 {
		r.Fatalf("found %d workflows", len(histories))
	}
	return histories
}

func TestCancellingRemovesEverything(t *testing.T) {
	for _, onS3 := range []bool{false, true} {
		r := newRig(t, "waiting")
		if onS3 {
			r.onS3()
		}
		worker := r.worker()
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		run := testJob.With(r.config(), r.args)
		go func() { _, err := run.Execute(ctx); ended <- err }()
		if r.awaitMarker(); onS3 {
			r.leaveUploadsOpen()
		}
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) || run.Profile().State != profile.Cancelled {
			t.Errorf("got %v", err)
		}
		r.checkClean()
		if left := r.contents(r.args.Output); len(left) > 0 {
			t.Errorf("the output has %d files", len(left))
		}
		r.must(worker.Kill())
	}
}

func (r *rig) wantFailure(config cluster.Config, words ...string) error {
	r.Helper()
	_, err := testJob.With(config, r.args).Execute(r.Context())
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			r.Fatalf("got error %v, want one with %q", err, word)
		}
	}
	return err
}

func TestBadDataFailsAtOnce(t *testing.T) {
	r := newRig(t, "bad")
	r.worker()
	err := r.wantFailure(r.config(), "TryMap at jobs_test.go:", `bad line "0 l"`)
	calls, _ := os.ReadFile(r.args.Marker)
	if _, blamed := errors.AsType[*cleave.OperatorError](err); !blamed || len(calls) != 1 {
		t.Errorf("got %T after %d attempts", err, len(calls))
	}
	r.checkClean()
	if entries, _ := os.ReadDir(r.args.Output); len(entries) > 0 {
		t.Errorf("the output has %v", entries)
	}
}

func TestRefusals(t *testing.T) {
	t.Run("no worker", func(t *testing.T) {
		r := newRig(t, "sort")
		config := r.config()
		config.WorkerWait = time.Second
		_ = r.wantFailure(config, "no worker took the job within 1s")
		r.checkClean()
	})
	t.Run("another program", func(t *testing.T) {
		r := newRig(t, "sort")
		binary, err := os.ReadFile(os.Args[0])
		r.must(err)
		other := filepath.Join(t.TempDir(), "other")
		r.must(os.WriteFile(other, append(binary, 0), 0o700))
		r.start(other, r.role)
		config := r.config()
		config.WorkerWait = time.Second
		r.eventually(func() bool {
			return strings.Contains(r.wantFailure(config, "no worker").Error(), "the very same binary")
		}, "the other program to be named")
	})
	t.Run("another plan, input or store", func(t *testing.T) {
		r := newRig(t, "moody")
		r.worker()
		_ = r.wantFailure(r.config(), "worker worker-1 cannot run the job: it builds another plan")
		r.checkClean()

		t.Chdir(filepath.Dir(r.args.Input))
		r.args.Kind, r.args.Input = "sort", "input.txt"
		_ = r.wantFailure(r.config(), "worker worker-1 cannot run the job: ", "input.txt")

		r.Store += "-elsewhere"
		_ = r.wantFailure(r.config(), "give workers and submitter the same store")
		r.checkClean()
	})
}

func TestRefusalsThatNeedNoServer(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	closed, dir := listener.Addr().String(), t.TempDir()
	_ = listener.Close()
	input := filepath.Join(dir, "input.txt")
	r := &rig{T: t, role: role{Address: closed, Store: "file://" + dir}, args: arguments{Kind: "sort", Input: input, Output: dir}}
	r.must(os.WriteFile(input, nil, 0o600))
	config := r.config()
	config.WorkerWait = 200 * time.Millisecond
	_ = r.wantFailure(config, "cannot reach Temporal at "+closed)
	if err := cluster.Work(t.Context(), config, cluster.WorkerOptions{}, testJob); err == nil || !strings.Contains(err.Error(), "cannot reach") {
		t.Errorf("a worker got %v", err)
	}
	config.Store = "s3://key:secret@bucket/x"
	if err := r.wantFailure(config, "a login does not belong"); strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
	config.Store = dir
	_ = r.wantFailure(config, "neither file:///FOLDER nor s3://")
	r.args.Kind = "collect"
	_ = r.wantFailure(config, "cannot collect")
	r.args.Kind, r.args.Input = "sort", "-"
	_ = r.wantFailure(config, "which is a pipe")
	if entries, _ := os.ReadDir(dir); !slices.EqualFunc(entries, []string{"input.txt"}, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		t.Errorf("the refusals left %v", entries)
	}
}
