package disk

import (
	"os"

	"github.com/cleave/cleave/internal/fault"
)

// A Writer fills a new, empty file from its start. One goroutine at a time may use it.
type Writer struct{ file *os.File }

// NewWriter writes to f, which the caller closes after Finish or Discard.
func NewWriter(f *os.File) *Writer { return &Writer{file: f} }

func (w *Writer) Write(p []byte) (int, error) {
	if err := fault.Check(fault.Write); err != nil {
		return 0, err
	}
	return w.file.Write(p)
}

// Finish makes all that was written durable.
func (w *Writer) Finish() error { return Sync(w.file) }

// Discard stops writing.
func (w *Writer) Discard() {}
