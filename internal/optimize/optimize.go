// Package optimize turns a plan as written into the plan that runs. Each pass has a file of its name.
package optimize

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/profile"
)

type pass struct {
	name string
	// An optional pass changes how much work a job does, never its result.
	optional bool
	run      func(*rewriter)
}

var passes = []pass{
	{"prefer ranges", true, preferRanges},
	{"ship", false, chooseShipping},
	{"fold", true, foldPartitioning},
	{"combine", false, insertCombiners},
	{"place", false, placeRecords},
	{"limit", true, pushLimits},
	{"range rewrite", false, rewriteRanges},
	{"probe", true, probeSources},
	{"batch edges", false, markBatchEdges},
}

// Optional returns the names of the passes that may be skipped.
func Optional() []string {
	var names []string
	for _, pass := range passes {
		if pass.optional {
			names = append(names, pass.name)
		}
	}
	return names
}

// Optimize rewrites a plan whose sources have been inspected. Doing so again changes nothing.
func Optimize(p *plan.Plan, skip ...string) error {
	for _, pass := range passes {
		if !pass.optional || !slices.Contains(skip, pass.name) {
			pass.run(&rewriter{Plan: p, pass: pass.name})
			p.Refresh()
		}
	}
	return validate(p)
}

// A rewriter is a plan in the hands of one pass, which gives a reason for all that it does.
type rewriter struct {
	*plan.Plan
	pass string
}

func (r *rewriter) record(action string, node *plan.Node, format string, args ...any) {
	change := profile.Change{Pass: r.pass, Action: action, Node: node.ID, Reason: fmt.Sprintf(format, args...)}
	r.Changes = append(r.Changes, change)
}

func (r *rewriter) chose(node *plan.Node, format string, args ...any) {
	r.record("chose", node, format, args...)
}

// add completes a new node that serves another, whose line it shares.
func (r *rewriter) add(node, serves *plan.Node, reason string) *plan.Node {
	node.Name, node.Site, node.Planned = string(node.Kind), serves.Site, true
	node.Serves = cmp.Or(serves.Serves, serves.Name)
	r.record("added", r.Number(node), "%s", reason)
	return node
}

func (r *rewriter) remove(node *plan.Node, format string, args ...any) {
	r.forget(node)
	r.record("removed", node, format, args...)
}

// forget drops the reasons for choices that a later one overrides.
func (r *rewriter) forget(node *plan.Node) {
	r.Changes = slices.DeleteFunc(r.Changes, func(change profile.Change) bool { return change.Node == node.ID })
}

// onlyConsumer returns the one node that reads a node, or nil.
func (r *rewriter) onlyConsumer(node *plan.Node) *plan.Node {
	if consumers := r.Consumers(node); len(consumers) == 1 {
		return consumers[0]
	}
	return nil
}
