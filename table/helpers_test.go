package table_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/table"
)

// A setting is a way to run a job that must not change its result.
type setting struct {
	threads int
	memory  int64
}

var (
	roomy    = setting{2, 1 << 30}
	tiny     = setting{2, cleave.LeastMemory}
	settings = []setting{roomy, tiny, {1, 1 << 20}, {7, 256 << 20}}
)

// eachSetting runs a test in a folder of its own under each setting.
func eachSetting(t *testing.T, test func(t *testing.T, s setting)) {
	for _, s := range settings {
		t.Run(fmt.Sprintf("%d threads, %d bytes", s.threads, s.memory), func(t *testing.T) {
			t.Chdir(t.TempDir())
			test(t, s)
		})
	}
}

type outcome struct {
	stdout  string
	profile *profile.Profile
}

// try runs a job as a worker would have it: after a trip through JSON.
func (s setting) try(t testing.TB, job table.Job, stdin string) (outcome, error) {
	t.Helper()
	encoded, err := json.Marshal(job)
	must(t, err)
	rebuilt := reflect.New(reflect.TypeOf(job))
	must(t, json.Unmarshal(encoded, rebuilt.Interface()))

	var stdout bytes.Buffer
	files := &storage.FS{Stdin: strings.NewReader(stdin), Stdout: &stdout}
	env := cleave.NewEnv(cleave.Files(files), cleave.Threads(s.threads), cleave.Memory(s.memory), cleave.Parallelism(5))
	if err := rebuilt.Interface().(table.Job).Build(t.Context(), env); err != nil {
		return outcome{}, err
	}
	result, err := env.Execute(t.Context())
	return outcome{stdout.String(), result}, err
}

func (s setting) run(t testing.TB, job table.Job) outcome {
	t.Helper()
	result, err := s.try(t, job, "")
	must(t, err)
	return result
}

func (s setting) verify(t testing.TB, path string) (table.Verdict, error) {
	return table.Verify(t.Context(), &storage.FS{}, table.Check{Input: in(path), Threads: s.threads, Memory: s.memory})
}

// parts returns what each part of a folder holds, once the folder has been verified.
func (s setting) parts(t testing.TB, folder string) (parts []string) {
	t.Helper()
	_, err := s.verify(t, folder)
	must(t, err)
	for _, part := range manifestOf(t, folder).Parts {
		parts = append(parts, read(t, filepath.Join(folder, part.Name)))
	}
	return parts
}

func manifestOf(t testing.TB, folder string) *shards.Manifest {
	t.Helper()
	manifest, err := shards.Read(t.Context(), &storage.FS{}, folder)
	must(t, err)
	return manifest
}

func rowCounts(t testing.TB, folder string) (rows []int64) {
	t.Helper()
	for _, part := range manifestOf(t, folder).Parts {
		rows = append(rows, part.Rows)
	}
	return rows
}

// shuffles returns how many edges of the plan that ran moved rows by their keys.
func shuffles(p *profile.Profile) (count int) {
	for _, node := range p.Optimized.Nodes {
		for _, edge := range node.Inputs {
			if edge.Ship == "exchange" || edge.Ship == "range" || edge.Ship == "hash" {
				count++
			}
		}
	}
	return count
}

func in(paths ...string) table.Input { return table.Input{Paths: paths} }

func folder(path string, parts int) table.Output { return table.Output{Path: path, Parts: parts} }

func keys(texts ...string) (specs []format.KeySpec) {
	for _, text := range texts {
		spec, err := format.ParseKeySpec(text)
		if err != nil {
			panic(err)
		}
		specs = append(specs, spec)
	}
	return specs
}

// aggregates reads texts such as "count" and "sum amount".
func aggregates(texts ...string) (list []table.Aggregate) {
	for _, text := range texts {
		function, column, _ := strings.Cut(text, " ")
		list = append(list, table.Aggregate{Function: table.Function(function), Column: column})
	}
	return list
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// snapshot returns every file of a folder, by name.
func snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name] = read(t, filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

// lines ends each word of a text with a newline.
func lines(text string) string { return strings.Join(strings.Fields(text), "\n") + "\n" }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %.700s\nwant %.700s", fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

func fails(t testing.TB, err error, mentions ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one that mentions %q", mentions)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Fatalf("the error %q does not mention %q", err, text)
		}
	}
}

func absent(t testing.TB, path string) {
	t.Helper()
	if _, err := os.Lstat(path); err == nil {
		t.Fatalf("%s exists", path)
	}
}
