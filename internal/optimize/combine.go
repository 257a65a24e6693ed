package optimize

import "github.com/cleave/cleave/internal/plan"

// insertCombiners splits each aggregation in two, so that its channel carries a partial result for each
// key and thread instead of every record.
//
//	before:  FlatMap ─range─► Sum
//	after:   FlatMap ─► Combine ─range─► Sum
//
// A partial result carries the weight of the records that it absorbed, so the cuts fall where they would have.
func insertCombiners(r *rewriter) {
	for _, node := range r.Nodes {
		if node.Kind != plan.Aggregate || node.Combined {
			continue
		}
		node.Combined = true
		channel := node.Inputs[0]
		from, reason := channel.From, "records of one key are merged before they are shuffled"
		combine := &plan.Node{
			Kind: plan.Combine, Parallelism: from.Parallelism, Inputs: []*plan.Channel{plan.Pipe(from)},
			Keys: node.Keys, NewCombiner: node.NewCombiner, Borrows: node.Borrows && !node.Pins,
		}
		for _, variable := range node.Variables {
			combine.Variables = append(combine.Variables, &plan.Channel{From: variable.From, Ship: plan.Broadcast, Receiver: variable.Receiver})
		}
		if channel.Ship == plan.Forward {
			// It then starts afresh with each task, which keeps the partitions and their order.
			combine.Props, reason = from.Props, "records of one key are merged as they pass"
		}
		channel.From = r.add(combine, node, reason)
	}
}
