package shards

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/cleave/cleave/internal/disk"
	"github.com/cleave/cleave/storage"
)

var (
	// ErrExists is matched by the error for an earlier output that overwriting would replace.
	ErrExists = errors.New("it holds an earlier output")
	// ErrOccupied is matched by the error for a target that is never replaced: a file, a folder that holds
	// anything but an earlier output, or anything in a remote store.
	ErrOccupied = errors.New("choose another path, or clear this one")
	// ErrBusy is matched by Resume's error while a live process holds the staging.
	ErrBusy = disk.ErrLocked
)

// A Staging is a folder of parts that is not visible yet. One goroutine at a time may use it; the parts are
// written through [CreatePart], from any goroutine or process.
type Staging struct {
	dir      string
	location string
	area     area // nil once ended
	resumed  bool
}

// An area is where the parts wait. Exactly one of abort, release and a commit that succeeds ends it.
type area interface {
	commit(ctx context.Context, m *Manifest, encoded []byte) error
	keep(until time.Time) error
	abort()
	release()
}

// Begin starts an output folder. It refuses at once a target that Commit would refuse, with [ErrExists] or
// [ErrOccupied]. It repairs or clears what killed runs left for the same target, and leaves live runs alone.
func Begin(ctx context.Context, fsys *storage.FS, dir string, overwrite bool) (*Staging, error) {
	return start(ctx, fsys, dir, "", overwrite)
}

// Resume takes over the staging at location, which a process began for dir and then released, or held when
// it died; see [Staging.Keep]. If that process had already committed, a Commit of the same manifest
// succeeds. If the staging has been cleared, Commit fails.
func Resume(ctx context.Context, fsys *storage.FS, dir, location string, overwrite bool) (*Staging, error) {
	if location == "" {
		return nil, writeError(dir, errForeignLocation)
	}
	return start(ctx, fsys, dir, location, overwrite)
}

var errForeignLocation = errors.New("the staging to resume was not begun for it")

func start(ctx context.Context, fsys *storage.FS, dir, location string, overwrite bool) (s *Staging, err error) {
	s = &Staging{dir: dir, resumed: location != ""}
	switch {
	case dir == "" || dir == "-":
		return nil, errors.New("parts need a folder, and cannot go to standard output")
	case storage.IsURL(dir):
		s.area, s.location, err = startRemote(ctx, fsys, dir, location)
	default:
		s.area, s.location, err = startLocal(ctx, fsys, dir, location, overwrite)
	}
	if err != nil {
		return nil, writeError(dir, err)
	}
	return s, nil
}

// Location is what [CreatePart] and [Resume] need, in this process or another.
func (s *Staging) Location() string { return s.location }

// Commit checks that the parts that m lists are staged, writes the manifest with the current version, and
// makes the folder visible. Staged parts that m does not list are dropped. It ends the staging even when it
// fails, and the target then holds the whole old output or the whole new one. The parts are then dropped,
// unless the staging was resumed: those are left for the next [Resume], to commit or to abort.
func (s *Staging) Commit(ctx context.Context, m *Manifest) error {
	if s.area == nil {
		return writeError(s.dir, fs.ErrClosed)
	}
	encoded, err := m.encode()
	if err == nil {
		err = s.area.commit(ctx, m, encoded)
	}
	switch {
	case err == nil:
		s.area = nil
	case s.resumed:
		s.Release()
	default:
		s.Abort()
	}
	return writeError(s.dir, err)
}

// Abort drops the staged parts. Once the staging has ended it does nothing, so it can be deferred.
func (s *Staging) Abort() {
	if s.area != nil {
		s.area.abort()
		s.area = nil
	}
}

// Keep protects the staging for d from now, even if this process dies or releases it, so that another can
// [Resume] it. Each call replaces the last. Without it, the next Begin clears a staging that nobody holds.
func (s *Staging) Keep(d time.Duration) error {
	if s.area == nil {
		return writeError(s.dir, fs.ErrClosed)
	}
	return writeError(s.dir, s.area.keep(time.Now().Add(d)))
}

// Release ends this process's hold on the staging, and leaves the parts for [Resume]. Call Keep first.
func (s *Staging) Release() {
	if s.area != nil {
		s.area.release()
		s.area = nil
	}
}

func writeError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", storage.Display(name), disk.Cause(err))
}

// checkStaged compares the sizes of the staged parts, by name, with the manifest.
func (m *Manifest) checkStaged(sizes map[string]int64) error {
	for _, p := range m.Parts {
		if size, ok := sizes[p.Name]; !ok {
			return fmt.Errorf("%s was never written, or has been cleared; run the job again", p.Name)
		} else if size != p.Bytes {
			return fmt.Errorf("%s was written with %d bytes, and the manifest says %d", p.Name, size, p.Bytes)
		}
	}
	return nil
}

func (m *Manifest) partNames() map[string]bool {
	names := make(map[string]bool, len(m.Parts))
	for _, p := range m.Parts {
		names[p.Name] = true
	}
	return names
}
