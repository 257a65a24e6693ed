package cleave

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/cleave/cleave/internal/exec"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/storage"
)

// An Env collects the steps of a job, and runs it. One goroutine builds and executes; any may call Profile.
type Env struct {
	name        string
	parallelism int
	config      exec.Config
	skipPasses  []string

	sinks    []*plan.Node
	mistakes []error
	notes    []string
	warnings []profile.Warning
	samples  uint64 // how many steps draw some

	mu       sync.Mutex
	counters []*Counter
	monitor  *exec.Monitor
}

// An Option sets up an Env.
type Option func(*Env)

// Limits on options.
const (
	// MaxParallelism is the most partitions that a data set may have.
	MaxParallelism = exec.MaxParts
	// LeastMemory is the lowest memory limit. The process as a whole keeps to a limit from 64 MB up.
	LeastMemory = 64 << 10
)

// NewEnv returns an empty job.
func NewEnv(options ...Option) *Env {
	env := &Env{name: "cleave", parallelism: 1}
	for _, option := range options {
		option(env)
	}
	if env.config.Files == nil {
		env.config.Files = &storage.FS{TempDir: env.config.TempDir, Memory: env.config.Memory}
	}
	return env
}

// Parallelism sets the number of logical partitions of steps that set no other, and so the number of
// files in an output folder. It shapes the result, and not the speed. The default is 1.
func Parallelism(n int) Option {
	return func(e *Env) {
		if e.checkParallelism("Parallelism", n) {
			e.parallelism = n
		}
	}
}

// Threads sets how many tasks run at once. It never shapes the result. The default, 0, is GOMAXPROCS.
// Fewer run if the memory limit allows each less than 24 MB.
func Threads(n int) Option {
	return func(e *Env) {
		if e.config.Threads = n; n < 0 {
			e.mistake("Threads", "%d is negative", n)
		}
	}
}

// Memory sets the limit in bytes, past which data spills to disk. Peak use stays within 1.3 times the
// limit, apart from what the program's functions keep, collect or broadcast. The default, 0, is half of
// what the machine or container has.
func Memory(bytes int64) Option {
	return func(e *Env) {
		if e.config.Memory = bytes; bytes != 0 && bytes < LeastMemory {
			e.mistake("Memory", "%d bytes is below the least, %d", bytes, LeastMemory)
		}
	}
}

// TempDir sets the folder for spill files. The default is the system's.
func TempDir(dir string) Option { return func(e *Env) { e.config.TempDir = dir } }

// Seed sets the seed of Sample and SampleN, and of the samples that pick boundaries. The default is 0.
func Seed(seed uint64) Option { return func(e *Env) { e.config.Seed = seed } }

// Files sets where paths lead: standard input and output, and remote stores such as S3.
func Files(files *storage.FS) Option { return func(e *Env) { e.config.Files = files } }

// Name sets the job's name in its profile.
func Name(name string) Option { return func(e *Env) { e.name = name } }

// Files returns where the job's paths lead.
func (e *Env) Files() *storage.FS { return e.config.Files }

// Note adds a line to the next profile, such as what was inferred of the input.
func (e *Env) Note(text string) { e.notes = append(e.notes, text) }

// Warn adds a warning to the next profile.
func (e *Env) Warn(text string) { e.warnings = append(e.warnings, profile.Warning{Text: text}) }

func (e *Env) checkParallelism(step string, n int) bool {
	if n < 1 || n > MaxParallelism {
		e.mistake(step, "%d is not from 1 to %d", n, MaxParallelism)
		return false
	}
	return true
}

// mistake notes an error in the building of the plan, at the line of the program that is being run.
func (e *Env) mistake(step, format string, args ...any) {
	e.mistakes = append(e.mistakes, &OperatorError{Operator: step, Site: callSite(), Err: fmt.Errorf(format, args...)})
}

var errNoSink = errors.New("the job has no output: write or collect a data set")

// callSite returns the file and line that called into this package.
func callSite() string {
	const self = "github.com/cleave/cleave."
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, self) {
			return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
		}
	}
}
