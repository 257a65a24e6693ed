package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"
)

// maxDepth keeps every level below 128, so that it takes one byte of a row.
const maxDepth = 100

// A node is a field of a schema: a group if it has children, and otherwise a leaf.
type node struct {
	schemaElement
	children []*node
}

// parseTree builds the tree that a footer lists depth first.
func parseTree(elements []schemaElement) (*node, error) {
	var parse func(depth int) (*node, error)
	parse = func(depth int) (*node, error) {
		if len(elements) == 0 {
			return nil, errors.New("its schema is cut short")
		} else if depth > maxDepth {
			return nil, fmt.Errorf("its schema nests deeper than the limit of %d levels", maxDepth)
		}
		n := &node{schemaElement: elements[0]}
		elements = elements[1:]
		if depth > 0 && (n.Repetition.V < spec.Required || n.Repetition.V > spec.Repeated) {
			return nil, fmt.Errorf("field %q is neither required, optional nor repeated", n.Name)
		}
		for range n.NumChildren.V {
			child, err := parse(depth + 1)
			if err != nil {
				return nil, err
			}
			n.children = append(n.children, child)
		}
		if n.isLeaf() && (depth == 0 || !n.Type.Valid) {
			return nil, fmt.Errorf("its schema has no columns in %q", n.Name)
		}
		return n, nil
	}
	root, err := parse(0)
	if err == nil && len(elements) > 0 {
		return nil, errors.New("its schema has fields outside its root")
	}
	return root, err
}

func newRoot(children []*node) *node {
	return &node{schemaElement{Name: "schema"}, children}
}

func newField(name string, repetition spec.FieldRepetitionType, e schemaElement, children ...*node) *node {
	e.Name = name
	e.Repetition.Set(repetition)
	return &node{e, children}
}

// flatten is the inverse of parseTree.
func (n *node) flatten(dst []schemaElement) []schemaElement {
	e := n.schemaElement
	if !n.isLeaf() {
		e.NumChildren.Set(int32(len(n.children)))
	}
	dst = append(dst, e)
	for _, child := range n.children {
		dst = child.flatten(dst)
	}
	return dst
}

func (n *node) clone() *node {
	c := &node{schemaElement: n.schemaElement}
	for _, child := range n.children {
		c.children = append(c.children, child.clone())
	}
	return c
}

func (n *node) isLeaf() bool   { return len(n.children) == 0 }
func (n *node) required() bool { return n.Repetition.V == spec.Required }
func (n *node) repeated() bool { return n.Repetition.V == spec.Repeated }

func (n *node) allowNull() {
	if n.required() {
		n.Repetition.Set(spec.Optional)
	}
}

// wrapsRepeated reports whether n is a list or a map around one repeated field.
func (n *node) wrapsRepeated() bool {
	if len(n.children) != 1 || !n.children[0].repeated() {
		return false
	}
	switch logicalOf(&n.schemaElement).(type) {
	case *spec.ListType, *spec.MapType:
		return true
	}
	return n.Converted.Valid && n.Converted.V == deprecated.MapKeyValue
}

// child finds a field by its exact name, or else by the only one that differs just in case and outer spaces.
func (n *node) child(name string) *node {
	if i := findName(len(n.children), func(i int) string { return n.children[i].Name }, name); i >= 0 {
		return n.children[i]
	}
	return nil
}

func findName(count int, nameAt func(int) string, name string) int {
	for i := range count {
		if nameAt(i) == name {
			return i
		}
	}
	found := -1
	for i := range count {
		if strings.EqualFold(strings.TrimSpace(nameAt(i)), strings.TrimSpace(name)) {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

// A leaf is a column of values.
type leaf struct {
	valueType
	path           []*node // from a top-level field down to the leaf
	maxDef, maxRep byte
}

func leavesOf(root *node) ([]leaf, error) {
	var leaves []leaf
	var visit func(n *node, above leaf) error
	visit = func(n *node, above leaf) (err error) {
		for _, child := range n.children {
			l := above
			l.path = append(slices.Clip(l.path), child)
			if !child.required() {
				l.maxDef++
			}
			if child.repeated() {
				l.maxRep++
			}
			if child.isLeaf() {
				l.valueType, err = typeOf(&child.schemaElement)
				leaves = append(leaves, l)
			} else {
				err = visit(child, l)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := visit(root, leaf{})
	return leaves, err
}

func (l *leaf) node() *node { return l.path[len(l.path)-1] }

func (l *leaf) name() string { return dotted(l.path) }

func pathNames(path []*node) []string {
	names := make([]string, len(path))
	for i, n := range path {
		names[i] = n.Name
	}
	return names
}

func dotted(path []*node) string { return strings.Join(pathNames(path), ".") }

// levelMap translates the definition levels of a leaf into those of its twin in a schema where more fields
// are optional. It is nil if they are the same.
func levelMap(from, to *leaf) []byte {
	if from.maxDef == to.maxDef {
		return nil
	}
	var levels []byte
	var level byte
	for i, n := range from.path {
		if !n.required() {
			levels = append(levels, level)
		}
		if !to.path[i].required() {
			level++
		}
	}
	return append(levels, level)
}
