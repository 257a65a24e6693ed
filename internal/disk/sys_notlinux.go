//go:build !linux

package disk

import (
	"errors"
	"io/fs"
	"os"
)

func openNameless(string, fs.FileMode) (*os.File, error) { return nil, errors.ErrUnsupported }

// CreateNameless fails: only Linux has files without a name.
func CreateNameless(dir string, perm fs.FileMode) (*os.File, error) { return openNameless(dir, perm) }

// Link fails, as CreateNameless does.
func Link(*os.File, string) error { return errors.ErrUnsupported }

// GrowPipe does nothing: only Linux can resize a pipe.
func GrowPipe(*os.File) {}

func openDirect(*os.File) *os.File { return nil }

func syncFileSystem(*os.File) error { return errors.ErrUnsupported }
