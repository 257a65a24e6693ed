package format

import (
	"context"

	"github.com/cleave/cleave/source"
)

// A CellSource is rows that can be read and taken apart, but not written. Every Table is one.
type CellSource interface {
	source.Source[Row]
	// These are as in [Table].
	Head(ctx context.Context, yield func(batch []Row) bool) error
	NewCellReader(columns []Column) CellReader
	Where(Place) string
}

// A Pruner is a table that can leave columns unread.
type Pruner interface {
	Table
	// Prune returns the same rows, in the same splits and places, with only some of the columns.
	// These stay valid for the result's cell readers. The table is unchanged.
	Prune(columns []Column) CellSource
}

// Prune returns the table's rows for a job that needs only some columns: pruned if it is a [Pruner],
// and else whole. Read them with the result's cell readers, and with keys made by [Key.From].
func Prune(table Table, columns []Column) CellSource {
	if pruner, ok := table.(Pruner); ok && len(columns) > 0 {
		return pruner.Prune(columns)
	}
	return table
}

// From returns the same key for its table's rows as [Prune] gave them, with at least the key's Columns.
func (k *Key) From(rows CellSource) *Key {
	pruned := *k
	pruned.newCellReader = rows.NewCellReader
	return &pruned
}
