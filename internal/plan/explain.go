package plan

import (
	"fmt"
	"strings"

	"github.com/cleave/cleave/profile"
)

// Text lists a plan's nodes, each with its inputs, what is known of its output, and the reasons for it.
func Text(described profile.Plan, changes []profile.Change) string {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(profile.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	for _, node := range described.Nodes {
		line("%s", title(node))
		for _, edge := range node.Inputs {
			line("      from #%d: %s", edge.From, edgeLabel(edge))
		}
		for _, detail := range node.Details {
			line("      %s", detail)
		}
		if node.Partitioning != "" {
			line("      partitioned: %s", node.Partitioning)
		}
		if node.Order != "" {
			line("      sorted: %s", node.Order)
		}
		for _, change := range changes {
			if change.Node == node.ID {
				line("      why: %s", change.Reason)
			}
		}
	}
	for _, change := range changes {
		if change.Action == "removed" {
			line("removed #%d: %s", change.Node, change.Reason)
		}
	}
	return text.String()
}

// DOT draws a plan for Graphviz. Batch edges are dashed.
func DOT(described profile.Plan) string {
	var text strings.Builder
	text.WriteString("digraph plan {\n  node [shape=box];\n")
	for _, node := range described.Nodes {
		fmt.Fprintf(&text, "  n%d [label=%s];\n", node.ID, dotLabel(append([]string{title(node)}, node.Details...)...))
		for _, edge := range node.Inputs {
			style := "solid"
			if edge.Mode == "batch" {
				style = "dashed"
			}
			fmt.Fprintf(&text, "  n%d -> n%d [label=%s, style=%s];\n", edge.From, node.ID, dotLabel(edgeLabel(edge)), style)
		}
	}
	return text.String() + "}\n"
}

func title(node profile.Node) string {
	text := fmt.Sprintf("#%d %s", node.ID, node.Name)
	if node.Parallelism > 0 {
		text += fmt.Sprintf(" x%d", node.Parallelism)
	}
	if node.Iteration != 0 {
		text += fmt.Sprintf(" in #%d", node.Iteration)
	}
	if node.Site != "" {
		text += " at " + node.Site
	}
	return text
}

func edgeLabel(edge profile.Edge) string {
	label := strings.TrimSpace(edge.Ship+" "+edge.Key) + ", " + edge.Mode
	if edge.Sort != "" {
		label += ", sort " + edge.Sort
	}
	return label
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotLabel(lines ...string) string {
	for i, line := range lines {
		lines[i] = dotEscapes.Replace(profile.Printable(line))
	}
	return `"` + strings.Join(lines, `\n`) + `"`
}
