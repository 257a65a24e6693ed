package table

import (
	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/view"
)

// rewrittenBytes is how much new text is passed on at a time: little enough to stay in cache.
const rewrittenBytes = 64 << 10

// rewrite makes a record of the text that a thread's function appends for each record of in.
func rewrite[T, U any](in cleave.DataSet[T], wrap func(text string) U, start func() func(dst []byte, record *T) ([]byte, error)) cleave.DataSet[U] {
	return cleave.MapBatches(in, func(thread cleave.Thread) func([]T, func([]U) error) error {
		appendText := start()
		var buffer []byte
		var records []U
		return func(batch []T, emit func([]U) error) (err error) {
			for len(batch) > 0 {
				text, out := buffer, records[:0]
				for ; len(batch) > 0 && len(text)-len(buffer) < rewrittenBytes; batch = batch[1:] {
					from := len(text)
					if text, err = appendText(text, &batch[0]); err != nil {
						return err
					}
					out = append(out, wrap(view.String(text[from:])))
				}
				if records = out; thread.Lend {
					buffer = text[:0]
				} else if buffer = text[len(text):]; cap(buffer) < rewrittenBytes {
					buffer = make([]byte, 0, 4*rewrittenBytes)
				}
				if err := emit(out); err != nil {
					return err
				}
			}
			return nil
		}
	}).Borrows()
}

func rowOf(data string) format.Row { return format.Row{Data: data} }
