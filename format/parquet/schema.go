package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
)

// A schema is a format.Schema in which a column's Index is that of its leaf.
type schema struct {
	root     *node
	leaves   []leaf
	elements []schemaElement
	metadata []keyValue
}

func newSchema(root *node, metadata []keyValue) (*schema, error) {
	leaves, err := leavesOf(root)
	return &schema{root, leaves, root.flatten(nil), metadata}, err
}

// parquetSchema finds the schema inside a table too.
func (s *schema) parquetSchema() *schema { return s }

// A namedField is a field that lies in no list or map, and its first leaf.
type namedField struct {
	name string
	node *node
	leaf int
}

func (s *schema) namedFields() (fields []namedField) {
	seen := map[*node]bool{}
	for i := range s.leaves {
		path := s.leaves[i].path
		for depth, n := range path {
			if !seen[n] {
				seen[n], fields = true, append(fields, namedField{dotted(path[:depth+1]), n, i})
			}
			if n.repeated() || n.wrapsRepeated() {
				break
			}
		}
	}
	return fields
}

func (s *schema) Column(name string) (format.Column, error) {
	fields := s.namedFields()
	found := findName(len(fields), func(i int) string { return fields[i].name }, name)
	if position, err := strconv.Atoi(strings.TrimSpace(name)); found < 0 && err == nil {
		if position < 1 || position > len(s.root.children) {
			return format.Column{}, fmt.Errorf("there is no column %d: positions run from 1 to %d", position, len(s.root.children))
		}
		found = slices.IndexFunc(fields, func(f namedField) bool { return f.node == s.root.children[position-1] })
	}
	if found < 0 { // perhaps a path into a list
		found = slices.IndexFunc(fields, func(f namedField) bool { return f.isList() && strings.HasPrefix(name, f.name+".") })
	}
	if found < 0 {
		return format.Column{}, fmt.Errorf("there is no column %q; the columns are %s", name, listFields(fields, ""))
	}
	field := fields[found]
	if field.isList() {
		return format.Column{}, fmt.Errorf("column %q is a list or a map, which has no single value to use; choose another column", field.name)
	} else if !field.node.isLeaf() {
		return format.Column{}, fmt.Errorf("column %q is a group; choose one of its fields: %s", field.name, listFields(fields, field.name+"."))
	}
	l := &s.leaves[field.leaf]
	return format.Column{Name: field.name, Index: field.leaf, Type: l.columnType(), Scale: l.scale}, nil
}

// Width returns how many columns have a position.
func (s *schema) Width() int { return len(s.root.children) }

func (f namedField) isList() bool { return f.node.repeated() || f.node.wrapsRepeated() }

func listFields(fields []namedField, prefix string) string {
	var names []string
	for _, f := range fields {
		if (f.node.isLeaf() || f.isList()) && strings.HasPrefix(f.name, prefix) {
			names = append(names, strconv.Quote(f.name))
		}
	}
	return strings.Join(names, ", ")
}

// leafOf returns the leaf of a column that this schema gave out.
func (s *schema) leafOf(column format.Column) (*leaf, error) {
	if column.Index < 0 || column.Index >= len(s.leaves) || s.leaves[column.Index].maxRep > 0 {
		return nil, fmt.Errorf("column %q is not one of this Parquet schema's", column.Name)
	}
	return &s.leaves[column.Index], nil
}

func (s *schema) Format(sortedBy []format.SortColumn) cleave.Format[format.Row] {
	var sorting []spec.SortingColumn
	for _, column := range sortedBy {
		if l, err := s.leafOf(column.Column); err != nil || !column.Native || !l.ordered() {
			break
		}
		sorting = append(sorting, spec.SortingColumn{ColumnIdx: int32(column.Index), Descending: column.Descending, NullsFirst: column.NullsFirst})
	}
	return cleave.Format[format.Row]{
		Name: formatName, Extension: extension, Borrows: true, Wrap: s.wrap(sorting),
		NewEncoder: func() func([]byte, []format.Row) ([]byte, error) { return appendRows },
		Size:       func(row *format.Row) int64 { return int64(uvarintSize(len(row.Data)) + len(row.Data)) },
	}
}

const extension = ".parquet"

func (s *schema) wrap(sorting []spec.SortingColumn) func(io.Writer, int, int64) (io.WriteCloser, error) {
	spares := new(writerSpares)
	return func(w io.Writer, threads int, memory int64) (io.WriteCloser, error) {
		return newWriter(w, s, spares, sorting, max(threads, 1), memory), nil
	}
}

func appendRows(dst []byte, batch []format.Row) ([]byte, error) {
	for i := range batch {
		dst = append(binary.AppendUvarint(dst, uint64(len(batch[i].Data))), batch[i].Data...)
	}
	return dst, nil
}
