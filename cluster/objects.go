package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/cleave/cleave/internal/exec"
)

// The objects in a run's folder. Those of a stage are in a folder of its name: each task's description,
// the result and the data of each attempt, and the list of the accepted ones.
const (
	specObject     = "job"
	liveObject     = "live"    // is there for as long as anybody wants the job
	stageObject    = "stage"   // the ID of the latest stage workflow
	profileObject  = "profile" // as it stands
	acceptedObject = "accepted"
	dataSuffix     = ".data"
)

func outputObject(sink int) string { return fmt.Sprint("output-", sink) }

func taskObject(stage string, task int) string { return fmt.Sprintf("%s/%d.task", stage, task) }

// resultObject has the attempt in its name, since one that was given up on may still be writing.
func resultObject(stage, token string, task int, attempt int32) string {
	return fmt.Sprintf("%s/%d-%s-%d", stage, task, token, attempt)
}

// A jobSpec is what a submitter asks for.
type jobSpec struct {
	Name        string
	Args        []byte
	Fingerprint fingerprint
	TaskBytes   int64
	Outputs     map[int]outputSpec // by sink
}

type outputSpec struct {
	Path              string
	Folder, Overwrite bool
}

// A taskSpec is a share of some work, or the results of an earlier stage to merge.
type taskSpec struct {
	Work  *exec.Work
	Share exec.Share

	Merge      []string
	SampleSize int
}

type taskResult struct {
	Result  *exec.Result
	Figures []exec.Figures
}

var errUnwanted = errors.New("the job has ended")

// confirmLive returns an error if the job has ended.
func confirmLive(ctx context.Context, run store) error {
	_, err := load[bool](ctx, run, liveObject)
	if errors.Is(err, fs.ErrNotExist) {
		return errUnwanted
	}
	return err
}

// clearIfEnded removes what an attempt that outlived its job has written since the job's own cleaning.
func clearIfEnded(ctx context.Context, run store) {
	ctx = context.WithoutCancel(ctx)
	if _, err := load[jobSpec](ctx, run, specObject); errors.Is(err, fs.ErrNotExist) {
		_ = run.clear(ctx) // nobody is left to tell
	}
}
