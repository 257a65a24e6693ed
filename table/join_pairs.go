package table

import (
	"bytes"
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
		NewEncoder: func() func(*cleave.KeyBuffer, *rowPair) error {
			ofLeft, ofRight := l.NewEncoder(), r.NewEncoder()
			return func(key *cleave.KeyBuffer, pair *rowPair) error {
				if pair.HasLeft {
					return ofLeft(key, &pair.Left)
				}
				return ofRight(key, &pair.Right)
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
		key, joined := &cleave.KeyBuffer{Warnings: map[string]int64{}}, new(format.Row)
		return func(dst []byte, left, right *format.Row) (_ []byte, err error) {
			start := len(dst)
			if dst, err = join(dst, left, right); err != nil || left != nil {
				return dst, err
			}
			key.Order, joined.Data = key.Order[:0], view.String(dst[start:])
			err = ofRight(key, right)
			if size := len(key.Order); err != nil || ofJoined(key, joined) != nil || !bytes.Equal(key.Order[:size], key.Order[size:]) {
				return dst, errOtherSpelling
			}
			return dst, nil
		}
	}
}
