package jsonl

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// Read returns a source of the rows of files, folders and globs, each decoded by [json.Unmarshal].
// A row that does not decode is an error with its file and line.
func Read[T any](patterns ...string) source.Source[T] {
	text := textscan.Text[T]{Begin: begin, UTF16: true, NewDecoder: func() textscan.Decoder[T] { return decodeValues[T] }}
	return &values[T]{text, patterns}
}

type values[T any] struct {
	textscan.Text[T]
	patterns []string
}

func (v *values[T]) Inspect(ctx context.Context, files *storage.FS) (source.Input, error) {
	return source.Files(ctx, files, formatName, v.patterns...)
}

func decodeValues[T any](block textscan.Block, out *textscan.Batch[T]) error {
	value := new(T)
	return eachRow(block, func(line int64, row string) error {
		*value = *new(T)
		if err := json.Unmarshal(view.Bytes(row), value); err != nil {
			return fmt.Errorf("%s, line %d: %w", block.File.Name(), line, err)
		}
		return out.Add(*value)
	})
}

// Format writes each record on a line, as [json.Marshal] does but with <, > and & unescaped.
func Format[T any]() cleave.Format[T] {
	return cleave.Format[T]{
		Name:       formatName,
		Extension:  extension,
		NewEncoder: func() func([]byte, []T) ([]byte, error) { return encodeValues[T] },
		Size: func(record *T) int64 {
			line, _ := encodeValues(nil, []T{*record}) // the encoder will report the error
			return int64(len(line))
		},
	}
}

func encodeValues[T any](dst []byte, batch []T) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	for i := range batch {
		if err := encoder.Encode(&batch[i]); err != nil {
			return dst, err
		}
	}
	return buffer.Bytes(), nil
}
