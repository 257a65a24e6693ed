package exec

import (
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/ranges"
)

// These are the nodes of the range rewrite, but for Cuts, which has a file of its own.

// sampleLocally stores a range channel's records and draws keys as they pass, or probes their source.
func (d *driver) sampleLocally(node *plan.Node) *outcome {
	channel, parts := node.Inputs[0], int(node.Count)
	result := &outcome{}
	if node.Probes {
		result = d.probeSource(node)
	} else {
		lanes := d.lanesFrom(channel.From)
		bytes := d.estimateChannel(channel)
		result.size = d.sizing.sampleFor(d.sizing.bucketsFor(bytes+bytes/2), parts)
		to := Work{Nodes: []int{node.ID}, Sample: Sampling{Size: result.size, KeyBytes: sampledKeyBytes}}
		stored := d.storeChannel(channel, lanes, false, to)
		result.data, result.samples, result.cost = stored.Data, stored.Samples, stored.Data.cost()
	}
	for _, sample := range result.samples {
		d.monitor.count(node, int64(len(sample.Items)))
		d.monitor.countIn(node, sample.Seen)
	}
	if node.Probes {
		result.samples[0] = standingFor(result.rows, result.samples[0])
	}
	return result
}

// standingFor returns a probe's sample as if it had been drawn from all rows, so that merging it with that
// of a join's other side gives each its share. The top weights of more rows lie closer to 1.
func standingFor(rows int64, sample ranges.Sample[Sampled]) ranges.Sample[Sampled] {
	if rows <= sample.Seen {
		return sample
	}
	all, share := ranges.Sample[Sampled]{Seen: rows}, float64(sample.Seen)/float64(rows)
	for _, item := range sample.Items {
		item.Weight = 1 - (1-item.Weight)*share
		all.Items = append(all.Items, item)
	}
	return all
}

func (d *driver) probeSource(node *plan.Node) *outcome {
	channel := node.Inputs[0]
	source := channel.From
	// How much a combiner leaves cannot be known. If it is more than this, buckets only sort more slowly.
	shrinkage := int64(1)
	if source.Kind == plan.Combine {
		source, shrinkage = source.Inputs[0].From, 3
	}
	result := &outcome{cost: (source.Input.Bytes + source.Input.Bytes/2) / shrinkage}
	// How much there is to sort depends on the length of the records, so a first look may ask for a longer one.
	for range 2 {
		size := d.sizing.sampleFor(d.sizing.bucketsFor(result.cost), int(node.Count))
		if size <= 2*result.size {
			break
		}
		found := d.run(&Work{
			Step: stepProbe, Nodes: []int{node.ID}, Head: source.ID, Splits: source.Input.Splits, Channel: channel.ID,
			Layout: layoutOf(channel, node), Sample: Sampling{Size: size, KeyBytes: sampledKeyBytes},
		})
		result.size, result.samples = size, found.Samples
		if probed := found.Probed; probed.Rows > 0 {
			perRow := float64(probed.RecordBytes)/float64(probed.Rows) + 1
			rows := source.Input.Rows
			if rows == 0 {
				rows = int64(float64(source.Input.Bytes) / perRow)
			}
			result.rows, result.cost = rows, sortCost(rows, int64(float64(rows)*(perRow+float64(probed.KeyBytes)/float64(probed.Rows))))/shrinkage
		}
	}
	return result
}

func (d *driver) sampleGlobally(node *plan.Node) *outcome {
	result := &outcome{}
	var samples []ranges.Sample[Sampled]
	for _, channel := range node.Inputs {
		local := d.evaluate(channel.From)
		samples, result.size = append(samples, local.samples...), max(result.size, local.size)
		result.cost += local.cost
	}
	result.samples = []ranges.Sample[Sampled]{ranges.Merge(result.size, samples...)}
	d.monitor.count(node, int64(len(result.samples[0].Items)))
	return result
}

func (d *driver) pickBoundaries(node *plan.Node) *outcome {
	global := node.Inputs[0].From
	result := *d.evaluate(global)
	sampler := global.Inputs[0].From
	sample := result.samples[0].Values()
	buckets := min(d.sizing.bucketsFor(result.cost), max(len(sample), 1))
	buckets = max(buckets, min(int(sampler.Count), len(sample), d.sizing.maxBuckets))
	result.route = routeBySample(sample, buckets, Sampling{KeyBytes: sampledKeyBytes, Tails: layoutOf(sampler.Inputs[0], sampler).tails()})
	d.monitor.count(node, int64(len(result.route.Starts)))
	return &result
}

func (d *driver) assignRanges(node *plan.Node) *outcome {
	channel, boundaries := node.Inputs[0], d.evaluate(node.Inputs[1].From)
	result := &outcome{samples: boundaries.samples, route: boundaries.route}
	if node.Sampler == nil {
		to := Work{Nodes: []int{node.ID}, Route: result.route}
		result.data = d.storeChannel(channel, d.lanesFrom(channel.From), false, to).Data
	} else {
		held := d.data(node.Sampler)
		work := &Work{
			Step: stepMove, Nodes: []int{node.ID}, Input: held, Layout: held.Layout, Route: result.route,
			Tails: held.Layout.tails(), Consume: len(node.Loops) == len(node.Sampler.Loops),
		}
		if !channel.Sort {
			// The records must keep their order, so they wait for the cuts, which need only their keys.
			work.KeysOnly, work.Consume, result.unrouted = true, false, held
			work.Layout = Layout{Weighted: held.Layout.Weighted}
		}
		result.data = d.run(work).Data
	}
	d.monitor.count(node, result.data.Rows)
	d.monitor.countIn(node, result.data.Rows)
	d.monitor.countBytes(node, result.data.bytes())
	return result
}

// exchanged returns the buckets that some AssignRange nodes filled, with each key's right records first.
func (d *driver) exchanged(assigners []*plan.Node) *Data {
	data := make([]*Data, len(assigners))
	for i, node := range assigners {
		data[len(data)-1-i] = d.data(node)
	}
	return concat(data...)
}

// removeIndex has nothing to remove, since a record's index is the bucket that it lies in.
// Behind Cuts, both inputs of a join get the exchange that they share.
func (d *driver) removeIndex(node *plan.Node) *outcome {
	from := node.Inputs[0].From
	result := *d.evaluate(from)
	rows := result.data.Rows
	if from.Kind == plan.Cuts {
		rows = result.data.sideRows[node.Side]
	} else if !result.data.Layout.Tagged {
		d.reportRanges(from, from.Inputs[0], result.data, &result)
	}
	d.monitor.count(node, rows)
	d.monitor.countIn(node, rows)
	return &result
}
