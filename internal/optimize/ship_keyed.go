package optimize

import (
	"cmp"

	"github.com/cleave/cleave/internal/plan"
)

// shipGrouping brings equal keys into one partition, and next to each other.
func (r *rewriter) shipGrouping(node *plan.Node) {
	channel, key := node.Inputs[0], node.Keys[0]
	if len(key.Fields) == 0 {
		channel.Ship, channel.Keying, node.Parallelism = plan.Gather, keying(node, 0, false), 1
		return
	}
	if in := channel.From.Props; in.Global && in.Adjacent(key) && !in.Groups(key) {
		channel.From = r.keepKeysWhole(node, channel.From)
	}
	from := channel.From
	var arrives plan.Props
	switch {
	case from.Props.Groups(key) && cmp.Or(node.Parallelism, from.Parallelism) == from.Parallelism:
		node.Ranges, arrives = nil, inherit(node, 0)
		// Spellings of one value may be mixed, however well the values are sorted.
		sorts := !arrives.Adjacent(key) || key.Spelled || node.Within != nil
		channel.Keying = keying(node, 0, sorts)
		if sorts {
			arrives = sortedWithin(arrives, key)
			r.chose(node, "no shuffle: equal keys share a partition already")
		} else {
			r.chose(node, "no shuffle and no sort: equal keys follow each other already")
		}
	case node.Ranges != nil:
		arrives = r.shuffle(node, plan.Range)[0]
		r.chose(node, "shuffled by ranges, not by hash, because the result is sorted by this key")
	default:
		arrives = r.shuffle(node, plan.Hash)[0]
		r.chose(node, "shuffled by hash: equal keys must meet, and nothing needs them in order")
	}
	node.Props = through(node, arrives)
}

// keepKeysWhole adds a step that moves the cuts of sorted records to where a grouping's key changes.
func (r *rewriter) keepKeysWhole(grouping, from *plan.Node) *plan.Node {
	key, ranges := grouping.Keys[0], &plan.Ranges{Whole: true}
	recut := r.add(&plan.Node{
		Kind: plan.Partition, Type: from.Type, Parallelism: cmp.Or(grouping.Parallelism, from.Parallelism),
		Borrows: true, KeepsRecords: true,
		Inputs: []*plan.Channel{{From: from, Ship: plan.Rebalance, Ranges: ranges, Keying: plan.Keying{Key: key}}},
	}, grouping, "the input is sorted, but a key may span parts: only the cuts have to move")
	recut.Props = byRanges(recut, from.Props.Order.Prefix(len(key.Fields)), ranges)
	recut.Props.Order, recut.Props.Global = from.Props.Order, true
	return recut
}

// shuffle sends every input of a keyed node by hash or by its Ranges, and returns what arrives.
func (r *rewriter) shuffle(node *plan.Node, ship plan.Ship) []plan.Props {
	var arrives []plan.Props
	for i, channel := range node.Inputs {
		key := node.Keys[i]
		channel.Ship, channel.Keying = ship, keying(node, i, true)
		if ship == plan.Range {
			channel.Ranges, node.Parallelism = node.Ranges, r.partsOf(node)
			arrives = append(arrives, sortedWithin(byRanges(node, key, node.Ranges), key))
		} else {
			node.Parallelism = cmp.Or(node.Parallelism, r.Parallelism)
			arrives = append(arrives, byHash(key, node.Parallelism))
		}
	}
	return arrives
}

// shipPair plans a join or a coGroup.
func (r *rewriter) shipPair(node *plan.Node) {
	strategy := r.pairStrategy(node)
	var arrives []plan.Props
	switch strategy {
	case plan.LocalJoin:
		node.Ranges = nil
		sorted := func(i int) bool { return node.Inputs[i].From.Props.Order.StartsWith(node.Keys[i]) }
		merges := sorted(0) && sorted(1) && !node.Keys[0].Spelled
		if merges {
			r.chose(node, "no sort: both inputs are in key order already, and are merged")
		}
		for i, channel := range node.Inputs {
			channel.Keying = keying(node, i, !merges)
			arrives = append(arrives, sortedWithin(inherit(node, i), node.Keys[i]))
		}
	case plan.RangeJoin:
		arrives = r.shuffle(node, plan.Range)
	case plan.HashJoin:
		arrives = r.shuffle(node, plan.Hash)
	default:
		// A side that is too large to broadcast is hashed after all, so nothing is known of the result.
		r.shuffle(node, plan.Hash)
		if strategy != plan.Adaptive {
			build := 0
			if strategy == plan.BroadcastRight {
				build = 1
			}
			node.Inputs[build].Ship = plan.Broadcast
		}
	}
	if node.Join != nil {
		node.Join.Strategy = strategy
	}
	for _, in := range arrives {
		if out := through(node, in); node.Props.Key == nil {
			node.Props = out
		}
	}
}

func (r *rewriter) pairStrategy(node *plan.Node) plan.JoinStrategy {
	if node.Join != nil && node.Join.Strategy != plan.Adaptive {
		if node.Join.Strategy == plan.RangeJoin {
			node.Ranges = &plan.Ranges{Whole: true}
		}
		r.chose(node, "the program's hint asks for this strategy")
		return node.Join.Strategy
	}
	left, right := node.Inputs[0].From, node.Inputs[1].From
	placedByKey := func(i int) bool {
		props := node.Inputs[i].From.Props
		return props.Whole && props.Key.Equal(node.Keys[i])
	}
	keeps := func(from *plan.Node) bool { return cmp.Or(node.Parallelism, from.Parallelism) == from.Parallelism }
	if placedByKey(0) && placedByKey(1) && left.Props.Scheme == right.Props.Scheme && keeps(left) {
		r.chose(node, "no shuffle: both inputs are cut at the same boundaries")
		return plan.LocalJoin
	}
	for i, from := range []*plan.Node{left, right} {
		if placedByKey(i) && from.Kind == plan.Partition && from.Ranges != nil && keeps(from) {
			node.Ranges = &plan.Ranges{Whole: true, Given: from.Ranges.Given}
			node.Parallelism = from.Parallelism
			r.chose(node, "an input asks for ranges, so both share one set of boundaries")
			return plan.RangeJoin
		}
	}
	switch {
	case node.Ranges != nil:
		r.chose(node, "shuffled by ranges, not by hash, because the result is sorted by this key")
		return plan.RangeJoin
	case node.Join == nil || node.Join.CanBuild == [2]bool{}:
		r.chose(node, "shuffled by hash: every key of both inputs counts, so neither can be broadcast")
		return plan.HashJoin
	}
	r.chose(node, "a side is broadcast if its real size allows; otherwise both are shuffled by hash")
	return plan.Adaptive
}

// keying returns the key that one input of a grouping or join carries.
func keying(node *plan.Node, input int, sort bool) plan.Keying {
	keying := plan.Keying{Key: node.Keys[input], Grouped: true, Sort: sort, Within: node.Within}
	if len(node.Inputs) == 2 {
		keying.Tag = [...]byte{plan.LeftTag, plan.RightTag}[input]
	}
	return keying
}
