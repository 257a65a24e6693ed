package optimize

import (
	"slices"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// rewriteRanges is Flink's RangePartitionRewriter. It replaces each range channel that has no
// distribution from the user with the steps that find one.
//
//	before:  upstream ─range─► receiver
//
//	after:   upstream ─► LocalSample ─► GlobalSample ─► Boundaries
//	            │                                          │ broadcast
//	            └───── batch edge ─────► AssignRange ◄─────┘
//	                                         │ exchange by range index
//	                                         ▼
//	                                       Cuts ─► RemoveIndex ─► receiver
//
// The boundaries make many small buckets, so the sample decides only how fast the job runs. Cuts picks
// the parts from exact counts, and is left out if nobody can tell the parts apart.
//
// Both inputs of a join share one GlobalSample, Boundaries and Cuts. If only one of them changes inside
// an iteration, the other alone is sampled, so that it is partitioned once. No new channel ships by
// range, so none is rewritten twice.
func rewriteRanges(r *rewriter) {
	for _, node := range r.Nodes {
		if len(node.Inputs) > 0 && node.Inputs[0].Ship == plan.Range && node.Inputs[0].Ranges.Given == nil {
			r.rewriteRange(node)
		}
	}
}

func (r *rewriter) rewriteRange(receiver *plan.Node) {
	samplers, boundaries := r.addSampling(receiver)
	exchanges := make([]*plan.Channel, len(receiver.Inputs))
	for side, channel := range receiver.Inputs {
		assign := r.add(&plan.Node{
			Kind: plan.AssignRange, Type: channel.From.Type, Parallelism: channel.From.Parallelism,
			Sampler: samplers[side],
			Inputs:  []*plan.Channel{keyedCopy(channel), {From: boundaries, Ship: plan.Broadcast}},
		}, receiver, "finds each record's bucket once the boundaries exist")
		exchanges[side] = &plan.Channel{From: assign, Ship: plan.Exchange, Keying: channel.Keying}
	}
	if first := receiver.Inputs[0]; first.Placed {
		cuts := r.add(&plan.Node{
			Kind: plan.Cuts, Type: first.From.Type, Parallelism: receiver.Parallelism, Ranges: first.Ranges,
			Inputs: slices.Clone(exchanges),
		}, receiver, "picks the parts from exact counts, so that the sample cannot skew them")
		for side := range exchanges {
			exchanges[side] = &plan.Channel{From: cuts, Ship: plan.Forward, Placed: true}
		}
	}
	for side, channel := range receiver.Inputs {
		props := byRanges(receiver, channel.Key, channel.Ranges)
		if channel.Sort {
			props = sortedWithin(props, channel.Key)
		}
		remove := r.add(&plan.Node{
			Kind: plan.RemoveIndex, Type: channel.From.Type, Parallelism: receiver.Parallelism, Side: side,
			Props: props, Inputs: exchanges[side : side+1 : side+1],
		}, receiver, "hands the bare records on")
		*channel = plan.Channel{ID: channel.ID, From: remove, Ship: plan.Forward, Placed: channel.Placed}
	}
}

// addSampling returns the LocalSample of each input that is sampled, and the Boundaries that they feed.
func (r *rewriter) addSampling(receiver *plan.Node) (samplers []*plan.Node, boundaries *plan.Node) {
	steadiest := slices.MinFunc(receiver.Inputs, func(a, b *plan.Channel) int {
		return len(a.From.Loops) - len(b.From.Loops)
	})
	samplers = make([]*plan.Node, len(receiver.Inputs))
	var samples []*plan.Channel
	for side, channel := range receiver.Inputs {
		if len(channel.From.Loops) > len(steadiest.From.Loops) {
			continue
		}
		samplers[side] = r.add(&plan.Node{
			Kind: plan.LocalSample, Parallelism: channel.From.Parallelism, Count: int64(receiver.Parallelism),
			Keys: []*op.Key{channel.Key}, Inputs: []*plan.Channel{keyedCopy(channel)},
		}, receiver, "nobody knows how the keys are distributed, so some are drawn at random")
		samples = append(samples, &plan.Channel{From: samplers[side], Ship: plan.Gather})
	}
	global := r.add(&plan.Node{Kind: plan.GlobalSample, Parallelism: 1, Inputs: samples},
		receiver, "keeps the top weights of all samples, so that unequal tasks count fairly")
	boundaries = r.add(&plan.Node{Kind: plan.Boundaries, Parallelism: 1, Inputs: []*plan.Channel{plan.Pipe(global)}},
		receiver, "sorts the sample and picks the splitters of many small buckets")
	return samplers, boundaries
}

// keyedCopy returns a forward channel that encodes records as a range channel would have.
func keyedCopy(channel *plan.Channel) *plan.Channel {
	return &plan.Channel{
		From: channel.From, Ship: plan.Forward, Placed: channel.Placed, Keying: channel.Keying, Ranges: channel.Ranges,
	}
}
