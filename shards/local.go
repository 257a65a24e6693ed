package shards

// A local staging is a hidden folder beside the target:
//
//	lock      locked by the live process that holds the staging
//	keep      the time until which it is wanted, even if nobody holds it
//	attempt-* parts being written
//	parts/    finished parts
//	sealed/   parts/, renamed when it has its manifest, so that no late attempt can reach it. It is then
//	          exchanged with the target, and holds the old output.
//	aside/    the old output, where the system cannot exchange: the target is moved here, and sealed/ to
//	          the target. If both exist, that was interrupted, and aside/ goes back.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/cleave/cleave/internal/disk"
	"github.com/cleave/cleave/storage"
)

const (
	lockName   = "lock"
	keepName   = "keep"
	partsName  = "parts"
	sealedName = "sealed"
	asideName  = "aside"
)

type localArea struct {
	fsys      *storage.FS
	target    string // absolute, with links followed
	root      string
	overwrite bool
	lock      *os.File // nil if a resumed staging is gone
}

func (a *localArea) path(name string) string { return filepath.Join(a.root, name) }

func startLocal(ctx context.Context, fsys *storage.FS, dir, location string, overwrite bool) (area, string, error) {
	target, err := disk.Resolve(dir)
	if err != nil {
		return nil, "", err
	}
	a := &localArea{fsys: fsys, target: target, root: location, overwrite: overwrite}
	if location != "" {
		return a, location, a.resume()
	}
	if err := clearAbandoned(target); err != nil {
		return nil, "", err
	}
	old, err := a.checkTarget(ctx)
	if err == nil {
		err = a.create(old)
	}
	return a, a.root, err
}

func (a *localArea) hold() (locked bool, err error) {
	a.lock, locked, err = disk.OpenLocked(a.path(lockName), os.O_RDWR|os.O_CREATE, 0o666)
	return locked, err
}

func (a *localArea) create(old fs.FileInfo) error {
	for a.lock == nil {
		a.root = disk.StagingPath(a.target)
		if err := os.Mkdir(a.root, 0o777); err != nil {
			return fmt.Errorf("cannot create a folder beside it: %w", disk.Cause(err))
		}
		// Until it is locked, another run may take it for abandoned; then try again.
		if _, err := a.hold(); err != nil && !errors.Is(err, disk.ErrLocked) && !errors.Is(err, fs.ErrNotExist) {
			os.RemoveAll(a.root)
			return err
		}
	}
	if old != nil {
		// The parts are as private while they are staged as they will be, and get the group that they would.
		inherit(a.root, old, 0o700)
	}
	if err := os.Mkdir(a.path(partsName), 0o777); err != nil {
		a.abort()
		return err
	}
	return nil
}

// inherit gives a folder the owner and permissions of old, where the file system has such things.
func inherit(dir string, old fs.FileInfo, extra fs.FileMode) {
	disk.CopyOwner(func(uid, gid int) error { return os.Chown(dir, uid, gid) }, old)
	_ = os.Chmod(dir, disk.Permissions(old)|extra)
}

func (a *localArea) resume() error {
	if !disk.IsStaging(a.target, a.root) {
		return errForeignLocation
	}
	if _, err := a.hold(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := a.repair()
	if err != nil {
		a.release()
	}
	return err
}

func clearAbandoned(target string) error {
	for _, root := range disk.Stagings(target) {
		a := &localArea{target: target, root: root}
		if info, err := os.Lstat(root); err != nil || !info.IsDir() {
			continue
		}
		if locked, _ := a.hold(); !locked {
			a.release()
			continue
		}
		if err := a.repair(); err != nil {
			a.release()
			return err
		}
		if a.kept() {
			a.release()
		} else {
			a.abort()
		}
	}
	return nil
}

// repair puts the old output back if a swap stopped between its two renames.
func (a *localArea) repair() error {
	if !exists(a.path(asideName)) || !exists(a.path(sealedName)) || exists(a.target) {
		return nil
	}
	if err := disk.Rename(a.path(asideName), a.target); err != nil {
		return fmt.Errorf("cannot move the earlier output back from %s: %w", a.path(asideName), disk.Cause(err))
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (a *localArea) keep(until time.Time) error {
	return a.writeFile(a.path(keepName), []byte(until.UTC().Format(time.RFC3339Nano)))
}

func (a *localArea) kept() bool {
	text, _ := os.ReadFile(a.path(keepName))
	until, err := time.Parse(time.RFC3339Nano, string(text))
	return err == nil && time.Now().Before(until)
}

// writeFile puts a file into the staging, whole.
func (a *localArea) writeFile(path string, data []byte) error {
	p, err := createLocalPart(a.root, "")
	if err != nil {
		return err
	}
	p.target = path
	return send(p, data)
}

func send(upload storage.Upload, data []byte) error {
	if _, err := upload.Write(data); err != nil {
		upload.Abort()
		return err
	}
	return upload.Commit()
}

func (a *localArea) release() {
	if a.lock != nil {
		a.lock.Close()
		a.lock = nil
	}
}

func (a *localArea) abort() {
	defer a.release()
	if a.lock == nil || a.repair() != nil {
		return // The only copy of the old output stays, for the next run to put back.
	}
	// In this order, a kill half-way leaves nothing that looks wanted, or like an interrupted swap.
	os.Remove(a.path(keepName))
	for _, name := range []string{asideName, sealedName} {
		_ = os.Chmod(a.path(name), 0o700)
		os.RemoveAll(a.path(name))
	}
	if os.RemoveAll(a.root) != nil {
		a.release() // Windows removes only closed files, and an attempt may have just started.
		os.RemoveAll(a.root)
	}
}

// checkTarget returns the folder that a commit would replace, or nil if there is none.
func (a *localArea) checkTarget(ctx context.Context) (fs.FileInfo, error) {
	info, err := os.Lstat(a.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("it is a file, and parts need a folder; %w", ErrOccupied)
	}
	if parent, err := os.Stat(filepath.Dir(a.target)); err == nil && !disk.SameDevice(info, parent) {
		return nil, errors.New("it is a mount point, which cannot be replaced whole; name a folder inside it")
	}
	entries, err := os.ReadDir(a.target)
	if err != nil || len(entries) == 0 {
		return info, err
	}
	m, err := Read(ctx, a.fsys, a.target)
	if errors.Is(err, ErrNoManifest) {
		return nil, fmt.Errorf("it holds %s and is not an earlier output; %w", entries[0].Name(), ErrOccupied)
	} else if err != nil {
		return nil, fmt.Errorf("%w; %w", err, ErrOccupied)
	}
	listed := m.partNames()
	for _, entry := range entries {
		if entry.IsDir() || !listed[entry.Name()] && entry.Name() != ManifestName {
			return nil, fmt.Errorf("it holds %s, which is no part of an earlier output; %w", entry.Name(), ErrOccupied)
		}
	}
	if !a.overwrite {
		return nil, ErrExists
	}
	return info, nil
}
