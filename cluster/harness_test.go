package cluster_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/cluster"
	"github.com/cleave/cleave/internal/testenv"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/storage/s3"
)

// Workers and submitters are this test binary again, with their role in the environment.
const roleSetting = "CLUSTER_TEST_ROLE"

type role struct {
	Address, Store, Name string
	Submit               *arguments
}

func (r role) config() cluster.Config {
	return cluster.Config{
		Temporal: client.Options{HostPort: r.Address}, Store: r.Store, Files: newFiles(),
		WorkerWait: 30 * time.Second, TaskTimeout: 3 * time.Second, TaskBytes: 400_000,
	}
}

func newFiles() *storage.FS { return &storage.FS{Remotes: map[string]storage.Remote{"s3": s3.New()}} }

func TestMain(m *testing.M) {
	encoded := os.Getenv(roleSetting)
	if encoded == "" {
		os.Exit(m.Run())
	}
	go func() { // so that no process outlives a test that is killed
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var r role
	err := json.Unmarshal([]byte(encoded), &r)
	if err == nil && r.Submit != nil {
		_, err = testJob.With(r.config(), *r.Submit).Execute(context.Background())
	} else if err == nil {
		err = cluster.Work(context.Background(), r.config(), cluster.WorkerOptions{Name: r.Name, Threads: 2, Memory: 64 << 20}, testJob)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A rig is one test's cluster, input and output.
type rig struct {
	*testing.T
	role
	args   arguments
	folder string // the run's, in the store

	mu      sync.Mutex
	started int
	ended   bool
}

const inputLines = 30_000

// newRig returns a rig with a folder as its store, and no workers.
func newRig(t *testing.T, kind string) *rig {
	dir := t.TempDir()
	r := &rig{T: t, role: role{Address: testenv.Setting(t, "CLEAVE_TEST_TEMPORAL"), Store: "file://" + filepath.ToSlash(dir) + "/store"}}
	r.args = arguments{Kind: kind, Input: dir + "/input.txt", Output: t.TempDir(), Marker: dir + "/marker"}
	random := mathrand.New(mathrand.NewPCG(1, 1))
	zipf := mathrand.NewZipf(random, 1.2, 1, 5000)
	var text []byte
	for i := range inputLines {
		text = fmt.Appendf(text, "%d line%d %x\n", zipf.Uint64(), i%977, random.Uint64()>>random.IntN(60))
	}
	r.must(os.WriteFile(r.args.Input, text, 0o600))
	return r
}

// onS3 moves the store, and the output, to the S3 server.
func (r *rig) onS3() *rig {
	// Without its query the URL goes by the environment, where each worker may have its own gate.
	base := storage.Join(storage.Display(testenv.Setting(r.T, "CLEAVE_TEST_S3")), strings.ToLower(rand.Text()))
	r.Store, r.args.Output = storage.Join(base, "store"), storage.Join(base, "output")
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// start runs a process of a binary in a role, until the test ends.
func (r *rig) start(binary string, as role, settings ...string) *os.Process {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return nil
	}
	r.started++
	as.Name = fmt.Sprint("worker-", r.started)
	encoded, _ := json.Marshal(as)
	command := exec.Command(binary)
	command.Env, command.Stderr = slices.Concat(os.Environ(), settings, []string{roleSetting + "=" + string(encoded)}), os.Stderr
	_, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		r.Error(err)
		return nil
	}
	r.Cleanup(func() {
		r.mu.Lock()
		r.ended = true
		r.mu.Unlock()
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return command.Process
}

func (r *rig) worker() *os.Process { return r.start(os.Args[0], r.role) }

// gatedWorker starts a worker whose requests to S3 pass a gate, which fails those that it returns false for.
func (r *rig) gatedWorker(gate func(worker *os.Process, request *http.Request) bool) {
	server, err := url.Parse(testenv.Setting(r.T, "AWS_ENDPOINT_URL"))
	if err != nil {
		r.Error(err)
		return
	}
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	var process *os.Process
	started := make(chan struct{})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if <-started; gate(process, request) {
			proxy.ServeHTTP(w, request)
		} else {
			http.Error(w, "try again", http.StatusServiceUnavailable)
		}
	}))
	r.Cleanup(front.Close)
	// With one try in the S3 client, failures reach cleave.
	process = r.start(os.Args[0], r.role, "AWS_ENDPOINT_URL="+front.URL, "AWS_MAX_ATTEMPTS=1")
	close(started)
}

func (r *rig) run(config cluster.Config) *profile.Profile {
	r.Helper()
	report, err := testJob.With(config, r.args).Execute(r.Context())
	r.must(err)
	r.checkOutput()
	r.checkClean()
	return report
}

// checkOutput compares the output with a local run's.
func (r *rig) checkOutput() {
	r.Helper()
	local := r.args
	local.Output = r.TempDir()
	env, err := testJob.Build(r.Context(), local, cleave.Files(newFiles()))
	r.must(err)
	_, err = env.Execute(r.Context())
	r.must(err)
	if got, want := r.contents(r.args.Output), r.contents(local.Output); len(want) == 0 || !maps.Equal(got, want) {
		for name := range maps.Keys(want) {
			if got[name] != want[name] {
				r.Errorf("%s differs from a local run's", name)
			}
		}
		r.Fatalf("got files %v, want %v", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// checkClean waits for the store to be empty, which an attempt that was given up on may delay.
func (r *rig) checkClean() {
	r.Helper()
	var left []string
	r.eventually(func() bool {
		left = slices.Concat(slices.Collect(maps.Keys(r.contents(r.Store))), r.openUploads())
		return len(left) == 0
	}, "the store to be empty of %v", &left)
}

func (r *rig) eventually(holds func() bool, format string, args ...any) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for "+format, args...)
		}
	}
}

func (r *rig) awaitMarker() {
	r.eventually(func() bool { _, err := os.Stat(r.args.Marker + ".reached"); return err == nil }, "a task to start")
}

// contents returns every file under a folder or prefix, hidden ones too.
func (r *rig) contents(place string) map[string]string {
	contents := map[string]string{}
	remote, at, err := newFiles().Locate(place)
	if err != nil {
		dir := strings.TrimPrefix(place, "file://")
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if content, readErr := os.ReadFile(filepath.Join(dir, name)); err == nil && readErr == nil && !entry.IsDir() {
				contents[name] = string(content)
			}
			return nil // files may be going
		})
		return contents
	}
	for object, err := range remote.List(r.Context(), at.Child("")) {
		r.must(err)
		name := strings.TrimPrefix(object.Key, at.Child("").Key)
		if body, err := remote.Get(r.Context(), at.Child(name), "", 0, -1); err == nil {
			content, _ := io.ReadAll(body)
			contents[name] = string(content)
			_ = body.Close()
		}
	}
	return contents
}
