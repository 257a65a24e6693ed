// Package parquet reads and writes Parquet files, as raw rows with column keys ([Open]) or as Go structs
// ([Read] and [Format]).
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

const formatName = "parquet"

// Open reads the footers of the files, folders and globs, and returns them as one table.
//
// The table has the first file's schema and metadata, except that a field is optional if it is so in any
// file. The others must have the same columns, in any order. A pipe or a compressed file is first copied to
// a temporary file, which lasts as long as the table. The table is safe for concurrent use.
func Open(ctx context.Context, files *storage.FS, patterns ...string) (format.Table, error) {
	t, err := open(ctx, files, patterns)
	if err != nil {
		return nil, err
	}
	return t, nil
}

type table struct {
	*schema
	fs    *storage.FS
	input source.Input
	files []*inputFile
	all   *selection
}

type inputFile struct {
	storage.File
	spooled *io.SectionReader // the contents, if they cannot be read in place
	groups  []rowGroup

	mutex       sync.Mutex
	description *description // nil while it is not worth its memory
	columns     []storedColumn
	verified    bool
}

// A storedColumn says where a file keeps one of the table's leaves.
type storedColumn struct {
	index  int
	levels []byte // see levelMap
}

const (
	footersAtOnce = 8
	// keptChunks bounds the column chunks whose descriptions stay in memory. Other footers are read again.
	keptChunks = 20_000
)

func open(ctx context.Context, files *storage.FS, patterns []string) (*table, error) {
	input, err := source.Files(ctx, files, formatName, patterns...)
	if err != nil {
		return nil, err
	} else if len(input.Splits) == 0 {
		return nil, fmt.Errorf("%s holds no Parquet files", storage.Display(patterns[0]))
	}
	t := &table{fs: files, input: input}
	copies := spool{dir: files.TempDir}
	if err := t.load(ctx, &copies); err != nil {
		copies.close()
		return nil, err
	}
	t.all = t.selectAll()
	t.input = t.all.input
	return t, nil
}

// load reads the footers, a few at a time, and merges their schemas.
func (t *table) load(ctx context.Context, copies *spool) (err error) {
	for _, split := range t.input.Splits {
		f := &inputFile{File: split.File}
		if !f.Seekable() {
			if f.spooled, err = copies.add(func(w io.Writer) error { return t.stream(ctx, f, w) }); err != nil {
				return err
			}
			f.verified = true
		}
		t.files = append(t.files, f)
	}
	var first *description
	var root *node
	kept := 0
	for from := 0; from < len(t.files); from += footersAtOnce {
		batch := t.files[from:min(from+footersAtOnce, len(t.files))]
		var readers errgroup.Group
		for _, f := range batch {
			readers.Go(func() error { return t.describe(ctx, f) })
		}
		if err := readers.Wait(); err != nil {
			return err
		}
		for _, f := range batch {
			d := f.description
			if first == nil {
				first, root = d, d.root.clone()
			}
			twins, err := match(root, d.root, t.files[0].Name(), f.Name())
			if err != nil {
				return err
			}
			for field, twin := range twins {
				if !twin.required() {
					field.allowNull()
				}
			}
			f.groups = d.groups
			// A description also pins its footer, and its schema costs as much as several row groups.
			if kept += 100 + len(d.leaves)*(10+len(d.groups)); kept > keptChunks && d != first {
				f.description = nil
			}
		}
	}
	t.schema, err = newSchema(root, first.metadata)
	return err
}

// stream copies a file's contents to w, which verifies its checksum and uses nothing up.
func (t *table) stream(ctx context.Context, f *inputFile, w io.Writer) error {
	r, err := t.fs.Peek(ctx, f.File)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(w, r)
	return err
}

type unclosed struct{ io.ReaderAt }

func (unclosed) Close() error { return nil }

func (t *table) openAt(ctx context.Context, f *inputFile) (r storage.RandomReader, size int64, err error) {
	if f.spooled != nil {
		return unclosed{f.spooled}, f.spooled.Size(), nil
	}
	r, err = t.fs.OpenAt(ctx, f.File)
	return r, f.Size, err
}

func (t *table) describe(ctx context.Context, f *inputFile) error {
	r, size, err := t.openAt(ctx, f)
	if err != nil {
		return err
	}
	f.description, err = readDescription(r, size)
	if changed := r.Close(); changed != nil {
		return changed
	}
	return inFile(f.Name(), err)
}

// inFile says where an error was met, unless it says so itself.
func inFile(where string, err error) error {
	if err == nil || errors.As(err, new(readFailure)) {
		return err
	}
	return fmt.Errorf("%s: %w", where, err)
}

// locate verifies a file, and returns the chunks of one of its row groups and the table's leaves among them.
func (t *table) locate(ctx context.Context, f *inputFile, group int) ([]chunk, []storedColumn, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.Checksum != "" && !f.verified {
		if err := t.stream(ctx, f, io.Discard); err != nil {
			return nil, nil, err
		}
		f.verified = true
	}
	if len(f.groups) == 0 {
		return nil, nil, nil
	}
	if f.description == nil {
		if err := t.describe(ctx, f); err != nil {
			return nil, nil, err
		}
	}
	d := f.description
	if len(d.groups) != len(f.groups) || d.groups[group] != f.groups[group] {
		return nil, nil, fmt.Errorf("%s has %w while it was read", f.Name(), storage.ErrChanged)
	}
	if err := t.findColumns(f); err != nil {
		return nil, nil, err
	}
	columns := f.columns
	if group == len(f.groups)-1 && f != t.files[0] {
		f.description, f.columns = nil, nil
	}
	return d.chunks[group], columns, nil
}

// findColumns sets f.columns from its description. The caller holds its mutex.
func (t *table) findColumns(f *inputFile) error {
	if f.columns != nil {
		return nil
	}
	d := f.description
	twins, err := match(t.root, d.root, t.files[0].Name(), f.Name())
	if err != nil {
		return err
	}
	indexes := make(map[*node]int, len(d.leaves))
	for i := range d.leaves {
		indexes[d.leaves[i].node()] = i
	}
	for i := range t.leaves {
		index := indexes[twins[t.leaves[i].node()]]
		f.columns = append(f.columns, storedColumn{index, levelMap(&d.leaves[index], &t.leaves[i])})
	}
	return nil
}

func (t *table) Inspect(context.Context, *storage.FS) (source.Input, error) { return t.input, nil }

func (t *table) Where(place format.Place) string {
	if place.Line() == 0 || place.FileIndex() >= len(t.files) {
		return t.input.Name
	}
	return fmt.Sprintf("%s, row %d", t.files[place.FileIndex()].Name(), place.Line())
}

func (t *table) Head(ctx context.Context, yield func(batch []format.Row) bool) error {
	return t.all.Head(ctx, yield)
}

func (s *selection) Head(ctx context.Context, yield func(batch []format.Row) bool) error {
	started, err := s.Scan(ctx, s.input.Splits, source.Options{Lend: true, MaxRecord: textscan.LongestRow(s.table.fs.Memory)})
	if err != nil {
		return err
	}
	enough := errors.New("enough")
	for r := started.NewReader(); err == nil; {
		if _, err = r.Claim(); err == nil {
			err = r.Read(func(batch []format.Row) error {
				if !yield(batch) {
					return enough
				}
				return nil
			})
		} else if errors.Is(err, io.EOF) {
			err = enough
		}
	}
	if errors.Is(err, enough) {
		return started.Close()
	}
	return errors.Join(err, started.Close())
}
