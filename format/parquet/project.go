package parquet

import (
	"errors"
	"fmt"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/format"
)

// Project drops the file's metadata, which often describes the old columns.
func (s *schema) Project(columns []format.Column) (format.Schema, func() format.RowBuilder, error) {
	if len(columns) == 0 {
		return nil, nil, errors.New("a Parquet file needs at least one column")
	}
	var fields []*node
	ids := map[int32]bool{}
	for _, column := range columns {
		field, err := s.projectField(column)
		if err != nil {
			return nil, nil, err
		}
		field.dropTakenIDs(ids)
		fields = append(fields, field)
	}
	projected, err := newSchema(newRoot(fields), nil)
	if err != nil {
		return nil, nil, err
	}
	build := func(dst []byte, cells []format.Cell) (_ []byte, err error) {
		for i := range projected.leaves {
			if dst, err = projected.leaves[i].appendCell(dst, &cells[i]); err != nil {
				break
			}
		}
		return dst, err
	}
	return projected, func() format.RowBuilder { return build }, nil
}

func (s *schema) projectField(column format.Column) (*node, error) {
	if column.Index != format.Computed {
		l, err := s.leafOf(column)
		if err != nil {
			return nil, err
		} else if l.maxDef == 0 {
			return newField(column.Name, spec.Required, l.node().schemaElement), nil
		}
		return newField(column.Name, spec.Optional, l.node().schemaElement), nil
	}
	e := stringElement()
	switch column.Type {
	case format.Integer:
		e = physicalElement(spec.Int64)
	case format.Float:
		e = physicalElement(spec.Double)
	case format.Boolean:
		e = physicalElement(spec.Boolean)
	case format.Instant:
		e = timestampElement(micros)
	case format.Decimal:
		if column.Scale < 0 || column.Scale > widePrecision {
			return nil, fmt.Errorf("column %q would have %d digits after the point; the limit is %d", column.Name, column.Scale, widePrecision)
		}
		e = decimalElement(column.Scale)
	}
	return newField(column.Name, spec.Optional, e), nil
}

// dropTakenIDs keeps field ids unique within a schema.
func (n *node) dropTakenIDs(taken map[int32]bool) {
	if id, ok := n.FieldID.Get(); ok && taken[id] {
		n.FieldID.Reset()
	} else if ok {
		taken[id] = true
	}
	for _, child := range n.children {
		child.dropTakenIDs(taken)
	}
}
