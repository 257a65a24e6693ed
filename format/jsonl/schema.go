package jsonl

import (
	"fmt"
	"slices"
	"sync"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/view"
)

type schema struct {
	paths   *pathList
	name    string // for messages
	newline string
	known   []string                                  // paths that are columns whatever the rows hold
	head    func(yield func([]format.Row) bool) error // nil in a derived schema
}

// A pathList gives each path that was asked for a Column.Index.
type pathList struct {
	mutex sync.Mutex
	paths []string
}

func (l *pathList) column(path string) format.Column {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !slices.Contains(l.paths, path) {
		l.paths = append(l.paths, path)
	}
	return format.Column{Name: path, Index: slices.Index(l.paths, path)}
}

func (l *pathList) of(columns []format.Column) []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	paths := make([]string, len(columns))
	for i, column := range columns {
		paths[i] = l.paths[column.Index]
	}
	return paths
}

// HasLiterals implements [format.LiteralSchema].
func (s *schema) HasLiterals() {}

func (s *schema) NewCellReader(columns []format.Column) format.CellReader {
	return newCellReader(s.paths.of(columns))
}

func (s *schema) Format([]format.SortColumn) cleave.Format[format.Row] {
	encode := func(dst []byte, batch []format.Row) ([]byte, error) {
		for i := range batch {
			if dst = append(dst, batch[i].Data...); len(s.newline) > 1 {
				dst = append(dst, '\r')
			}
			dst = append(dst, '\n')
		}
		return dst, nil
	}
	return cleave.Format[format.Row]{
		Name:       formatName,
		Extension:  extension,
		NewEncoder: func() func([]byte, []format.Row) ([]byte, error) { return encode },
		Size:       func(row *format.Row) int64 { return int64(len(row.Data) + len(s.newline)) },
		Borrows:    true,
	}
}

// Project makes flat objects: the column a.b becomes a member of that name, which the same path finds.
func (s *schema) Project(columns []format.Column) (format.Schema, func() format.RowBuilder, error) {
	projected := &schema{paths: new(pathList), name: s.name, newline: s.newline}
	labels := make([][]byte, len(columns))
	for i, column := range columns {
		if projected.paths.column(column.Name).Index != i {
			return nil, nil, fmt.Errorf("the output would have two members named %q", column.Name)
		}
		projected.known = append(projected.known, column.Name)
		labels[i] = appendLabel(nil, column.Name)
	}
	build := func(dst []byte, cells []format.Cell) ([]byte, error) {
		start := len(dst)
		for i, label := range labels {
			dst = appendValue(append(dst, label...), cells[i])
		}
		return closeObject(dst, start), nil
	}
	return projected, func() format.RowBuilder { return build }, nil
}

// appendLabel starts a member with a comma. closeObject turns the first into a brace.
func appendLabel(dst []byte, name string) []byte {
	return append(appendQuoted(append(dst, ','), name), ':')
}

func closeObject(dst []byte, start int) []byte {
	if len(dst) == start {
		return append(dst, "{}"...)
	}
	dst[start] = '{'
	return append(dst, '}')
}

func appendValue(dst []byte, cell format.Cell) []byte {
	switch cell.Kind {
	case format.NullCell:
		return append(dst, "null"...)
	case format.TextCell:
		return appendQuoted(dst, cell.Text)
	}
	start := len(dst)
	dst = format.AppendCell(dst, cell)
	if text := view.String(dst[start:]); skipValue(text, 0, 0) != len(text) { // a time, inf or NaN
		quoted := appendQuoted(dst, text)
		return append(quoted[:start], quoted[len(dst):]...)
	}
	return dst
}
