package shards

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/cleave/cleave/internal/disk"
)

func (a *localArea) commit(ctx context.Context, m *Manifest, encoded []byte) error {
	if err := a.publish(ctx, m, encoded); err != nil {
		_ = a.repair() // whoever holds the staging next tries again
		return err
	}
	a.abort() // all that is left is the old output
	return nil
}

func (a *localArea) publish(ctx context.Context, m *Manifest, encoded []byte) error {
	switch {
	case exists(a.path(partsName)):
		if err := a.seal(m, encoded); err != nil {
			return err
		}
	// Otherwise this was resumed, and the process before got some way into the same commit.
	case a.holds(ctx, a.target, m, encoded):
		return disk.SyncFolder(filepath.Dir(a.target))
	case !a.holds(ctx, a.path(sealedName), m, encoded):
		return errors.New("its staged parts have been cleared; run the job again")
	}
	old, err := a.checkTarget(ctx)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if old == nil {
		err = disk.Rename(a.path(sealedName), a.target)
	} else {
		here, _ := os.Stat(".")
		inherit(a.path(sealedName), old, 0)
		var exchanged bool
		if exchanged, err = a.swap(); exchanged && os.SameFile(here, old) {
			err = a.returnToFolder(m)
		}
	}
	if err != nil {
		return err
	}
	return disk.SyncFolder(filepath.Dir(a.target))
}

// seal turns the staged parts into a complete, durable output.
func (a *localArea) seal(m *Manifest, encoded []byte) error {
	parts := a.path(partsName)
	entries, err := os.ReadDir(parts)
	if err != nil {
		return err
	}
	listed, sizes := m.partNames(), make(map[string]int64, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && !listed[entry.Name()] {
			err = os.Remove(filepath.Join(parts, entry.Name()))
		}
		if err != nil {
			return err
		}
		sizes[entry.Name()] = info.Size()
	}
	if err := m.checkStaged(sizes); err != nil {
		return err
	}
	if err := a.writeFile(filepath.Join(parts, ManifestName), encoded); err != nil {
		return err
	}
	unsynced := []string{filepath.Join(parts, ManifestName)}
	for _, p := range m.Parts {
		if p.Bytes < smallPart {
			unsynced = append(unsynced, filepath.Join(parts, p.Name))
		}
	}
	if err := disk.SyncFiles(unsynced); err != nil {
		return err
	}
	if err := disk.Rename(parts, a.path(sealedName)); err != nil {
		return err
	}
	return disk.SyncFolder(a.path(sealedName))
}

// holds reports whether dir is the output that m describes.
func (a *localArea) holds(ctx context.Context, dir string, m *Manifest, encoded []byte) bool {
	stored, err := readFile(ctx, a.fsys, filepath.Join(dir, ManifestName))
	if err != nil || !bytes.Equal(stored, encoded) {
		return false
	}
	_, err = m.Files(ctx, a.fsys, dir)
	return err == nil
}

// exchange is a variable so that tests can take the path of systems that lack it.
var exchange = disk.Exchange

// swap replaces the existing target with the sealed folder.
func (a *localArea) swap() (exchanged bool, err error) {
	if err := exchange(a.path(sealedName), a.target); !errors.Is(err, errors.ErrUnsupported) {
		return err == nil, err
	}
	if err := disk.Rename(a.target, a.path(asideName)); err != nil {
		return false, err
	}
	return false, disk.Rename(a.path(sealedName), a.target)
}

// returnToFolder serves a target that is the working folder. The user's shell is still in the old one, and
// would see it deleted. So the old folder is refilled with links to the new files, and exchanged back.
// The output is complete before and after, so it is no failure if the links cannot be made.
func (a *localArea) returnToFolder(m *Manifest) error {
	if err := disk.SyncFolder(filepath.Dir(a.target)); err != nil {
		return err
	}
	original := a.path(sealedName)
	stale, err := disk.Names(original)
	for _, name := range stale {
		err = errors.Join(err, os.Remove(filepath.Join(original, name)))
	}
	names := m.partNames()
	names[ManifestName] = true
	for name := range names {
		if err == nil {
			err = os.Link(filepath.Join(a.target, name), filepath.Join(original, name))
		}
	}
	if err == nil && disk.SyncFolder(original) == nil {
		_ = exchange(original, a.target)
	}
	return nil
}
