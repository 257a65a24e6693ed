package csv

import (
	"errors"
	"slices"
	"strconv"

	"github.com/cleave/cleave/format"
)

// base lets Join see the schema inside a table.
func (s *schema) base() *schema { return s }

func (s *schema) Join(right format.Schema, keys, rightKeys []format.Column) (format.Schema, func() format.RowJoiner, error) {
	based, ok := right.(interface{ base() *schema })
	if !ok {
		return nil, nil, errors.New("a CSV or TSV file can be joined only with another; convert the right side first")
	}
	other := based.base()
	joined := &schema{style: s.style, origin: "the result", columns: slices.Clone(s.columns)}
	if s.void {
		joined.style = other.style
	}
	plan := joiner{left: joined.dialect, right: other.dialect, width: len(s.columns), keys: indexesOf(keys), rightKeys: indexesOf(rightKeys)}
	taken := map[string]bool{}
	for _, name := range s.names() {
		taken[fold(name)] = true
	}
	for _, column := range other.columns {
		if slices.Contains(plan.rightKeys, column.Index) {
			continue
		}
		plan.kept = append(plan.kept, column.Index)
		if column.Index = len(joined.columns); !joined.headed {
			column.Name = strconv.Itoa(column.Index + 1)
		}
		for joined.headed && taken[fold(column.Name)] {
			column.Name += "_right"
		}
		taken[fold(column.Name)] = true
		joined.columns = append(joined.columns, column)
	}
	if s.void && other.void {
		return joined, plan.start, nil
	}
	return joined, plan.start, joined.writeHeader()
}

// A joiner splices rows.
type joiner struct {
	left, right     dialect
	width           int // of a left row
	keys, rightKeys []int
	kept            []int // the right fields that are not keys

	bounds bounds // of a right row
	buffer []byte
}

func (j joiner) start() format.RowJoiner {
	// In one dialect, all that follows the last key is copied without being split.
	fields := reach(j.rightKeys)
	if j.left != j.right {
		fields = max(fields, reach(j.kept))
	}
	j.bounds = newBounds(fields)
	return j.join
}

func (j *joiner) join(dst []byte, left, right *format.Row) (_ []byte, err error) {
	if right == nil {
		dst = append(dst, left.Data...)
		for range j.kept {
			dst = append(dst, j.left.delimiter)
		}
		return dst, nil
	}
	row, start := right.Data, len(dst)
	if !j.right.split(row, j.bounds) {
		return dst, errShortRow
	}
	if left != nil {
		dst = append(dst, left.Data...)
	} else if dst, err = j.appendKeys(dst, row); err != nil {
		return dst, err
	}
	split := len(j.bounds) - 1
	for _, index := range j.kept {
		if index >= split {
			dst = append(append(dst, j.left.delimiter), row[min(j.bounds[split]+1, len(row)):]...)
			break
		}
		if dst, err = j.left.appendField(append(dst, j.left.delimiter), j.bounds.field(row, index), j.right, &j.buffer); err != nil {
			return dst, err
		}
	}
	return j.left.guardBlank(dst, start), nil
}

// appendKeys appends a left row that is null but for the keys of the right one.
func (j *joiner) appendKeys(dst []byte, row string) (_ []byte, err error) {
	for index := range j.width {
		if index > 0 {
			dst = append(dst, j.left.delimiter)
		}
		if key := slices.Index(j.keys, index); key >= 0 {
			if dst, err = j.left.appendField(dst, j.bounds.field(row, j.rightKeys[key]), j.right, &j.buffer); err != nil {
				return dst, err
			}
		}
	}
	return dst, nil
}
