package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

const (
	localAhead       = 32 << 10
	leastRemoteAhead = 1 << 20
	mostRemoteAhead  = 8 << 20
	leastSmallPage   = 2 << 10
)

// A groupReader decodes one row group, for one piece or for several in turn.
type groupReader struct {
	rowGroup
	scan             *scan
	fileIndex, index int
	rowsBefore       int64

	pieceRows, vectorRows int64
	memory                int64
	claimed               int64

	opened   sync.Once
	openErr  error
	file     storage.RandomReader
	download spool
	budget   *pageBudget // nil if all the pages fit
	chunks   []chunkReader
	unwatch  func() bool

	mutex    sync.Mutex
	turn     sync.Cond
	taken    []int64 // the rows that each leaf has yielded
	finished int64
	err      error
}

func (g *groupReader) shared() bool { return g.pieceRows < g.rows }

func (g *groupReader) place(row int64) format.Place {
	return format.PlaceOf(g.fileIndex, g.rowsBefore+row+1)
}

// plan decides on pieces. Those of a shared group pool their readers' memory, but leave half of it to the
// next group, which starts before this one ends.
func (g *groupReader) plan() {
	options := &g.scan.options
	rowBytes := g.bytes/max(g.rows, 1) + 1
	g.memory, g.pieceRows = options.Memory, g.rows
	g.vectorRows = max(min(source.BatchSize, min(2*batchBytes, options.Memory/8)/rowBytes), 1)
	if g.bytes > wholeGroup*int64(options.PieceBytes) || g.pages > options.Memory {
		g.pieceRows = max(min(sharedPieces*int64(options.PieceBytes), options.Memory/16)/(rowBytes+8), 1)
		g.vectorRows = g.pieceRows
		g.memory *= max(min(int64(options.Threads), g.rows/g.pieceRows)/2, 1)
	}
}

func (g *groupReader) open() error {
	s, f := g.scan, g.scan.files[g.fileIndex]
	chunks, columns, err := s.locate(s.ctx, f, g.index)
	if err != nil || g.rows == 0 {
		return err
	}
	if g.file, _, err = s.openAt(s.ctx, f); err != nil {
		return err
	}
	picked := s.selected.picked
	share := g.memory / 8 / int64(len(picked))
	file, origin, ahead := io.ReaderAt(g.file), int64(0), max(min(share, localAhead), leastSmallPage)
	if f.Remote() && f.spooled == nil {
		sparse := g.end-g.start-g.stored > int64(len(picked))*leastRemoteAhead // a request for each leaf pays
		if (sparse || g.end-g.start > g.memory/4) && 2*share >= leastRemoteAhead {
			ahead = min(2*share, mostRemoteAhead)
		} else if file, err = g.fetchWhole(); err != nil {
			return err
		} else {
			origin = g.start
		}
	}
	if forPages := g.memory * 5 / 8; g.pages > min(forPages, int64(s.wholePage())) {
		g.budget = &pageBudget{smallPage: int(max(min(share, batchBytes), leastSmallPage)), spool: spool{dir: s.fs.TempDir}}
		g.budget.free.Store(forPages)
	}
	g.chunks = s.spareChunks(g.budget == nil)
	for i, leaf := range picked {
		column := columns[leaf]
		c, stored := &g.chunks[i], &chunks[column.index]
		buffers, start := c.chunkBuffers, stored.start-origin
		buffers.dictionary, buffers.words = buffers.dictionary[:0], buffers.words[:0]
		*c = chunkReader{
			chunkBuffers: buffers, leaf: &s.leaves[leaf], levels: column.levels, codec: stored.Codec, unloaded: stored.Entries, budget: g.budget,
			wholePage: s.wholePage(), in: window{file: file, next: start, end: start + stored.Compressed, ahead: int(ahead), buffer: c.in.buffer},
		}
	}
	if g.shared() {
		g.turn.L, g.taken = &g.mutex, make([]int64, len(g.chunks))
		g.unwatch = context.AfterFunc(s.ctx, func() { _ = g.fail(s.ctx.Err()) })
	}
	return nil
}

// fetchWhole gets a remote row group in few requests: into memory if it is small, else into a temporary file.
func (g *groupReader) fetchWhole() (io.ReaderAt, error) {
	size := g.end - g.start
	if size <= g.memory/4 {
		data := make([]byte, size)
		_, err := g.file.ReadAt(data, g.start)
		return bytes.NewReader(data), err
	}
	g.download.dir = g.scan.fs.TempDir
	return g.download.add(func(w io.Writer) error {
		buffer := make([]byte, min(max(g.memory/4, leastRemoteAhead), mostRemoteAhead))
		// Hiding w's ReadFrom makes the copy use this buffer, whose size is that of a request.
		_, err := io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(g.file, g.start, size), buffer)
		return err
	})
}

// spareChunks returns a reader for each leaf, with an earlier group's buffers if reuse is set.
func (s *scan) spareChunks(reuse bool) []chunkReader {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if last := len(s.spare) - 1; last >= 0 {
		chunks := s.spare[last]
		if s.spare[last], s.spare = nil, s.spare[:last]; reuse {
			return chunks
		}
	}
	return make([]chunkReader, len(s.selected.leaves))
}

// take decodes some rows of every leaf, once the rows before them have been taken.
func (g *groupReader) take(vectors []vector, from int64, rows int, scratch *[]byte) error {
	to := from + int64(rows)
	for i := range g.chunks {
		if err := g.await(i, from); err != nil {
			return err
		}
		c := &g.chunks[i]
		err := c.takeRows(&vectors[i], rows, g.scan.options.MaxRecord/2, g.shared(), scratch)
		if err == nil && to == g.rows && (c.left > 0 || c.unloaded > 0) {
			err = errors.New("it holds more rows than its row group")
		}
		if errors.Is(err, errLongRow) {
			return g.fail(g.scan.longRow(g.place(from + int64(bytes.Count(vectors[i].reps, []byte{0})) - 1)))
		} else if err != nil {
			return g.fail(inFile(fmt.Sprintf("%s, column %q, near row %d", g.scan.files[g.fileIndex].Name(), c.leaf.name(), g.place(from).Line()), err))
		}
		g.pass(i, to)
	}
	return nil
}

func (g *groupReader) await(leaf int, row int64) error {
	if !g.shared() {
		return nil
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for g.taken[leaf] != row && g.err == nil {
		g.turn.Wait()
	}
	return g.err
}

func (g *groupReader) pass(leaf int, row int64) {
	if g.shared() {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.taken[leaf] = row
		g.turn.Broadcast()
	}
}

// fail stops the pieces that wait for their turn.
func (g *groupReader) fail(err error) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.err == nil {
		g.err = err
	}
	g.turn.Broadcast()
	return err
}

// finish counts a piece's rows, and closes the group after its last ones.
func (g *groupReader) finish(rows int64) error {
	s := g.scan
	s.mutex.Lock()
	g.finished += rows
	last := g.finished == g.rows
	if last {
		delete(s.active, g)
		if g.budget == nil && g.chunks != nil {
			s.spare = append(s.spare, g.chunks)
		}
	}
	s.mutex.Unlock()
	if !last {
		return nil
	}
	return g.close()
}

func (g *groupReader) close() error {
	if g.unwatch != nil {
		g.unwatch()
	}
	if g.budget != nil {
		g.budget.spool.close()
	}
	g.download.close()
	g.chunks, g.budget = nil, nil
	if g.file == nil {
		return nil
	}
	return g.file.Close()
}
