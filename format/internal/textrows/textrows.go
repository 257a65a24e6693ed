// Package textrows is the part of a format.Table that all text formats share.
package textrows

import (
	"context"
	"fmt"
	"slices"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// Files are the rows of text files that were listed when their table was opened.
type Files struct {
	textscan.Text[format.Row]
	FS    *storage.FS
	Input source.Input
}

// Inspect returns a copy of the listing.
func (f *Files) Inspect(context.Context, *storage.FS) (source.Input, error) {
	input := f.Input
	input.Splits, input.Warnings = slices.Clone(input.Splits), slices.Clone(input.Warnings)
	return input, nil
}

// Head implements [format.Table].
func (f *Files) Head(ctx context.Context, yield func(batch []format.Row) bool) error {
	return f.Text.Head(ctx, f.FS, f.Input.Splits, yield)
}

// Where implements [format.Table].
func (f *Files) Where(place format.Place) string {
	if place.Line() == 0 || place.FileIndex() >= len(f.Input.Splits) {
		return f.Input.Name
	}
	return fmt.Sprintf("%s, line %d", f.Input.Splits[place.FileIndex()].File.Name(), place.Line())
}
