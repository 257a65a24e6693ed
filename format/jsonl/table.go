// Package jsonl reads and writes JSON Lines: as raw rows with column keys through Open, and as Go values
// through Read and Format.
//
// Every line that is not blank must be one JSON value. Rows pass through byte for byte.
package jsonl

import (
	"cmp"
	"context"
	"strings"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/internal/textrows"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

const (
	formatName = "jsonl"
	extension  = ".jsonl"
)

type table struct {
	textrows.Files
	*schema
}

// Open opens files, folders and globs as one table, which is also a [source.Prober] and a [source.Divider].
// It consumes nothing. A column is a path such as user.name or tags.0, and is looked for in the early rows
// under ctx. Rows are written with the first file's line ending.
func Open(ctx context.Context, files *storage.FS, patterns ...string) (format.Table, error) {
	return OpenParts(ctx, files, nil, patterns...)
}

// OpenParts is Open for some parts of a folder. The keys of its manifest are columns even if no row of
// these parts has them.
func OpenParts(ctx context.Context, files *storage.FS, manifest *shards.Manifest, patterns ...string) (format.Table, error) {
	input, err := source.Files(ctx, files, formatName, patterns...)
	if err != nil {
		return nil, err
	}
	t := &table{Files: textrows.Files{FS: files, Input: input}}
	t.Text = textscan.Text[format.Row]{Begin: begin, UTF16: true, NewDecoder: func() textscan.Decoder[format.Row] { return decodeRows }}
	t.schema = &schema{paths: new(pathList), name: input.Name, newline: "\n"}
	t.head = func(yield func([]format.Row) bool) error { return t.Head(ctx, yield) }
	if manifest = cmp.Or(manifest, input.Manifest); manifest != nil {
		for _, field := range manifest.Keys {
			if field.Type != format.RowKey {
				t.known = append(t.known, field.Name)
			}
		}
	}
	return t, t.findNewline(ctx)
}

// findNewline takes the ending of the input's first line.
func (t *table) findNewline(ctx context.Context) error {
	lines := textscan.Text[bool]{Begin: begin, UTF16: true, NewDecoder: func() textscan.Decoder[bool] {
		return func(block textscan.Block, out *textscan.Batch[bool]) error {
			first, _, _ := strings.Cut(block.Text, "\n")
			return out.Add(strings.HasSuffix(first, "\r"))
		}
	}}
	return lines.Head(ctx, t.FS, t.Input.Splits, func(crlf []bool) bool {
		if crlf[0] {
			t.newline = "\r\n"
		}
		return false
	})
}

func decodeRows(block textscan.Block, out *textscan.Batch[format.Row]) error {
	return eachRow(block, func(line int64, row string) error {
		return out.Add(format.Row{Place: format.PlaceOf(block.FileIndex, line), Data: row})
	})
}
