package cleave_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/exec"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/shards"
)

// A playedCluster runs each share as a cluster would, without servers: on a new worker, which gets only
// plain data, and reads only the extents that it announced.
type playedCluster struct {
	job       exec.Job
	taskBytes int64
	objects   map[string][]byte
	stagings  map[int]*shards.Staging

	stages    []playedStage // that have run
	nextStage int
	commits   bool // otherwise the driver dies at its first commit
}

type playedStage struct {
	shares  []exec.Share
	route   *exec.Route
	results []*exec.Result
}

// sent returns a value as another process would get it.
func sent[T any](value T) (got T) {
	var wire bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&wire).Encode(value), gob.NewDecoder(&wire).Decode(&got)); err != nil {
		panic(err)
	}
	return got
}

func (c *playedCluster) Run(ctx context.Context, work *exec.Work) ([]*exec.Result, error) {
	stage := playedStage{shares: work.Divide(c.taskBytes), route: work.Route}
	if c.nextStage++; c.nextStage <= len(c.stages) {
		earlier := c.stages[c.nextStage-1]
		if !reflect.DeepEqual(earlier.shares, stage.shares) || !reflect.DeepEqual(earlier.route, stage.route) {
			return nil, fmt.Errorf("%s is not the stage that the first driver ran", work.Name)
		}
		return mapped(earlier.results, sent), nil
	}
	narrow := work.Narrower(len(stage.shares))
	for i, share := range stage.shares {
		result, err := c.runShare(ctx, sent(narrow(share)), share, fmt.Sprint(c.nextStage, "/", i))
		if err != nil {
			return nil, err
		}
		stage.results = append(stage.results, result)
	}
	c.stages = append(c.stages, stage)
	return mapped(stage.results, sent), nil
}

func (c *playedCluster) runShare(ctx context.Context, work *exec.Work, share exec.Share, object string) (*exec.Result, error) {
	job := c.job
	job.Config.Remote = fetched{c, work.Extents(share)}
	worker := exec.NewWorker(job)
	defer worker.Close()
	result, err := worker.RunShare(ctx, work, share)
	if err == nil && result.Data != nil {
		var stored bytes.Buffer
		result.Data, err = worker.Publish(result, object, &stored)
		c.objects[object] = stored.Bytes()
	}
	return result, err
}

type fetched struct {
	cluster *playedCluster
	extents []blocks.Extent
}

func (f fetched) ReadAt(object string, p []byte, offset int64) error {
	for _, extent := range f.extents {
		if extent.Object == object && extent.Offset <= offset && offset+int64(len(p)) <= extent.Offset+extent.Length {
			return f.cluster.ReadAt(object, p, offset)
		}
	}
	return errors.New("the share did not announce these bytes")
}

func (c *playedCluster) ReadAt(object string, p []byte, offset int64) error {
	stored, ok := c.objects[object]
	if !ok {
		return fs.ErrNotExist
	}
	_, err := bytes.NewReader(stored).ReadAt(p, offset)
	return err
}

func (c *playedCluster) TaskBytes(int64) int64 { return c.taskBytes }

func (c *playedCluster) Forget(_ context.Context, set *blocks.Set) {
	if len(set.Runs) > 0 {
		delete(c.objects, set.Runs[0].Object)
	}
}

func (c *playedCluster) Begin(ctx context.Context, sink int, output *plan.Output) (_ exec.Staging, err error) {
	if c.stagings[sink] == nil {
		c.stagings[sink], err = shards.Begin(ctx, c.job.Config.Files, output.Path, false)
	}
	if c.commits {
		return c.stagings[sink], err
	}
	return abandoned{c.stagings[sink]}, err
}

var errDied = errors.New("the driver died")

type abandoned struct{ *shards.Staging }

func (abandoned) Commit(context.Context, *shards.Manifest) error { return errDied }

func (abandoned) Abort() {}

// execute runs a job with a driver that dies at the very end, and then with one that takes over.
func (c *playedCluster) execute(ctx context.Context) error {
	drive := func() error {
		job := c.job
		job.Config.Remote = c
		worker := exec.NewWorker(job)
		defer worker.Close()
		return exec.Execute(ctx, worker, c)
	}
	if err := drive(); !errors.Is(err, errDied) {
		return fmt.Errorf("the first driver ended with: %w", err)
	}
	c.nextStage, c.commits = 0, true
	return drive()
}

func TestRandomPipelinesInShares(t *testing.T) {
	for seed := range *pipelineCount / 5 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g, outputs, want := drawPipeline(seed)
			dir, memory := t.TempDir(), []int64{cleave.LeastMemory, 1 << 20, 1 << 28}[g.IntN(3)]
			env := cleave.NewEnv(cleave.Parallelism(g.parallelism), cleave.Threads(2), cleave.Memory(memory), cleave.TempDir(dir))
			known := map[*term]cleave.DataSet[rec]{}
			for i, out := range outputs {
				out.built(env, known).WriteText(filepath.Join(dir, fmt.Sprint(i)), func(line []byte, r rec) []byte {
					text, _ := json.Marshal(r) // it is plain data
					return append(line, text...)
				})
			}
			explained, _ := env.Explain(t.Context(), cleave.ExplainText)
			job, err := env.Prepare(t.Context())
			if err == nil {
				played := &playedCluster{job: job, taskBytes: []int64{300, 5000, 100_000}[g.IntN(3)]}
				played.objects, played.stagings = map[string][]byte{}, map[int]*shards.Staging{}
				err = played.execute(t.Context())
			}
			if err != nil {
				t.Fatalf("%v\n%s\n%s", withStack(err), outputs, explained)
			}
			for i, out := range outputs {
				out.check(t, writtenParts(t, filepath.Join(dir, fmt.Sprint(i))), want[i].observed().parts, true, explained)
			}
		})
	}
}

func writtenParts(t *testing.T, dir string) [][]rec {
	t.Helper()
	contents := contentsOf(t, dir)
	return mapped(manifestOf(t, dir).Parts, func(part shards.Part) (records []rec) {
		for line := range strings.Lines(contents[part.Name]) {
			records = append(records, rec{})
			if err := json.Unmarshal([]byte(line), &records[len(records)-1]); err != nil {
				t.Fatal(err)
			}
		}
		return records
	})
}
