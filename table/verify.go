package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// A Check says what to verify: a folder of parts, or the order of one file.
type Check struct {
	// Input has one path. For a folder, the manifest says all the rest.
	Input Input
	// Keys, Reverse and Unique describe a file's order, as the Sort that would have written it.
	Keys            []format.KeySpec
	Reverse, Unique bool

	Threads int   // how many parts are read at once; 0 is GOMAXPROCS
	Memory  int64 // as in cleave.Memory
}

// A Verdict describes what passed a check.
type Verdict struct {
	Rows  int64
	Parts int // 0 for a file
	// Key is that by which the rows were found in order. It is empty if a folder has none, or one that
	// only the program that wrote it can compute.
	Key string
	// Sorted is false where the parts are ranges of the key, but in input order inside.
	Sorted bool
	Notes  []string
}

// Verify checks a folder against its manifest, or the order of one file. Its error names the first fault.
//
// In a folder it checks for missing, extra and resized parts, and then each part in turn: its order, checksum,
// count of rows, first and last keys, and place after the part before it.
func Verify(ctx context.Context, files *storage.FS, check Check) (Verdict, error) {
	defer files.Release()
	if len(check.Input.Paths) > 1 {
		return Verdict{}, UsageError("verify takes one folder or file")
	}
	if len(check.Input.Paths) == 1 {
		if folder, err := files.IsFolder(ctx, check.Input.Paths[0]); err != nil {
			return Verdict{}, err
		} else if folder {
			return check.folder(ctx, files)
		}
	}
	in, err := check.Input.list(ctx, files)
	if err != nil {
		return Verdict{}, err
	} else if len(in.files) != 1 {
		return Verdict{}, usagef("verify takes one folder or file, and %s names %d files", in.name(), len(in.files))
	}
	if in.Format == Lines && len(check.Keys) == 0 {
		s := check.newSurvey(files, true)
		lines := surveyor[string]{s, textscan.Lines(in.Paths...), new(lineEncoding(check.Reverse)), whereLine}
		return lines.file(ctx, Verdict{Key: describe([]shards.KeyField{{Name: "*", Descending: check.Reverse}})})
	}
	rows, key, err := openKeyed(ctx, files, in, keyOptions{specs: check.Keys, reverse: check.Reverse})
	if err != nil {
		return Verdict{}, err
	}
	table := surveyor[format.Row]{check.newSurvey(files, true), rows, new(key.Encoding()), whereRow(rows)}
	return table.file(ctx, Verdict{Key: describe(key.Fields()), Notes: key.Notes()})
}

func (c Check) newSurvey(files *storage.FS, sorted bool) survey {
	const leastPerThread = 24 << 20
	memory := cmp.Or(c.Memory, cleave.DefaultMemory())
	threads := min(int64(cmp.Or(c.Threads, runtime.GOMAXPROCS(0))), max(memory/leastPerThread, 1))
	each := memory / 2 / threads
	return survey{sorted: sorted, unique: c.Unique, threads: int(threads), options: source.Options{
		Files: files, Threads: 1, Memory: each, PieceBytes: int(min(each/16, 256<<10)),
		MaxRecord: textscan.LongestRow(memory), Separate: true, Lend: true,
	}}
}

func (s surveyor[T]) file(ctx context.Context, verdict Verdict) (Verdict, error) {
	input, err := s.source.Inspect(ctx, s.options.Files)
	if err != nil {
		return Verdict{}, err
	}
	found, err := s.read(ctx, input.Splits)
	verdict.Rows, verdict.Sorted = found.rows, true
	return verdict, err
}

func (c Check) folder(ctx context.Context, files *storage.FS) (Verdict, error) {
	in := c.Input
	if len(c.Keys) > 0 || c.Reverse || c.Unique || in.Format != "" || in.Delimiter != 0 || in.Header != 0 || in.Skip != 0 {
		return Verdict{}, UsageError("a folder is checked against its manifest; flags for keys and formats are for one file")
	}
	manifest, parts, err := openFolder(ctx, files, in.Paths[0])
	if err != nil {
		return Verdict{}, err
	}
	s := c.newSurvey(files, manifest.Sorted)
	faults := make([]error, len(parts))
	// Parts are taken in order, so all before a faulty one are checked, and the first fault is found.
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(s.threads, len(parts)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(parts); i = int(next.Add(1)) - 1 {
				if faults[i] = s.part(ctx, manifest, manifest.Parts[i], parts[i]); faults[i] != nil {
					next.Store(int64(len(parts)))
				}
			}
		})
	}
	workers.Wait()

	verdict := Verdict{Parts: len(parts)}
	if keyedByLine(manifest) || keyedByColumns(manifest) {
		verdict.Key, verdict.Sorted = describe(manifest.Keys), manifest.Sorted
	}
	sequence := sequence{manifest: manifest}
	for i, part := range manifest.Parts {
		if faults[i] != nil {
			return Verdict{}, faults[i]
		} else if err := sequence.add(part); err != nil {
			return Verdict{}, fmt.Errorf("%s %w", parts[i].Name(), err)
		}
		verdict.Rows += part.Rows
	}
	return verdict, nil
}

// part checks one part against its entry in the manifest.
func (s survey) part(ctx context.Context, manifest *shards.Manifest, entry shards.Part, file storage.File) error {
	switch {
	case Format(manifest.Format) == Lines:
		lines := surveyor[string]{s, textscan.Lines(file.Path), nil, whereLine}
		if keyedByLine(manifest) {
			lines.encoding = new(lineEncoding(manifest.Keys[0].Descending))
		}
		return lines.part(ctx, entry, file)
	case !holdsTable(manifest):
		return checkSum(ctx, s.options.Files, file)
	}
	rows, err := openParts(ctx, s.options.Files, manifest, []storage.File{file})
	if err != nil {
		return err
	}
	table := surveyor[format.Row]{s, rows, nil, whereRow(rows)}
	if columnKeys(manifest) {
		key, err := format.KeyOf(rows, manifest.Keys)
		if err != nil {
			return err
		}
		table.encoding = new(key.Encoding())
	}
	return table.part(ctx, entry, file)
}

func (s surveyor[T]) part(ctx context.Context, entry shards.Part, file storage.File) error {
	input, err := s.source.Inspect(ctx, s.options.Files)
	if err != nil {
		return err
	}
	found, err := s.read(ctx, input.Splits)
	if err != nil {
		return err
	}
	if err := checkSum(ctx, s.options.Files, file); err != nil {
		return err
	}
	if found.rows != entry.Rows {
		return fmt.Errorf("%s has %d rows, and the manifest says %d", file.Name(), found.rows, entry.Rows)
	} else if s.encoding == nil || found.rows == 0 && entry.First == nil {
		return nil
	} else if found.rows == 0 || entry.First == nil {
		return fmt.Errorf("%s has %d rows, and the manifest's keys for it say otherwise", file.Name(), found.rows)
	}
	for _, end := range []struct {
		name      string
		has, says []byte
	}{{"first", found.least, entry.First.Bytes}, {"last", found.greatest, entry.Last.Bytes}} {
		if !bytes.Equal(end.has, end.says) {
			return fmt.Errorf("the %s key of %s is %s, and the manifest says %s", end.name, file.Name(), s.show(string(end.has)), s.show(string(end.says)))
		}
	}
	return nil
}

// A sequence checks that the parts of a manifest follow each other.
type sequence struct {
	manifest *shards.Manifest
	previous *shards.Part // the latest that has keys
	bound    *shards.Key  // the latest that takes in any key
}

func (s *sequence) add(part shards.Part) error {
	if len(s.manifest.Keys) == 0 {
		return nil
	}
	takesIn := func(bound *shards.Key, key *shards.Key) bool {
		return bound.Bytes != nil && interval{to: after(s.manifest, bound.Bytes)}.holds(key.Bytes)
	}
	if part.First != nil {
		order := -1
		if s.previous != nil {
			order = bytes.Compare(s.previous.Last.Bytes, part.First.Bytes)
		}
		switch {
		case order > 0:
			return fmt.Errorf("is out of order: it starts at %s, and %s before it ends at %s",
				showValues(part.First.Values), s.previous.Name, showValues(s.previous.Last.Values))
		case order == 0 && !s.manifest.KeysSpanParts:
			return fmt.Errorf("shares the key %s with %s, and the manifest says that no key spans parts", showValues(part.First.Values), s.previous.Name)
		case s.bound != nil && takesIn(s.bound, part.First), part.Bound != nil && !takesIn(part.Bound, part.Last):
			return fmt.Errorf("holds keys from %s to %s, which is outside its bounds", showValues(part.First.Values), showValues(part.Last.Values))
		}
		s.previous = &part
	}
	if part.Bound != nil && part.Bound.Bytes != nil {
		s.bound = part.Bound
	}
	return nil
}
