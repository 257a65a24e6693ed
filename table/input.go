package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/csv"
	"github.com/cleave/cleave/format/jsonl"
	"github.com/cleave/cleave/format/parquet"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

// A Format is a kind of file, under the name that manifests give it.
type Format string

// The formats.
const (
	Lines     Format = "lines"
	CSV       Format = "csv"
	TSV       Format = "tsv"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
)

// Formats lists all formats.
func Formats() []Format { return []Format{Lines, CSV, TSV, JSONLines, Parquet} }

var formatOfExtension = map[string]Format{
	".csv": CSV, ".psv": CSV, ".tsv": TSV, ".tab": TSV,
	".jsonl": JSONLines, ".ndjson": JSONLines, ".json": JSONLines, ".parquet": Parquet, ".pq": Parquet,
}

// formatOfPath returns "" for a name that asks for no format.
func formatOfPath(path string) Format {
	extension, _ := storage.SplitExtension(path)
	return formatOfExtension[extension]
}

func (f Format) delimited() bool { return f == CSV || f == TSV }

// An Input is some files of one format, read one after another.
type Input struct {
	// Paths are files, folders, globs, URLs or "-". None means standard input.
	Paths []string `json:"paths,omitempty"`
	// Format, if empty, is that of a folder's manifest or of the files' extensions. Failing those it is
	// CSV if there is a Delimiter, and else Lines.
	Format Format `json:"format,omitempty"`

	// These are for CSV and TSV alone; see csv.Options.
	Delimiter byte           `json:"delimiter,omitempty"`
	Header    csv.HeaderMode `json:"header,omitempty"`
	Skip      int            `json:"skip,omitempty"`
}

// A listing is an input whose files have been found, and whose Format is settled.
type listing struct {
	Input
	files    []storage.File
	declared bool // the user gave the format
}

func (in Input) list(ctx context.Context, files *storage.FS) (l listing, err error) {
	if in.Format != "" && !slices.Contains(Formats(), in.Format) {
		return l, usagef("--format is lines, csv, tsv, jsonl or parquet, not %q", in.Format)
	}
	if len(in.Paths) == 0 {
		in.Paths = []string{"-"}
	}
	l = listing{Input: in, declared: in.Format != ""}
	if l.files, err = files.Expand(ctx, in.Paths...); err != nil {
		return l, err
	}
	if !l.declared {
		if l.Format, err = l.detect(ctx, files); err != nil {
			return l, err
		}
	}
	if !l.Format.delimited() && (in.Delimiter != 0 || in.Header != csv.HeaderAuto || in.Skip != 0) {
		return l, usagef("--delimiter, --header, --no-header and --skip are for CSV and TSV, and %s is read as %s; drop them, or pass --format",
			l.name(), l.Format)
	}
	return l, nil
}

func (l listing) detect(ctx context.Context, files *storage.FS) (Format, error) {
	if folder, _ := files.IsFolder(ctx, l.Paths[0]); folder && len(l.Paths) == 1 {
		// The reader warns of a manifest that cannot be used.
		if manifest, err := shards.Read(ctx, files, l.Paths[0]); err == nil && slices.Contains(Formats(), Format(manifest.Format)) {
			return Format(manifest.Format), nil
		}
	}
	var found Format
	var first storage.File
	for _, file := range l.files {
		switch own := formatOfPath(file.Path); {
		case own == "" || own == found || own.delimited() && found.delimited():
		case found == "":
			found, first = own, file
		default:
			return "", usagef("%s is %s and %s is %s; all inputs need one format, which --format can name", first.Name(), found, file.Name(), own)
		}
	}
	if found == "" && l.Delimiter != 0 {
		return CSV, nil
	}
	return cmp.Or(found, Lines), nil
}

func (l listing) name() string {
	if len(l.files) > 0 && l.Paths[0] == "-" {
		return l.files[0].Name()
	}
	return storage.Display(l.Paths[0])
}

// extension returns that of the first file, or "" if a part of this format should not be named so.
func (l listing) extension() string {
	if len(l.files) == 0 {
		return ""
	}
	extension, _ := storage.SplitExtension(l.files[0].Path)
	odd := func(r rune) bool { return r != '.' && (r < 'a' || r > 'z') }
	if cmp.Or(formatOfExtension[extension], Lines) != l.Format || len(extension) < 2 || slices.ContainsFunc([]rune(extension), odd) {
		return ""
	}
	return extension
}

// open returns the input as rows with columns.
func (l listing) open(ctx context.Context, files *storage.FS) (format.Table, error) {
	switch l.Format {
	case CSV, TSV:
		return csv.Open(ctx, files, csv.Options{TSV: l.Format == TSV, Delimiter: l.Delimiter, Header: l.Header, Skip: l.Skip}, l.Paths...)
	case JSONLines:
		return jsonl.Open(ctx, files, l.Paths...)
	case Parquet:
		return parquet.Open(ctx, files, l.Paths...)
	}
	if len(l.files) == 0 {
		return nil, fmt.Errorf("%s holds no files", l.name())
	}
	return nil, usagef("-k needs columns, and %s is read as plain lines; pass --format csv, tsv, jsonl or parquet", l.name())
}
