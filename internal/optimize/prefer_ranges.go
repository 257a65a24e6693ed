package optimize

import (
	"slices"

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
		if slices.ContainsFunc(node.Keys, func(key *op.Key) bool { return r.isSortedNext(node, key) }) {
			node.Ranges = &plan.Ranges{Whole: true}
		}
	}
}

// isSortedNext reports whether a node's output goes, record by record, to a Sort by what its input had as key.
func (r *rewriter) isSortedNext(node *plan.Node, key *op.Key) bool {
	key = keptAs(node, key)
	next := r.onlyConsumer(node)
	switch {
	case key == nil || next == nil || next.Inputs[0].From != node:
		return false
	case next.Kind == plan.Sort:
		return next.Ranges.Given == nil && next.Keys[0].Equal(key)
	}
	return next.Kind == plan.Transform && !next.Indexed && r.isSortedNext(next, key)
}
