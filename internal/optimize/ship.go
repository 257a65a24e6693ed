package optimize

import (
	"cmp"

	"github.com/cleave/cleave/internal/plan"
)

// chooseShipping gives every node its parallelism, and every channel the least that it must do for the
// node at its end: nothing, move the cuts, sort each partition, or shuffle.
//
// Partitioning and order are decided together, in one sweep from the sources, from the properties that
// each node's input already has. Nodes with keys are in ship_keyed.go.
func chooseShipping(r *rewriter) {
	for _, node := range r.Nodes {
		if node.Planned {
			continue
		}
		node.Planned = true
		switch node.Kind {
		case plan.Source:
			r.shipSource(node)
		case plan.StepInput, plan.Iterate, plan.Union:
			node.Parallelism = cmp.Or(node.Parallelism, r.Parallelism)
		case plan.First:
			in := node.Inputs[0].From
			node.Parallelism, node.Props = cmp.Or(node.Parallelism, in.Parallelism), unplaced(in.Props)
		case plan.Partition:
			r.shipPartition(node)
		case plan.Sort:
			r.shipRanges(node, true)
		case plan.SortPartition:
			r.shipSortPartition(node)
		case plan.Aggregate, plan.GroupReduce:
			r.shipGrouping(node)
		case plan.Join, plan.CoGroup:
			r.shipPair(node)
		case plan.MapPartition:
			node.Props = through(node, placed(inherit(node, 0)))
		default:
			node.Props = through(node, inherit(node, 0))
		}
	}
}

// inherit gives a node the parallelism of an input unless it has its own, and returns what arrives.
func inherit(node *plan.Node, input int) plan.Props {
	from := node.Inputs[input].From
	node.Parallelism = cmp.Or(node.Parallelism, from.Parallelism)
	if node.Parallelism != from.Parallelism {
		return unplaced(from.Props)
	}
	return from.Props
}

// placed returns the properties that a node sees if it asks for partitions.
func placed(in plan.Props) plan.Props {
	in.Placement = cmp.Or(in.Placement, plan.Arbitrary)
	return in
}

func (r *rewriter) shipSource(node *plan.Node) {
	manifest := node.Input.Manifest
	if manifest == nil {
		node.Parallelism = cmp.Or(node.Parallelism, r.Parallelism)
		return
	}
	node.Parallelism, node.Props = cmp.Or(node.Parallelism, len(manifest.Parts)), ofManifest(node, manifest)
	if node.Parallelism != len(manifest.Parts) {
		node.Props = unplaced(node.Props)
	}
	r.chose(node, "the folder's manifest says how its parts are cut")
}

func (r *rewriter) shipPartition(node *plan.Node) {
	channel := node.Inputs[0]
	if len(node.Keys) > 0 && node.Ranges != nil {
		r.shipRanges(node, false)
		return
	}
	node.Parallelism = cmp.Or(node.Parallelism, r.Parallelism)
	switch {
	case len(node.Keys) == 0:
		channel.Ship, channel.Ranges = plan.Rebalance, node.Ranges
		node.Props = placed(unplaced(channel.From.Props))
	case node.Partitioner != nil:
		channel.Ship = plan.Custom
		node.Props = plan.Props{Placement: plan.ByCustom, Key: node.Keys[0], Whole: true, Scheme: ownScheme(node)}
	default:
		node.Props = byHash(node.Keys[0], node.Parallelism)
		if samePlacement(channel.From.Props, node.Props) {
			node.Props = channel.From.Props
			r.chose(node, "no shuffle: the input is hashed by this key already")
		} else {
			channel.Ship, channel.Key = plan.Hash, node.Keys[0]
		}
	}
}

func samePlacement(a, b plan.Props) bool {
	return a.Whole && b.Whole && a.Scheme == b.Scheme && a.Key.Equal(b.Key)
}

// shipRanges plans a Sort, or a range partitioning, which keeps the input order.
func (r *rewriter) shipRanges(node *plan.Node, sorts bool) {
	channel, key, ranges := node.Inputs[0], node.Keys[0], node.Ranges
	in := channel.From.Props
	node.Parallelism = r.partsOf(node)
	node.Props = byRanges(node, key, ranges)
	sorted := in.SortedBy(key)
	if sorts || sorted {
		node.Props = sortedWithin(node.Props, key)
	}
	switch {
	case ranges.Given != nil && samePlacement(in, node.Props):
		if sorts && !sorted {
			channel.Keying = plan.Keying{Key: key, Sort: true}
		}
		r.chose(node, "no shuffle: the input is cut at these bounds already")
	case ranges.Given != nil:
		channel.Ship, channel.Ranges, channel.Keying = plan.Range, ranges, plan.Keying{Key: key, Sort: sorts && !sorted}
		r.chose(node, "no sample: the bounds are given")
	case sorted:
		channel.Ship, channel.Ranges = plan.Rebalance, ranges
		if ranges.Whole {
			channel.Key = key
		}
		r.chose(node, "no shuffle and no sort: the input is in this order already")
	default:
		channel.Ship, channel.Ranges, channel.Keying = plan.Range, ranges, plan.Keying{Key: key, Sort: sorts}
	}
}

// partsOf returns the parallelism of a node that cuts its input into ranges.
func (r *rewriter) partsOf(node *plan.Node) int {
	if node.Ranges.Given != nil {
		return len(node.Ranges.Given.Bounds) + 1
	}
	return cmp.Or(node.Parallelism, r.Parallelism)
}

func (r *rewriter) shipSortPartition(node *plan.Node) {
	channel, key := node.Inputs[0], node.Keys[0]
	in := placed(inherit(node, 0))
	switch {
	case in.Order.StartsWith(key):
		node.Props = in
		r.chose(node, "no sort: each partition is in this order already")
	case node.Parallelism == 1 && in.Key == nil && !mayGrow(channel.From):
		node.Ranges = &plan.Ranges{}
		r.shipRanges(node, true)
		r.chose(node, "one partition is sorted as a whole data set is, on all threads")
	default:
		channel.Keying = plan.Keying{Key: key, Sort: true}
		node.Props = sortedWithin(in, key)
	}
}

// mayGrow reports whether a limit on their weight, and not the parallelism, decides a node's partitions.
func mayGrow(node *plan.Node) bool {
	if node.Ranges != nil {
		return node.Ranges.Limit > 0
	}
	if node.Props.Placement == plan.Unplaced || len(node.Inputs) == 0 {
		return false
	}
	channel := node.Inputs[0]
	return channel.Ship == plan.Forward && channel.From.Parallelism == node.Parallelism && mayGrow(channel.From)
}
