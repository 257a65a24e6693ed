package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/storage/s3"
)

// leastMemory is the lowest limit to which the whole process can keep.
const leastMemory = 64_000_000

const mostThreads = 4096

// limits are what any command may use of the machine.
type limits struct {
	threads int
	memory  int64
	tempDir string
	quiet   bool
}

func (l *limits) add(command *cobra.Command) {
	flags := command.Flags()
	flags.FuncP("threads", "p", "run `N` threads, which never changes the result (default: one for each core)",
		parseCount(&l.threads, 1, mostThreads, fmt.Sprintf("give a number of threads from 1 to %d", mostThreads)))
	flags.Func("memory", "spill to disk past `SIZE`, such as 500MB (default: half of what there is)", parseSize(&l.memory, leastMemory))
	flags.FuncP("temp-dir", "T", "spill into `DIR` (default: the system's temporary folder)", parsePath(&l.tempDir))
	flags.BoolVarP(&l.quiet, "quiet", "q", false, "print no progress, summary or warnings")
	_ = command.MarkFlagDirname("temp-dir") // the flag exists
}

// start applies the limits to the process, and returns where its paths lead.
func (l *limits) start() (*storage.FS, error) {
	if l.tempDir != "" {
		// A job should not run for minutes to find that it cannot spill.
		file, err := storage.TempFile(l.tempDir)
		if err != nil {
			return nil, fmt.Errorf("-T: %w", err)
		}
		defer file.Close()
	}
	l.memory = cmp.Or(l.memory, max(cleave.DefaultMemory(), leastMemory))
	tuneCollector(l.memory)
	return &storage.FS{TempDir: l.tempDir, Memory: l.memory, Remotes: map[string]storage.Remote{"s3": s3.New()}}, nil
}

// tuneCollector lets the heap grow as far as the limit has room for. Half of that is the engine's store,
// which lies outside the heap, so the collector's own default knows nothing of it.
func tuneCollector(memory int64) {
	if os.Getenv("GOGC") == "" && memory >= 1<<30 {
		debug.SetGCPercent(400)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memory * 2 / 5)
	}
}
