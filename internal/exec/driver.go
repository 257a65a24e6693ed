package exec

import (
	"context"
	"strings"
	"sync"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/ranges"
	"github.com/cleave/cleave/source"
)

// A driver evaluates a plan from its sinks. Its methods fail by panicking with op.Abort, which Execute
// turns back into an error, since every one of them would otherwise only pass errors up.
type driver struct {
	*Worker   // its own, for what it reads itself
	ctx       context.Context
	scheduler Scheduler
	cluster   Cluster // the scheduler, if it is one

	splits   map[*plan.Node][]source.Split // of sources that have been divided
	outcomes map[*plan.Node]*outcome
	shipped  map[*plan.Channel]*Data
	owned    map[*blocks.Set]bool
	pending  []*plan.Node         // the sinks that have not finished
	steps    map[*plan.Node]*Data // the input of each running iteration's step
}

// An outcome is what a node has produced.
type outcome struct {
	data *Data
	// unrouted is an AssignRange's held input, if only the keys were sent.
	unrouted *Data

	samples []ranges.Sample[Sampled]
	size    int   // the sample's
	rows    int64 // that a probed source is thought to have
	cost    int64 // of sorting all that it was drawn from
	route   *Route
}

// Execute runs a plan. The worker is this process's, and on one machine is the scheduler too.
func Execute(ctx context.Context, worker *Worker, scheduler Scheduler) (err error) {
	p := worker.plan
	d := &driver{
		Worker: worker, ctx: ctx, scheduler: scheduler, pending: p.Sinks,
		splits: map[*plan.Node][]source.Split{}, outcomes: map[*plan.Node]*outcome{}, shipped: map[*plan.Channel]*Data{},
		owned: map[*blocks.Set]bool{}, steps: map[*plan.Node]*Data{},
	}
	d.cluster, _ = scheduler.(Cluster)
	var outputs []*output
	defer func() {
		for _, output := range outputs {
			output.abort()
		}
	}()
	defer rescue(nil, &err)
	// Every output is claimed before any work, and none appears until all are written.
	for _, sink := range p.Sinks {
		outputs = append(outputs, d.begin(sink))
	}
	for _, output := range outputs {
		d.fill(output)
		d.pending = d.pending[1:]
	}
	check(ctx.Err())
	// The store is freed while the commits wait for the disk.
	var freeing sync.WaitGroup
	freeing.Go(func() { _ = d.store.Close() }) // all that was spilled has been read and checked
	defer freeing.Wait()
	for _, output := range outputs {
		d.commit(output)
	}
	return nil
}

// run has the scheduler run a stage, and returns its shares' results as one.
func (d *driver) run(work *Work) *Result { return d.runBy(d.scheduler, work) }

func (d *driver) runBy(scheduler Scheduler, work *Work) *Result {
	d.sweep()
	if work.Name == "" {
		names := make([]string, len(work.Nodes))
		for i, id := range work.Nodes {
			names[i] = d.nodes[id].Name
		}
		work.Name = strings.Join(names, " → ")
	}
	results, err := scheduler.Run(d.ctx, work)
	check(err)
	all := Merge(results, work.Sample.Size)
	if work.Input != nil && work.Input.report != nil && len(all.Seen) > 0 {
		d.monitor.setExchange(work.Input.report.withSeen(work, all.Seen))
	}
	return all
}

// evaluate returns what a node produces, and computes it only once.
func (d *driver) evaluate(node *plan.Node) *outcome {
	if known := d.outcomes[node]; known != nil {
		return known
	}
	result := &outcome{}
	switch node.Kind {
	case plan.LocalSample:
		result = d.sampleLocally(node)
	case plan.GlobalSample:
		result = d.sampleGlobally(node)
	case plan.Boundaries:
		result = d.pickBoundaries(node)
	case plan.AssignRange:
		result = d.assignRanges(node)
	case plan.Cuts:
		result.data = d.cut(node)
		d.monitor.count(node, result.data.Rows)
	case plan.RemoveIndex:
		result = d.removeIndex(node)
	default:
		result.data = d.hold(node)
	}
	d.outcomes[node] = result
	d.own(result.data)
	return result
}

// data returns a node's output, stored.
func (d *driver) data(node *plan.Node) *Data { return d.evaluate(node).data }

func (d *driver) hold(node *plan.Node) *Data {
	if !isStored(node) {
		data := d.storeLanes(d.lanesOf(node), node.Placed, Work{Enough: node.Wanted}).Data
		d.monitor.countBytes(node, data.bytes())
		return data
	}
	var data *Data
	switch node.Kind {
	case plan.StepInput:
		data = d.steps[node.Iteration]
	case plan.Iterate:
		data = d.iterate(node)
	case plan.First:
		data = d.data(node.Inputs[0].From).cutAt(nil)
		data.Rows, data.report = min(data.Rows, node.Count), nil
	default:
		data = d.arriving(node.Inputs[0])
	}
	d.monitor.count(node, data.Rows)
	return data
}

// isStored reports whether a node's output is data that exists anyway, so that the node computes nothing.
func isStored(node *plan.Node) bool {
	switch node.Kind {
	case plan.Cuts, plan.RemoveIndex, plan.StepInput, plan.Iterate, plan.First:
		return true
	case plan.Partition, plan.Sort, plan.SortPartition:
		channel := node.Inputs[0]
		return channel.Encodes() || channel.From.Held || isStored(channel.From)
	}
	return false
}

// iterate runs an iteration's body until it has taken all its steps, or its test yields nothing.
func (d *driver) iterate(node *plan.Node) *Data {
	current := d.data(node.Inputs[0].From)
	defer delete(d.steps, node)
	for range node.Count {
		check(d.ctx.Err())
		d.steps[node] = current
		d.forgetStep(node)
		next := d.data(node.Inputs[1].From)
		converged := len(node.Inputs) > 2 && d.data(node.Inputs[2].From).Rows == 0
		d.monitor.countStep(node)
		if current = next; converged {
			break
		}
	}
	d.forgetStep(node)
	return current
}
