package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/csv"
	"github.com/cleave/cleave/format/jsonl"
	"github.com/cleave/cleave/format/parquet"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// Lookup writes the rows of one key or an inclusive range from a folder of parts, in the folder's order.
//
// It opens only the parts that can hold them, and checks their checksums before it writes a row. If there
// are none and the format has a header or a schema, it takes that from the smallest part.
type Lookup struct {
	Folder string `json:"folder"`
	// Key, From and To are values for the key's leading fields: strings as a user types them, or nil for null.
	// From is the least value and To the greatest, even under a descending key. A range with an open end
	// holds no nulls, and one of numbers or dates holds no values that do not fit the type.
	Key    cleave.Bound `json:"key,omitempty"`
	From   cleave.Bound `json:"from,omitempty"`
	To     cleave.Bound `json:"to,omitempty"`
	Output Output       `json:"output"` // one file
}

// Build implements [Job].
func (l Lookup) Build(ctx context.Context, env *cleave.Env) error {
	switch isRange := len(l.From)+len(l.To) > 0; {
	case len(l.Key) > 0 == isRange:
		return UsageError("lookup takes either --key, or a range with --from and --to")
	case l.Output.Folder():
		return UsageError("lookup writes one file")
	}
	files := env.Files()
	manifest, parts, err := openFolder(ctx, files, l.Folder)
	if err != nil {
		return err
	}
	if !keyedByLine(manifest) && !keyedByColumns(manifest) {
		return fmt.Errorf("%s cannot be searched: its parts are not ranges of columns or of whole lines", storage.Display(l.Folder))
	}
	inputs, to, err := l.Output.prepare(ctx, files, false, Input{Paths: []string{l.Folder}})
	if err != nil {
		return err
	}
	if err := to.follow(inputs[0]); err != nil {
		return err
	}
	wanted, err := l.interval(manifest)
	if err != nil {
		return err
	}
	var held []storage.File
	for _, index := range manifest.Holding(wanted.from, wanted.to) {
		held = append(held, parts[index])
	}
	env.Note(fmt.Sprintf("%d of %d parts can hold these keys", len(held), len(parts)))

	kind := Format(manifest.Format)
	if len(held) == 0 && kind != Parquet && manifest.Settings["header"] != "true" || len(parts) == 0 {
		write(to, cleave.FromSlice(env, []string{}), cleave.Lines())
		return nil
	} else if kind == Lines {
		lines := checked[string]{textscan.Lines(pathsOf(held)...), held}
		write(to, within(cleave.Read(env, lines), lineEncoding(manifest.Keys[0].Descending), wanted), cleave.Lines())
		return nil
	}
	opened := held
	if len(held) == 0 {
		opened = []storage.File{slices.MinFunc(parts, func(a, b storage.File) int { return cmp.Compare(a.Size, b.Size) })}
	}
	rows, err := openParts(ctx, files, manifest, opened)
	if err != nil {
		return err
	}
	key, err := format.KeyOf(rows, manifest.Keys)
	if err != nil {
		return err
	}
	found := cleave.FromSlice(env, []format.Row{})
	if len(held) > 0 {
		found = within(cleave.Read(env, checked[format.Row]{rows, held}), key.Encoding(), wanted)
	}
	var order []format.SortColumn
	if manifest.Sorted {
		order = key.SortColumns()
	}
	write(to, found, rows.Format(order))
	return nil
}

// openFolder returns a folder's manifest and parts, if its listing and sizes still agree.
func openFolder(ctx context.Context, files *storage.FS, folder string) (*shards.Manifest, []storage.File, error) {
	manifest, err := shards.Read(ctx, files, folder)
	if err != nil {
		if _, missing := files.Expand(ctx, folder); missing != nil {
			return nil, nil, missing
		}
		return nil, nil, err
	}
	parts, err := manifest.Files(ctx, files, folder)
	return manifest, parts, err
}

// openParts opens some parts of a folder that holds a table, and no others.
func openParts(ctx context.Context, files *storage.FS, manifest *shards.Manifest, parts []storage.File) (format.Table, error) {
	switch Format(manifest.Format) {
	case JSONLines:
		return jsonl.OpenParts(ctx, files, manifest, pathsOf(parts)...)
	case Parquet:
		return parquet.Open(ctx, files, pathsOf(parts)...)
	}
	return csv.Open(ctx, files, csv.OptionsOf(manifest), pathsOf(parts)...)
}

func pathsOf(files []storage.File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// An interval is the order bytes from one limit up to, and without, another. A nil end is open.
type interval struct{ from, to []byte }

func (i interval) holds(order []byte) bool {
	return bytes.Compare(i.from, order) <= 0 && (i.to == nil || bytes.Compare(order, i.to) < 0)
}

func (l Lookup) interval(manifest *shards.Manifest) (wanted interval, err error) {
	first := manifest.Keys[0]
	bound := lineEncoding(first.Descending).Bound
	if !keyedByLine(manifest) {
		encoding, err := boundEncoding(manifest)
		if err != nil {
			return wanted, err
		}
		bound = encoding.Bound
	}
	ends := [2]cleave.Bound{l.From, l.To}
	if len(l.Key) > 0 {
		ends = [2]cleave.Bound{l.Key, l.Key}
	} else if manifest.Keys[min(l.sharedFields(bound), len(manifest.Keys)-1)].Descending {
		ends = [2]cleave.Bound{l.To, l.From}
	}
	var limits [2][]byte
	for i, values := range ends {
		if len(values) == 0 {
			continue
		}
		if limits[i], err = bound(values); err != nil {
			return wanted, usagef("%s is cut by %s: %v", storage.Display(l.Folder), describe(manifest.Keys), err)
		}
	}
	if wanted.from = limits[0]; limits[1] != nil {
		wanted.to = after(manifest, limits[1])
	}
	if wanted.to != nil && bytes.Compare(wanted.from, wanted.to) >= 0 {
		return wanted, usagef("--from %q is above --to %q in the key %s; swap them", l.From, l.To, describe(manifest.Keys))
	}
	if first.Name == "*" {
		return wanted, nil
	}
	null, err := bound(cleave.Bound{nil})
	if first.NullsFirst && limits[0] == nil {
		wanted.from = after(manifest, null)
	} else if !first.NullsFirst && limits[1] == nil {
		wanted.to = null
	}
	if limits[1] == nil && first.Inferred && first.Type != format.TextKey && err == nil {
		// Values that do not fit come last in either direction, and all start with one byte.
		var misfit []byte
		if misfit, err = bound(cleave.Bound{"?"}); err == nil && bytes.Compare(wanted.from, misfit[:1]) < 0 {
			wanted.to = misfit[:1]
		}
	}
	return wanted, err
}

// sharedFields returns how many leading values From and To have in common. The range is one of the next field.
func (l Lookup) sharedFields(bound func(cleave.Bound) ([]byte, error)) (shared int) {
	for ; shared < min(len(l.From), len(l.To)); shared++ {
		from, fromErr := bound(l.From[:shared+1])
		if to, toErr := bound(l.To[:shared+1]); fromErr != nil || toErr != nil || !bytes.Equal(from, to) {
			break
		}
	}
	return shared
}

// within keeps the records whose keys are in an interval.
func within[T any](records cleave.DataSet[T], encoding cleave.KeyEncoding[T], wanted interval) cleave.DataSet[T] {
	return cleave.MapBatches(records, func(cleave.Thread) func([]T, func([]T) error) error {
		encode, keys := encoding.NewEncoder(), &cleave.KeyBuffer{Warnings: map[string]int64{}}
		var kept []T
		return func(batch []T, emit func([]T) error) error {
			if err := encode(keys, batch); err != nil {
				return err
			}
			kept = kept[:0]
			for i, key := range keys.Take() {
				if wanted.holds(view.Bytes(key)) {
					kept = append(kept, batch[i])
				}
			}
			return emit(kept)
		}
	}).Borrows().Named("KeepKeys")
}

// A checked source verifies its parts before it yields anything, since printed rows cannot be taken back.
type checked[T any] struct {
	source.Source[T]
	parts []storage.File
}

func (c checked[T]) Scan(ctx context.Context, splits []source.Split, options source.Options) (source.Scan[T], error) {
	for i, split := range splits {
		if i == 0 || splits[i-1].FileIndex != split.FileIndex {
			if err := checkSum(ctx, options.Files, c.parts[split.FileIndex]); err != nil {
				return nil, err
			}
		}
	}
	return c.Source.Scan(ctx, splits, options)
}

func checkSum(ctx context.Context, files *storage.FS, part storage.File) error {
	part.Compression = storage.None // the checksum is of the stored bytes
	r, err := files.Open(ctx, part)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(io.Discard, r)
	return err
}
