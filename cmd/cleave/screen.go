package main

import (
	"os"
	"slices"
	"sync"

	"golang.org/x/term"

	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/table"
	"github.com/cleave/cleave/ui"
	"github.com/cleave/cleave/ui/terminal"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// A screen shows progress on a terminal for as long as nothing else may be using that.
type screen struct {
	shown bool // standard error is a terminal, and may be written to
	typed bool // the input comes from the terminal
	stop  func()
}

func newScreen(quiet bool, files *storage.FS, out table.Output, inputs []string) *screen {
	s := &screen{shown: !quiet && isTerminal(os.Stderr), stop: func() {}}
	s.typed = (len(inputs) == 0 || slices.Contains(inputs, "-")) && isTerminal(os.Stdin)
	// Rows reach the terminal directly, or through a pipe to a pager.
	if info, err := os.Stdout.Stat(); s.shown && out.Standard() && err == nil && (out.Terminal || info.Mode()&os.ModeNamedPipe != 0) {
		files.Stdout = s
	}
	return s
}

func (s *screen) watch(snapshot ui.Snapshot) {
	if s.shown && !s.typed {
		s.stop = sync.OnceFunc(terminal.Watch(os.Stderr, snapshot))
	}
}

// Write takes the progress bars away, and writes to standard output.
func (s *screen) Write(data []byte) (int, error) {
	s.stop()
	return os.Stdout.Write(data)
}
