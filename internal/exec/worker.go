package exec

import (
	"context"
	"fmt"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// Config is what a process brings to a job.
type Config struct {
	Threads int
	Memory  int64
	TempDir string
	Seed    uint64
	Files   *storage.FS
	// Remote holds the data of other processes. It is nil on one machine.
	Remote blocks.Remote
	// Confirm, if set, is asked before a file appears, since a cluster may have given up on the task.
	Confirm func() error
	// Retried says that an earlier attempt at the task may have written its file already.
	Retried bool
}

// A Worker runs the stages of one plan, one at a time, within one memory limit.
type Worker struct {
	plan    *plan.Plan
	config  Config
	sizing  sizing
	store   *blocks.Store
	monitor *Monitor

	nodes     map[int]*plan.Node
	channels  map[int]*plan.Channel
	receivers map[int]*plan.Node // by channel

	refined  map[bucketID][]span
	received map[op.Receiver]*Data

	releaseHeadroom func() // nil until a stage is large enough to want any
}

const headroom = 16 << 20

// A Job is a plan that is ready to run in this process.
type Job struct {
	Plan    *plan.Plan
	Planned profile.Profile
	Config  Config
	// Counters returns the program's counters, and with reset starts them again from zero.
	Counters func(reset bool) map[string]int64
}

// NewWorker returns a worker with a monitor of its own, whose clock starts. It must be closed.
func NewWorker(job Job) *Worker {
	p, config := job.Plan, job.Config
	job.Counters(true)
	monitor := newMonitor(job.Planned, job.Counters)
	sizing := newSizing(config.Threads, config.Memory)
	w := &Worker{
		plan: p, config: config, sizing: sizing, monitor: monitor,
		store: blocks.NewStore(sizing.store, config.TempDir, config.Remote),
		nodes: map[int]*plan.Node{}, channels: map[int]*plan.Channel{}, receivers: map[int]*plan.Node{},
		refined: map[bucketID][]span{}, received: map[op.Receiver]*Data{},
	}
	for _, node := range p.Nodes {
		w.nodes[node.ID] = node
		for _, channel := range node.Channels() {
			w.channels[channel.ID], w.receivers[channel.ID] = channel, node
		}
	}
	monitor.attach(sizing.threads, config.Memory, w.store)
	return w
}

// Monitor returns what collects the profile.
func (w *Worker) Monitor() *Monitor { return w.monitor }

// Close frees all data that the worker has stored.
func (w *Worker) Close() error {
	if w.releaseHeadroom != nil {
		w.releaseHeadroom()
		w.releaseHeadroom = nil
	}
	return w.store.Close()
}

// Run runs all of some work. It makes the worker the scheduler of one machine.
func (w *Worker) Run(ctx context.Context, work *Work) ([]*Result, error) {
	result, err := w.RunShare(ctx, work, work.All())
	return []*Result{result}, err
}

// RunShare runs some of a stage on the worker's threads.
func (w *Worker) RunShare(ctx context.Context, work *Work, share Share) (result *Result, err error) {
	defer rescue(nil, &err)
	s := w.newStage(ctx, work, share)
	defer s.cancel()
	if w.releaseHeadroom == nil && share.Bytes > headroom/2 && w.config.Memory >= 32*headroom {
		w.releaseHeadroom = slab.Headroom(headroom)
	}
	if err := s.receiveVariables(); err != nil {
		return nil, err
	}
	var spans []span
	if work.Input != nil {
		if spans, err = s.refine(); err != nil {
			return nil, err
		}
	}

	s.index = w.monitor.stageStarted(work, share.Bytes)
	defer w.monitor.stageEnded(s.index)
	switch work.Step {
	case stepPipe:
		result, err = s.pipe(spans)
	case stepProbe:
		result = s.probe()
	case stepMove:
		result, err = s.move(spans)
	case stepWeigh:
		result, err = s.weigh(spans)
	case stepPick:
		result, err = s.pick(spans)
	case stepMeasure:
		result, err = s.measure(spans)
	case stepSurvey:
		result, err = s.survey()
	case stepReceive:
		result, err = &Result{}, s.receive(spans)
	default:
		err = fmt.Errorf("unknown step %q", work.Step)
	}
	if err != nil {
		return nil, err
	}
	result.Seen = s.seen
	return result, nil
}

// newStage returns a stage that must be cancelled in the end.
func (w *Worker) newStage(ctx context.Context, work *Work, share Share) *stage {
	s := &stage{Worker: w, work: work, share: share, piece: w.sizing.piece, maxThreads: w.sizing.threads, seen: map[int]SeenPart{}}
	if work.Route != nil {
		s.piece = w.sizing.pieceFor(work.Route.Buckets)
	}
	s.ctx, s.cancel = context.WithCancel(ctx)
	return s
}

func (s *stage) sourceOptions(lend bool) source.Options {
	return source.Options{
		Files: s.config.Files, Threads: s.sizing.threads, Memory: s.sizing.perThread / 2,
		PieceBytes: s.piece, MaxRecord: s.sizing.maxRecord, Separate: s.work.Parts > 0, Lend: lend,
	}
}
