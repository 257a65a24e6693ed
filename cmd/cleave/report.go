package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/table"
	"github.com/cleave/cleave/ui"
)

// A report is the file of --report. Without that flag its methods do nothing.
type report struct {
	path  string
	write func(io.Writer, *profile.Profile) error
	file  *storage.PendingFile
}

func (r *report) set(path string) error {
	switch extension, compression := storage.SplitExtension(path); {
	case compression != storage.None:
	case extension == ".html" || extension == ".htm":
		r.path, r.write = path, ui.WriteHTML
		return nil
	case extension == ".json":
		r.path, r.write = path, ui.WriteJSON
		return nil
	}
	return errors.New("end the name in .html or .json")
}

// begin claims the file, so that a path that cannot be written stops the job before it starts.
func (r *report) begin(ctx context.Context, files *storage.FS, out table.Output, inputs []string) (err error) {
	if r.path == "" {
		return nil
	}
	if !out.Standard() && (samePath(r.path, out.Path) || out.Folder() && samePath(filepath.Dir(r.path), out.Path)) {
		return table.UsageError("--report cannot be the output, or inside it; use another name")
	}
	if _, err := os.Stat(r.path); err == nil {
		listed, _ := files.Expand(ctx, inputs...) // the job names a missing input
		for _, input := range listed {
			if samePath(r.path, input.Path) {
				return table.UsageError("--report would replace the input " + input.Name() + "; use another name")
			}
		}
	}
	// The report of a cancelled job is saved too.
	if r.file, err = files.Replace(context.WithoutCancel(ctx), r.path); err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	return nil
}

func samePath(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

func (r *report) save(result *profile.Profile) error {
	if r.file == nil {
		return nil
	}
	if err := r.write(r.file, result); err != nil {
		return err
	}
	return r.file.Commit()
}

func (r *report) abort() {
	if r.file != nil {
		r.file.Abort()
	}
}
