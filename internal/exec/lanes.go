package exec

import (
	"github.com/cleave/cleave/internal/plan"
)

// A lane is work that has an input and some fused operators, and as yet no output. A node has one lane,
// or behind a union one for each input.

// lanesFrom returns lanes that yield a node's output to a consumer.
func (d *driver) lanesFrom(node *plan.Node) []*Work {
	if node.Held || isStored(node) {
		return []*Work{decoding(node, d.data(node))}
	}
	return d.lanesOf(node)
}

// decoding returns a lane that reads a node's stored output.
func decoding(node *plan.Node, data *Data) *Work {
	return &Work{Head: node.ID, Nodes: []int{node.ID}, Input: data, Parts: max(len(data.Edges)-1, 0)}
}

// lanesOf returns lanes that compute a node's output.
func (d *driver) lanesOf(node *plan.Node) []*Work {
	var lanes []*Work
	switch node.Kind {
	case plan.Source:
		lanes = []*Work{{Head: node.ID, Nodes: []int{node.ID}, Splits: d.splitsOf(node)}}
		if manifest := node.Input.Manifest; manifest != nil {
			lanes[0].Parts = len(manifest.Parts)
		}
	case plan.MapPartition, plan.Aggregate, plan.GroupReduce, plan.CoGroup:
		lanes = []*Work{d.reducing(node)}
	case plan.Join:
		if side := d.chooseBuildSide(node); side >= 0 {
			lanes = d.probing(node, side)
		} else {
			lanes = []*Work{d.reducing(node)}
		}
	default:
		for _, channel := range node.Inputs {
			lanes = append(lanes, fuse(d.lanesFrom(channel.From), node)...)
		}
	}
	for _, variable := range node.Variables {
		for _, lane := range lanes {
			if lane.Variables == nil {
				lane.Variables = map[int]*Data{}
			}
			lane.Variables[variable.ID] = d.data(variable.From)
		}
	}
	return lanes
}

func fuse(lanes []*Work, node *plan.Node) []*Work {
	for _, lane := range lanes {
		lane.Operators, lane.Nodes = append(lane.Operators, node.ID), append(lane.Nodes, node.ID)
	}
	return lanes
}

// reducing returns the lane of a node that takes its input by groups or by partitions.
func (d *driver) reducing(node *plan.Node) *Work {
	channel := node.Inputs[0]
	data := d.arriving(channel)
	merges := len(node.Inputs) == 2 && !data.Bucketed && channel.Ship == plan.Forward
	if len(node.Inputs) == 2 && !merges {
		data = d.bothSides(node)
	}
	lane := decoding(node, data)
	lane.Reduce = true
	switch {
	case merges:
		lane.Right, lane.Tasks = d.arriving(node.Inputs[1]), data.edges()
	case node.Kind == plan.MapPartition && channel.Placed:
		lane.Tasks = data.edges()
	case node.Kind == plan.MapPartition || channel.Ship == plan.Gather:
		lane.Tasks = []int64{0, data.Rows}
	case !data.Bucketed:
		// Sorted records were stored as they came, so the tasks must be told where keys end.
		units, _, free := d.weigh(node, data, true)
		lane.Tasks = units.taskEdges()
		free()
	}
	return lane
}

// bothSides returns the inputs of a join as one, with each key's right records first.
func (d *driver) bothSides(node *plan.Node) *Data {
	left, right := d.arriving(node.Inputs[0]), d.arriving(node.Inputs[1])
	channel := node.Inputs[0]
	sampled := channel.From.Kind == plan.RemoveIndex
	if sampled && channel.From.Inputs[0].From.Kind == plan.Cuts {
		return left
	}
	both := concat(right, left)
	if sampled {
		assigner := channel.From.Inputs[0].From
		d.reportRanges(assigner, assigner.Inputs[0], both, d.evaluate(channel.From))
	} else if channel.Ship == plan.Range {
		d.reportRanges(node, channel, both, nil)
	}
	return both
}

// storeLanes runs lanes into one data set, with the output that to describes.
func (d *driver) storeLanes(lanes []*Work, placed bool, to Work) *Result {
	all := &Result{}
	var data []*Data
	for i, lane := range lanes {
		lane.Step, lane.Lane, lane.Enough = stepPipe, i, to.Enough
		lane.Channel, lane.Layout, lane.Route, lane.Tails, lane.Sample = to.Channel, to.Layout, to.Route, to.Tails, to.Sample
		lane.Nodes = append(lane.Nodes, to.Nodes...)
		if !placed {
			lane.Parts = 0
		}
		result := d.run(lane)
		data, all.Samples = append(data, result.Data), append(all.Samples, result.Samples...)
	}
	all.Data = concat(data...)
	return all
}

// storeChannel stores a channel's records with their keys.
func (d *driver) storeChannel(channel *plan.Channel, lanes []*Work, placed bool, to Work) *Result {
	to.Channel, to.Layout = channel.ID, layoutOf(channel, d.receivers[channel.ID])
	to.Sample.Tails, to.Tails = to.Layout.tails(), to.Layout.tails()
	result := d.storeLanes(lanes, placed, to)
	d.monitor.countBytes(channel.From, result.Data.bytes())
	return result
}

// arriving returns a channel's records as its receiver is to get them.
func (d *driver) arriving(channel *plan.Channel) *Data {
	if !channel.Encodes() {
		return d.data(channel.From)
	}
	receiver := d.receivers[channel.ID]
	prefixing := prefixingOf(channel, receiver)
	data := d.shipped[channel]
	switch {
	case data == nil:
		lanes := d.lanesFrom(channel.From)
		placed := channel.Ship == plan.Forward && channel.Placed
		parts := receiver.Parallelism
		if prefixing == currentPart {
			if parts = 1; placed {
				parts = max(lanes[0].Parts, 1)
			}
		}
		data = d.storeChannel(channel, lanes, placed, Work{Route: d.routeOf(channel, prefixing, parts)}).Data
		if channel.Ship == plan.Range && channel.Tag == 0 {
			d.reportRanges(receiver, channel, data, nil)
		}
	case prefixing != noPrefix && !data.Bucketed: // it was held in the hope of a broadcast
		route := d.routeOf(channel, prefixing, receiver.Parallelism)
		data = d.run(&Work{Step: stepMove, Nodes: []int{receiver.ID}, Input: data, Layout: data.Layout, Route: route, Consume: true}).Data
	}
	d.shipped[channel] = data
	d.own(data)
	return data
}

// routeOf returns how a channel without a sample finds buckets, or nil if it needs none.
func (d *driver) routeOf(channel *plan.Channel, prefixing prefixing, parts int) *Route {
	switch prefixing {
	case noPrefix:
		return nil
	case hashPrefix:
		var bytes int64
		for _, input := range d.receivers[channel.ID].Inputs {
			if other := d.shipped[input]; other != nil && other.Bucketed {
				return routeByPrefix(hashPrefixes, parts, len(other.Spans), true)
			}
			bytes = addEstimates(bytes, d.estimateChannel(input))
		}
		return routeByPrefix(hashPrefixes, parts, d.sizing.bucketsFor(bytes+bytes/2), true)
	}
	return routeByPrefix(uint64(parts), parts, d.sizing.maxBuckets, channel.Sort)
}

// estimateChannel guesses the bytes on a channel, for sizing only. It is negative if nothing is known.
func (d *driver) estimateChannel(channel *plan.Channel) int64 {
	if data := d.shipped[channel]; data != nil {
		return data.bytes()
	}
	return d.estimate(channel.From, map[*plan.Node]int64{})
}

func (d *driver) estimate(node *plan.Node, known map[*plan.Node]int64) int64 {
	if bytes, ok := known[node]; ok {
		return bytes
	}
	var bytes int64
	switch outcome := d.outcomes[node]; {
	case outcome != nil && outcome.data != nil:
		bytes = outcome.data.bytes()
	case node.Kind == plan.Source:
		bytes = node.Input.Bytes
	case node.Kind == plan.StepInput && d.steps[node.Iteration] != nil:
		bytes = d.steps[node.Iteration].bytes()
	case node.Kind == plan.Iterate || node.Kind == plan.AssignRange:
		bytes = d.estimate(node.Inputs[0].From, known)
	default:
		for _, channel := range node.Inputs {
			bytes = addEstimates(bytes, d.estimate(channel.From, known))
		}
	}
	known[node] = bytes
	return bytes
}

func addEstimates(a, b int64) int64 {
	if a < 0 || b < 0 {
		return -1
	}
	return min(a+b, 1<<60)
}
