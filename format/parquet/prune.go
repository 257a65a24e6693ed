package parquet

import (
	"context"
	"slices"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// A selection is the leaves of a table that a scan reads. Its rows have a field for each of them alone.
type selection struct {
	table     *table
	picked    []int // in the table's leaves, ascending
	leaves    []leaf
	groups    [][]rowGroup // by file
	firstRows []int64      // likewise
	input     source.Input
}

// Prune implements [format.Pruner]. The checksum of a folder's part still covers all of the file.
func (t *table) Prune(columns []format.Column) format.CellSource {
	var picked []int
	for _, column := range columns {
		if _, err := t.leafOf(column); err != nil {
			return t // whose cell readers report it
		}
		picked = append(picked, column.Index)
	}
	slices.Sort(picked)
	if picked = slices.Compact(picked); len(picked) == 0 || len(picked) == len(t.leaves) {
		return t
	}
	s := &selection{table: t, picked: picked, input: t.input}
	for _, index := range picked {
		s.leaves = append(s.leaves, t.leaves[index])
	}
	for _, f := range t.files {
		s.groups = append(s.groups, s.measure(f))
	}
	s.split()
	return s
}

// selectAll returns the selection of every leaf.
func (t *table) selectAll() *selection {
	s := &selection{table: t, leaves: t.leaves, input: t.input}
	for i := range t.leaves {
		s.picked = append(s.picked, i)
	}
	for _, f := range t.files {
		s.groups = append(s.groups, f.groups)
	}
	s.split()
	return s
}

// measure returns the sizes of a file's row groups. If its footer is no longer at hand, they are those of
// all the leaves, which errs on the safe side.
func (s *selection) measure(f *inputFile) []rowGroup {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	d := f.description
	if d == nil || !slices.Equal(d.groups, f.groups) || s.table.findColumns(f) != nil {
		return f.groups
	}
	groups := make([]rowGroup, len(d.groups))
	for g, whole := range d.groups {
		groups[g] = rowGroup{rows: whole.rows, start: whole.end}
		for _, leaf := range s.picked {
			index := f.columns[leaf].index
			groups[g].add(&d.leaves[index], &d.chunks[g][index])
		}
	}
	return groups
}

// split makes each row group a split of the input.
func (s *selection) split() {
	s.input.Splits, s.input.Bytes, s.input.Rows, s.input.Numbered = nil, 0, 0, true
	for i, groups := range s.groups {
		split := source.Split{File: s.table.files[i].File, FileIndex: i}
		s.firstRows = append(s.firstRows, s.input.Rows)
		if len(groups) == 0 {
			s.input.Splits = append(s.input.Splits, split) // its checksum is still to be verified
		}
		for g, group := range groups {
			split.Offset, split.Length, split.Bytes = int64(g), 1, group.stored
			s.input.Splits = append(s.input.Splits, split)
			s.input.Bytes += group.bytes
			split.Line += group.rows
			s.input.Rows += group.rows
		}
	}
}

func (s *selection) Inspect(context.Context, *storage.FS) (source.Input, error) { return s.input, nil }

func (s *selection) Where(place format.Place) string { return s.table.Where(place) }

func (s *selection) NewCellReader(columns []format.Column) format.CellReader {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Index = slices.Index(s.picked, columns[i].Index)
	}
	return (&schema{leaves: s.leaves}).NewCellReader(columns)
}
