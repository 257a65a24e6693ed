package optimize

import "github.com/cleave/cleave/internal/plan"

// probeSources samples a seekable input by looking into it, so that AssignRange has nothing to wait for
// and the records are stored once, not twice.
//
//	before:  ReadLines ─batch edge─► AssignRange
//	after:   ReadLines ─pipelined─► AssignRange
//
// No user code may stand in between, since it would see some records twice.
func probeSources(r *rewriter) {
	for _, node := range r.Nodes {
		if node.Kind != plan.AssignRange || node.Sampler == nil {
			continue
		}
		// Without a sort the records are routed again after the cuts. Reading them twice beats holding
		// them only if they are their own keys, so that nothing is parsed twice.
		if channel := node.Inputs[0]; !channel.Sort && !channel.Key.Whole {
			continue
		}
		from := node.Inputs[0].From
		if from.Kind == plan.Combine {
			from = from.Inputs[0].From
		}
		if from.Kind == plan.Source && r.onlyConsumer(from) != nil && from.Source.CanProbe(from.Input.Splits) {
			r.chose(node.Sampler, "the input can be read at any place, so probing it replaces the reservoir and the batch edge")
			node.Sampler.Probes, node.Sampler = true, nil
		}
	}
}
