package cluster

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/cleave/cleave/internal/exec"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

// stagingLife is how long another job for the same output leaves this one's staged folder alone.
const stagingLife = 7 * 24 * time.Hour

// A staging is a folder that no process holds, so that any driver can commit it.
type staging struct {
	files    *storage.FS
	run      store
	output   outputSpec
	location string
}

// Begin claims an output, unless an earlier driver has.
func (s *scheduler) Begin(ctx context.Context, sink int, _ *plan.Output) (exec.Staging, error) {
	files, output := s.config.Files, s.spec.Outputs[sink]
	var begun *shards.Staging
	location, err := once(ctx, s.run, outputObject(sink), func() (_ string, err error) {
		if !output.Folder {
			file, err := files.Replace(ctx, output.Path)
			if err == nil {
				file.Abort()
			}
			return "", err
		}
		if begun, err = shards.Begin(ctx, files, output.Path, output.Overwrite); err != nil {
			return "", err
		}
		return begun.Location(), nil
	})
	if begun != nil {
		defer begun.Abort()
		if err == nil && location == begun.Location() {
			if err = begun.Keep(stagingLife); err == nil {
				begun.Release()
			}
		}
	}
	if err != nil || !output.Folder {
		return nil, err
	}
	return staging{files, s.run, output, location}, nil
}

func (s staging) Location() string { return s.location }

func (s staging) resume(ctx context.Context) (*shards.Staging, error) {
	return shards.Resume(ctx, s.files, s.output.Path, s.location, s.output.Overwrite)
}

func (s staging) Commit(ctx context.Context, manifest *shards.Manifest) error {
	if err := confirmLive(ctx, s.run); err != nil {
		return err
	}
	resumed, err := s.resume(ctx)
	if err != nil {
		return err
	}
	return resumed.Commit(ctx, manifest)
}

// Abort leaves the parts: another driver may take over, and if none does, cleaning removes them.
func (staging) Abort() {}

// clearOutputs removes what a job has left at its outputs: staged parts, and uploads of workers that died.
func clearOutputs(ctx context.Context, files *storage.FS, run store, spec jobSpec, committed bool) error {
	for sink, output := range spec.Outputs {
		location, err := load[string](ctx, run, outputObject(sink))
		if errors.Is(err, fs.ErrNotExist) {
			continue // it never was this job's
		} else if err != nil {
			return err
		}
		if output.Folder && !committed {
			resumed, err := staging{files, run, output, location}.resume(ctx)
			if err == nil {
				resumed.Abort()
			} else if isPassing(err) {
				return err
			}
		}
		if remote, at, err := files.Locate(output.Path); storage.IsURL(output.Path) && err == nil {
			if output.Folder {
				at = at.Child("")
			}
			if err := remote.AbortUploads(ctx, at); err != nil {
				return err
			}
		}
	}
	return nil
}
