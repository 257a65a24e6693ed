package optimize

import (
	"bytes"
	"fmt"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/shards"
)

// keptAs returns the key of a node's output that stands for a key of its input, or nil.
func keptAs(node *plan.Node, key *op.Key) *op.Key {
	for _, kept := range node.Kept {
		if kept.From.Equal(key) {
			return kept.To
		}
	}
	if node.KeepsRecords && (!node.IsGrouping() || node.Keys[0].Determines(key)) {
		return key
	}
	return nil
}

// through returns what survives a node of the properties that its input has on arrival.
func through(node *plan.Node, in plan.Props) plan.Props {
	out := plan.Props{}
	if in.Placement != plan.Unplaced {
		out.Placement = plan.Arbitrary
	}
	if key := keptAs(node, in.Key); in.Key != nil && key != nil {
		out.Placement, out.Key, out.Whole, out.Scheme = in.Placement, key, in.Whole, ownScheme(node)
		if key.Comparable(in.Key) {
			out.Scheme, out.Given = in.Scheme, in.Given
		}
	}
	if in.Order == nil {
		return out
	}
	for fields := len(in.Order.Fields); fields > 0 && out.Order == nil; fields-- {
		out.Order = keptAs(node, in.Order.Prefix(fields))
	}
	out.Global = in.Global && out.Order != nil
	return out
}

// unplaced returns what is left of properties when the partitions are dissolved.
func unplaced(in plan.Props) plan.Props {
	if !in.Global {
		return plan.Props{}
	}
	return plan.Props{Order: in.Order, Global: true}
}

// sortedWithin returns the properties after each partition has been sorted.
func sortedWithin(in plan.Props, key *op.Key) plan.Props {
	in.Order = key
	in.Global = in.Placement == plan.ByRange && (in.Key.StartsWith(key) || in.Whole && key.StartsWith(in.Key))
	return in
}

func byRanges(node *plan.Node, key *op.Key, ranges *plan.Ranges) plan.Props {
	props := plan.Props{Placement: plan.ByRange, Key: key, Whole: ranges.Whole, Scheme: ownScheme(node)}
	if ranges.Given != nil {
		props.Given, props.Scheme = ranges.Given, ranges.Given.Scheme()
	}
	return props
}

func byHash(key *op.Key, parallelism int) plan.Props {
	return plan.Props{Placement: plan.ByHash, Key: key, Whole: true, Scheme: fmt.Sprint("hash ", parallelism)}
}

// ownScheme names a partitioning that matches only itself.
func ownScheme(node *plan.Node) string { return fmt.Sprint("node ", node.ID) }

// ofManifest returns the properties of a folder of parts.
func ofManifest(node *plan.Node, manifest *shards.Manifest) plan.Props {
	if len(manifest.Keys) == 0 {
		return plan.Props{Placement: plan.Arbitrary}
	}
	ranges := &plan.Ranges{Whole: !keysSpan(manifest)}
	if ranges.Whole {
		ranges.Given = &plan.Distribution{Bounds: manifest.Bounds()}
	}
	props := byRanges(node, op.KeyOf(manifest.Keys), ranges)
	if manifest.Sorted {
		props.Order, props.Global = props.Key, true
	}
	return props
}

// keysSpan reports whether some key really is in two parts.
func keysSpan(manifest *shards.Manifest) bool {
	var last *shards.Key
	for _, part := range manifest.Parts {
		if part.First == nil {
			continue
		}
		if last != nil && bytes.Equal(last.Bytes, part.First.Bytes) {
			return true
		}
		last = part.Last
	}
	return false
}
