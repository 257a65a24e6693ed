package textscan

import (
	"context"

	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

// Lines reads the lines of files, folders and globs. A line is the bytes before a "\n", whatever they are.
// A file's last line counts without one, and never joins the next file's first.
func Lines(patterns ...string) source.Source[string] {
	return &lines{Text[string]{NewDecoder: func() Decoder[string] { return decodeLines }}, patterns}
}

type lines struct {
	Text[string]
	patterns []string
}

func (l *lines) Inspect(ctx context.Context, files *storage.FS) (source.Input, error) {
	return source.Files(ctx, files, "lines", l.patterns...)
}

func decodeLines(block Block, out *Batch[string]) error {
	for _, line := range block.Lines() {
		if err := out.Add(line); err != nil {
			return err
		}
	}
	return nil
}
