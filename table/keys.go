package table

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

// keyOptions say how a job orders the rows of one table.
type keyOptions struct {
	specs   []format.KeySpec
	reverse bool
	to      *destination // nil if nothing is written
}

// openKeyed opens an input, and settles its key.
func openKeyed(ctx context.Context, files *storage.FS, in listing, options keyOptions) (format.Table, *format.Key, error) {
	like := options.to != nil && options.to.like != nil
	rows, err := in.open(ctx, files)
	if err != nil {
		return nil, nil, err
	}
	specs := slices.Clone(options.specs)
	if len(specs) == 0 && !like {
		for _, position := range positions(rows) {
			if _, err := rows.Column(position); err != nil {
				return nil, nil, fmt.Errorf("without -k, Parquet rows are ordered by all their columns, but %w", err)
			}
			specs = append(specs, format.KeySpec{Column: position})
		}
	}
	for i := range specs {
		specs[i].Descending = specs[i].Descending != options.reverse
	}
	var key *format.Key
	switch {
	case like && len(specs) > 0:
		key, err = options.to.keyLike(ctx, rows, specs)
	case like && !options.reverse && columnKeys(options.to.like):
		key, err = format.KeyOf(rows, options.to.like.Keys)
	case len(specs) == 0:
		key, err = format.KeyOf(rows, []shards.KeyField{{Name: "*", Type: format.RowKey, Descending: options.reverse}})
	default:
		key, err = format.ResolveKey(ctx, rows, specs...)
	}
	return rows, key, err
}

// positions names every column of a table whose rows are not text, and none of any other.
func positions(rows format.Table) (names []string) {
	if binary, ok := rows.(interface{ Width() int }); ok {
		for i := range binary.Width() {
			names = append(names, strconv.Itoa(i+1))
		}
	}
	return names
}

// keyLike returns a key whose undeclared types are those of the earlier output.
func (d *destination) keyLike(ctx context.Context, rows format.Table, specs []format.KeySpec) (*format.Key, error) {
	if len(specs) != len(d.like.Keys) || !columnKeys(d.like) || d.like.Keys[0].Type == format.RowKey {
		return nil, fmt.Errorf("--like: %s is cut by %s, and -k must name columns to match", storage.Display(d.Like), describe(d.like.Keys))
	}
	fields := slices.Clone(d.like.Keys)
	for i, spec := range specs {
		column, err := rows.Column(spec.Column)
		if err != nil {
			return nil, err
		}
		if spec.Type != "" || column.Type != format.Untyped {
			own, err := format.ResolveKey(ctx, rows, spec)
			if err != nil {
				return nil, err
			}
			fields[i] = own.Fields()[0]
			continue
		}
		fields[i].Name, fields[i].Descending, fields[i].NullsFirst = spec.Column, spec.Descending, spec.NullsFirst
		if again, err := rows.Column(column.Name); err == nil && again.Index == column.Index {
			fields[i].Name = column.Name
		}
	}
	return format.KeyOf(rows, fields)
}

// columnKeys reports whether a folder is cut by columns or whole rows, and not by a program's function.
func columnKeys(manifest *shards.Manifest) bool {
	types := []string{format.TextKey, format.NumberKey, format.DateKey, format.RowKey}
	other := func(field shards.KeyField) bool { return !slices.Contains(types, field.Type) }
	return len(manifest.Keys) > 0 && !slices.ContainsFunc(manifest.Keys, other)
}

// describe spells a key as -k would.
func describe(fields []shards.KeyField) string {
	text := ""
	for i, f := range fields {
		if i > 0 {
			text += ", "
		}
		spec := format.KeySpec{Column: f.Name, Type: f.Type, Format: f.Format, Descending: f.Descending, NullsFirst: f.NullsFirst}
		if f.Name == "*" {
			spec.Column, spec.Type = "the whole row", ""
		}
		text += spec.String()
	}
	return text
}

func engineKey(key *format.Key) cleave.Key[format.Row] { return cleave.CustomKey(key.Encoding()) }
