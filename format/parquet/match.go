package parquet

import (
	"fmt"
	"slices"
)

// A matcher pairs the fields of a later input with those of the first.
type matcher struct {
	firstName, otherName string
	twins                map[*node]*node // from the first input's fields to the other's
}

// match pairs all fields by name, or says how the schemas differ. Optional and required fields match.
func match(first, other *node, firstName, otherName string) (map[*node]*node, error) {
	m := matcher{firstName, otherName, map[*node]*node{}}
	if err := m.children(first, other, nil, false); err != nil {
		return nil, fmt.Errorf("%s and %s have different columns: %w", firstName, otherName, err)
	}
	return m.twins, nil
}

// children pairs by position if the names are only a writer's habit, such as "element" or "item" in a list.
func (m *matcher) children(first, other *node, path []*node, byPosition bool) error {
	byPosition = byPosition && len(first.children) == len(other.children)
	paired := make(map[*node]bool, len(other.children))
	for i, field := range first.children {
		var twin *node
		if i < len(other.children) && (byPosition || other.children[i].Name == field.Name) {
			twin = other.children[i]
		} else {
			twin = other.child(field.Name)
		}
		path := append(slices.Clip(path), field)
		if twin == nil || paired[twin] {
			return fmt.Errorf("%q is only in %s", dotted(path), m.firstName)
		}
		paired[twin], m.twins[field] = true, twin
		if a, b := field.describe(), twin.describe(); a != b {
			return fmt.Errorf("%q is %s in %s, but %s in %s", dotted(path), a, m.firstName, b, m.otherName)
		}
		habit := field.wrapsRepeated() || first.wrapsRepeated() && len(field.children) == 1
		if err := m.children(field, twin, path, habit); err != nil {
			return err
		}
	}
	for _, field := range other.children {
		if !paired[field] {
			return fmt.Errorf("%q is only in %s", dotted(append(slices.Clip(path), field)), m.otherName)
		}
	}
	return nil
}

// describe names a field's type, leaving out whether it may be null.
func (n *node) describe() string {
	name := "a group"
	if n.isLeaf() {
		t, _ := typeOf(&n.schemaElement) // a schema's leaves were checked when it was read
		name = t.String()
	} else if n.wrapsRepeated() {
		name = "a list or map"
	}
	if n.repeated() {
		return name + " (repeated)"
	}
	return name
}
