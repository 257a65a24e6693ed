package plan

import (
	"cmp"
	"slices"

	"github.com/cleave/cleave/profile"
)

// A Plan is the nodes that some sinks need.
type Plan struct {
	// Nodes lists each node after its inputs. Call Refresh after changing a channel.
	Nodes       []*Node
	Sinks       []*Node
	Parallelism int // of nodes that take it from nowhere else
	Changes     []profile.Change

	lastNode, lastChannel int
	consumers             map[*Node][]*Node
}

// New returns a plan of copies of the sinks and all that they need, numbered in order.
func New(sinks []*Node, parallelism int) *Plan {
	copies := map[*Node]*Node{}
	var clone func(*Node) *Node
	cloneAll := func(channels []*Channel) []*Channel {
		channels = slices.Clone(channels)
		for i, channel := range channels {
			copied := *channel
			copied.From = clone(channel.From)
			channels[i] = &copied
		}
		return channels
	}
	clone = func(node *Node) *Node {
		if node == nil || copies[node] != nil {
			return copies[node]
		}
		copied := *node
		copies[node] = &copied
		copied.Inputs, copied.Variables = cloneAll(node.Inputs), cloneAll(node.Variables)
		copied.Iteration = clone(node.Iteration)
		if node.Join != nil {
			copied.Join = new(*node.Join)
		}
		return &copied
	}
	p := &Plan{Parallelism: parallelism}
	for _, sink := range sinks {
		p.Sinks = append(p.Sinks, clone(sink))
	}
	p.Refresh()
	return p
}

// Refresh lists the nodes again, numbers new ones, and finds what changes in which iteration.
func (p *Plan) Refresh() {
	p.Nodes, p.consumers = nil, map[*Node][]*Node{}
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(node *Node) {
		if seen[node] {
			return
		}
		seen[node] = true
		for _, channel := range node.Channels() {
			visit(channel.From)
			if channel.ID == 0 {
				p.lastChannel++
				channel.ID = p.lastChannel
			}
			// A sample and its AssignRange share one pass over their input.
			if node.Kind != LocalSample {
				p.consumers[channel.From] = append(p.consumers[channel.From], node)
			}
		}
		p.Number(node)
		p.Nodes = append(p.Nodes, node)
	}
	for _, sink := range p.Sinks {
		visit(sink)
	}
	for _, node := range p.Nodes {
		node.Loops = loopsOf(node)
	}
}

func loopsOf(node *Node) []*Node {
	var loops []*Node
	if node.Kind == StepInput {
		loops = append(slices.Clone(node.Iteration.Inputs[0].From.Loops), node.Iteration)
	}
	for _, channel := range node.Channels() {
		loops = append(loops, channel.From.Loops...)
	}
	// An iteration is numbered after those inside it.
	slices.SortFunc(loops, func(a, b *Node) int { return cmp.Compare(b.ID, a.ID) })
	return slices.DeleteFunc(slices.Compact(loops), func(loop *Node) bool { return loop == node })
}

// Number gives a node its ID if it has none, and returns the node.
func (p *Plan) Number(node *Node) *Node {
	if node.ID == 0 {
		p.lastNode++
		node.ID = p.lastNode
	}
	return node
}

// Consumers returns the node at the end of each channel from a node.
func (p *Plan) Consumers(node *Node) []*Node { return p.consumers[node] }
