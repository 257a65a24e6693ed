package parquet

import (
	"errors"
	"math"
	"slices"
	"strings"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/format"
)

// A joinedLeaf says what becomes of one leaf of a join's side.
type joinedLeaf struct {
	from, to  *leaf  // to is nil for a right key
	levels    []byte // see levelMap
	absent    byte   // the definition level when the side is missing
	key       int    // which key a left leaf is, or -1
	converted bool
}

// Join makes every top-level field optional, since either side may be missing, and drops the files' metadata.
func (s *schema) Join(right format.Schema, keys, rightKeys []format.Column) (format.Schema, func() format.RowJoiner, error) {
	holder, ok := right.(interface{ parquetSchema() *schema })
	if !ok {
		return nil, nil, errors.New("a Parquet file can only be joined with another; convert one of the inputs first")
	} else if len(keys) != len(rightKeys) {
		return nil, nil, errors.New("the sides of a join have different numbers of keys")
	}
	other := holder.parquetSchema()
	root, dropped, err := joinTrees(s, other, keys, rightKeys)
	if err != nil {
		return nil, nil, err
	}
	joined, err := newSchema(root, nil)
	if err != nil {
		return nil, nil, err
	}
	leftPlan := planSide(s.leaves, joined.leaves, nil)
	rightPlan := planSide(other.leaves, joined.leaves[len(s.leaves):], dropped)
	for k, key := range keys {
		leftPlan[key.Index].key = k
		// The groups around a key are present even without the left row, and their other fields are null.
		keyPath := joined.leaves[key.Index].path
		for i := range leftPlan {
			path, shared := leftPlan[i].to.path, 0
			for shared < min(len(path), len(keyPath))-1 && path[shared] == keyPath[shared] {
				shared++
			}
			leftPlan[i].absent = max(leftPlan[i].absent, byte(shared))
		}
	}
	leftUnchanged := !slices.ContainsFunc(leftPlan, func(j joinedLeaf) bool { return j.levels != nil || j.converted })
	return joined, func() format.RowJoiner {
		j := &joiner{left: leftPlan, right: rightPlan, leftUnchanged: leftUnchanged}
		j.readKeys, j.keys = other.NewCellReader(rightKeys), make([]format.Cell, len(keys))
		return j.join
	}, nil
}

// joinTrees returns the joined schema, and which of the right leaves it lacks.
func joinTrees(left, right *schema, keys, rightKeys []format.Column) (*node, map[int]bool, error) {
	root, rightRoot := left.root.clone(), right.root.clone()
	leaves, err := leavesOf(root)
	rightLeaves, rightErr := leavesOf(rightRoot)
	if err := errors.Join(err, rightErr); err != nil {
		return nil, nil, err
	}
	dropped := map[int]bool{}
	for k, key := range keys {
		_, err := left.leafOf(key)
		rightKey, rightErr := right.leafOf(rightKeys[k])
		if err := errors.Join(err, rightErr); err != nil {
			return nil, nil, err
		}
		l := &leaves[key.Index]
		for _, group := range l.path {
			for _, child := range group.children {
				child.allowNull()
			}
		}
		n, wider := l.node(), commonElement(l, rightKey)
		wider.Name, wider.Repetition, wider.FieldID = n.Name, n.Repetition, n.FieldID
		n.schemaElement = wider
		dropped[rightKeys[k].Index] = true
		rightRoot.remove(rightLeaves[rightKeys[k].Index].path)
	}
	for _, field := range rightRoot.children {
		for slices.ContainsFunc(root.children, func(n *node) bool { return strings.EqualFold(n.Name, field.Name) }) {
			field.Name += "_right"
		}
		root.children = append(root.children, field)
	}
	for _, field := range root.children {
		field.allowNull()
	}
	root.dropTakenIDs(map[int32]bool{})
	return root, dropped, nil
}

// remove takes out a leaf, and the groups that it leaves empty.
func (n *node) remove(path []*node) {
	if len(path) > 1 {
		path[0].remove(path[1:])
	}
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child == path[0] && child.isLeaf() })
}

// commonElement returns a type for a key that may come from either side: the left one's if that will do.
func commonElement(left, right *leaf) schemaElement {
	exact := func(l *leaf) bool { return l.kind == kindInteger || l.kind == kindDecimal }
	switch a, b := left.columnType(), right.columnType(); {
	case left.valueType == right.valueType:
	case a == format.Integer && b == format.Integer:
		holds := func(a, b *leaf) bool {
			return a.unsigned == b.unsigned && a.bits >= b.bits || !a.unsigned && a.bits > b.bits
		}
		if holds(left, right) {
			break
		} else if holds(right, left) {
			return right.node().schemaElement
		} else if left.unsigned && left.bits == 64 || right.unsigned && right.bits == 64 {
			return decimalElement(0)
		}
		return physicalElement(spec.Int64)
	case exact(left) && exact(right):
		if scale := max(left.scale, right.scale); max(left.precision, right.precision) <= widePrecision {
			return decimalElement(scale)
		}
	case a == format.Float && b == format.Float:
		return physicalElement(spec.Double)
	case a == format.Instant && b == format.Instant:
		coarseness := func(l *leaf) int64 {
			if l.kind == kindDate {
				return math.MaxInt64
			}
			return int64(l.unit) // 0 for INT96
		}
		if coarseness(right) < coarseness(left) {
			return right.node().schemaElement
		}
	case a == format.Text && b == format.Text && left.width != varying:
		if right.width == varying {
			return right.node().schemaElement
		} else if left.kind != kindBytes && right.kind != kindBytes {
			return stringElement()
		}
		return physicalElement(spec.ByteArray)
	}
	return left.node().schemaElement
}

func planSide(from, to []leaf, dropped map[int]bool) []joinedLeaf {
	plan := make([]joinedLeaf, len(from))
	for i := range from {
		j := &plan[i]
		if j.from, j.key = &from[i], -1; !dropped[i] {
			j.to, to = &to[0], to[1:]
			j.levels, j.converted = levelMap(j.from, j.to), j.from.valueType != j.to.valueType
		}
	}
	return plan
}

type joiner struct {
	left, right   []joinedLeaf
	leftUnchanged bool
	readKeys      format.CellReader
	lone          [1]format.Row // a right row without a match
	keys          []format.Cell
	maker         cellMaker
}

func (j *joiner) join(dst []byte, left, right *format.Row) (_ []byte, err error) {
	switch {
	case left != nil && j.leftUnchanged:
		dst = append(dst, left.Data...)
	case left != nil:
		dst, err = j.appendSide(dst, j.left, left.Data)
	default:
		if clear(j.keys); right != nil {
			j.lone[0] = *right
			_, err = j.readKeys(j.lone[:], j.keys)
		}
		if err == nil {
			dst, err = j.appendAbsent(dst, j.left)
		}
	}
	if err != nil {
		return dst, err
	} else if right == nil {
		return j.appendAbsent(dst, j.right)
	}
	return j.appendSide(dst, j.right, right.Data)
}

func (j *joiner) appendAbsent(dst []byte, plan []joinedLeaf) (_ []byte, err error) {
	for i := range plan {
		switch l := &plan[i]; {
		case l.to == nil:
		case l.key >= 0:
			if dst, err = l.to.appendCell(dst, &j.keys[l.key]); err != nil {
				return dst, err
			}
		case l.to.maxRep > 0:
			dst = append(dst, l.absent, 0)
		default:
			dst = append(dst, l.absent)
		}
	}
	return dst, nil
}

func (j *joiner) appendSide(dst []byte, plan []joinedLeaf, data string) (_ []byte, err error) {
	at, copied := 0, 0 // fields that stay as they are wait to be copied together
	for i := range plan {
		l := &plan[i]
		if l.to != nil && l.levels == nil && !l.converted {
			at = l.from.skip(data, at)
			continue
		} else if at > len(data) {
			break
		}
		dst = append(dst, data[copied:at]...)
		for more := true; more; {
			def, value, end := l.from.entry(data, at)
			if at = end + int(min(l.from.maxRep, 1)); at > len(data) {
				return dst, errForeignRow
			} else if l.to == nil {
				break
			} else if l.levels != nil {
				def = l.levels[def]
			}
			if l.converted && def == l.to.maxDef {
				var cell format.Cell
				j.maker.text = j.maker.text[:0]
				j.maker.set(&cell, &l.from.valueType, value)
				if dst, err = l.to.appendCell(dst, &cell); err != nil {
					return dst, err
				}
			} else {
				dst = l.to.appendEntry(dst, def, value)
			}
			dst = append(dst, data[end:at]...)
			more = at > end && data[end] != 0
		}
		copied = at
	}
	if at != len(data) {
		return dst, errForeignRow
	}
	return append(dst, data[copied:]...), nil
}
