package table

import (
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
	keys := &cleave.KeyBuffer{WantSpelling: s.unique && s.encoding.Spelled, Warnings: map[string]int64{}}
	found.spellings = map[string]bool{}
	return func(batch []T) error {
		err := encode(keys, batch) // a fault in the records before its own comes first
		greatest := string(found.greatest)
		for i, key := range keys.Take() {
			var spelling string
			if keys.WantSpelling {
				key, spelling = s.encoding.Split(key)
			}
			found.rows++
			switch order := strings.Compare(key, greatest); {
			case found.rows == 1:
				found.least, greatest = []byte(key), key
			case order > 0:
				if greatest = key; s.unique {
					clear(found.spellings)
				}
			case order < 0 && s.sorted:
				return fmt.Errorf("%s is out of order: %s follows %s", s.where(file, &batch[i], found.rows), s.show(key), s.show(greatest))
			case order < 0 && key < string(found.least):
				found.least = append(found.least[:0], key...)
			}
			if !s.unique {
				continue
			} else if found.spellings[spelling] {
				return fmt.Errorf("%s repeats the key %s", s.where(file, &batch[i], found.rows), s.show(greatest))
			}
			found.spellings[strings.Clone(spelling)] = true
		}
		found.greatest = []byte(greatest)
		return err
	}
}

func (s surveyor[T]) show(order string) string { return showValues(s.encoding.Show(order)) }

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
