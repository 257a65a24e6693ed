package shards

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cleave/cleave/storage"
)

// Files returns the parts in order, with their checksums set so that [storage.FS.Open] verifies them.
// It first compares the folder's listing with the manifest: the error for the first missing, resized or
// extra part matches [ErrChanged]. Names that start with "_" or "." do not count.
func (m *Manifest) Files(ctx context.Context, fsys *storage.FS, dir string) ([]storage.File, error) {
	folder := dir
	if u, ok := storage.ParseURL(dir); ok {
		folder = u.Child("").String()
	}
	listed, err := fsys.Expand(ctx, folder)
	if err != nil {
		return nil, err
	}
	files, err := m.match(listed, dir)
	if err != nil {
		return nil, fmt.Errorf("%s has %w since it was written: %w", storage.Display(dir), ErrChanged, err)
	}
	return files, nil
}

func (m *Manifest) match(listed []storage.File, dir string) ([]storage.File, error) {
	unmatched := make(map[string]storage.File, len(listed))
	for _, f := range listed {
		unmatched[f.Path] = f
	}
	files := make([]storage.File, len(m.Parts))
	for i, p := range m.Parts {
		f, ok := unmatched[storage.Join(dir, p.Name)]
		if !ok {
			return nil, fmt.Errorf("%s is missing", p.Name)
		}
		if f.Size != p.Bytes {
			return nil, fmt.Errorf("%s has %d bytes, and the manifest says %d", p.Name, f.Size, p.Bytes)
		}
		delete(unmatched, f.Path)
		f.Checksum, f.Compression = p.Checksum, m.Compression
		files[i] = f
	}
	for _, f := range listed {
		if _, extra := unmatched[f.Path]; extra {
			name := strings.TrimPrefix(f.Name(), storage.Display(storage.Join(dir, "")))
			return nil, fmt.Errorf("%s is not in the manifest", filepath.ToSlash(name))
		}
	}
	return files, nil
}

// Holding returns the indexes of the parts that can hold a key whose order bytes k have from <= k < to.
// A nil limit is no limit. A part that has rows but no recorded keys can hold anything.
func (m *Manifest) Holding(from, to []byte) []int {
	if to != nil && bytes.Compare(from, to) >= 0 {
		return nil
	}
	var indexes []int
	for i, p := range m.Parts {
		holds := p.Rows > 0
		if p.First != nil {
			holds = bytes.Compare(from, p.Last.Bytes) <= 0 && (to == nil || bytes.Compare(p.First.Bytes, to) < 0)
		}
		if holds {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Bounds returns the inclusive upper bound of every part but the last: its Bound, or else its last key.
// A part with neither repeats the bound before it; where there is none yet, Bytes is nil and the part holds
// nothing. The empty key has empty, non-nil Bytes. The keys share memory with the manifest.
func (m *Manifest) Bounds() []Key {
	bounds := make([]Key, max(len(m.Parts)-1, 0))
	var bound Key
	for i := range bounds {
		if p := m.Parts[i]; p.Bound != nil {
			bound = *p.Bound
		} else if p.Last != nil {
			if bound = *p.Last; bound.Bytes == nil {
				bound.Bytes = []byte{}
			}
		}
		bounds[i] = bound
	}
	return bounds
}
