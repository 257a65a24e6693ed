package exec

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cleave/cleave/internal/op"
)

// A stage is a share of some work, running on a worker's threads.
type stage struct {
	*Worker
	work       *Work
	share      Share
	piece      int // the bytes of a task
	index      int // in the profile
	maxThreads int

	ctx    context.Context
	cancel context.CancelFunc

	claiming  sync.Mutex
	nextTask  int
	exhausted bool

	// The earliest task's failure is the one reported, so that an error names the first bad line.
	failedTask atomic.Int64
	mu         sync.Mutex
	failure    error
	running    []int // by thread: its task, or idle
	seen       map[int]SeenPart
}

const idle = math.MaxInt

// A feed is one thread's source of tasks.
type feed struct {
	// claim takes the next task, and returns its bytes, or io.EOF. Claims never overlap.
	claim func() (int64, error)
	run   func() error
}

// A thread is one goroutine of a stage, with all that it owns.
type thread struct {
	*stage
	index     int
	taskIndex int
	taskBytes int64
	task      op.Task
	part      int            // that its output goes to; zero if that does not matter
	counts    map[int]*int64 // by node: its output rows in this task
	seenParts map[int]SeenPart
	// consumed is how many bytes the thread has read, all of which user code might be keeping.
	consumed int64

	// Hooks run in the reverse order of their adding, and chains are built from the end, so upstream goes first.
	endSegment, endTask, drain []func() error
	close                      []func()
}

func (s *stage) newThread(index int) *thread {
	task := op.Task{Context: s.ctx, Warnings: map[string]int64{}}
	return &thread{stage: s, index: index, task: task, counts: map[int]*int64{}, seenParts: map[int]SeenPart{}}
}

func (t *thread) onEndSegment(f func() error) { t.endSegment = append(t.endSegment, f) }
func (t *thread) onEndTask(f func() error)    { t.endTask = append(t.endTask, f) }
func (t *thread) onDrain(f func() error)      { t.drain = append(t.drain, f) }
func (t *thread) onClose(f func())            { t.close = append(t.close, f) }

func runHooks(hooks []func() error) error {
	for _, hook := range slices.Backward(hooks) {
		if err := hook(); err != nil {
			return err
		}
	}
	return nil
}

// position orders all tasks that write one data set, in any process.
func (s *stage) position(task int) uint64 {
	return uint64(s.work.Lane)<<52 | uint64(s.share.From)<<28 | uint64(task)
}

// run starts threads one by one, each when the one before has found a task, and waits for them all.
func (s *stage) run(open func(*thread) feed) error {
	s.failedTask.Store(math.MaxInt64)
	s.running = slices.Repeat([]int{idle}, s.sizing.threads)
	var group sync.WaitGroup
	var start func(index int)
	start = func(index int) {
		if index < min(s.maxThreads, s.sizing.threads) {
			group.Go(func() { s.newThread(index).loop(open, func() { start(index + 1) }) })
		}
	}
	start(0)
	group.Wait()
	if s.failure == nil {
		return context.Cause(s.ctx)
	}
	return s.failure
}

var errGoexit = errors.New("a function ended its goroutine")

func (t *thread) loop(open func(*thread) feed, startNext func()) {
	err := errGoexit
	defer func() {
		if err != nil {
			t.fail(err)
		}
		for _, free := range t.close {
			free()
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		addSeen(t.seen, t.seenParts)
	}()
	err = t.runTasks(open, startNext)
}

func (t *thread) runTasks(open func(*thread) feed, startNext func()) (err error) {
	defer rescue(nil, &err)
	feed := open(t)
	for first := true; ; first = false {
		began := time.Now()
		bytes, err := t.claim(feed)
		if errors.Is(err, io.EOF) {
			// What the thread still holds goes out as one more task, after all real ones.
			return t.runTask(began, 0, func() error { return runHooks(t.drain) })
		} else if err != nil {
			return err
		}
		if first {
			startNext()
		}
		t.consumed += max(bytes, int64(t.piece))
		if err := t.runTask(began, bytes, feed.run); err != nil {
			return err
		}
	}
}

func (t *thread) claim(feed feed) (bytes int64, err error) {
	t.claiming.Lock()
	defer t.claiming.Unlock()
	t.taskIndex = t.nextTask
	t.nextTask++
	t.task.Position = t.position(t.taskIndex)
	t.mu.Lock()
	t.running[t.index] = t.taskIndex
	t.mu.Unlock()
	if err := t.stopped(); err != nil {
		return 0, err
	} else if t.exhausted {
		return 0, io.EOF
	}
	bytes, err = feed.claim()
	if t.exhausted = errors.Is(err, io.EOF); err != nil && !t.exhausted {
		t.fail(err) // before another thread can claim
	}
	return bytes, err
}

func (t *thread) runTask(began time.Time, bytes int64, run func() error) error {
	t.taskBytes = bytes
	err := run()
	if err == nil {
		err = runHooks(t.endTask)
	}
	t.monitor.taskDone(t, began, bytes)
	if err == nil {
		t.leave()
	}
	return err
}

var errOvertaken = errors.New("an earlier task failed")

// stopped returns an error once the task's work is in vain.
func (t *thread) stopped() error {
	if int64(t.taskIndex) > t.failedTask.Load() {
		return errOvertaken
	}
	return t.ctx.Err()
}

// patience is how long a failure waits for earlier tasks, one of which may have a better error.
const patience = 200 * time.Millisecond

func (t *thread) fail(err error) {
	t.mu.Lock()
	if t.ctx.Err() == nil && int64(t.taskIndex) < t.failedTask.Load() {
		if t.failure == nil {
			time.AfterFunc(patience, t.cancel)
		}
		t.failedTask.Store(int64(t.taskIndex))
		t.failure = err
	}
	t.mu.Unlock()
	t.leave()
}

// leave ends the thread's task, and a failed stage if no earlier task still runs.
func (t *thread) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running[t.index] = idle; t.failure != nil && int64(slices.Min(t.running)) >= t.failedTask.Load() {
		t.cancel()
	}
}
