package plan

import (
	"fmt"

	"github.com/cleave/cleave/profile"
)

// Describe returns the plan as plain data.
func (p *Plan) Describe() profile.Plan {
	described := profile.Plan{Nodes: make([]profile.Node, len(p.Nodes))}
	for i, node := range p.Nodes {
		described.Nodes[i] = describeNode(node)
	}
	return described
}

func describeNode(node *Node) profile.Node {
	described := profile.Node{
		ID: node.ID, Kind: string(node.Kind), Name: node.Name, Site: node.Site, Parallelism: node.Parallelism,
		Details: details(node), Partitioning: node.Props.Partitioning(), Order: node.Props.Ordering(),
	}
	if len(node.Loops) > 0 {
		described.Iteration = node.Loops[len(node.Loops)-1].ID
	}
	for _, channel := range node.Channels() {
		edge := profile.Edge{From: channel.From.ID, Ship: string(channel.Ship), Mode: "pipelined"}
		if channel.Batch {
			edge.Mode = "batch"
		}
		if channel.Ship != Forward {
			edge.Key = channel.Key.String()
		}
		if channel.Sort && node.Kind != AssignRange && node.Kind != LocalSample {
			edge.Sort = channel.Key.String()
			if channel.Within != nil {
				edge.Sort += " then " + channel.Within.String()
			}
		}
		described.Inputs = append(described.Inputs, edge)
	}
	// The other side of a broadcast is hashed only if the hint cannot be followed.
	if node.Join != nil && node.Planned {
		for side, channel := range node.Inputs {
			if channel.Ship == Broadcast {
				Reship(&described.Inputs[side], Broadcast)
				Reship(&described.Inputs[1-side], Forward)
			}
		}
	}
	return described
}

// Reship changes the description of a join's input to another strategy.
func Reship(edge *profile.Edge, ship Ship) {
	if edge.Ship = string(ship); ship != Hash {
		edge.Sort = ""
	}
	if ship == Forward {
		edge.Key, edge.Mode = "", "pipelined"
	}
}

func details(node *Node) []string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if node.Input != nil && node.Input.Name != "" {
		add("reads %s", node.Input.Name)
	}
	if node.Output != nil {
		add("writes %s", node.Output.Name())
	}
	for _, key := range node.Keys {
		if len(key.Fields) > 0 {
			add("key %s", key)
		}
	}
	if node.Within != nil {
		add("groups sorted by %s", node.Within)
	}
	switch node.Kind {
	case Join:
		add("strategy: %s", node.Join.Strategy)
	case First:
		add("%d records", node.Count)
	case Iterate:
		add("at most %d steps", node.Count)
	case LocalSample:
		if node.Probes {
			add("probes the input in place of a reservoir")
		} else {
			add("a reservoir for each thread")
		}
	case Cuts:
		add("%s", node.Ranges)
	}
	if node.Ranges != nil && node.Ranges.Given != nil {
		add("%d given bounds", len(node.Ranges.Given.Bounds))
	}
	return lines
}

// Name returns the output's path, or says that it is standard output.
func (o *Output) Name() string {
	if o.Path == "" || o.Path == "-" {
		return "standard output"
	}
	return o.Path
}

func (r *Ranges) String() string {
	text := "equal rows"
	if r.WeighsBytes {
		text = "equal bytes"
	} else if r.NewWeigher != nil {
		text = "equal weights"
	}
	if r.Limit > 0 {
		text += fmt.Sprintf(", at most %d a part", r.Limit)
	}
	if r.Whole {
		text += ", whole keys"
	}
	return text
}
