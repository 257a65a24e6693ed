package cleave

import (
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// A Pair is two joined records. In an outer join a side without a match is its type's zero value.
type Pair[L, R any] struct {
	Left              L
	Right             R
	HasLeft, HasRight bool
}

// Join returns a pair for each left and right record with equal keys, which must be of the same types
// and directions. Integers of all widths are one type, but signed and unsigned are two.
//
// A side that turns out small is broadcast; otherwise both are shuffled, unless they are partitioned
// alike already. Neither has to fit in memory, and nor do the records of one key. The order of the pairs
// depends on that choice, and a stable Sort keeps it within each key. But if all that reads them is a Sort by
// the join's key, as declared with Keeps, and there is no hint, they are in left and then right input order.
func Join[L, R any](left DataSet[L], right DataSet[R], leftKey Key[L], rightKey Key[R]) DataSet[Pair[L, R]] {
	return joinPairs(left, right, "Join", pairKeys(left.env, "Join", leftKey, rightKey), joinKind{pairs: true})
}

// LeftJoin is Join, with a pair also for each left record that has no match.
func LeftJoin[L, R any](left DataSet[L], right DataSet[R], leftKey Key[L], rightKey Key[R]) DataSet[Pair[L, R]] {
	kind := joinKind{pairs: true, loneLeft: true}
	return joinPairs(left, right, "LeftJoin", pairKeys(left.env, "LeftJoin", leftKey, rightKey), kind)
}

// RightJoin is Join, with a pair also for each right record that has no match.
func RightJoin[L, R any](left DataSet[L], right DataSet[R], leftKey Key[L], rightKey Key[R]) DataSet[Pair[L, R]] {
	kind := joinKind{pairs: true, loneRight: true}
	return joinPairs(left, right, "RightJoin", pairKeys(left.env, "RightJoin", leftKey, rightKey), kind)
}

// FullJoin is Join, with a pair also for each record of either side that has no match.
func FullJoin[L, R any](left DataSet[L], right DataSet[R], leftKey Key[L], rightKey Key[R]) DataSet[Pair[L, R]] {
	kind := joinKind{pairs: true, loneLeft: true, loneRight: true}
	return joinPairs(left, right, "FullJoin", pairKeys(left.env, "FullJoin", leftKey, rightKey), kind)
}

// SemiJoin returns each left record that has a match, once.
func SemiJoin[L, R any](left DataSet[L], right DataSet[R], leftKey Key[L], rightKey Key[R]) DataSet[L] {
	return joinFilter(left, right, "SemiJoin", pairKeys(left.env, "SemiJoin", leftKey, rightKey), joinKind{})
}

// AntiJoin returns each left record that has no match.
func AntiJoin[L, R any](left DataSet[L], right DataSet[R], leftKey Key[L], rightKey Key[R]) DataSet[L] {
	return joinFilter(left, right, "AntiJoin", pairKeys(left.env, "AntiJoin", leftKey, rightKey), joinKind{loneLeft: true})
}

// Cross returns every pair of a left and a right record. It is a Join in which all keys are equal.
func Cross[L, R any](left DataSet[L], right DataSet[R]) DataSet[Pair[L, R]] {
	return joinPairs(left, right, "Cross", []*op.Key{constantKey(), constantKey()}, joinKind{pairs: true})
}

// A JoinHint overrides how a join brings its inputs together.
type JoinHint string

// The hints. A broadcast is of the side that is named; if that does not fit in memory, both are shuffled.
const (
	BroadcastLeft  = JoinHint(plan.BroadcastLeft)
	BroadcastRight = JoinHint(plan.BroadcastRight)
	ShuffleByHash  = JoinHint(plan.HashJoin)
	ShuffleByRange = JoinHint(plan.RangeJoin) // the result is in key order
)

// WithHint sets the strategy of this step, which is a join, and returns it.
func (d DataSet[T]) WithHint(hint JoinHint) DataSet[T] {
	switch join := d.node.Join; {
	case join == nil:
		d.env.mistake("WithHint", "it must follow a join, not %s", d.node.Name)
	case hint == BroadcastLeft && !join.CanBuild[0] || hint == BroadcastRight && !join.CanBuild[1]:
		d.env.mistake("WithHint", "%s cannot %s: it must know of each record on that side whether it has any match", d.node.Name, hint)
	case hint == ShuffleByRange && len(d.node.Keys[0].Fields) == 0:
		d.env.mistake("WithHint", "%s has no key to make ranges of", d.node.Name)
	case hint == BroadcastLeft || hint == BroadcastRight || hint == ShuffleByHash || hint == ShuffleByRange:
		join.Strategy = plan.JoinStrategy(hint)
	default:
		d.env.mistake("WithHint", "%q is no hint", hint)
	}
	return d
}

func pairKeys(env *Env, step string, leftKey, rightKey AnyKey) []*op.Key {
	left, right := leftKey.erased(env, step), rightKey.erased(env, step)
	if len(left.Fields) > 0 && len(right.Fields) > 0 && (!left.Comparable(right) || left.Spelled != right.Spelled) {
		env.mistake(step, "the keys %s and %s differ in their types or directions, so they would never match", left, right)
	}
	return []*op.Key{left, right}
}

// A joinKind says what a join emits: pairs or left records, and which records without a match.
type joinKind struct{ pairs, loneLeft, loneRight bool }

func joinPairs[L, R any](left DataSet[L], right DataSet[R], name string, keys []*op.Key, kind joinKind) DataSet[Pair[L, R]] {
	return addStep[Pair[L, R]](left.env, joinNode[L, R](name, keys, kind), left, right)
}

func joinFilter[L, R any](left DataSet[L], right DataSet[R], name string, keys []*op.Key, kind joinKind) DataSet[L] {
	node := joinNode[L, R](name, keys, kind)
	node.KeepsRecords = true
	return addStep[L](left.env, node, left, right)
}

func joinNode[L, R any](name string, keys []*op.Key, kind joinKind) *plan.Node {
	leftType, rightType := newRecordType[L](), newRecordType[R]()
	newJoiner := func(lend bool, emit op.Emit) *joiner[L, R] {
		j := &joiner[L, R]{joinKind: kind, left: leftType.newDecoder(lend), right: rightType.newDecoder(lend)}
		j.pairBox.emit, j.leftBox.emit = emit, emit
		return j
	}
	return &plan.Node{
		Kind: plan.Join, Name: name, Keys: keys, Borrows: borrowAll(keys...),
		NewReducer: func(_ *op.Task, lend bool, emit op.Emit) op.Reducer { return newJoiner(lend, emit) },
		Join: &plan.JoinSpec{
			Strategy: plan.Adaptive, CanBuild: [2]bool{kind.pairs && !kind.loneLeft, !kind.loneRight},
			NewProber: func(build int, matches op.Matches, lend bool, emit op.Emit) func(op.Batch, []uint64) error {
				j := newJoiner(lend, emit)
				if j.matches = matches; build == 0 {
					return j.probeWithRight
				}
				return j.probeWithLeft
			},
		},
	}
}
