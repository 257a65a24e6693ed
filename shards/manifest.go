// Package shards keeps a folder of parts: it commits one whole or not at all, describes it in a manifest,
// and tells which parts hold a range of keys.
package shards

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"syscall"

	"github.com/cleave/cleave/storage"
)

const (
	// ManifestName is the manifest's name inside its folder.
	ManifestName = "_manifest.json"
	// Version is the manifest version that this package writes, and the newest that it reads.
	Version = 1

	maxManifestSize = 1 << 30
)

var (
	// ErrNoManifest is matched by Read's error for a path that has no manifest.
	ErrNoManifest = errors.New("no " + ManifestName)
	// ErrChanged is matched by the error for a folder or part that differs from its manifest.
	ErrChanged = storage.ErrChanged
)

// A Manifest describes a folder of parts. The same job always writes the same manifest.
type Manifest struct {
	Version       int                 `json:"version"`
	Format        string              `json:"format"`
	Compression   storage.Compression `json:"compression,omitempty"`
	Settings      map[string]string   `json:"settings,omitempty"` // the format's, such as a delimiter
	Keys          []KeyField          `json:"keys,omitempty"`
	Sorted        bool                `json:"sorted"`          // rows are in key order inside each part
	KeysSpanParts bool                `json:"keys_span_parts"` // a run of equal keys may go on in the next part
	Parts         []Part              `json:"parts"`
}

// A KeyField is one field of the key.
type KeyField struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	Format     string `json:"format,omitempty"`
	Descending bool   `json:"descending,omitempty"`
	NullsFirst bool   `json:"nulls_first,omitempty"`
	Inferred   bool   `json:"inferred,omitempty"` // the type was read from the data, not declared
}

// A Part is one file of the folder.
type Part struct {
	Name     string `json:"name"`
	Rows     int64  `json:"rows"`
	Bytes    int64  `json:"bytes"`
	Checksum string `json:"checksum"`
	First    *Key   `json:"first,omitempty"` // the least key; nil if the part is empty or has no key
	Last     *Key   `json:"last,omitempty"`  // the greatest key, likewise
	// Bound is the inclusive upper bound, if the cut came from given bounds. It may cover only the first fields.
	Bound *Key `json:"bound,omitempty"`
}

// A Key is one value of the key.
type Key struct {
	Bytes  []byte   // exact, and ordered by bytes.Compare; nil and empty stay distinct in JSON
	Values []string // readable, one for each field; invalid UTF-8 does not survive JSON
}

type keyJSON struct {
	Hex    *string  `json:"hex"`
	Values []string `json:"values,omitempty"`
}

// MarshalJSON writes the bytes as hex, or as null if they are nil.
func (k Key) MarshalJSON() ([]byte, error) {
	out := keyJSON{Values: k.Values}
	if k.Bytes != nil {
		out.Hex = new(hex.EncodeToString(k.Bytes))
	}
	return marshal(out)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (k *Key) UnmarshalJSON(data []byte) error {
	var in keyJSON
	err := json.Unmarshal(data, &in)
	if *k = (Key{Values: in.Values}); err == nil && in.Hex != nil {
		k.Bytes, err = hex.AppendDecode([]byte{}, []byte(*in.Hex))
	}
	return err
}

func marshal[T keyJSON | Manifest](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// PartName returns a name such as part-00007.csv. The extension may be empty, and may start with its dot.
func PartName(index int, extension string) string {
	if extension != "" && extension[0] != '.' {
		extension = "." + extension
	}
	return fmt.Sprintf("part-%05d%s", index, extension)
}

// Read returns the manifest of a folder. It does not look at the parts: [Manifest.Files] does.
func Read(ctx context.Context, fsys *storage.FS, dir string) (*Manifest, error) {
	path := storage.Join(dir, ManifestName)
	data, err := readFile(ctx, fsys, path)
	if errors.Is(err, fs.ErrNotExist) && storage.IsURL(dir) {
		// Without this, the parts copied so far would pass for a plain folder of files.
		if _, err := fsys.Stat(ctx, storage.Join(dir, claimName)); err == nil {
			return nil, fmt.Errorf("%s is incomplete: the job that writes it has not finished; wait for it, or run it again", storage.Display(dir))
		}
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%s has %w", storage.Display(dir), ErrNoManifest)
	} else if err != nil {
		return nil, err
	}
	m, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", storage.Display(path), err)
	}
	return m, nil
}

func readFile(ctx context.Context, fsys *storage.FS, path string) ([]byte, error) {
	file, err := fsys.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	if file.Once() || file.Size > maxManifestSize {
		return nil, fmt.Errorf("cannot use %s: it is not a regular file of at most 1 GiB", file.Name())
	}
	r, err := fsys.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func decode(data []byte) (*Manifest, error) {
	// A type mismatch does not stop Unmarshal, so a newer manifest gives its version whatever its shape.
	var m Manifest
	err := json.Unmarshal(data, &m)
	if m.Version > Version {
		return nil, fmt.Errorf("it has version %d, and this program reads up to version %d; upgrade cleave", m.Version, Version)
	}
	if err == nil {
		err = m.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a valid manifest: %w", err)
	}
	return &m, nil
}

// encode fills in the version, and refuses what decode would refuse.
func (m *Manifest) encode() ([]byte, error) {
	out := *m
	out.Version = Version
	if out.Parts == nil {
		out.Parts = []Part{}
	}
	if err := out.validate(); err != nil {
		return nil, fmt.Errorf("the manifest is not valid: %w", err)
	}
	data, err := marshal(out)
	if len(data) > maxManifestSize {
		return nil, errors.New("the manifest is over the limit of 1 GiB; use fewer parts or shorter keys")
	}
	return data, err
}

var checksumPattern = regexp.MustCompile(`^xxh3:[0-9a-f]{16}$`)

func (m *Manifest) validate() error {
	switch {
	case m.Version < 1:
		return errors.New(`it has no "version"`)
	case m.Parts == nil:
		return errors.New(`it has no "parts"`)
	case m.Compression != storage.None && m.Compression.Extension() == "":
		return fmt.Errorf("the compression %q is unknown", m.Compression)
	}
	seen := make(map[string]bool, len(m.Parts))
	for _, p := range m.Parts {
		if err := checkPartName(p.Name); err != nil {
			return err
		}
		switch {
		case seen[p.Name]:
			return fmt.Errorf("%s is listed twice", p.Name)
		case p.Rows < 0 || p.Bytes < 0:
			return fmt.Errorf("%s has a negative size", p.Name)
		case !checksumPattern.MatchString(p.Checksum):
			return fmt.Errorf(`%s has the checksum %q, not "xxh3:" and 16 hex digits`, p.Name, p.Checksum)
		case (p.First == nil) != (p.Last == nil):
			return fmt.Errorf("%s has only one of its first and last keys", p.Name)
		case p.First != nil && bytes.Compare(p.First.Bytes, p.Last.Bytes) > 0:
			return fmt.Errorf("the first key of %s is after its last", p.Name)
		}
		seen[p.Name] = true
	}
	return nil
}

// checkPartName refuses a name that could lead out of the folder on any system, or that readers would skip.
func checkPartName(name string) error {
	unsafe := func(r rune) bool { return r < ' ' || strings.ContainsRune(`/\:?`, r) }
	if name == "" || storage.Hidden(name) || strings.ContainsFunc(name, unsafe) {
		return fmt.Errorf("%q is not a plain file name, as a part's must be", name)
	}
	return nil
}
