package format

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/shards"
)

// A Key is some columns of a schema with settled types, or the whole row. It is immutable.
// Pass its Encoding to cleave.CustomKey.
type Key struct {
	newCellReader func([]Column) CellReader
	where         func(Place) string // nil if the rows come from no table
	fields        []field
	notes         []string
}

// A LiteralSchema is a schema whose Untyped columns hold LiteralCells and empty texts too, as JSON does.
// Its inferred keys tell 42 from "42".
type LiteralSchema interface {
	Schema
	HasLiterals()
}

// KeyOf returns exactly the key that a manifest records. It reads no rows.
func KeyOf(schema Schema, fields []shards.KeyField) (*Key, error) {
	if len(fields) == 0 {
		return nil, errors.New("the key has no fields")
	}
	key := &Key{newCellReader: schema.NewCellReader}
	if table, ok := schema.(Table); ok {
		key.where = table.Where
	}
	_, literals := schema.(LiteralSchema)
	for _, recorded := range fields {
		var column Column
		var err error
		if recorded.Type != RowKey {
			if column, err = schema.Column(recorded.Name); err != nil {
				return nil, err
			}
		} else if len(fields) > 1 {
			return nil, errors.New("a key of the whole row can have no other fields")
		}
		f, err := newField(recorded, column)
		if err != nil {
			return nil, fmt.Errorf("the key %s: %w", recorded.Name, err)
		}
		f.literals = literals
		key.fields = append(key.fields, f)
	}
	return key, nil
}

// On returns the same key for the rows of a derived schema, in which columns stand for Columns, one for one.
// The fields take those columns' names.
func (k *Key) On(schema Schema, columns []Column) *Key {
	derived := &Key{newCellReader: schema.NewCellReader, fields: slices.Clone(k.fields)}
	for i, column := range columns {
		f := &derived.fields[i]
		if column.Name != f.column.Name {
			f.Name = column.Name
		}
		f.column = column
	}
	return derived
}

func (k *Key) wholeRow() bool { return k.fields[0].kind == rowKind }

// Fields returns what a manifest records of the key.
func (k *Key) Fields() []shards.KeyField {
	fields := make([]shards.KeyField, len(k.fields))
	for i := range k.fields {
		fields[i] = k.fields[i].KeyField
	}
	return fields
}

// Columns returns the column of each field. A key of the whole row has none.
func (k *Key) Columns() []Column {
	var columns []Column
	for _, sorted := range k.SortColumns() {
		columns = append(columns, sorted.Column)
	}
	return columns
}

// SortColumns returns the key's order, for Schema.Format. A key of the whole row has none.
func (k *Key) SortColumns() []SortColumn {
	if k.wholeRow() {
		return nil
	}
	columns := make([]SortColumn, len(k.fields))
	for i := range k.fields {
		f := &k.fields[i]
		columns[i] = SortColumn{f.column, f.Descending, f.NullsFirst, f.native()}
	}
	return columns
}

// Notes says what was found out from the data, as in "amount is read as numbers".
func (k *Key) Notes() []string { return slices.Clone(k.notes) }

// Encoding returns the key's bytes for the engine.
//
// Its Bound takes strings as a user types them, Go integers, floats, booleans and times, and nil for null.
// Under an inferred type, a string that does not fit stands for the rows that hold it.
func (k *Key) Encoding() cleave.KeyEncoding[Row] {
	return cleave.KeyEncoding[Row]{
		Fields:     k.Fields(),
		Spelled:    slices.ContainsFunc(k.fields, func(f field) bool { return f.hasSpellings() }),
		NewEncoder: k.newRowEncoder,
		Bound:      k.bound,
		Show:       k.show,
	}
}

func (k *Key) newRowEncoder() func(*cleave.KeyBuffer, []Row) error {
	if k.wholeRow() {
		return func(keys *cleave.KeyBuffer, rows []Row) error {
			for i := range rows {
				keys.Order = k.fields[0].appendRow(keys.Order, rows[i].Data)
				keys.End()
			}
			return nil
		}
	}
	scanner := &CellScanner{read: k.newCellReader(k.Columns()), where: k.where, width: len(k.fields)}
	encode := k.NewCellEncoder(len(k.fields))
	return func(keys *cleave.KeyBuffer, batch []Row) error {
		return scanner.Scan(batch, func(rows []Row, cells []Cell) error { return encode(keys, rows, cells) })
	}
}

// A CellEncoder appends and ends the key of each row whose cells are at hand. The rows are for messages.
type CellEncoder func(keys *cleave.KeyBuffer, rows []Row, cells []Cell) error

// NewCellEncoder returns one thread's encoder for rows whose cells are stride apart, and start with those
// of Columns. The key must not be of the whole row.
func (k *Key) NewCellEncoder(stride int) CellEncoder {
	return (&encoder{key: k, stride: stride}).encode
}
