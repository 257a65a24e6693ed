package table

import (
	"context"
	"errors"
	"strconv"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/format/csv"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/internal/words"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/source"
)

// WordCount writes word<TAB>count in byte order of the word. A word is a run of Unicode letters, marks,
// digits and underscores. A folder of its parts is TSV without a header, cut by column 1 as text.
type WordCount struct {
	Input Input `json:"input"`
	// Columns limits the count to their values. With none, a file of any text format counts as plain text,
	// and a Parquet file by its top-level columns of text.
	Columns []string `json:"columns,omitempty"`
	Output  Output   `json:"output"`
}

type wordCount = cleave.Counted[string]

// Build implements [Job].
func (w WordCount) Build(ctx context.Context, env *cleave.Env) error {
	inputs, to, err := w.Output.prepare(ctx, env.Files(), false, w.Input)
	if err != nil {
		return err
	}
	texts, err := w.readTexts(ctx, env, inputs[0])
	if err != nil {
		return err
	}
	schema := csv.NewSchema(csv.Options{TSV: true, Header: csv.HeaderAbsent}, "1", "2")
	column, err := format.KeyOf(schema, []shards.KeyField{{Name: "1", Type: format.TextKey}})
	if err != nil {
		return err
	}
	word, byWord := cleave.Itself[string](), wordKey(column)
	all := cleave.MapBatches(texts, newWordSplitter).Borrows().Named("SplitWords")
	write(to, cleave.Count(all.GroupBy(word)).Keeps(word, byWord).Sort(byWord), countFormat(schema.Format(nil)))
	return nil
}

func newWordSplitter(cleave.Thread) func(texts []string, emit func([]string) error) error {
	room := make([]string, 0, source.BatchSize)
	return func(texts []string, emit func([]string) error) error {
		found := room
		for _, text := range texts {
			for found, text = words.Fill(found, text); text != ""; found, text = words.Fill(room, text) {
				if err := emit(found); err != nil {
					return err
				}
			}
		}
		return emit(found)
	}
}

func (w WordCount) readTexts(ctx context.Context, env *cleave.Env, in listing) (texts cleave.DataSet[string], err error) {
	switch {
	case len(w.Columns) > 0 || in.Format == Parquet:
	case in.Delimiter != 0 || in.Header != csv.HeaderAuto || in.Skip != 0:
		return texts, UsageError("--delimiter, --header, --no-header and --skip need -k: without it, all of the file counts as plain text")
	default:
		return cleave.ReadLines(env, in.Paths...), nil
	}
	whole, err := in.open(ctx, env.Files())
	if err != nil {
		return texts, err
	}
	columns, err := w.pickColumns(whole)
	if err != nil {
		return texts, err
	}
	rows := format.Prune(whole, columns)
	return cleave.MapBatches(cleave.Read(env, rows), func(thread cleave.Thread) func([]format.Row, func([]string) error) error {
		scanner := format.NewCellScanner(rows, columns)
		var text []byte
		return func(batch []format.Row, emit func([]string) error) error {
			return scanner.Scan(batch, func(_ []format.Row, cells []format.Cell) error {
				if text = text[:0]; !thread.Lend {
					text = make([]byte, 0, cap(text))
				}
				for _, cell := range cells {
					text = append(format.AppendCell(text, cell), ' ')
				}
				return emit([]string{view.String(text)})
			})
		}
	}).Borrows().Named("PickColumns"), nil
}

func (w WordCount) pickColumns(rows format.Table) (columns []format.Column, _ error) {
	for _, name := range w.Columns {
		column, err := rows.Column(name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	if len(columns) > 0 {
		return columns, nil
	}
	for _, position := range positions(rows) {
		if column, err := rows.Column(position); err == nil && column.Type == format.Text {
			columns = append(columns, column)
		}
	}
	if len(columns) == 0 {
		return nil, errors.New("the input has no top-level column of text; name the columns to count with -k")
	}
	return columns, nil
}

// wordKey returns the key that a reader of the output finds in its first column.
func wordKey(column *format.Key) cleave.Key[wordCount] {
	encoding := column.Encoding()
	return cleave.CustomKey(cleave.KeyEncoding[wordCount]{
		Fields: encoding.Fields, Bound: encoding.Bound, Show: encoding.Show,
		NewEncoder: func() func(*cleave.KeyBuffer, []wordCount) error {
			encode := column.NewCellEncoder(1)
			var rows []format.Row
			var cells []format.Cell
			return func(keys *cleave.KeyBuffer, counts []wordCount) error {
				rows, cells = slab.Resized(rows, len(counts)), cells[:0]
				for _, c := range counts {
					cells = append(cells, format.Cell{Kind: format.TextCell, Text: c.First})
				}
				return encode(keys, rows, cells)
			}
		},
	})
}

func countFormat(tsv cleave.Format[format.Row]) cleave.Format[wordCount] {
	return cleave.Format[wordCount]{
		Name: tsv.Name, Extension: tsv.Extension, Settings: tsv.Settings, Borrows: true,
		NewEncoder: func() func([]byte, []wordCount) ([]byte, error) { return appendCounts },
		Size: func(c *wordCount) int64 {
			var digits [20]byte
			return int64(len(c.First) + len("\t\n") + len(strconv.AppendInt(digits[:0], c.Count, 10)))
		},
	}
}

func appendCounts(dst []byte, counts []wordCount) ([]byte, error) {
	for _, c := range counts {
		dst = append(strconv.AppendInt(append(append(dst, c.First...), '\t'), c.Count, 10), '\n')
	}
	return dst, nil
}
