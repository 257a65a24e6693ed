package textscan

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

const (
	defaultPieceBytes = 512 << 10
	// Each range of a remote file is a request, so it is made larger than a piece.
	remotePieceBytes = 8 << 20
	// Opening a file costs about as much as reading this many bytes of it.
	localOpenCost, remoteOpenCost = 8 << 10, 256 << 10
	// A compressed file of up to this size may be one thread's alone.
	largestPrivateFile = 64 << 20
	// longestPeek limits the first rows, whatever the memory limit.
	longestPeek = 64 << 20
)

// LongestRow returns the longest row that a job's memory limit allows. A limit of 0 is an unknown one.
func LongestRow(memory int64) int {
	const least, most = 4 << 20, 512 << 20
	if memory <= 0 {
		return most
	}
	return int(min(max(memory/16, least), most))
}

type scan[T any] struct {
	ctx     context.Context
	text    *Text[T]
	options source.Options
	open    func(context.Context, storage.File) (io.ReadCloser, error)
	advice  string // on a row that is too long

	// Only Claim uses these.
	splits     []source.Split // not yet begun
	shared     *file          // is being cut into pieces
	head       []byte         // of the shared file
	compressed int            // how many files of the scan are
	err        error
}

func (t *Text[T]) newScan(ctx context.Context, splits []source.Split, options source.Options) *scan[T] {
	options.MaxRecord = cmp.Or(options.MaxRecord, math.MaxInt)
	// No row inside a chunk can then be too long, so only those that span chunks need measuring.
	options.PieceBytes = min(cmp.Or(options.PieceBytes, defaultPieceBytes), options.MaxRecord)
	s := &scan[T]{ctx: ctx, text: t, options: options, splits: splits, open: options.Files.Open, advice: "a larger memory limit allows more"}
	for _, split := range splits {
		if split.File.Compression != storage.None {
			s.compressed++
		}
	}
	return s
}

// Scan implements [source.Source]. It keeps about one file open for each reader.
func (t *Text[T]) Scan(ctx context.Context, splits []source.Split, options source.Options) (source.Scan[T], error) {
	return t.newScan(ctx, splits, options), nil
}

// Head calls yield with the records of whole files from the start, in order, until it returns false.
// The records are lent. It consumes nothing, even of a pipe.
func (t *Text[T]) Head(ctx context.Context, files *storage.FS, splits []source.Split, yield func(batch []T) bool) error {
	errEnough := errors.New("enough")
	r := t.newPeek(ctx, files).newReader()
	r.batch.emit = func(batch []T) error {
		if !yield(batch) {
			return errEnough
		}
		return nil
	}
	if err := r.readFiles(splits); !errors.Is(err, errEnough) {
		return err
	}
	return nil
}

// Examine returns the layout that Begin gives a whole file. It consumes nothing, even of a pipe.
func (t *Text[T]) Examine(ctx context.Context, files *storage.FS, split source.Split) (Layout, error) {
	f, err := t.newPeek(ctx, files).openStream(split, new([]byte))
	if err != nil {
		return Layout{}, err
	}
	return f.layout, f.release()
}

func (t *Text[T]) newPeek(ctx context.Context, files *storage.FS) *scan[T] {
	longest := min(LongestRow(files.Memory), longestPeek)
	s := t.newScan(ctx, nil, source.Options{Files: files, PieceBytes: HeadBytes, MaxRecord: longest, Lend: true})
	if s.open = files.Peek; longest == longestPeek {
		s.advice = "the first rows, which tell the columns' types, may be no longer"
	}
	return s
}

func (s *scan[T]) NewReader() source.Reader[T] { return s.newReader() }

func (s *scan[T]) newReader() *reader[T] {
	return &reader[T]{scan: s, decode: s.text.NewDecoder(), after: make(chan carry, 1)}
}

func (s *scan[T]) Close() error {
	f := s.shared
	if s.shared = nil; f == nil {
		return nil
	}
	return f.release()
}

// isPrivate reports whether one reader is to open and read all of a split.
func (s *scan[T]) isPrivate(split source.Split) bool {
	f := split.File
	switch {
	case f.Once() || !isWhole(split):
		return false
	case f.Compression != storage.None && s.compressed >= max(s.options.Threads, 2):
		return f.Size <= largestPrivateFile
	}
	return f.Size <= int64(s.options.PieceBytes) && (f.Compression == storage.None || s.compressed > 1)
}

// takePrivate returns the next splits that make up a piece of whole files, if any do.
func (s *scan[T]) takePrivate() (taken []source.Split, stored int64) {
	var count int
	for cost := int64(0); count < len(s.splits) && cost < int64(s.options.PieceBytes) && s.isPrivate(s.splits[count]); {
		f := s.splits[count].File
		stored += f.Size
		if cost += f.Size + localOpenCost; f.Remote() {
			cost += remoteOpenCost
		}
		if count++; s.options.Separate {
			break
		}
	}
	taken, s.splits = s.splits[:count], s.splits[count:]
	return taken, stored
}

// cutShared returns the next chunk of the file that all readers share, which it opens if need be.
func (s *scan[T]) cutShared(buffer []byte, after chan carry) (c chunk, err error) {
	if s.shared == nil {
		split := s.splits[0]
		s.splits, err = s.splits[1:], errStreamOnly
		if hasRanges(split.File) || !isWhole(split) {
			s.shared, err = s.openRanges(split, &s.head)
		}
		if errors.Is(err, errStreamOnly) && isWhole(split) {
			s.shared, err = s.openStream(split, &s.head)
		}
		if err != nil {
			return c, err
		}
	}
	size := s.options.PieceBytes
	if s.shared.random != nil && s.shared.split.File.Remote() {
		size = max(size, min(int(min(remotePieceBytes, s.options.Memory/2)), s.options.MaxRecord))
	}
	if c, err = s.shared.cut(size, buffer, after); err == nil && c.last {
		err = s.Close()
	}
	return c, err
}

type reader[T any] struct {
	scan           *scan[T]
	decode         Decoder[T]
	batch          Batch[T]
	buffer, joined []byte // kept only if records are lent
	head           []byte

	// The claimed piece is whole files, or else a chunk.
	files []source.Split
	chunk chunk
	// after is for the next chunk. A claim must not allocate, since that can stall all readers for the collector.
	after chan carry
}

func (r *reader[T]) Claim() (source.Piece, error) {
	s := r.scan
	if s.err == nil && s.shared == nil {
		var stored int64
		if r.files, stored = s.takePrivate(); len(r.files) > 0 {
			return source.Piece{FileIndex: r.files[0].FileIndex, Bytes: stored}, nil
		} else if len(s.splits) == 0 {
			s.err = io.EOF
		}
	}
	if s.err == nil {
		r.chunk, s.err = s.cutShared(r.buffer, r.after)
	}
	if s.err != nil {
		return source.Piece{}, s.err
	}
	r.files = nil
	return source.Piece{FileIndex: r.chunk.file.split.FileIndex, Bytes: r.chunk.progress}, nil
}

func (r *reader[T]) Read(emit func(batch []T) error) error {
	r.batch.emit = emit
	defer r.batch.forget()
	if len(r.files) > 0 {
		return r.readFiles(r.files)
	}
	c := r.chunk
	r.chunk, r.after = chunk{}, make(chan carry, 1)
	return r.readChunk(&c)
}

func (r *reader[T]) readFiles(splits []source.Split) error {
	for _, split := range splits {
		if err := r.readFile(split); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader[T]) readFile(split source.Split) error {
	f, err := r.scan.openStream(split, &r.head)
	if err != nil {
		return err
	}
	defer f.closer.Close() // a stream reports a change at its end, not here
	for err == nil && !f.done {
		var c chunk
		if c, err = f.cut(r.scan.options.PieceBytes, r.buffer, make(chan carry, 1)); err == nil {
			err = r.readChunk(&c)
		}
	}
	return err
}

func (r *reader[T]) readChunk(c *chunk) error {
	if err := c.load(r.buffer); err != nil {
		c.after <- carry{err: err}
		return err
	}
	if r.scan.options.Lend {
		r.buffer = c.body
	}
	first, others, err := r.scan.frame(c, &r.joined)
	if !r.scan.options.Lend || cap(r.joined) > 4*r.scan.options.PieceBytes {
		r.joined = nil
	}
	for _, block := range [...]Block{first, others} {
		if err == nil && block.Text != "" {
			err = r.decode(block, &r.batch)
		}
	}
	if err != nil {
		return err
	}
	return r.batch.flush()
}
