package jsonl

import (
	"errors"
	"slices"

	"github.com/cleave/cleave/format"
)

const clashSuffix = "_right"

// A joinPlan is what all threads know of the two sides. Each side's usual names are those of its first
// rows. They are what a missing side gives nulls for, and they clash even in a row that lacks them.
type joinPlan struct {
	leftKeys, rightKeys   []string
	leftNames, rightNames []string // without the keys
	inLeft, inRight       map[string]bool
}

func (s *schema) jsonSchema() *schema { return s }

// Join merges two objects. A nested key of the right side stays in the member that holds it.
func (s *schema) Join(right format.Schema, keys, rightKeys []format.Column) (format.Schema, func() format.RowJoiner, error) {
	other, ok := right.(interface{ jsonSchema() *schema })
	if !ok {
		return nil, nil, errors.New("JSON Lines can be joined only with JSON Lines; convert the right side first")
	}
	plan := &joinPlan{leftKeys: s.paths.of(keys), rightKeys: other.jsonSchema().paths.of(rightKeys)}
	var err error
	if plan.leftNames, plan.inLeft, err = s.namesBeside(plan.leftKeys); err != nil {
		return nil, nil, err
	}
	if plan.rightNames, plan.inRight, err = other.jsonSchema().namesBeside(plan.rightKeys); err != nil {
		return nil, nil, err
	}
	joined := &schema{paths: s.paths, name: s.name, newline: s.newline, known: slices.Concat(plan.leftKeys, plan.leftNames)}
	for _, name := range plan.rightNames {
		joined.known = append(joined.known, (&joiner{joinPlan: plan}).rename(name))
	}
	return joined, func() format.RowJoiner {
		j := &joiner{joinPlan: plan, rare: map[string]bool{}, renamed: map[string]string{}}
		j.readKeys, j.cells = newCellReader(plan.rightKeys), make([]format.Cell, len(plan.rightKeys))
		return j.join
	}, nil
}

// namesBeside returns the usual names other than keys, and the set of both.
func (s *schema) namesBeside(keys []string) (names []string, all map[string]bool, err error) {
	usual, err := s.usualNames(false)
	all = map[string]bool{}
	for i, name := range slices.Concat(keys, usual) {
		if i >= len(keys) && !all[name] {
			names = append(names, name)
		}
		all[name] = true
	}
	return names, all, err
}

type joiner struct {
	*joinPlan
	readKeys format.CellReader
	lone     [1]format.Row // a right row without a match
	cells    []format.Cell
	rare     map[string]bool   // the left row's names that are not usual
	renamed  map[string]string // usual right names with the suffix, to spare an allocation for each row
	scratch  []byte
}

var errNoObject = errors.New("a row that is not a JSON object cannot be joined")

func (j *joiner) join(dst []byte, left, right *format.Row) ([]byte, error) {
	start := len(dst)
	j.scratch = j.scratch[:0]
	defer clear(j.rare)
	var err error
	if left != nil {
		dst, err = j.appendLeft(dst, left.Data)
	} else if right != nil {
		dst, err = j.appendNoLeft(dst, right.Data)
	}
	if err != nil {
		return dst, err
	}
	if right == nil {
		for _, name := range j.rightNames {
			dst = append(appendLabel(dst, j.rename(name)), "null"...)
		}
		return closeObject(dst, start), nil
	}
	c := enterRow(right.Data, &j.scratch)
	if !c.object {
		return dst, errNoObject
	}
	for c.advance() {
		if !slices.Contains(j.rightKeys, c.name) {
			dst = append(appendLabel(dst, j.rename(c.name)), c.value()...)
		}
	}
	return closeObject(dst, start), nil
}

// appendLeft copies the row's members as they are written.
func (j *joiner) appendLeft(dst []byte, row string) ([]byte, error) {
	c := enterRow(row, &j.scratch)
	if !c.object {
		return dst, errNoObject
	}
	first := c.next
	for c.advance() {
		if !j.inLeft[c.name] {
			j.rare[c.name] = true
		}
	}
	if c.next < 0 {
		return dst, errInvalid
	} else if c.next == first {
		return dst, nil
	}
	return append(append(dst, ','), row[first:c.next]...), nil
}

func (j *joiner) appendNoLeft(dst []byte, right string) ([]byte, error) {
	j.lone[0].Data = right
	if _, err := j.readKeys(j.lone[:], j.cells); err != nil {
		return dst, err
	}
	for i, key := range j.leftKeys {
		dst = appendValue(appendLabel(dst, key), j.cells[i])
	}
	for _, name := range j.leftNames {
		dst = append(appendLabel(dst, name), "null"...)
	}
	return dst, nil
}

func (j *joiner) rename(name string) string {
	if !j.inLeft[name] && !j.rare[name] {
		return name
	}
	free, ok := j.renamed[name]
	if !ok {
		free = name + clashSuffix
		if j.renamed != nil && j.inRight[name] {
			j.renamed[free[:len(name)]] = free // name itself points into a row
		}
	}
	for j.inLeft[free] || j.rare[free] || j.inRight[free] {
		free += clashSuffix
	}
	return free
}
