package table

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

// An Output is one file, or with Parts, PartSize or Like a folder of parts.
type Output struct {
	// Path is standard output if it is empty or "-".
	Path string `json:"path,omitempty"`

	Parts        int    `json:"parts,omitempty"`
	BalanceBytes bool   `json:"balanceBytes,omitempty"` // makes Parts equal in bytes, not in rows
	PartSize     int64  `json:"partSize,omitempty"`     // see cleave.PartSize
	Like         string `json:"like,omitempty"`         // an earlier output, whose boundaries and key types are used
	Overwrite    bool   `json:"overwrite,omitempty"`

	// Compression, if empty, is what Path's extension asks for, even a folder's.
	Compression storage.Compression `json:"compression,omitempty"`
	// Terminal says that Path is a terminal, on which binary data is refused.
	Terminal bool `json:"terminal,omitempty"`
}

// Folder reports whether the output is a folder of parts.
func (o Output) Folder() bool { return o.Parts != 0 || o.PartSize != 0 || o.Like != "" }

// Standard reports whether the output is standard output.
func (o Output) Standard() bool { return o.Path == "" || o.Path == "-" }

func (o Output) validate() error {
	_, named := storage.SplitExtension(o.Path)
	switch {
	case o.Parts < 0 || o.Parts > cleave.MaxParallelism:
		return usagef("-n is from 1 to %d, not %d", cleave.MaxParallelism, o.Parts)
	case o.PartSize < 0:
		return UsageError("--part-size is negative")
	case o.Parts != 0 && o.PartSize != 0:
		return UsageError("-n and --part-size each set the number of parts; give one of them")
	case o.Like != "" && (o.Parts != 0 || o.PartSize != 0 || o.BalanceBytes):
		return UsageError("--like sets the parts, so it cannot go with -n, --part-size or --balance")
	case o.BalanceBytes && !o.Folder():
		return UsageError("--balance needs -n, since one file has no parts to balance")
	case o.Folder() && o.Standard():
		return UsageError("parts are written to a folder; name it with -o")
	case o.Compression == storage.None:
	case o.Compression.Extension() == "":
		return usagef("--compress is gzip or zstd, not %q", o.Compression)
	case named != o.Compression && (named != storage.None || !o.Folder() && !o.Standard()):
		return usagef("--compress %s does not match the name %s; end it in %s", o.Compression, storage.Display(o.Path), o.Compression.Extension())
	}
	return nil
}

// A destination is an output that has been checked against its job's inputs.
type destination struct {
	Output
	like      *shards.Manifest
	extension string // of the parts, if not the format's usual one
}

// prepare lists a job's inputs, and checks the output against them. Only a job that rearranges its input
// may replace it.
func (o Output) prepare(ctx context.Context, files *storage.FS, rearranges bool, inputs ...Input) ([]listing, *destination, error) {
	if err := o.validate(); err != nil {
		return nil, nil, err
	}
	listings := make([]listing, len(inputs))
	for i, input := range inputs {
		var err error
		if listings[i], err = input.list(ctx, files); err != nil {
			return nil, nil, err
		}
		if err := o.checkOverlap(listings[i], rearranges); err != nil {
			return nil, nil, err
		}
	}
	_, named := storage.SplitExtension(o.Path)
	d := &destination{Output: o}
	d.Compression = cmp.Or(o.Compression, named)
	if d.Terminal && d.Compression != storage.None {
		return nil, nil, UsageError("compressed data is not written to a terminal; pass -o, or redirect the output")
	}
	if o.Like != "" {
		var err error
		if d.like, err = shards.Read(ctx, files, o.Like); err != nil {
			return nil, nil, fmt.Errorf("--like: %w", err)
		} else if len(d.like.Keys) == 0 {
			return nil, nil, fmt.Errorf("--like: the parts of %s are not ranges of a key", storage.Display(o.Like))
		}
	}
	return listings, d, nil
}

// follow gives the output the format of an input.
func (d *destination) follow(in listing) error {
	d.extension = in.extension()
	// Whoever overrides an extension may use it for the output too.
	overridden := in.declared && (in.Format == Lines || len(in.files) > 0 && formatOfPath(in.files[0].Path) == formatOfPath(d.Path))
	switch asked := formatOfPath(d.Path); {
	case asked != "" && asked != in.Format && in.Format == Lines && !overridden:
		return usagef("the name %s asks for %s, and %s is read as plain lines; pass --format %[2]s if it is that, or use another name",
			storage.Display(d.Path), asked, in.name())
	case asked != "" && asked != in.Format && !overridden:
		return usagef("the name %s asks for %s, and the input is %s; cleave does not convert, so end the name in .%[3]s",
			storage.Display(d.Path), asked, in.Format)
	case in.Format == Parquet && d.Compression != storage.None:
		return usagef("Parquet compresses its own pages, so it is not written as %s", d.Compression)
	case in.Format == Parquet && d.Terminal:
		return UsageError("Parquet is not written to a terminal; pass -o, or redirect the output")
	}
	return nil
}

// write adds the output to a plan. For a folder, the last step is a Sort or PartitionByRange.
func write[T any](d *destination, records cleave.DataSet[T], format cleave.Format[T]) {
	format.Extension = cmp.Or(d.extension, format.Extension)
	options := []cleave.WriteOption{cleave.Compress(d.Compression)}
	switch {
	case !d.Folder():
		options = append(options, cleave.OneFile())
	case d.like != nil:
		records = records.Like(d.like)
	case d.PartSize > 0:
		records, options = records.WithParallelism(1), append(options, cleave.PartSize(d.PartSize))
	default:
		records = records.WithParallelism(d.Parts)
		if d.BalanceBytes {
			options = append(options, cleave.BalanceBytes())
		}
	}
	if d.Overwrite {
		options = append(options, cleave.Overwrite())
	}
	records.Write(cmp.Or(d.Path, "-"), format, options...)
}
