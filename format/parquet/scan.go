package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/source"
)

// A row group of ordinary size is one piece, so threads share nothing. A larger one is cut into pieces of
// rows, which pass through its leaves one behind the other: while one piece decodes the third leaf, the next
// decodes the second. Making rows of the decoded vectors needs no turn.

const (
	batchBytes   = 256 << 10 // of rows that are made at once, so that they stay in the cache
	maxRowBytes  = 1 << 30
	wholeGroup   = 64 // a row group is one piece up to this many times Options.PieceBytes
	sharedPieces = 8  // and otherwise has pieces of this many times that
)

type scan struct {
	*table
	selected *selection
	ctx      context.Context
	options  source.Options

	splits  []source.Split // still to claim; the first loses its row groups one by one
	current *groupReader

	mutex  sync.Mutex
	active map[*groupReader]bool
	spare  [][]chunkReader
}

func (t *table) Scan(ctx context.Context, splits []source.Split, options source.Options) (source.Scan[format.Row], error) {
	return t.all.Scan(ctx, splits, options)
}

func (s *selection) Scan(ctx context.Context, splits []source.Split, options source.Options) (source.Scan[format.Row], error) {
	options.Threads = max(options.Threads, 1)
	options.Memory = cmp.Or(options.Memory, 32<<20)
	options.PieceBytes = cmp.Or(options.PieceBytes, 1<<20)
	options.MaxRecord = min(cmp.Or(options.MaxRecord, maxRowBytes), maxRowBytes)
	t := s.table
	started := &scan{table: t, selected: s, ctx: ctx, options: options, active: map[*groupReader]bool{}}
	for _, split := range splits {
		if split.FileIndex < 0 || split.FileIndex >= len(t.files) {
			return nil, fmt.Errorf("%s is not one of the inputs", split.File.Name())
		}
		f := t.files[split.FileIndex]
		if split.Length < 0 {
			split.Length = int64(len(f.groups)) - split.Offset
		}
		if split.File != f.File || split.Offset < 0 || split.Length < 0 || split.Offset+split.Length > int64(len(f.groups)) {
			return nil, fmt.Errorf("%s has changed since the job was planned", split.File.Name())
		}
		started.splits = append(started.splits, split)
	}
	return started, nil
}

func (s *scan) NewReader() source.Reader[format.Row] {
	return &reader{scan: s, vectors: make([]vector, len(s.selected.leaves))}
}

func (s *scan) Close() error {
	var errs []error
	for g := range s.active {
		errs = append(errs, g.close())
	}
	s.active, s.spare = nil, nil
	return errors.Join(errs...)
}

func (s *scan) nextGroup() *groupReader {
	split := &s.splits[0]
	g := &groupReader{scan: s, fileIndex: split.FileIndex, index: int(split.Offset), rowsBefore: split.Line}
	if split.Length > 0 {
		g.rowGroup = s.selected.groups[split.FileIndex][split.Offset]
	}
	split.Offset, split.Length, split.Line = split.Offset+1, split.Length-1, split.Line+g.rows
	if split.Length <= 0 {
		s.splits = s.splits[1:]
	}
	g.plan()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.active[g] = true
	return g
}

type reader struct {
	*scan
	group    *groupReader
	from, to int64 // the claimed rows of the group

	vectors     []vector
	scratch     []byte
	sizes, ends []int
	out         []byte
	batch       []format.Row
}

func (r *reader) Claim() (source.Piece, error) {
	if r.current == nil || r.current.claimed == r.current.rows {
		if len(r.splits) == 0 {
			return source.Piece{}, io.EOF
		}
		r.current = r.nextGroup()
	}
	g := r.current
	r.group, r.from, r.to = g, g.claimed, min(g.claimed+g.pieceRows, g.rows)
	g.claimed = r.to
	storedBefore := func(row int64) int64 { return int64(float64(row) / float64(max(g.rows, 1)) * float64(g.stored)) }
	return source.Piece{
		FileIndex: g.fileIndex, Bytes: storedBefore(r.to) - storedBefore(r.from),
		FirstRow: r.selected.firstRows[g.fileIndex] + g.rowsBefore + r.from,
	}, nil
}

func (r *reader) Read(emit func(batch []format.Row) error) error {
	g := r.group
	if g.opened.Do(func() { g.openErr = g.open() }); g.openErr != nil {
		return g.openErr
	}
	for from := r.from; from < r.to; from += g.vectorRows {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		rows := int(min(g.vectorRows, r.to-from))
		if err := g.take(r.vectors, from, rows, &r.scratch); err != nil {
			return err
		} else if err := r.emitRows(g.place(from), rows, emit); err != nil {
			return err
		}
	}
	return g.finish(r.to - r.from)
}

// emitRows turns the vectors into rows.
func (r *reader) emitRows(place format.Place, rows int, emit func(batch []format.Row) error) error {
	r.sizes, _ = extend(r.sizes[:0], rows)
	clear(r.sizes)
	each := 0
	for i := range r.vectors {
		each += r.vectors[i].measure(&r.selected.leaves[i], r.sizes)
	}
	for sizes := r.sizes; len(sizes) > 0; {
		ends, total := r.ends[:0], 0
		for _, size := range sizes[:min(len(sizes), source.BatchSize)] {
			if size+each > r.options.MaxRecord {
				return r.longRow(place + format.Place(len(ends)))
			}
			ends = append(ends, total)
			if total += size + each + stride; total >= batchBytes {
				break
			}
		}
		if r.options.Lend {
			r.out = resize(r.out, total)
		} else {
			r.out = make([]byte, total)
		}
		for i := range r.vectors {
			r.vectors[i].scatter(&r.selected.leaves[i], r.out, ends)
		}
		r.batch, _ = extend(r.batch[:0], len(ends))
		out := view.String(r.out)
		for i, end := range ends {
			r.batch[i] = format.Row{Place: place + format.Place(i), Data: out[end-each-sizes[i] : end]}
		}
		if err := emit(r.batch); err != nil {
			return err
		}
		r.ends, sizes, place = ends, sizes[len(ends):], place+format.Place(len(ends))
	}
	return nil
}

func (s *scan) longRow(place format.Place) error {
	return fmt.Errorf("%s: %w: the limit is %d bytes; a larger memory limit allows more", s.Where(place), errLongRow, s.options.MaxRecord)
}
