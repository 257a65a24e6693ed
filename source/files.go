package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

// Files lists files, folders and globs as an input with one split for each file.
//
// A single folder of parts in the named format keeps its manifest if its listing and sizes still agree
// with it. If they do not, it is read as plain files, with a warning.
func Files(ctx context.Context, files *storage.FS, format string, patterns ...string) (Input, error) {
	if len(patterns) == 0 {
		return Input{}, errors.New("no input was named")
	}
	input := Input{Name: patterns[0]}
	if len(patterns) > 1 {
		input.Name = fmt.Sprintf("%s and %d more", patterns[0], len(patterns)-1)
	}
	listed, err := files.Expand(ctx, patterns...)
	if err != nil {
		return Input{}, err
	}
	if len(patterns) == 1 {
		manifest, parts, err := unchangedParts(ctx, files, patterns[0])
		if err != nil {
			input.Warnings = []string{fmt.Sprintf("%s is read as plain files: %v", patterns[0], err)}
		} else if manifest != nil && manifest.Format == format {
			input.Manifest, listed = manifest, parts
		}
	}
	for i, file := range listed {
		input.Splits = append(input.Splits, Split{File: file, FileIndex: i, Length: -1, Bytes: file.Size})
		if file.Size < 0 || file.Compression != storage.None {
			input.Bytes = -1
		} else if input.Bytes >= 0 {
			input.Bytes += file.Size
		}
	}
	return input, nil
}

// unchangedParts returns no manifest and no error for a path that is no folder of parts.
func unchangedParts(ctx context.Context, files *storage.FS, path string) (*shards.Manifest, []storage.File, error) {
	if folder, err := files.IsFolder(ctx, path); err != nil || !folder {
		return nil, nil, nil // a glob, which Expand has vouched for
	}
	manifest, err := shards.Read(ctx, files, path)
	if errors.Is(err, shards.ErrNoManifest) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	parts, err := manifest.Files(ctx, files, path)
	return manifest, parts, err
}
