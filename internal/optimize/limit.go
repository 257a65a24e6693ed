package optimize

import "github.com/cleave/cleave/internal/plan"

// pushLimits tells the step before a First how few records are wanted, so that it stores hardly more.
//
//	before:  ReadLines ─range─► Sort ─► First 10
//	after:   ReadLines ─range, the least 10─► Sort ─► First 10
//
// Every record is still computed, so that no error or counter depends on how the work is divided.
func pushLimits(r *rewriter) {
	for _, node := range r.Nodes {
		if node.Kind != plan.First || r.onlyConsumer(node.Inputs[0].From) == nil || node.Inputs[0].From.Placed {
			continue
		}
		from, wanted := node.Inputs[0].From, max(node.Count, 1)
		if from.Kind != plan.Sort {
			from.Wanted = wanted
		} else if channel := from.Inputs[0]; channel.Ship == plan.Range && channel.Ranges.Given == nil && !channel.Placed {
			channel.Least = wanted
			r.chose(from, "only the first %d are read, so each thread drops the records that cannot be among them", node.Count)
		}
	}
}
