package optimize

import (
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// preferRanges spares a shuffle where the result of a grouping or join is sorted by its own key.
//
//	before:  ─hash─► Sum ─range─► Sort
//	after:   ─range─► Sum ─► Sort, which has only to move the cuts
func preferRanges(r *rewriter) {
	for _, node := range r.Nodes {
		free := node.IsGrouping() || node.Kind == plan.CoGroup ||
			node.Kind == plan.Join && node.Join.Strategy == plan.Adaptive
		if node.Planned || !free || len(node.Keys[0].Fields) == 0 {
			continue
		}
		for _, key := range node.Keys {
			switch sort := r.sortedNext(node, key); {
			case sort == nil:
			case sort.Ranges.Given == nil:
				node.Ranges = &plan.Ranges{Whole: true}
			case node.Kind != plan.Join: // a hash shuffle spreads the work better than few bounds do
			case sort.Keys[0].Comparable(key):
				// A broadcast would show in the order of each key's pairs.
				node.Ranges = &plan.Ranges{Whole: true, Given: sort.Ranges.Given}
			default:
				node.Ranges = &plan.Ranges{Whole: true}
			}
		}
	}
}

// sortedNext returns the Sort by what a node's input had as key, if its output goes to one record by record.
func (r *rewriter) sortedNext(node *plan.Node, key *op.Key) *plan.Node {
	key = keptAs(node, key)
	next := r.onlyConsumer(node)
	switch {
	case key == nil || next == nil || next.Inputs[0].From != node:
	case next.Kind == plan.Sort && next.Keys[0].Equal(key):
		return next
	case next.Kind == plan.Transform && !next.Indexed:
		return r.sortedNext(next, key)
	}
	return nil
}
