package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var errNoMatch = noMatchError{}

type noMatchError struct{}

func (noMatchError) Error() string { return "no file matches the pattern" }
func (noMatchError) Unwrap() error { return fs.ErrNotExist }

// Expand turns files, folders, globs, URLs and "-" into the files they name, pattern by pattern.
//
// A folder is read recursively, without the names that start with "_" or "."; a glob leaves those out too,
// unless it spells that first character. Both give name order, in which part-99999 comes before
// part-100000. An existing file is never taken for a glob. A missing input, or a glob that matches nothing,
// is an error matching fs.ErrNotExist; an empty folder is not.
func (fsys *FS) Expand(ctx context.Context, patterns ...string) ([]File, error) {
	var files []File
	for _, pattern := range patterns {
		var found []File
		var err error
		switch {
		case pattern == "":
			return nil, errors.New("an input's name is empty")
		case pattern == "-":
			found = []File{{Path: "-", Size: -1}}
		case IsURL(pattern):
			found, err = fsys.expandRemote(ctx, pattern)
		default:
			found, err = expandLocal(ctx, pattern)
		}
		if err != nil {
			return nil, File{Path: pattern}.failed(err)
		}
		slices.SortFunc(found, func(a, b File) int { return compareNames(a.Path, b.Path) })
		// A glob with ** can match both a folder and what is in it.
		files = append(files, slices.Compact(found)...)
	}
	fsys.renewStreams(files)
	return files, nil
}

// Stat describes one file or object, taking the path literally.
func (fsys *FS) Stat(ctx context.Context, path string) (File, error) {
	if !IsURL(path) {
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = errFolder
		}
		if err != nil {
			return File{}, File{Path: path}.failed(err)
		}
		return localFile(path, info), nil
	}
	remote, u, err := fsys.Locate(path)
	var object Object
	if err == nil {
		object, err = remote.Stat(ctx, u)
	}
	if err != nil {
		return File{}, File{Path: path}.failed(err)
	}
	return remoteFile(u, object), nil
}

// IsFolder reports whether path is a folder, or a prefix with objects under it. A missing path is not one.
func (fsys *FS) IsFolder(ctx context.Context, path string) (bool, error) {
	if !IsURL(path) {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrPermission) {
			return false, File{Path: path}.failed(err)
		}
		return err == nil && path != "-" && info.IsDir(), nil
	}
	remote, u, err := fsys.Locate(path)
	if err == nil {
		for _, err = range remote.List(ctx, u.Child("")) {
			if err == nil {
				return true, nil
			}
		}
	}
	if err != nil {
		return false, File{Path: path}.failed(err)
	}
	return false, nil
}

func expandLocal(ctx context.Context, pattern string) ([]File, error) {
	var w walker
	_, err := os.Lstat(pattern)
	if err == nil || !isGlob(pattern) {
		err = w.visit(ctx, pattern, true)
		return w.files, err
	}
	base, glob := doublestar.SplitPattern(filepath.ToSlash(pattern))
	glob = strings.TrimRight(glob, "/")
	matches, err := doublestar.Glob(os.DirFS(base), glob, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if err != nil {
		return nil, err
	}
	for _, match := range matches {
		path := Join(filepath.FromSlash(base), filepath.FromSlash(match))
		if match == "." { // Spelled as its files' other matches are, so that they are seen to be the same.
			path = filepath.FromSlash(base)
		}
		if globShows(glob, match) {
			if err := w.visit(ctx, path, false); err != nil {
				return nil, err
			}
		}
	}
	if len(w.files) == 0 {
		return nil, errNoMatch
	}
	return w.files, nil
}

type walker struct {
	files   []File
	parents []fs.FileInfo
}

// visit adds a file, or all that a folder holds. It takes a pipe or device only if the user named it,
// because reading one that merely lies in a folder could wait forever.
func (w *walker) visit(ctx context.Context, path string, named bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return File{Path: path}.failed(err)
	}
	if !info.IsDir() {
		if named || info.Mode().IsRegular() {
			w.files = append(w.files, localFile(path, info))
		}
		return nil
	}
	if slices.ContainsFunc(w.parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return nil // A link back up: its files are being listed already.
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return File{Path: path}.failed(err)
	}
	w.parents = append(w.parents, info)
	for _, entry := range entries {
		if !Hidden(entry.Name()) {
			if err := w.visit(ctx, Join(path, entry.Name()), false); err != nil {
				return err
			}
		}
	}
	w.parents = w.parents[:len(w.parents)-1]
	return nil
}

func localFile(path string, info fs.FileInfo) File {
	_, compression := SplitExtension(path)
	if !info.Mode().IsRegular() || isDescriptor(path) || sizeIsNominal(path, info.Size()) {
		return File{Path: path, Size: -1, Compression: compression}
	}
	return File{Path: path, Size: info.Size(), Version: localVersion(info), Compression: compression}
}

// isDescriptor reports whether path names an open descriptor of this process, which no other can reach.
func isDescriptor(path string) bool {
	return path == "/dev/stdin" || path == "/dev/stdout" || path == "/dev/stderr" ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

// sizeIsNominal recognizes the files of /proc, which claim no bytes, and those of /sys, which claim a page.
func sizeIsNominal(path string, size int64) bool {
	if size != 0 && size != int64(os.Getpagesize()) {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	n, _ := io.CopyN(io.Discard, f, size+1)
	return n != size
}

func (fsys *FS) expandRemote(ctx context.Context, pattern string) ([]File, error) {
	remote, u, err := fsys.Locate(pattern)
	if err != nil {
		return nil, err
	}
	if u.Key != "" && !strings.HasSuffix(u.Key, "/") {
		object, err := remote.Stat(ctx, u)
		if err == nil {
			return []File{remoteFile(u, object)}, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	folder := u.Child("")
	files, exists, err := listRemote(ctx, remote, folder, func(key string) bool { return allShown(key[len(folder.Key):]) })
	switch {
	case err != nil || exists || u.Key == "":
		return files, err
	case !isGlob(u.Key):
		return nil, fs.ErrNotExist
	case !doublestar.ValidatePattern(u.Key):
		return nil, doublestar.ErrBadPattern
	}
	// The whole folder is listed: given a prefix that ends inside a name, SeaweedFS drops keys between pages.
	base := strings.LastIndexByte(u.Key[:strings.IndexAny(u.Key, globCharacters+`\`)], '/') + 1
	prefix := u
	prefix.Key = u.Key[:base]
	glob := strings.TrimRight(u.Key[base:], "/")
	files, _, err = listRemote(ctx, remote, prefix, func(key string) bool { return globHolds(glob, key[base:]) })
	if err == nil && len(files) == 0 {
		err = errNoMatch
	}
	return files, err
}

func listRemote(ctx context.Context, remote Remote, prefix URL, keep func(key string) bool) (files []File, exists bool, err error) {
	for object, err := range remote.List(ctx, prefix) {
		if err != nil {
			return nil, false, err
		}
		exists = true
		// A key that ends in a slash is a console's mark for a folder.
		if !strings.HasSuffix(object.Key, "/") && keep(object.Key) {
			files = append(files, remoteFile(prefix, object))
		}
	}
	return files, exists, nil
}

func remoteFile(in URL, object Object) File {
	in.Key = object.Key
	path := in.String()
	_, compression := SplitExtension(path)
	return File{Path: path, Size: object.Size, Version: object.Version, Compression: compression}
}

// compareNames is byte order, except that the numbers after "part-" compare by value.
func compareNames(a, b string) int {
	const marker, digits = "part-", "0123456789"
	for {
		headA, restA, foundA := strings.Cut(a, marker)
		headB, restB, foundB := strings.Cut(b, marker)
		if !foundA || !foundB || headA != headB {
			return strings.Compare(a, b)
		}
		a, b = strings.TrimLeft(restA, digits), strings.TrimLeft(restB, digits)
		numberA, numberB := restA[:len(restA)-len(a)], restB[:len(restB)-len(b)]
		if c := cmp.Or(cmp.Compare(len(numberA), len(numberB)), strings.Compare(numberA, numberB)); c != 0 {
			return c
		}
	}
}
