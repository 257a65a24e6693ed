package exec

import (
	"slices"
	"time"

	"github.com/cleave/cleave/profile"
)

// Figures are what a monitor saw of one task of a cluster, as plain data.
type Figures struct {
	Worker      string
	FirstThread int // among the worker's
	Began       time.Time
	Seconds     float64
	MemoryLimit int64
	PeakMemory  int64
	InputBytes  int64
	Spilled     int64
	Threads     []profile.Span // when each was busy
	RowsOut     map[int]int64
	Warnings    map[string]map[int]int64
	Counters    map[string]int64
}

// Figures returns what the monitor has seen. It must see nothing more.
func (m *Monitor) Figures() Figures {
	defer m.lock()()
	figures := Figures{
		Began: m.began, Seconds: m.now(), MemoryLimit: m.profile.MemoryLimit, InputBytes: m.profile.InputBytes,
		Spilled: m.store.Spilled(), RowsOut: map[int]int64{}, Warnings: m.warnings, Counters: m.counters(false),
	}
	for id, node := range m.nodes {
		figures.RowsOut[id] = node.rowsOut
	}
	for _, sample := range m.profile.Memory {
		figures.PeakMemory = max(figures.PeakMemory, sample.Bytes)
	}
	for _, lane := range m.profile.Lanes {
		figures.Threads = append(figures.Threads, profile.Span{Start: lane.Spans[0].Start, End: lane.Spans[len(lane.Spans)-1].End, Tasks: 1})
	}
	if len(figures.Threads) > 0 { // the first also fetched and published
		figures.Threads[0].Start, figures.Threads[0].End = 0, figures.Seconds
	}
	return figures
}

// SetStart moves the start of the job's clock, for a driver that takes over a running job.
func (m *Monitor) SetStart(began time.Time) {
	defer m.lock()()
	m.began = began
}

// A RemoteStage is a stage that other processes run, as a monitor shows it.
type RemoteStage struct {
	monitor *Monitor
	index   int
}

// StartRemote shows some work as running.
func (m *Monitor) StartRemote(work *Work) RemoteStage {
	return RemoteStage{m, m.stageStarted(work, work.All().Bytes)}
}

// Progress shows how many of the stage's tasks are done.
func (s RemoteStage) Progress(done, tasks int) {
	defer s.monitor.lock()()
	stage := &s.monitor.profile.Stages[s.index]
	stage.DoneBytes = int64(float64(max(stage.TotalBytes, 0)) * float64(done) / float64(tasks))
}

// End adds what the stage's accepted tasks saw. Their clocks say when it ran, which may have been under another driver.
func (s RemoteStage) End(tasks []Figures) {
	m := s.monitor
	slices.SortFunc(tasks, func(a, b Figures) int { return a.Began.Compare(b.Began) })
	defer m.lock()()
	stage := &m.profile.Stages[s.index]
	start, end := m.started[s.index], 0.0
	for _, task := range tasks {
		began := max(task.Began.Sub(m.began).Seconds(), 0)
		start, end = min(start, began), max(end, began+task.Seconds)
		for thread, span := range task.Threads {
			span.Stage, span.Start, span.End = s.index, began+span.Start, began+span.End
			m.addSpan(task.Worker, task.FirstThread+thread, span)
		}
		if m.wantsMemory(began + task.Seconds) {
			m.addMemory(profile.MemorySample{Time: began + task.Seconds, Bytes: task.PeakMemory})
		}
		m.absorb(task)
	}
	stage.Running, stage.Start, stage.Seconds = false, min(stage.Start, start), stage.Seconds+max(end-start, 0)
	stage.Tasks, stage.DoneBytes = stage.Tasks+int64(len(tasks)), max(stage.TotalBytes, 0)
	m.profile.Threads = max(len(m.profile.Lanes), 1)
	delete(m.started, s.index)
}

func (m *Monitor) absorb(task Figures) {
	m.profile.InputBytes += task.InputBytes
	m.profile.SpilledBytes += task.Spilled
	m.profile.MemoryLimit = max(m.profile.MemoryLimit, task.MemoryLimit)
	for id, rows := range task.RowsOut {
		m.figures(id).rowsOut += rows
	}
	for text, places := range task.Warnings {
		for place, count := range places {
			m.addWarning(place, text, count)
		}
	}
	if m.profile.Counters == nil {
		m.profile.Counters = map[string]int64{}
	}
	for name, value := range task.Counters {
		m.profile.Counters[name] += value
	}
}
