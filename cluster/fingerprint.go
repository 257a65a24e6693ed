package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/cleave/cleave/internal/exec"
	"github.com/cleave/cleave/internal/plan"
)

// programFingerprint is a hash of the running binary. Task queues are named after it, so that a task
// never reaches other code.
var programFingerprint = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if runtime.GOOS == "linux" {
		path, err = "/proc/self/exe", nil // still this program if its file has been replaced
	}
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := xxh3.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%016x", hash.Sum64()), err
})

func digest(values ...any) string {
	hash := xxh3.New()
	for _, value := range values {
		_ = json.NewEncoder(hash).Encode(value) // plain data, into a hash
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}

// A fingerprint is what all processes that build a job must agree on.
type fingerprint struct{ Plan, Inputs string }

func fingerprintOf(job exec.Job) fingerprint {
	shapes, inputs := []any{job.Planned.Optimized, job.Config.Seed}, []any{}
	for _, node := range job.Plan.Nodes {
		if node.Input != nil {
			inputs = append(inputs, node.Input.Splits)
		}
		if node.Output != nil {
			format := node.Output.Format
			shapes = append(shapes, format.Name, format.Settings, format.Header, format.Compression, node.Output.Overwrite)
		}
		if node.Ranges != nil {
			shapes = append(shapes, node.Ranges.Given)
		}
	}
	return fingerprint{digest(shapes...), digest(inputs...)}
}

func (f fingerprint) mustEqual(submitted fingerprint) error {
	switch {
	case f.Inputs != submitted.Inputs:
		return errors.New("it finds other input files than the submitter did, or they have changed since")
	case f.Plan != submitted.Plan:
		return fmt.Errorf("it builds another plan (%s) than the submitter did (%s); a job must depend on its arguments alone", f.Plan, submitted.Plan)
	}
	return nil
}

// checkShareable refuses what only the submitting process has.
func checkShareable(p *plan.Plan) error {
	for _, node := range p.Nodes {
		switch {
		case node.Kind == plan.Collect:
			return node.Errorf("a job on a cluster cannot collect records; write them to a file")
		case node.Output != nil && !node.Output.Folder && isStream(node.Output.Path):
			return node.Errorf("a job on a cluster cannot write to %s; name a file that all workers can reach", node.Output.Name())
		case node.Input != nil:
			for _, split := range node.Input.Splits {
				if split.File.Path != "" && split.File.Once() {
					return node.Errorf("workers cannot read %s, which is a pipe; name files that all of them can reach", split.File.Name())
				}
			}
		}
	}
	return nil
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}
