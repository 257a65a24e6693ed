package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/source"
)

// A survey says how to read files through, and what to expect of their keys.
type survey struct {
	options        source.Options
	threads        int
	sorted, unique bool
}

// A surveyor reads the records of one file in order.
type surveyor[T any] struct {
	survey
	source   source.Source[T]
	encoding *cleave.KeyEncoding[T] // nil to count alone
	where    func(file string, record *T, number int64) string
}

func whereLine(file string, _ *string, number int64) string {
	return fmt.Sprintf("%s, line %d", file, number)
}

func whereRow(rows format.Table) func(string, *format.Row, int64) string {
	return func(_ string, row *format.Row, _ int64) string { return rows.Where(row.Place) }
}

// findings are the count of a file's records, and the range of their order bytes.
type findings struct {
	rows            int64
	least, greatest []byte
	spellings       map[string]bool // of the greatest key, if keys are to be unique
}

func (s surveyor[T]) read(ctx context.Context, splits []source.Split) (found findings, err error) {
	if len(splits) == 0 {
		return found, nil
	}
	take := func(batch []T) error {
		found.rows += int64(len(batch))
		return nil
	}
	if s.encoding != nil {
		take = s.newKeyCheck(splits[0].File.Name(), &found)
	}
	scan, err := s.source.Scan(ctx, splits, s.options)
	if err != nil {
		return found, err
	}
	for reader := scan.NewReader(); err == nil; {
		if _, err = reader.Claim(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
			return found, scan.Close()
		} else if err == nil {
			err = errors.Join(reader.Read(take), ctx.Err())
		}
	}
	_ = scan.Close() // the first fault is the one to name
	return found, err
}

func (s surveyor[T]) newKeyCheck(file string, found *findings) func(batch []T) error {
	encode := s.encoding.NewEncoder()
	key := &cleave.KeyBuffer{WantSpelling: s.unique, Warnings: map[string]int64{}}
	found.spellings = map[string]bool{}
	return func(batch []T) error {
		for i := range batch {
			key.Order, key.Spelling = key.Order[:0], key.Spelling[:0]
			if err := encode(key, &batch[i]); err != nil {
				return err
			}
			found.rows++
			switch order := bytes.Compare(key.Order, found.greatest); {
			case found.rows == 1:
				found.least, found.greatest = bytes.Clone(key.Order), bytes.Clone(key.Order)
			case order > 0:
				found.greatest, key.Order = key.Order, found.greatest
				if s.unique {
					clear(found.spellings)
				}
			case order < 0 && s.sorted:
				return fmt.Errorf("%s is out of order: %s follows %s", s.where(file, &batch[i], found.rows), s.show(key.Order), s.show(found.greatest))
			case order < 0 && bytes.Compare(key.Order, found.least) < 0:
				found.least = append(found.least[:0], key.Order...)
			}
			if !s.unique {
				continue
			} else if found.spellings[string(key.Spelling)] {
				return fmt.Errorf("%s repeats the key %s", s.where(file, &batch[i], found.rows), s.show(found.greatest))
			}
			found.spellings[string(key.Spelling)] = true
		}
		return nil
	}
}

func (s surveyor[T]) show(order []byte) string { return showValues(s.encoding.Show(string(order))) }

// showValues quotes the start of each value of a key.
func showValues(values []string) string {
	const longest = 60
	shown := make([]string, len(values))
	for i, value := range values {
		if shown[i] = fmt.Sprintf("%.*q", longest, value); len([]rune(value[:min(len(value), 8*longest)])) > longest {
			shown[i] += "..."
		}
	}
	return strings.Join(shown, ", ")
}
