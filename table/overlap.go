package table

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cleave/cleave/storage"
)

// checkOverlap refuses a local output that would destroy an input, or that the next run would read as one.
// A remote output never replaces anything.
func (o Output) checkOverlap(in listing, rearranges bool) error {
	if o.Standard() || storage.IsURL(o.Path) {
		return nil
	}
	target := resolve(o.Path)
	for _, path := range in.Paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			continue
		}
		if names, inside := below(resolve(path), target); inside && !slices.ContainsFunc(names, storage.Hidden) {
			return usagef("the output %s is inside the input folder %s, so it would be read as input next time; put it elsewhere", o.Path, path)
		}
	}
	old, err := os.Stat(o.Path)
	if err != nil || rearranges {
		return nil // a missing output holds no input
	}
	for _, file := range in.files {
		if file.Once() || file.Remote() {
			continue
		}
		replaced := false
		if old.IsDir() {
			_, replaced = below(target, resolve(file.Path))
		} else if info, err := os.Stat(file.Path); err == nil {
			replaced = os.SameFile(old, info)
		}
		if replaced {
			return usagef("the output %s would replace the input %s, whose rows it does not keep; use another name", o.Path, file.Name())
		}
	}
	return nil
}

// resolve returns an absolute path without symbolic links in as much of it as exists.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	} else if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// below returns the names that lead from a folder down to a path, if that lies inside it.
func below(folder, path string) (names []string, inside bool) {
	relative, err := filepath.Rel(folder, path)
	if err != nil || relative == "." || !filepath.IsLocal(relative) {
		return nil, false
	}
	return strings.Split(relative, string(filepath.Separator)), true
}
