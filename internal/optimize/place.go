package optimize

import "github.com/cleave/cleave/internal/plan"

// placeRecords finds the channels whose partitions somebody can tell apart, and cuts records only there.
//
//	before:  ReadLines ─► Filter ─► WriteText x4      Sort ─rebalance─► Rebalance ─► Collect
//	after:   ReadLines ─► Filter ─► Cuts ─► WriteText     Sort ─► Rebalance ─► Collect
//
// Exact cuts cost a pass over the keys at worst, and most jobs that end in one file need none.
func placeRecords(r *rewriter) {
	for _, node := range r.Nodes {
		for _, channel := range node.Inputs {
			if needsPartitions(node, channel) {
				r.demand(node, channel)
			}
		}
	}
	for _, node := range r.Nodes {
		for _, channel := range node.Inputs {
			keepsOrder := channel.Ship == plan.Rebalance || channel.Ship == plan.Range && !channel.Sort
			switch {
			case node.Kind == plan.Cuts || !keepsOrder:
			case !channel.Placed:
				*channel = plan.Channel{ID: channel.ID, From: channel.From, Ship: plan.Forward}
			case channel.Ship == plan.Rebalance:
				r.insertCuts(node, channel, "the records are in order, so counting them places the cuts")
			}
		}
	}
}

func needsPartitions(node *plan.Node, channel *plan.Channel) bool {
	switch {
	case node.Kind == plan.LocalSample || node.Kind == plan.AssignRange || node.Kind == plan.Cuts || node.Kind == plan.RemoveIndex:
		return false
	case node.Kind == plan.Sink:
		return node.Output.Folder
	case node.Kind == plan.Collect:
		return node.ByPartition
	case channel.Ship == plan.Range:
		return !channel.Sort // the order of its records depends on the cuts
	}
	return node.Kind == plan.MapPartition || channel.Ship == plan.Forward && (channel.Sort || channel.Tag != 0)
}

// demand makes sure that the records which a channel brings to a node are in partitions.
func (r *rewriter) demand(node *plan.Node, channel *plan.Channel) {
	from := channel.From
	if channel.Placed {
		return
	}
	if channel.Ship != plan.Forward {
		channel.Placed = node.Parallelism > 1 || channel.Ranges != nil && channel.Ranges.Limit > 0
		return
	}
	arrivesPlaced := from.Parallelism == node.Parallelism && from.Props.Placement != plan.Unplaced
	if node.Parallelism == 1 && (!arrivesPlaced || !mayGrow(from)) {
		return
	}
	channel.Placed = true
	if !arrivesPlaced {
		keying := channel.Keying
		channel.Keying, channel.Ranges = plan.Keying{}, &plan.Ranges{}
		r.insertCuts(node, channel, "partitions are needed here, so the records are cut into equal runs")
		channel.Keying = keying
		return
	}
	from.Placed = true
	for _, input := range from.Inputs {
		r.demand(from, input)
	}
}

func (r *rewriter) insertCuts(node *plan.Node, channel *plan.Channel, reason string) {
	from := channel.From
	cuts := r.add(&plan.Node{
		Kind: plan.Cuts, Type: from.Type, Parallelism: node.Parallelism, Ranges: channel.Ranges,
		Props: placed(unplaced(from.Props)),
		Inputs: []*plan.Channel{{
			From: from, Ship: plan.Rebalance, Placed: true, Ranges: channel.Ranges, Keying: channel.Keying,
		}},
	}, node, reason)
	*channel = plan.Channel{ID: channel.ID, From: cuts, Ship: plan.Forward, Placed: true}
}
