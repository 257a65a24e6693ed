package optimize

import "github.com/cleave/cleave/internal/plan"

// markBatchEdges decides where records are stored instead of piped, which is where one stage ends and
// the next begins: at every shuffle, and behind a node that must not run twice or whose receiver needs
// all of its output at once.
func markBatchEdges(r *rewriter) {
	for _, node := range r.Nodes {
		for _, channel := range node.Channels() {
			if from := channel.From; !from.Held && producesRecords(from) {
				if reason := r.reasonToHold(node, channel); reason != "" {
					from.Held = true
					r.chose(from, "its output is held: %s", reason)
				}
			}
		}
	}
	for _, node := range r.Nodes {
		for _, channel := range node.Channels() {
			switch node.Kind {
			case plan.LocalSample:
			case plan.AssignRange:
				channel.Batch = channel.From.Held || channel.Ship == plan.Broadcast || node.Sampler != nil
			default:
				channel.Batch = channel.From.Held || channel.Encodes()
			}
		}
	}
}

// producesRecords reports whether a node computes records, as against handing on stored ones.
func producesRecords(node *plan.Node) bool {
	switch node.Kind {
	case plan.LocalSample, plan.GlobalSample, plan.Boundaries, plan.AssignRange, plan.Cuts, plan.RemoveIndex,
		plan.Combine, plan.First, plan.Iterate, plan.StepInput:
		return false
	}
	return true
}

func (r *rewriter) reasonToHold(node *plan.Node, channel *plan.Channel) string {
	from := channel.From
	adaptive := node.Join != nil && node.Join.Strategy != plan.HashJoin && channel.Ship != plan.Forward && channel.Ship != plan.Range
	switch {
	case len(r.Consumers(from)) > 1:
		return "several operators read it, and it is computed once"
	case len(from.Loops) < len(node.Loops) && (!channel.Encodes() || adaptive || node.Kind == plan.AssignRange):
		return "it is the same in every step of the iteration"
	case channel.Receiver != nil:
		return "it is broadcast"
	case channel.Encodes():
		return ""
	case node.Kind == plan.Iterate:
		return "a step starts when the one before has ended"
	case node.Kind == plan.MapPartition:
		return "each partition is read from start to end by one call"
	case node.Kind == plan.First || node.Indexed && (from.Kind != plan.Source || !from.Input.Numbered):
		return "a record's index is known once those before it are counted"
	case (node.Kind == plan.Sink && node.Output.Folder || node.Kind == plan.Collect && channel.Placed) && followsUnion(from):
		return "the inputs of a union become one output"
	}
	return ""
}

// followsUnion reports whether a node may be fused with a union, whose inputs run as separate stages.
func followsUnion(node *plan.Node) bool {
	if node.Kind == plan.Union {
		return true
	}
	for _, channel := range node.Inputs {
		fused := !channel.Encodes() || node.Kind == plan.Join
		if fused && !channel.From.Held && producesRecords(channel.From) && followsUnion(channel.From) {
			return true
		}
	}
	return false
}
