package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/profile"
)

// A Monitor collects a job's profile. Threads report to it once a task, never once a record.
// It is safe for concurrent use.
type Monitor struct {
	mu       sync.Mutex
	began    time.Time
	profile  profile.Profile
	store    *blocks.Store
	counters func(reset bool) map[string]int64

	nodes    map[int]*nodeFigures
	stages   map[string]int
	started  map[int]float64 // of each running stage's latest run
	warnings map[string]map[int]int64

	// The timelines are thinned as they grow: spans closer than resolution merge.
	resolution float64
	spans      int
}

type nodeFigures struct {
	rowsIn, rowsOut, bytes, steps int64
	hasRowsIn                     bool // otherwise they are its inputs' output
	parts                         int  // if a limit, and not the plan, decided them
	decision                      string
	ships                         []plan.Ship // what a join chose
}

const (
	maxSpans         = 4000
	maxMemorySamples = 600
)

// newMonitor starts the clock of a job whose profile so far has its plans.
func newMonitor(planned profile.Profile, counters func(reset bool) map[string]int64) *Monitor {
	planned.State = profile.Running
	return &Monitor{
		began: time.Now(), profile: planned, counters: counters, resolution: 0.002,
		nodes: map[int]*nodeFigures{}, stages: map[string]int{}, started: map[int]float64{}, warnings: map[string]map[int]int64{},
	}
}

func (m *Monitor) lock() (unlock func()) {
	m.mu.Lock()
	return m.mu.Unlock
}

func (m *Monitor) now() float64 { return time.Since(m.began).Seconds() }

func (m *Monitor) attach(threads int, memory int64, store *blocks.Store) {
	defer m.lock()()
	m.profile.Threads, m.profile.MemoryLimit, m.store = threads, memory, store
}

func (m *Monitor) figures(node int) *nodeFigures {
	if m.nodes[node] == nil {
		m.nodes[node] = &nodeFigures{}
	}
	return m.nodes[node]
}

func (m *Monitor) count(node *plan.Node, rows int64) {
	defer m.lock()()
	m.figures(node.ID).rowsOut += rows
}

func (m *Monitor) countIn(node *plan.Node, rows int64) {
	defer m.lock()()
	figures := m.figures(node.ID)
	figures.rowsIn, figures.hasRowsIn = figures.rowsIn+rows, true
}

func (m *Monitor) countBytes(node *plan.Node, bytes int64) {
	defer m.lock()()
	m.figures(node.ID).bytes += bytes
}

func (m *Monitor) setParts(node *plan.Node, parts int) {
	defer m.lock()()
	m.figures(node.ID).parts = parts
}

func (m *Monitor) countStep(node *plan.Node) {
	defer m.lock()()
	figures := m.figures(node.ID)
	figures.steps++
	figures.decision = fmt.Sprintf("took %d steps", figures.steps)
}

// explainJoin notes which side of a join was broadcast, or -1, and why.
func (m *Monitor) explainJoin(node *plan.Node, side int, decision string) {
	defer m.lock()()
	figures := m.figures(node.ID)
	figures.decision, figures.ships = decision, []plan.Ship{plan.Hash, plan.Hash}
	if side >= 0 {
		figures.ships[side], figures.ships[1-side] = plan.Broadcast, plan.Forward
	}
}

func (m *Monitor) warn(node *plan.Node, text string, count int64) {
	defer m.lock()()
	m.addWarning(node.ID, text, count)
}

// addWarning counts for each place apart, since two of them may encode the same key of one record.
func (m *Monitor) addWarning(place int, text string, count int64) {
	if m.warnings[text] == nil {
		m.warnings[text] = map[int]int64{}
	}
	m.warnings[text][place] += count
}

func (m *Monitor) setExchange(exchange profile.Exchange) {
	defer m.lock()()
	exchanges := slices.DeleteFunc(m.profile.Exchanges, func(e profile.Exchange) bool { return e.Node == exchange.Node })
	m.profile.Exchanges = append(exchanges, exchange)
}

func (m *Monitor) addOutput(output profile.Output) {
	defer m.lock()()
	m.profile.Outputs = append(m.profile.Outputs, output)
}

// stageStarted returns the stage's index. Runs of the same operators are one stage.
func (m *Monitor) stageStarted(work *Work, bytes int64) int {
	defer m.lock()()
	id := fmt.Sprint(work.Name, work.Nodes)
	index, known := m.stages[id]
	if !known {
		index, m.stages[id] = len(m.stages), len(m.stages)
		m.profile.Stages = append(m.profile.Stages, profile.Stage{Name: work.Name, Nodes: slices.Clone(work.Nodes), Start: m.now()})
	}
	stage := &m.profile.Stages[index]
	stage.Running, stage.DoneBytes, stage.TotalBytes, m.started[index] = true, 0, bytes, m.now()
	stage.Runs++
	return index
}

func (m *Monitor) stageEnded(index int) {
	defer m.lock()()
	stage := &m.profile.Stages[index]
	stage.Running, stage.Seconds = false, stage.Seconds+m.now()-m.started[index]
	delete(m.started, index)
}

// taskDone takes over a thread's counts.
func (m *Monitor) taskDone(t *thread, began time.Time, bytes int64) {
	// Asking the runtime may block, so it is not done under the lock.
	if m.addTask(t, began, bytes) {
		inUse := memoryInUse()
		defer m.lock()()
		m.addMemory(profile.MemorySample{Time: m.now(), Bytes: inUse})
	}
}

// addTask reports whether a sample of the memory is due.
func (m *Monitor) addTask(t *thread, began time.Time, bytes int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for node, rows := range t.counts {
		if !t.work.Again {
			m.figures(node).rowsOut += *rows
		}
		*rows = 0
	}
	for text, count := range t.task.Warnings {
		m.addWarning(t.work.Channel, text, count)
	}
	clear(t.task.Warnings)
	stage := &m.profile.Stages[t.stage.index]
	stage.Tasks++
	stage.DoneBytes += bytes
	if t.work.Input == nil && t.work.Step == stepPipe && !t.work.Again {
		m.profile.InputBytes += bytes
	}
	now := m.now()
	m.addSpan("", t.index, profile.Span{Stage: t.stage.index, Start: began.Sub(m.began).Seconds(), End: now, Tasks: 1})
	return m.wantsMemory(now)
}

func (m *Monitor) wantsMemory(now float64) bool {
	samples := m.profile.Memory
	return len(samples) == 0 || now-samples[len(samples)-1].Time >= max(0.005, now/maxMemorySamples*2)
}

func (m *Monitor) addMemory(sample profile.MemorySample) {
	if len(m.profile.Memory) >= maxMemorySamples {
		m.profile.Memory = thinned(m.profile.Memory)
	}
	m.profile.Memory = append(m.profile.Memory, sample)
}

// thinned keeps the higher of each two samples.
func thinned(samples []profile.MemorySample) (kept []profile.MemorySample) {
	for pair := range slices.Chunk(samples, 2) {
		kept = append(kept, slices.MaxFunc(pair, func(a, b profile.MemorySample) int { return cmp.Compare(a.Bytes, b.Bytes) }))
	}
	return kept
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return slab.InUse() + int64(samples[0].Value.Uint64()-samples[1].Value.Uint64())
}

func (m *Monitor) addSpan(worker string, thread int, span profile.Span) {
	lanes := m.profile.Lanes
	at := slices.IndexFunc(lanes, func(lane profile.Lane) bool { return lane.Worker == worker && lane.Thread == thread })
	if at < 0 {
		at, lanes = len(lanes), append(lanes, profile.Lane{Worker: worker, Thread: thread})
		m.profile.Lanes = lanes
	}
	m.appendSpan(&lanes[at], span)
	for m.spans > maxSpans+len(lanes) {
		m.resolution, m.spans = 2*m.resolution, 0
		for i, lane := range lanes {
			lanes[i].Spans = nil
			for _, span := range lane.Spans {
				m.appendSpan(&lanes[i], span)
			}
		}
	}
}

func (m *Monitor) appendSpan(lane *profile.Lane, span profile.Span) {
	if count := len(lane.Spans); count > 0 {
		// Where stages follow each other faster than can be shown, as in a long iteration, they merge too.
		last := &lane.Spans[count-1]
		if length := span.End - last.Start; length < m.resolution && (last.Stage == span.Stage || length < m.resolution/16) {
			last.End, last.Tasks = max(last.End, span.End), last.Tasks+span.Tasks
			return
		}
	}
	lane.Spans = append(lane.Spans, span)
	m.spans++
}

// Finish stops the clock.
func (m *Monitor) Finish(err error) {
	defer m.lock()()
	m.profile.Seconds, m.profile.State = m.now(), profile.Done
	if err != nil {
		m.profile.State, m.profile.Error = profile.Failed, err.Error()
	}
	if errors.Is(err, context.Canceled) {
		m.profile.State = profile.Cancelled
	}
}

// Snapshot returns the profile as it stands.
func (m *Monitor) Snapshot() *profile.Profile {
	defer m.lock()()
	p := m.profile
	p.Counters = m.counters(false)
	for name, value := range m.profile.Counters {
		p.Counters[name] += value
	}
	if p.State == profile.Running {
		p.Seconds = m.now()
	}
	if m.store != nil {
		p.SpilledBytes += m.store.Spilled()
	}
	p.Stages, p.Exchanges, p.Outputs = slices.Clone(p.Stages), slices.Clone(p.Exchanges), slices.Clone(p.Outputs)
	p.Lanes, p.Memory, p.Warnings = slices.Clone(p.Lanes), slices.Clone(p.Memory), slices.Clone(p.Warnings)
	for index, started := range m.started {
		p.Stages[index].Seconds += p.Seconds - started
	}
	for i := range p.Lanes {
		p.Lanes[i].Spans = slices.Clone(p.Lanes[i].Spans)
	}
	slices.SortFunc(p.Lanes, func(a, b profile.Lane) int { return cmp.Or(cmp.Compare(a.Worker, b.Worker), a.Thread-b.Thread) })
	slices.SortFunc(p.Exchanges, func(a, b profile.Exchange) int { return a.Node - b.Node })
	for _, text := range slices.Sorted(maps.Keys(m.warnings)) {
		p.Warnings = append(p.Warnings, profile.Warning{Text: text, Count: slices.Max(slices.Collect(maps.Values(m.warnings[text])))})
	}
	p.Optimized.Nodes = slices.Clone(p.Optimized.Nodes)
	for i := range p.Optimized.Nodes {
		node := &p.Optimized.Nodes[i]
		if m.fillIn(node); node.Kind == string(plan.Source) {
			p.InputRows += node.RowsOut
		}
	}
	return &p
}

func (m *Monitor) fillIn(node *profile.Node) {
	own := m.figures(node.ID)
	node.RowsIn, node.RowsOut, node.Inputs = own.rowsIn, own.rowsOut, slices.Clone(node.Inputs)
	node.Parallelism = cmp.Or(own.parts, node.Parallelism)
	if own.decision != "" {
		node.Details = append(slices.Clone(node.Details), own.decision)
	}
	for i := range node.Inputs {
		edge := &node.Inputs[i]
		if i < len(own.ships) {
			plan.Reship(edge, own.ships[i])
		}
		from := m.figures(edge.From)
		edge.Rows, edge.Bytes = from.rowsOut, from.bytes
		if own.hasRowsIn && i == 0 {
			if edge.Rows = own.rowsIn; edge.Rows < from.rowsOut {
				edge.Bytes = 0 // they are those of all rows, not of a probe's few
			}
		} else if !own.hasRowsIn && (edge.Ship != string(plan.Broadcast) || edge.Key != "") {
			node.RowsIn += edge.Rows
		}
	}
}
