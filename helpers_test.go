package cleave_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

func withStack(err error) error {
	if panicked, ok := errors.AsType[*cleave.PanicError](err); ok {
		return fmt.Errorf("%w\n%s", err, panicked.Stack)
	}
	return err
}

// setups are options that must never change a result.
var setups = map[string][]cleave.Option{
	"one thread":  {cleave.Threads(1)},
	"roomy":       {cleave.Threads(4), cleave.Seed(7)},
	"tiny memory": {cleave.Threads(3), cleave.Memory(cleave.LeastMemory), cleave.Seed(99)},
}

// inEverySetup runs a test with a maker of environments, under each of the setups.
func inEverySetup(t *testing.T, test func(t *testing.T, newEnv func(...cleave.Option) *cleave.Env)) {
	for name, setup := range setups {
		t.Run(name, func(t *testing.T) {
			test(t, func(options ...cleave.Option) *cleave.Env {
				return cleave.NewEnv(slices.Concat(setup, options, []cleave.Option{cleave.TempDir(t.TempDir())})...)
			})
		})
	}
}

func execute(t testing.TB, env *cleave.Env) *profile.Profile {
	t.Helper()
	report, err := env.Execute(t.Context())
	if err != nil {
		t.Fatal(withStack(err))
	}
	return report
}

// wantFailure runs a job that must fail with a message that has all the given words.
func wantFailure(t *testing.T, env *cleave.Env, words ...string) error {
	t.Helper()
	_, err := env.Execute(t.Context())
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got error %v, want one with %q", err, word)
		}
	}
	return err
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.300v, want %.300v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func sizes[T any](parts [][]T) []int { return mapped(parts, func(part []T) int { return len(part) }) }

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func writeFile(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// contentsOf returns the files below a folder by their relative names.
func contentsOf(t testing.TB, dir string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		contents[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func manifestOf(t testing.TB, dir string) *shards.Manifest {
	t.Helper()
	manifest, err := shards.Read(t.Context(), &storage.FS{}, dir)
	if err != nil {
		t.Fatal(err)
	}
	return manifest
}

// nodeOf returns the one node of a kind.
func nodeOf(t *testing.T, report *profile.Profile, kind string) profile.Node {
	t.Helper()
	found := slices.DeleteFunc(slices.Clone(report.Optimized.Nodes), func(node profile.Node) bool { return node.Kind != kind })
	if len(found) != 1 {
		t.Fatalf("the plan has %d nodes of kind %s, want 1", len(found), kind)
	}
	return found[0]
}

// nextLine returns the site of the line after its caller's.
func nextLine() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", filepath.Base(file), line+1)
}

var (
	wholeLine   = cleave.Itself[string]()
	wholeNumber = cleave.Itself[int]()
)
