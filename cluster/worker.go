package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/exec"
)

// WorkerOptions are what one machine brings. The zero value is all its cores and half its memory.
type WorkerOptions struct {
	Name    string // in profiles; the default is the host's name and the process's id
	Threads int
	Memory  int64
	TempDir string // for spill files, and for the part of the exchange that a task reads
	// Log, if set, is told when the worker is ready, and of each task that fails.
	Log *slog.Logger
}

// A worker is the activities of one process.
type worker struct {
	config   Config
	options  WorkerOptions
	store    store
	temporal client.Client
	jobs     map[string]AnyJob
	task     sizing
	slots    chan int // the free ones

	mu    sync.Mutex
	built []builtJob // those not in use, oldest first
}

type builtJob struct {
	folder string
	exec.Job
}

// A task gets at least this many threads and this much memory, where the machine has them. Several small
// tasks keep it busier than one large one, which would leave it idle while it fetches and publishes.
const (
	threadsPerTask = 4
	memoryPerTask  = 1 << 30
	driverSlots    = 16
)

// Work runs tasks of some jobs until the context ends, and then returns nil. Tasks that it had go to other workers.
func Work(ctx context.Context, config Config, options WorkerOptions, jobs ...AnyJob) error {
	w := newWorker(config.withDefaults(), options, jobs)
	program, err := programFingerprint()
	if err != nil {
		return err
	}
	if w.store, err = openStore(w.config); err != nil {
		return err
	}
	w.config.Temporal.Identity = identity(w.options.Name, program)
	if w.temporal, err = w.config.dial(ctx); err != nil {
		return err
	}
	defer w.temporal.Close()

	fatal := make(chan error, 1)
	for _, poller := range w.newPollers(queueOf(program), fatal) {
		if err := poller.Start(); err != nil {
			return fmt.Errorf("starting to work for Temporal at %s: %w", w.config.Temporal.HostPort, err)
		}
		defer poller.Stop()
	}
	w.options.Log.Info("ready", "worker", w.options.Name, "program", program, "tasks", cap(w.slots), "threads", w.task.Threads)
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return fmt.Errorf("working for Temporal at %s: %w", w.config.Temporal.HostPort, err)
	}
}

func newWorker(config Config, options WorkerOptions, jobs []AnyJob) *worker {
	host, _ := os.Hostname() // the process's id will do
	options.Name = cmp.Or(options.Name, fmt.Sprintf("%s:%d", host, os.Getpid()))
	options.Threads, options.Memory = cmp.Or(options.Threads, runtime.GOMAXPROCS(0)), cmp.Or(options.Memory, cleave.DefaultMemory())
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	slots := max(min(options.Threads/threadsPerTask, int(options.Memory/memoryPerTask)), 1)
	w := &worker{
		config: config, options: options, jobs: map[string]AnyJob{}, slots: make(chan int, slots),
		task: sizing{Threads: options.Threads / slots, Memory: options.Memory / int64(slots)},
	}
	for slot := range slots {
		w.slots <- slot
	}
	for _, job := range jobs {
		w.jobs[job.jobName()] = job
	}
	return w
}

func identity(name, program string) string { return name + " runs " + program }

func (w *worker) newPollers(queue string, fatal chan<- error) []sdkworker.Worker {
	var pollers []sdkworker.Worker
	add := func(name string, slots int, activities map[string]any) sdkworker.Worker {
		poller := sdkworker.New(w.temporal, name, sdkworker.Options{
			MaxConcurrentActivityExecutionSize: slots, DisableWorkflowWorker: name != queue, DisableEagerActivities: true,
			// A task learns that it is cancelled from a heartbeat, and a dead worker's workflows should move soon.
			MaxHeartbeatThrottleInterval: heartbeatInterval, StickyScheduleToStartTimeout: time.Second,
			WorkerStopTimeout: time.Second,
			OnFatalError: func(err error) {
				select {
				case fatal <- err:
				default:
				}
			},
		})
		for name, function := range activities {
			poller.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: name})
		}
		pollers = append(pollers, poller)
		return poller
	}
	add(queue+taskSuffix, cap(w.slots), map[string]any{taskActivity: w.runTask})
	add(queue+driveSuffix, driverSlots, map[string]any{driveActivity: w.drive})
	add(presenceQueue, 1, map[string]any{"cleave.Present": func() error { return nil }})
	workflows := add(queue, driverSlots, map[string]any{checkActivity: w.check, cleanActivity: w.clean})
	workflows.RegisterWorkflowWithOptions(jobWorkflow, workflow.RegisterOptions{Name: jobWorkflowName})
	workflows.RegisterWorkflowWithOptions(stageWorkflow, workflow.RegisterOptions{Name: stageWorkflowName})
	return pollers
}

const heartbeatInterval = 400 * time.Millisecond

// perform runs the body of an activity, with heartbeats.
func (w *worker) perform(ctx context.Context, body func() error) error {
	stop := every(heartbeatInterval, func() { activity.RecordHeartbeat(ctx) })
	defer stop()
	err := body()
	if err != nil && ctx.Err() == nil {
		info := activity.GetInfo(ctx)
		w.options.Log.Warn("failed", "activity", info.ActivityType.Name, "attempt", info.Attempt, "error", failureOf(err).Message)
	}
	return activityError(ctx, err)
}

// every calls a function now and then until it is stopped, which waits for a call to end.
func every(interval time.Duration, call func()) (stop func()) {
	done := make(chan struct{})
	var calling sync.WaitGroup
	calling.Go(func() {
		for ticker := time.Tick(interval); ; {
			select {
			case <-done:
				return
			case <-ticker:
				call()
			}
		}
	})
	return func() {
		close(done)
		calling.Wait()
	}
}

// check makes sure that a worker can run a job, and returns what it has for a task.
func (w *worker) check(ctx context.Context, run runRef) (sizing, error) {
	return w.task, w.perform(ctx, func() error {
		return w.withJob(ctx, run, func(exec.Job) error { return nil })
	})
}

// keptJobs is how many built plans a worker keeps for later tasks, beside one for each slot.
const keptJobs = 4

// withJob calls a function with a job's plan, which nobody else uses meanwhile.
func (w *worker) withJob(ctx context.Context, run runRef, use func(exec.Job) error) (err error) {
	job := builtJob{folder: run.Folder}
	w.mu.Lock()
	if at := slices.IndexFunc(w.built, func(built builtJob) bool { return built.folder == run.Folder }); at >= 0 {
		job = w.built[at]
		w.built = slices.Delete(w.built, at, at+1)
	}
	w.mu.Unlock()
	if job.Plan == nil {
		if job.Job, err = w.build(ctx, run); err != nil {
			return err
		}
	}
	err = use(job.Job)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.built = append(w.built[max(len(w.built)-keptJobs-cap(w.slots), 0):], job)
	return err
}

func (w *worker) build(ctx context.Context, run runRef) (exec.Job, error) {
	refusal := func(err error) error {
		if blamed, ok := errors.AsType[*cleave.OperatorError](err); ok {
			err = blamed.Err
		}
		return fmt.Errorf("worker %s cannot run the job: %w", w.options.Name, err)
	}
	spec, err := load[jobSpec](ctx, w.store.under(run.Folder), specObject)
	if errors.Is(err, fs.ErrNotExist) {
		return exec.Job{}, refusal(fmt.Errorf("its store, %s, does not have it; give workers and submitter the same store", w.store))
	} else if err != nil {
		return exec.Job{}, err
	}
	definition := w.jobs[spec.Name]
	if definition == nil {
		return exec.Job{}, refusal(fmt.Errorf("it was not given the job %q", spec.Name))
	}
	job, err := prepare(ctx, definition, spec.Args,
		cleave.Threads(w.task.Threads), cleave.Memory(w.task.Memory), cleave.TempDir(w.options.TempDir), cleave.Files(w.config.Files))
	if err == nil {
		err = fingerprintOf(job).mustEqual(spec.Fingerprint)
	}
	if err != nil {
		return exec.Job{}, refusal(err)
	}
	return job, nil
}

func prepare(ctx context.Context, definition AnyJob, args []byte, options ...cleave.Option) (exec.Job, error) {
	env, err := definition.buildFrom(ctx, args, options...)
	if err != nil {
		return exec.Job{}, err
	}
	return env.Prepare(ctx)
}
