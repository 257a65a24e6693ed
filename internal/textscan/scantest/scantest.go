// Package scantest drives a source as the engine does, for the tests of text formats.
package scantest

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/cleave/cleave/source"
)

// ReadAll inspects a source and reads all of it. See [Read].
func ReadAll[T any](src source.Source[T], options source.Options, keep func(T) T) ([]T, error) {
	input, err := src.Inspect(context.Background(), options.Files)
	if err != nil {
		return nil, err
	}
	return Read(src, input.Splits, options, keep)
}

// Read returns the records of some splits in input order, or the error of the earliest piece that fails.
// If records are lent, keep must copy one.
func Read[T any](src source.Source[T], splits []source.Split, options source.Options, keep func(T) T) ([]T, error) {
	var pieces []*[]T
	err := Run(src, splits, options, func() func([]T) error {
		records := new([]T)
		pieces = append(pieces, records)
		return func(batch []T) error {
			for _, record := range batch {
				if options.Lend {
					record = keep(record)
				}
				*records = append(*records, record)
			}
			return nil
		}
	})
	var all []T
	for _, records := range pieces {
		all = append(all, *records...)
	}
	return all, err
}

// Run reads some splits on options.Threads threads. It calls newPiece for each piece, in order and one at a time.
func Run[T any](src source.Source[T], splits []source.Split, options source.Options, newPiece func() func([]T) error) error {
	scan, err := src.Scan(context.Background(), splits, options)
	if err != nil {
		return err
	}
	var (
		mu       sync.Mutex
		threads  sync.WaitGroup
		claimed  int
		failedAt int
		failure  error
	)
	fail := func(piece int, err error) {
		if err != nil && !errors.Is(err, io.EOF) && (failure == nil || piece < failedAt) {
			failedAt, failure = piece, err
		}
	}
	for range max(options.Threads, 1) {
		reader := scan.NewReader()
		threads.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			for failure == nil {
				piece := claimed
				claimed++
				if _, err := reader.Claim(); err != nil {
					fail(piece, err)
					return
				}
				emit := newPiece()
				mu.Unlock()
				err := reader.Read(emit)
				mu.Lock()
				fail(piece, err)
			}
		})
	}
	threads.Wait()
	fail(claimed, scan.Close())
	return failure
}

// Divide returns the splits that surveying stretches of the given size leads to.
func Divide(divider source.Divider, splits []source.Split, size int64, options source.Options) ([]source.Split, error) {
	var stretches []source.Split
	var surveys [][]byte
	for _, split := range splits {
		for _, stretch := range divider.Divide(split, size) {
			survey, err := divider.Survey(context.Background(), stretch, options)
			if err != nil {
				return nil, err
			}
			stretches, surveys = append(stretches, stretch), append(surveys, survey)
		}
	}
	return divider.Align(stretches, surveys)
}
