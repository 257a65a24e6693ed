package shards

// An object store has no rename and no lock, and a killed run looks just like a slow one. So no run writes
// a final name until it is certain to be the output:
//
//  1. Each run puts its parts, and then its manifest, under _staging/ID/.
//  2. It creates _commit, holding its ID, if that does not exist. This picks the winner.
//  3. If there is no manifest yet, the winner's parts are copied to their names, inside the store, and its
//     manifest is created. That is the commit.
//  4. _commit and then all of _staging/ are deleted.
//
// Whoever finds _commit carries out steps 3 and 4 for the run that it names. They all copy the same bytes,
// so it does not matter whether the winner is alive. A run succeeds if the manifest equals its own.

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cleave/cleave/storage"
)

const (
	stagingsName = "_staging/"
	claimName    = "_commit"

	parallelCopies = 16
	cleanupTimeout = 30 * time.Second
)

var errRemoteExists = fmt.Errorf("it holds an earlier output, and a remote one is never overwritten; %w", ErrOccupied)

type remoteArea struct {
	ctx    context.Context // for cleaning up, so never cancelled
	fsys   *storage.FS
	remote storage.Remote
	target storage.URL
	id     string
}

func (a *remoteArea) staged(id, name string) storage.URL {
	return a.target.Child(stagingsName + id + "/" + name)
}

// remoteTarget returns the output that a staging's location belongs to.
func remoteTarget(location string) string {
	u, _ := storage.ParseURL(location)
	u.Key = u.Key[:max(strings.LastIndex(u.Key, stagingsName), 0)]
	return u.String()
}

func createRemotePart(ctx context.Context, fsys *storage.FS, url string) (storage.Upload, error) {
	remote, u, err := fsys.Locate(url)
	if err != nil {
		return nil, err
	}
	return remote.Put(ctx, u, false)
}

func startRemote(ctx context.Context, fsys *storage.FS, dir, location string) (area, string, error) {
	remote, target, err := fsys.Locate(dir)
	if err != nil {
		return nil, "", err
	}
	a := &remoteArea{ctx: context.WithoutCancel(ctx), fsys: fsys, remote: remote, target: target, id: rand.Text()}
	if location == "" {
		return a, a.staged(a.id, "").String(), a.checkTarget(ctx)
	}
	u, _ := storage.ParseURL(location)
	if a.id = path.Base(u.Key); a.staged(a.id, "") != u {
		return nil, "", errForeignLocation
	}
	return a, location, nil
}

func (a *remoteArea) checkTarget(ctx context.Context) error {
	file := a.target
	if file.Key = strings.TrimRight(file.Key, "/"); file.Key != "" {
		if _, err := a.remote.Stat(ctx, file); err == nil {
			return fmt.Errorf("it is an object, and parts need a folder; %w", ErrOccupied)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	prefix := a.target.Child("")
	var foreign string
	for object, err := range a.remote.List(ctx, prefix) {
		if err != nil {
			return err
		}
		name := object.Key[len(prefix.Key):]
		if name != "" && name != claimName && !strings.HasPrefix(name, stagingsName) {
			foreign = name
			break
		}
	}
	if foreign == "" {
		return nil
	}
	// The claim goes only after the manifest has come, so asking in this order misses neither.
	claimed, err := a.has(ctx, claimName)
	if err != nil {
		return err
	}
	committed, err := a.has(ctx, ManifestName)
	switch {
	case err != nil:
		return err
	case committed:
		a.clear()
		return errRemoteExists
	case claimed:
		return nil
	}
	return fmt.Errorf("it holds %s; %w", foreign, ErrOccupied)
}

func (a *remoteArea) has(ctx context.Context, name string) (bool, error) {
	_, err := a.remote.Stat(ctx, a.target.Child(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (a *remoteArea) commit(ctx context.Context, m *Manifest, encoded []byte) error {
	err := a.claim(ctx, m, encoded)
	if err == nil {
		err = a.publish(ctx)
	}
	// Whatever failed may have failed because another run finished first: the manifest decides.
	stored, readErr := readFile(ctx, a.fsys, a.target.Child(ManifestName).String())
	if readErr != nil {
		return cmp.Or(err, readErr)
	}
	a.clear()
	if !bytes.Equal(stored, encoded) {
		return errRemoteExists
	}
	return nil
}

// claim makes sure that some run has the claim: this one, unless another was first.
func (a *remoteArea) claim(ctx context.Context, m *Manifest, encoded []byte) error {
	prefix, sizes := a.staged(a.id, ""), map[string]int64{}
	for object, err := range a.remote.List(ctx, prefix) {
		if err != nil {
			return err
		}
		sizes[object.Key[len(prefix.Key):]] = object.Size
	}
	if err := m.checkStaged(sizes); err != nil {
		return err
	}
	if err := a.checkTarget(ctx); err != nil {
		return err
	}
	if err := a.create(ctx, a.staged(a.id, ManifestName), encoded); err != nil {
		return err
	}
	return a.create(ctx, a.target.Child(claimName), []byte(a.id))
}

// create writes an object unless it exists.
func (a *remoteArea) create(ctx context.Context, at storage.URL, data []byte) error {
	upload, err := a.remote.Put(ctx, at, true)
	if err == nil {
		err = send(upload, data)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// publish commits the output of the run that has the claim.
func (a *remoteArea) publish(ctx context.Context) error {
	winner, err := readFile(ctx, a.fsys, a.target.Child(claimName).String())
	if err != nil {
		return err
	}
	// A claim made after an earlier winner's commit is void.
	if committed, err := a.has(ctx, ManifestName); committed || err != nil {
		return err
	}
	encoded, err := readFile(ctx, a.fsys, a.staged(string(winner), ManifestName).String())
	if err != nil {
		return err
	}
	m, err := decode(encoded)
	if err != nil {
		return err
	}
	copies, copyCtx := errgroup.WithContext(ctx)
	copies.SetLimit(parallelCopies)
	for _, p := range m.Parts {
		copies.Go(func() error {
			return a.remote.Copy(copyCtx, a.staged(string(winner), p.Name), p.Bytes, a.target.Child(p.Name).Key)
		})
	}
	if err := copies.Wait(); err != nil {
		return err
	}
	return a.create(ctx, a.target.Child(ManifestName), encoded)
}

// clear removes what every run has staged. It is for a committed target, where none of them can win any more.
// If it fails, the output is still right, and the next Begin tries again.
func (a *remoteArea) clear() {
	ctx, cancel := context.WithTimeout(a.ctx, cleanupTimeout)
	defer cancel()
	if a.remote.Delete(ctx, a.target.Child(claimName)) == nil {
		a.remove(ctx, a.target.Child(stagingsName))
	}
}

func (a *remoteArea) remove(ctx context.Context, prefix storage.URL) {
	_ = a.remote.AbortUploads(ctx, prefix)
	_ = a.remote.DeletePrefix(ctx, prefix)
}

func (a *remoteArea) abort() {
	ctx, cancel := context.WithTimeout(a.ctx, cleanupTimeout)
	defer cancel()
	// A run that has staged its manifest may have the claim, or a request for it still under way. Then the
	// next run needs its parts, and whichever commits will clear them.
	if _, err := a.remote.Stat(ctx, a.staged(a.id, ManifestName)); errors.Is(err, fs.ErrNotExist) {
		a.remove(ctx, a.staged(a.id, ""))
	}
}

// A remote staging is cleared only by its own run or after a commit, so it needs no protection.
func (*remoteArea) keep(time.Time) error { return nil }
func (*remoteArea) release()             {}
