package storage

import (
	"context"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cleave/cleave/internal/disk"
)

// A Remote is an object store. Its methods are safe for concurrent use. Their errors give only the cause:
// the caller names the object. A missing object matches fs.ErrNotExist.
type Remote interface {
	// Stat describes one object.
	Stat(ctx context.Context, at URL) (Object, error)
	// List yields every object whose key starts with prefix.Key, a page at a time. An error ends it.
	// Here and below, end a prefix with "/": not every store pages others correctly.
	List(ctx context.Context, prefix URL) iter.Seq2[Object, error]
	// Get reads length bytes from offset, or all the rest if length is negative. If version is not empty and
	// the object has another, the error matches ErrChanged.
	Get(ctx context.Context, at URL, version string, offset, length int64) (io.ReadCloser, error)
	// Put starts an object, which appears whole at Commit. If exclusive is set and the key is taken by then,
	// the error matches fs.ErrExist.
	Put(ctx context.Context, at URL, exclusive bool) (Upload, error)
	// Copy copies an object of the given size to another key of its bucket, inside the store.
	Copy(ctx context.Context, from URL, size int64, toKey string) error
	// Delete removes one object, if it exists.
	Delete(ctx context.Context, at URL) error
	// DeletePrefix removes what List would yield.
	DeletePrefix(ctx context.Context, prefix URL) error
	// AbortUploads removes the unfinished uploads of one key, or under a prefix that ends in "/", such as
	// those of a killed process.
	AbortUploads(ctx context.Context, prefix URL) error
}

// An Upload is an output that is not visible yet. One goroutine at a time may use it, and must end it with
// exactly one call of Commit or Abort. A failed Commit cleans up as Abort does.
type Upload interface {
	io.Writer
	Commit() error
	Abort()
}

// An Object is an entry of a remote store.
type Object struct {
	Key     string
	Size    int64
	Version string
}

// A URL is scheme://bucket/key?query. The key is literal: nothing in it is percent-decoded.
type URL struct{ Scheme, Bucket, Key, Query string }

var (
	schemePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+://`)
	// A question mark is also a glob character, so only "?name=" starts a query.
	queryPattern = regexp.MustCompile(`\?[\w-]+=`)
)

// IsURL reports whether path starts with a scheme and "://".
func IsURL(path string) bool {
	return strings.Contains(path, "://") && schemePattern.MatchString(path)
}

// ParseURL splits a URL; ok is false for a local path.
func ParseURL(path string) (u URL, ok bool) {
	if !IsURL(path) {
		return URL{}, false
	}
	scheme, rest, _ := strings.Cut(path, "://")
	if at := queryPattern.FindStringIndex(rest); at != nil {
		rest, u.Query = rest[:at[0]], rest[at[0]+1:]
	}
	u.Scheme = strings.ToLower(scheme)
	u.Bucket, u.Key, _ = strings.Cut(rest, "/")
	return u, true
}

// String returns the whole URL, query included.
func (u URL) String() string {
	s := u.Scheme + "://" + u.Bucket + "/" + u.Key
	if u.Query != "" {
		s += "?" + u.Query
	}
	return s
}

// Child returns the URL of name inside the folder u. Child("") is the prefix of all that u holds.
func (u URL) Child(name string) URL {
	if u.Key = strings.TrimRight(u.Key, "/"); u.Key != "" {
		u.Key += "/"
	}
	u.Key += name
	return u
}

// Join returns the path of name inside dir, which may be a URL with a query.
func Join(dir, name string) string {
	if u, ok := ParseURL(dir); ok {
		return u.Child(name).String()
	}
	if dir == "" || dir == "." {
		return name
	}
	// Not filepath.Join: cancelling "link/.." would name another folder.
	return disk.TrimSeparators(dir) + string(filepath.Separator) + name
}

// Display returns a path fit for a message: a URL loses its query and anything that may be a password.
func Display(path string) string {
	u, ok := ParseURL(path)
	if !ok {
		return path
	}
	u.Query = ""
	if u.hasLogin() {
		rest := u.Bucket + "/" + u.Key
		return u.Scheme + "://" + rest[strings.LastIndexByte(rest, '@')+1:]
	}
	return u.String()
}

// A secret key may hold slashes, so the "@" after it can be anywhere.
func (u URL) hasLogin() bool {
	return strings.Contains(u.Bucket, "@") || strings.Contains(u.Bucket, ":") && strings.Contains(u.Key, "@")
}

// Locate returns the store that serves a URL. Its error does not name the URL.
func (fsys *FS) Locate(url string) (Remote, URL, error) {
	u, _ := ParseURL(url)
	remote := fsys.Remotes[u.Scheme]
	switch {
	case remote == nil && u.Scheme == "s3":
		return nil, u, fmt.Errorf("this program has no store for %s:// URLs; add the one from package storage/s3", u.Scheme)
	case remote == nil:
		return nil, u, fmt.Errorf("%s:// URLs are not supported", u.Scheme)
	case u.Bucket == "":
		return nil, u, fmt.Errorf("the URL has no bucket; write %s://BUCKET/KEY", u.Scheme)
	case u.hasLogin():
		return nil, u, fmt.Errorf("a login does not belong in a %s:// URL; set it in the environment", u.Scheme)
	}
	return remote, u, nil
}
