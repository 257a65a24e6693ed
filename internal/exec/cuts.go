package exec

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/ranges"
)

// A cutting is one run of a Cuts node. It picks the parts of ordered data from exact weights alone, so
// that neither the sample nor the buckets, nor how the work was divided, can show in the result.
type cutting struct {
	*driver
	node    *plan.Node
	ordered *Data
	// exchange is the first AssignRange's, or nil if the records came in order.
	exchange *outcome
	units    *units
}

func (d *driver) cut(node *plan.Node) *Data {
	c := &cutting{driver: d, node: node}
	input, spec := node.Inputs[0], node.Ranges
	var assigners []*plan.Node
	switch {
	case input.Ship == plan.Exchange:
		for _, channel := range node.Inputs {
			assigners = append(assigners, channel.From)
		}
		c.ordered, c.exchange = d.exchanged(assigners), d.evaluate(assigners[0])
		for _, assigner := range assigners {
			c.ordered.sideRows = append(c.ordered.sideRows, d.data(assigner).Rows)
		}
	case spec.Whole || spec.NewWeigher != nil:
		c.ordered = d.arriving(input)
	default:
		c.ordered = d.data(input.From).cutAt(nil)
		c.ordered.report = nil // those are not the parts that it reports on
	}

	var data *Data
	var weights []int64
	var hot []Sampled
	if spec.Whole || spec.NewWeigher != nil {
		var free func()
		c.units, hot, free = d.weigh(node, c.ordered, spec.Whole)
		defer free()
		data, weights = c.cutByWeight()
	} else {
		parts := int64(node.Parallelism)
		if spec.Limit > 0 {
			parts = max((c.ordered.Rows+spec.Limit-1)/spec.Limit, 1)
		}
		data = c.ordered.cutAt(ranges.EvenCuts(c.ordered.Rows, c.allowed(parts)))
	}
	if spec.Limit > 0 {
		d.showParts(node, len(data.Edges)-1)
	}
	if c.exchange != nil {
		report := d.reportRanges(assigners[0], assigners[0].Inputs[0], data, c.exchange)
		if spec.NewWeigher == nil && spec.Whole {
			d.monitor.setExchange(report.withExactRows(weights, hot))
		}
	}
	return data
}

// showParts tells the profile how many parts a limit has made, of a node and of those that keep its partitions.
func (d *driver) showParts(node *plan.Node, parts int) {
	d.monitor.setParts(node, parts)
	for _, next := range d.plan.Consumers(node) {
		dissolves := next.Kind == plan.Union || next.Kind == plan.Iterate || next.Kind == plan.First
		if in := next.Inputs[0]; in.From == node && in.Ship == plan.Forward && next.Parallelism == node.Parallelism && !dissolves {
			d.showParts(next, parts)
		}
	}
}

func (c *cutting) allowed(parts int64) int {
	if parts > MaxParts {
		check(blame(c.node, fmt.Errorf("this would take %s parts, and the most is %s; choose a larger part size",
			humanize.Comma(parts), humanize.Comma(MaxParts))))
	}
	return int(parts)
}

// weigh lists the units of ordered data, and its heaviest keys. The list is valid until it is freed.
func (d *driver) weigh(node *plan.Node, data *Data, whole bool) (list *units, hot []Sampled, free func()) {
	result := d.run(&Work{Step: stepWeigh, Name: node.Name + ": weigh the keys", Nodes: []int{node.ID}, Input: data, Whole: whole})
	var runs []*blocks.Run
	for _, set := range result.Data.Sets {
		runs = append(runs, set.Runs...)
	}
	return newUnits(d.store, d.sizing.perThread/2, whole, result.Chunks, runs), heaviest(result.Hot), func() {
		for _, set := range result.Data.Sets {
			set.Free()
		}
	}
}

// cutByWeight returns the data in its parts, and the weight of each.
func (c *cutting) cutByWeight() (*Data, []int64) {
	var weights ranges.Weights = c.units
	if c.node.Ranges.Stored != nil && c.ordered.Rows > 0 {
		weights = c.storedSizes()
	}
	parts := c.node.Parallelism
	if limit := c.node.Ranges.Limit; limit > 0 {
		parts = c.allowed(int64(ranges.PartsFor(weights, limit)))
	}
	edges := ranges.Cuts(weights, parts)
	sums := make([]int64, len(edges)-1)
	for i := range sums {
		sums[i] = weights.Sum(edges[i+1]) - weights.Sum(edges[i])
	}
	c.warnOfOversized(sums)
	return c.place(edges), sums
}

func (c *cutting) warnOfOversized(weights []int64) {
	spec := c.node.Ranges
	over := func(weight int64) bool { return weight > spec.Limit }
	first := slices.IndexFunc(weights, over)
	if spec.Limit == 0 || first < 0 {
		return
	}
	unit := "row"
	if spec.Whole {
		unit = "key"
	}
	count := len(weights) - len(slices.DeleteFunc(slices.Clone(weights), over))
	c.monitor.warn(c.node, fmt.Sprintf("%d of %d parts exceed the part size, first part %d: each holds one %s that is larger, and a %s is never cut",
		count, len(weights), first, unit, unit), 0)
}

// place returns the data cut before some units.
func (c *cutting) place(unitEdges []int64) *Data {
	edges := make([]int64, len(unitEdges))
	for i, unit := range unitEdges {
		edges[i] = c.units.before(unit).rows
	}
	if c.exchange == nil || c.node.Inputs[0].Sort {
		return c.ordered.cutAt(edges)
	}

	// The records have waited in input order. Now that the keys at the cuts are known, they can go.
	starts, ends := c.findEdges(edges)
	parts := len(edges) - 1
	route := routeByPrefix(uint64(parts), parts, c.sizing.maxBuckets, false)
	route.Relabel, route.Starts = true, starts
	last := c.node.Ranges.Stored == nil && len(c.node.Loops) == 0
	if last { // the keys have served, and the records need the room
		for _, set := range c.ordered.Sets {
			c.forget(set)
		}
	}
	work := &Work{Step: stepMove, Input: c.exchange.unrouted, Consume: last}
	if work.Input == nil { // they have waited in their source
		work = c.lanesFrom(c.node.Inputs[0].From.Inputs[0].From)[0]
		work.Step, work.Channel, work.Parts, work.Again = stepPipe, c.node.Inputs[0].From.Inputs[0].ID, 0, true
	}
	work.Name, work.Nodes, work.Layout, work.Route = "Cuts: route the records", []int{c.node.ID}, Layout{Prefixed: true}, route
	data := c.run(work).Data
	data.sideRows, data.starts, data.ends = c.ordered.sideRows, starts, ends
	return data
}
