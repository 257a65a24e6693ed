package optimize

import "github.com/cleave/cleave/internal/plan"

// foldPartitioning lets a node that sorts each partition take over the shuffle that made them, since an
// exchange sorts its small buckets at almost no cost. It is also what lets a combiner run ahead of the shuffle.
//
//	before:  ─range─► PartitionByRange ─forward, sort─► Sum
//	after:   ─range, sort─► Sum
func foldPartitioning(r *rewriter) {
	for _, node := range r.Nodes {
		switch {
		case node.IsGrouping():
			r.foldIntoGrouping(node)
		case node.Kind == plan.SortPartition:
			r.foldIntoSort(node)
		case node.Kind == plan.Join || node.Kind == plan.CoGroup:
			r.foldIntoPair(node)
		}
	}
}

// shuffleBefore returns the channel into the node that a channel comes from, if that node only
// partitions or sorts, and serves nobody else.
func (r *rewriter) shuffleBefore(channel *plan.Channel) *plan.Channel {
	from := channel.From
	// A node that the optimizer added has one consumer, which the plan does not list yet.
	if (from.Kind != plan.Partition && from.Kind != plan.Sort) || len(r.Consumers(from)) > 1 || len(from.Variables) > 0 {
		return nil
	}
	return from.Inputs[0]
}

// takeOver makes a channel do the shuffle that came before it.
func (r *rewriter) takeOver(node *plan.Node, channel, shuffle *plan.Channel) {
	r.remove(channel.From, "#%d %s does this shuffle itself, and sorts as it goes", node.ID, node.Name)
	channel.From, channel.Ship, channel.Ranges, channel.Sort = shuffle.From, shuffle.Ship, shuffle.Ranges, true
	node.Ranges = shuffle.Ranges
}

func (r *rewriter) foldIntoGrouping(node *plan.Node) {
	channel, key := node.Inputs[0], node.Keys[0]
	shuffle := r.shuffleBefore(channel)
	if channel.Ship != plan.Forward || shuffle == nil || !key.Equal(shuffle.Key) {
		return
	}
	if sort := r.shuffleBefore(shuffle); shuffle.Ship == plan.Rebalance && sort != nil &&
		sort.Ship == plan.Range && key.Equal(sort.Key) {
		// A Sort whose cuts are then moved to whole keys: one exchange does both.
		r.remove(shuffle.From, "#%d %s sorts by this key itself", node.ID, node.Name)
		shuffle.From, shuffle.Ship = sort.From, plan.Range
	}
	// Groups come out of a hash exchange in the order of their hashes, which a sorted partition's do not.
	if shuffle.Ship == plan.Range {
		r.takeOver(node, channel, shuffle)
		r.forget(node)
		r.chose(node, "no second shuffle: it reuses the range partitioning on its key")
	}
}

func (r *rewriter) foldIntoSort(node *plan.Node) {
	channel := node.Inputs[0]
	shuffle := r.shuffleBefore(channel)
	if channel.Ship != plan.Forward || !channel.Sort || shuffle == nil || shuffle.Ship != plan.Range ||
		!shuffle.Ranges.Whole || !channel.Key.StartsWith(shuffle.Key) {
		return
	}
	if !channel.Key.Equal(shuffle.Key) {
		channel.Key, channel.Within = shuffle.Key, channel.Key
	}
	r.takeOver(node, channel, shuffle)
}

func (r *rewriter) foldIntoPair(node *plan.Node) {
	var shuffles [2]*plan.Channel
	for i, channel := range node.Inputs {
		if shuffle := r.shuffleBefore(channel); shuffle != nil && shuffle.Ship == plan.Range && shuffle.Key.Equal(node.Keys[i]) {
			shuffles[i] = shuffle
		}
	}
	for i, channel := range node.Inputs {
		switch {
		case shuffles[i] == nil:
		case channel.Ship == plan.Range:
			r.remove(channel.From, "#%d %s partitions both its inputs by these ranges", node.ID, node.Name)
			channel.From = shuffles[i].From
		case channel.Ship == plan.Forward && shuffles[1-i] != nil:
			r.takeOver(node, channel, shuffles[i])
			if node.Join != nil {
				node.Join.Strategy = plan.RangeJoin
			}
		}
	}
}
