package table

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/view"
)

// pairKey returns the key of whichever side a pair has.
func pairKey(left, right *format.Key) cleave.Key[rowPair] {
	l, r := left.Encoding(), right.Encoding()
	return cleave.CustomKey(cleave.KeyEncoding[rowPair]{
		Fields: l.Fields, Spelled: l.Spelled, Bound: l.Bound, Show: l.Show,
		NewEncoder: func() func(*cleave.KeyBuffer, []rowPair) error {
			ofLeft, ofRight, row := l.NewEncoder(), r.NewEncoder(), make([]format.Row, 1)
			return func(keys *cleave.KeyBuffer, pairs []rowPair) (err error) {
				for i := 0; i < len(pairs) && err == nil; i++ {
					if row[0] = pairs[i].Left; pairs[i].HasLeft {
						err = ofLeft(keys, row)
					} else {
						row[0] = pairs[i].Right
						err = ofRight(keys, row)
					}
				}
				return err
			}
		},
	})
}

// splice makes one row of each pair.
func splice(pairs cleave.DataSet[rowPair], newJoiner func() format.RowJoiner, leftTable, rightTable format.Table) rowSet {
	return rewrite(pairs, rowOf, func() func([]byte, *rowPair) ([]byte, error) {
		join := newJoiner()
		return func(dst []byte, pair *rowPair) (_ []byte, err error) {
			left, right := &pair.Left, &pair.Right
			if !pair.HasLeft {
				left = nil
			} else if !pair.HasRight {
				right = nil
			}
			if dst, err = join(dst, left, right); err == nil {
				return dst, nil
			} else if right != nil {
				return dst, fmt.Errorf("%s: %w", rightTable.Where(right.Place), err)
			}
			return dst, fmt.Errorf("%s: %w", leftTable.Where(left.Place), err)
		}
	}).Named("Splice")
}

var errOtherSpelling = errors.New("the key has no match, and in the left side's date or number format it would read as another value; " +
	"write the keys of both sides alike, or write one unsorted file")

// keepingOrder refuses a lone right row whose key means something else in the left side's columns, as
// 01/02/2026 may. The output would not be in the order that it claims.
func keepingOrder(newJoiner func() format.RowJoiner, rightKey, joinedKey *format.Key) func() format.RowJoiner {
	return func() format.RowJoiner {
		join, ofRight, ofJoined := newJoiner(), rightKey.Encoding().NewEncoder(), joinedKey.Encoding().NewEncoder()
		buffer, rows := &cleave.KeyBuffer{Warnings: map[string]int64{}}, make([]format.Row, 2)
		return func(dst []byte, left, right *format.Row) (_ []byte, err error) {
			start := len(dst)
			if dst, err = join(dst, left, right); err != nil || left != nil {
				return dst, err
			}
			rows[0], rows[1] = *right, rowOf(view.String(dst[start:]))
			err = cmp.Or(ofRight(buffer, rows[:1]), ofJoined(buffer, rows[1:]))
			if keys := buffer.Take(); err != nil || keys[0] != keys[1] {
				return dst, errOtherSpelling
			}
			return dst, nil
		}
	}
}
