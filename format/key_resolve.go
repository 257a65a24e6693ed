package format

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/shards"
)

// ResolveKey finds a key's columns and settles their types. With no specs the key is the whole row, in byte order.
//
// A type that neither the spec nor the file declares is the one in the table's manifest, or else that of
// most of the column's first 10,000 values that are not empty. It consumes nothing of the table.
func ResolveKey(ctx context.Context, table Table, specs ...KeySpec) (*Key, error) {
	if len(specs) == 0 {
		return KeyOf(table, []shards.KeyField{{Name: "*", Type: RowKey}})
	}
	drafts, err := draftFields(ctx, table, specs)
	if err != nil {
		return nil, err
	}
	return finishKey(table, drafts)
}

// A draft is a field whose type may still change to suit the other side of a join.
type draft struct {
	shards.KeyField
	column     Column
	undeclared bool  // by the user and by the file
	guessed    bool  // the format was not given
	empty      bool  // the column has no values to judge by
	doubt      error // about the format
}

func draftFields(ctx context.Context, table Table, specs []KeySpec) ([]draft, error) {
	input, err := table.Inspect(ctx, nil) // an open table has its files
	if err != nil {
		return nil, err
	}
	drafts := make([]draft, len(specs))
	var open []*draft
	var columns []Column
	for i, spec := range specs {
		d := &drafts[i]
		if *d, err = newDraft(table, spec); err != nil {
			return nil, err
		}
		if d.guessed && !d.adopt(input.Manifest) {
			open, columns = append(open, d), append(columns, d.column)
		}
	}
	samples, err := sampleColumns(ctx, table, columns)
	if err != nil {
		return nil, err
	}
	for i, d := range open {
		d.judge(&samples[i])
	}
	for _, d := range drafts {
		if d.headerIsData() {
			return nil, errors.New(d.column.UnsureHeader)
		}
	}
	return drafts, nil
}

func newDraft(schema Schema, spec KeySpec) (draft, error) {
	column, err := schema.Column(spec.Column)
	if err != nil {
		if colon := strings.LastIndexByte(spec.Column, ':'); colon > 0 {
			err = fmt.Errorf("%w; if %q was meant as an option, a key is COLUMN[:text|num|date[=FORMAT]][:desc][:nullsfirst]",
				err, spec.Column[colon:])
		}
		return draft{}, err
	}
	d := draft{KeyField: spec.keyField(), column: column}
	// KeyOf must find the column again, which a name that the header repeats would not do.
	if again, err := schema.Column(column.Name); err == nil && again.Index == column.Index {
		d.Name = column.Name
	}
	native := keyTypeOf(column.Type)
	if spec.Inferred && native == "" {
		d.Inferred, d.undeclared = true, true
		return d, nil
	} else if spec.Inferred {
		d.Type, d.Format = native, ""
	} else if d.Type == "" {
		d.Type = native
	}
	d.undeclared = d.Type == ""
	d.guessed = d.Format == "" && d.Type != TextKey && (native == "" || native == TextKey)
	return d, nil
}

// adopt takes the column's type and format from a manifest, if that has them.
func (d *draft) adopt(manifest *shards.Manifest) bool {
	if manifest == nil {
		return false
	}
	for _, recorded := range manifest.Keys {
		known := recorded.Type == TextKey || recorded.Type == NumberKey || recorded.Type == DateKey
		if known && recorded.Name == d.Name && (d.undeclared || recorded.Type == d.Type) {
			d.Type, d.Format, d.Inferred = recorded.Type, recorded.Format, d.undeclared && recorded.Inferred
			return true
		}
	}
	return false
}

func (d *draft) judge(s *sample) {
	var r reading
	switch d.Type {
	case NumberKey:
		r = s.asNumbers(d.Name, d.column)
	case DateKey:
		r = s.asDates(d.Name)
	default:
		r = s.infer(d.Name, d.column)
	}
	d.Type, d.Format, d.Inferred, d.doubt, d.empty = r.keyType, r.format, d.undeclared, r.doubt, s.count == 0
}

func finishKey(table Table, drafts []draft) (*Key, error) {
	key := &Key{newCellReader: table.NewCellReader, where: table.Where}
	_, literals := table.(LiteralSchema)
	for _, d := range drafts {
		f, err := newField(d.KeyField, d.column)
		if err != nil {
			return nil, fmt.Errorf("the key %s: %w", d.Name, err)
		}
		if d.doubt != nil {
			return nil, d.doubt
		}
		f.spelled, f.literals = d.undeclared, literals
		key.fields = append(key.fields, f)
		if d.undeclared || d.guessed && d.Format != "" {
			key.notes = append(key.notes, f.label()+" is read as "+f.reading())
		}
	}
	return key, nil
}

// headerIsData reports whether a name that might be data is a value of the field's type.
func (d draft) headerIsData() bool {
	d.Inferred = false
	f, err := newField(d.KeyField, d.column)
	return err == nil && d.column.UnsureHeader != "" && f.kind != textKind &&
		new(encoder).appendField(new(cleave.KeyBuffer), &f, &Cell{Kind: TextCell, Text: d.column.Name})
}
