package cleave

import (
	"cmp"

	"github.com/cleave/cleave/internal/op"
)

// A joiner is one thread's part in a join: it pairs up a key's records, or probes a broadcast table.
type joiner[L, R any] struct {
	joinKind
	left    *decoder[L]
	right   *decoder[R]
	matches op.Matches

	pairBox outbox[Pair[L, R]]
	leftBox outbox[L]
	record  L
}

func (j *joiner[L, R]) Flush() error { return cmp.Or(j.pairBox.Flush(), j.leftBox.Flush()) }

func (j *joiner[L, R]) Reduce(_ string, left op.Values, right op.Buffered) error {
	matched := len(right.Next()) > 0
	if !matched && !j.loneLeft || matched && !j.pairs && j.loneLeft { // the key yields nothing
		return nil
	}
	lone := true
	for values := left.Next(); len(values) > 0; values = left.Next() {
		for _, value := range values {
			if lone = false; !matched || !j.pairs {
				check(j.left.one(value, &j.record))
				j.addLone(&j.record)
			} else {
				j.addPairs(value, true, right)
			}
		}
	}
	if lone && j.loneRight {
		j.addPairs("", false, right)
	}
	return nil
}

// addPairs pairs a left record, or none, with each right one. Each pair is decoded by itself, so that no
// two share what their records point to.
func (j *joiner[L, R]) addPairs(left string, hasLeft bool, right op.Buffered) {
	right.Rewind()
	for values := right.Next(); len(values) > 0; values = right.Next() {
		for _, value := range values {
			pair := j.pairBox.next()
			if hasLeft {
				check(j.left.one(left, &pair.Left))
			} else {
				*pair = Pair[L, R]{}
			}
			check(j.right.one(value, &pair.Right))
			pair.HasLeft, pair.HasRight = hasLeft, true
		}
	}
}

// addLone emits a left record without a right one.
func (j *joiner[L, R]) addLone(left *L) {
	if j.pairs {
		j.pairBox.add(Pair[L, R]{Left: *left, HasLeft: true})
	} else {
		j.leftBox.add(*left)
	}
}

func (j *joiner[L, R]) probeWithLeft(batch op.Batch, cursors []uint64) error {
	records := recordsOf[L](batch)
	for i, cursor := range cursors {
		if matched := cursor != 0; !matched || !j.pairs {
			if matched != j.loneLeft {
				j.addLone(&records[i])
			}
			continue
		}
		for value := ""; cursor != 0; {
			value, cursor = j.matches.Value(cursor)
			pair := j.pairBox.next()
			pair.Left, pair.HasLeft, pair.HasRight = records[i], true, true
			check(j.right.one(value, &pair.Right))
		}
	}
	return j.Flush()
}

func (j *joiner[L, R]) probeWithRight(batch op.Batch, cursors []uint64) error {
	records := recordsOf[R](batch)
	for i, cursor := range cursors {
		if cursor == 0 && j.loneRight {
			j.pairBox.add(Pair[L, R]{Right: records[i], HasRight: true})
		}
		for value := ""; cursor != 0; {
			value, cursor = j.matches.Value(cursor)
			pair := j.pairBox.next()
			pair.Right, pair.HasLeft, pair.HasRight = records[i], true, true
			check(j.left.one(value, &pair.Left))
		}
	}
	return j.Flush()
}
