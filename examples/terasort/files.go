package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// recordFormat writes records back to back.
var recordFormat = cleave.Format[record]{
	Name:      "terasort",
	Extension: ".bin",
	Borrows:   true,
	Size:      func(*record) int64 { return recordSize },
	NewEncoder: func() func([]byte, []record) ([]byte, error) {
		return func(dst []byte, batch []record) ([]byte, error) {
			for _, r := range batch {
				dst = append(dst, r...)
			}
			return dst, nil
		}
	},
}

// recordFiles is the source of the records in a file, folder or glob.
type recordFiles struct{ pattern string }

// Inspect makes a split of each file, whose Offset and Length are in bytes.
func (s recordFiles) Inspect(ctx context.Context, files *storage.FS) (source.Input, error) {
	found, err := files.Expand(ctx, s.pattern)
	if err != nil {
		return source.Input{}, err
	}
	input := source.Input{Name: storage.Display(s.pattern)}
	for i, file := range found {
		if !file.Seekable() {
			return source.Input{}, fmt.Errorf("%s is a pipe or is compressed; give a plain file", file.Name())
		}
		if file.Size%recordSize != 0 {
			return source.Input{}, fmt.Errorf("%s has %d bytes, which are not whole records of %d", file.Name(), file.Size, recordSize)
		}
		input.Splits = append(input.Splits, source.Split{File: file, FileIndex: i, Length: file.Size, Bytes: file.Size})
		input.Bytes += file.Size
	}
	input.Rows = input.Bytes / recordSize
	return input, nil
}

func (recordFiles) Scan(ctx context.Context, splits []source.Split, options source.Options) (source.Scan[record], error) {
	return &scan{ctx: ctx, options: options, splits: splits}, nil
}

// A scan hands out pieces of its splits in order. Claims never overlap, so it needs no lock.
type scan struct {
	ctx     context.Context
	options source.Options
	splits  []source.Split
	claimed int64 // bytes of the first split
}

func (s *scan) NewReader() source.Reader[record] { return &reader{scan: s} }

func (s *scan) Close() error { return nil }

// A reader reads pieces on one thread.
type reader struct {
	scan   *scan
	file   storage.File
	offset int64
	length int64
	buffer []byte
	batch  []record
}

func (r *reader) Claim() (source.Piece, error) {
	s := r.scan
	if len(s.splits) == 0 {
		return source.Piece{}, io.EOF
	}
	split := s.splits[0]
	pieceBytes := int64(s.options.PieceBytes/recordSize+1) * recordSize
	r.file, r.offset, r.length = split.File, split.Offset+s.claimed, min(pieceBytes, split.Length-s.claimed)
	if s.claimed += r.length; s.claimed == split.Length {
		s.splits, s.claimed = s.splits[1:], 0
	}
	return source.Piece{FileIndex: split.FileIndex, Bytes: r.length}, nil
}

func (r *reader) Read(emit func([]record) error) error {
	block, err := r.readBlock()
	for err == nil && block != "" {
		r.batch = r.batch[:0]
		for ; block != "" && len(r.batch) < source.BatchSize; block = block[recordSize:] {
			r.batch = append(r.batch, record(block[:recordSize]))
		}
		err = emit(r.batch)
	}
	return err
}

func (r *reader) readBlock() (string, error) {
	if r.length == 0 {
		return "", nil
	}
	file, err := r.scan.options.Files.OpenAt(r.scan.ctx, r.file)
	if err != nil {
		return "", err
	}
	if int64(cap(r.buffer)) < r.length {
		r.buffer = make([]byte, r.length)
	}
	n, err := io.ReadFull(io.NewSectionReader(file, r.offset, r.length), r.buffer[:r.length])
	return string(r.buffer[:n]), errors.Join(err, file.Close())
}
