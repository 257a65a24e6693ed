package shards

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cleave/cleave/internal/disk"
	"github.com/cleave/cleave/internal/fault"
	"github.com/cleave/cleave/storage"
)

var local = new(storage.FS)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func stage(t testing.TB, fsys *storage.FS, s *Staging, parts ...string) (*Manifest, error) {
	m := &Manifest{Format: "lines"}
	for i, data := range parts {
		w, err := CreatePart(t.Context(), fsys, s.Location(), PartName(i, "txt"))
		if err != nil {
			return nil, err
		}
		_, _ = io.WriteString(w, data) // Close reports it.
		if err := w.Close(); err != nil {
			return nil, err
		}
		m.Parts = append(m.Parts, Part{Name: PartName(i, "txt"), Rows: 1, Bytes: w.Bytes(), Checksum: w.Checksum()})
	}
	return m, nil
}

func write(t testing.TB, fsys *storage.FS, dir string, parts ...string) error {
	s, err := Begin(t.Context(), fsys, dir, true)
	if err != nil {
		return err
	}
	defer s.Abort()
	m, err := stage(t, fsys, s, parts...)
	if err != nil {
		return err
	}
	return s.Commit(t.Context(), m)
}

// content joins the parts, with the listing and checksums verified.
func content(t testing.TB, fsys *storage.FS, dir string) string {
	t.Helper()
	m, err := Read(t.Context(), fsys, dir)
	must(t, err)
	files, err := m.Files(t.Context(), fsys, dir)
	must(t, err)
	var all strings.Builder
	for _, f := range files {
		r, err := fsys.Open(t.Context(), f)
		must(t, err)
		_, err = io.Copy(&all, r)
		must(t, errors.Join(err, r.Close()))
	}
	return all.String()
}

func checkAlone(t *testing.T, dir, want string) {
	t.Helper()
	names, _ := disk.Names(filepath.Dir(dir))
	if got := content(t, local, dir); got != want || len(names) != 1 {
		t.Fatalf("the output is %q, among %q", got, names)
	}
}

var errInjected = errors.New("injected")

// atCall runs job, and asks event about each I/O call from the nth on. It reports whether that was reached.
func atCall(n int, event func(first bool) error, job func()) bool {
	var calls atomic.Int64
	defer fault.Install(func(fault.Op) error {
		if call := int(calls.Add(1)); call >= n {
			return event(call == n)
		}
		return nil
	})()
	job()
	return int(calls.Load()) >= n
}

func bothSwaps(t *testing.T, test func(t *testing.T, dir string)) {
	t.Run("exchange", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "out")) })
	t.Run("renames", func(t *testing.T) {
		exchange = func(_, _ string) error { return errors.ErrUnsupported }
		defer func() { exchange = disk.Exchange }()
		test(t, filepath.Join(t.TempDir(), "out"))
	})
}

func TestEveryFailureLeavesAWholeOutput(t *testing.T) {
	large := strings.Repeat("x", smallPart)
	bothSwaps(t, func(t *testing.T, dir string) {
		for _, lasting := range []bool{false, true} {
			for n, reached := 1, true; reached; n++ {
				must(t, write(t, local, dir, "a", "b", "c"))
				checkAlone(t, dir, "abc")
				var err error
				reached = atCall(n, func(first bool) error {
					if first || lasting {
						return errInjected
					}
					return nil
				}, func() { err = write(t, local, dir, large, "y") })
				if reached != errors.Is(err, errInjected) {
					t.Fatalf("call %d: %v", n, err)
				}
				if lasting { // Even putting the old output back failed; the next run does it.
					must(t, clearAbandoned(dir))
				}
				if err != nil && content(t, local, dir) == "abc" {
					checkAlone(t, dir, "abc")
				} else {
					checkAlone(t, dir, large+"y")
				}
			}
		}
	})
}

// TestDyingProcess is the child of TestDeathAtEveryStep.
func TestDyingProcess(t *testing.T) {
	n, err := strconv.Atoi(os.Getenv("DIE_AT"))
	if err != nil {
		t.Skip("runs only as a child")
	}
	if os.Getenv("DIE_TEST") == "renames" {
		exchange = func(_, _ string) error { return errors.ErrUnsupported }
	}
	s, err := Resume(t.Context(), local, os.Getenv("DIE_DIR"), os.Getenv("DIE_LOCATION"), true)
	must(t, err)
	m, err := stage(t, local, s, "x", "y")
	must(t, err)
	atCall(n, func(bool) error { syscall.Exit(3); return nil }, func() { must(t, s.Commit(t.Context(), m)) })
	syscall.Exit(0)
}

func TestDeathAtEveryStep(t *testing.T) {
	bothSwaps(t, func(t *testing.T, dir string) {
		for _, resume := range []bool{false, true} {
			for n, died := 1, true; died; n++ {
				must(t, write(t, local, dir, "a", "b"))
				s, err := Begin(t.Context(), local, dir, true)
				must(t, err)
				m, err := stage(t, local, s, "x", "y")
				must(t, err)
				s.Release()
				child := exec.Command(os.Args[0], "-test.run=^TestDyingProcess$")
				child.Env = append(os.Environ(), fmt.Sprint("DIE_AT=", n), "DIE_TEST="+filepath.Base(t.Name()), "DIE_DIR="+dir, "DIE_LOCATION="+s.Location())
				out, err := child.CombinedOutput()
				if died = child.ProcessState.ExitCode() == 3; err != nil && !died {
					t.Fatalf("%v: %s", err, out)
				}
				want := "xy"
				if resume {
					s, err = Resume(t.Context(), local, dir, s.Location(), true)
					must(t, err)
					must(t, s.Commit(t.Context(), m))
				} else if _, err := Begin(t.Context(), local, dir, false); !errors.Is(err, ErrExists) {
					t.Fatalf("after call %d: %v", n, err)
				} else if died && content(t, local, dir) == "ab" {
					want = "ab"
				}
				checkAlone(t, dir, want)
			}
		}
	})
}

// failEveryResumedCommit fails each call of a resumed commit in turn, and leaves it to another process to finish.
func failEveryResumedCommit(t *testing.T, fsys *storage.FS, newDir func() string, check func(dir string)) {
	for n, reached := 1, true; reached; n++ {
		dir := newDir()
		s, err := Begin(t.Context(), fsys, dir, true)
		must(t, err)
		m, err := stage(t, fsys, s, "x", "y")
		must(t, err)
		s.Release()
		resume := func() *Staging {
			resumed, err := Resume(t.Context(), fsys, dir, s.Location(), true)
			must(t, err)
			return resumed
		}
		failing := resume()
		reached = atCall(n, func(first bool) error {
			if first {
				return errInjected
			}
			return nil
		}, func() { _ = failing.Commit(t.Context(), m) })
		must(t, resume().Commit(t.Context(), m))
		check(dir)
	}
}

func TestAResumedCommitCanBeRetried(t *testing.T) {
	bothSwaps(t, func(t *testing.T, dir string) {
		failEveryResumedCommit(t, local,
			func() string { must(t, write(t, local, dir, "a", "b")); return dir },
			func(dir string) { checkAlone(t, dir, "xy") })
	})
}

func TestLiveAndKeptStagingsSurvive(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	s, err := Begin(t.Context(), local, dir, true)
	must(t, err)
	_, err = stage(t, local, s, "first attempt", "b", "unlisted")
	must(t, err)
	m, err := stage(t, local, s, "a", "b")
	must(t, err)
	must(t, write(t, local, dir, "while live"))
	if _, err := Resume(t.Context(), local, dir, s.Location(), true); !errors.Is(err, ErrBusy) {
		t.Errorf("resuming a live staging: %v", err)
	}
	if _, err := Resume(t.Context(), local, dir, t.TempDir(), true); !errors.Is(err, errForeignLocation) {
		t.Errorf("resuming another folder: %v", err)
	}
	must(t, s.Keep(time.Hour))
	s.Release()
	must(t, write(t, local, dir, "while kept"))
	s, err = Resume(t.Context(), local, dir, s.Location(), true)
	must(t, err)
	must(t, s.Commit(t.Context(), m))
	checkAlone(t, dir, "ab")
}

func TestOtherFilesAreNeverReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, write(t, local, "out", "a"))
	s, err := Begin(t.Context(), local, "out", true)
	must(t, err)
	must(t, errors.Join(os.Mkdir("plain", 0o777), os.WriteFile("plain/x", nil, 0o666), os.WriteFile("out/.notes", nil, 0o666)))
	for _, dir := range []string{"out", "plain", "plain/x"} {
		if _, err := Begin(t.Context(), local, dir, true); !errors.Is(err, ErrOccupied) || errors.Is(err, ErrExists) {
			t.Errorf("%s: %v", dir, err)
		}
	}
	if err := s.Commit(t.Context(), &Manifest{}); !errors.Is(err, ErrOccupied) || content(t, local, "out") != "a" {
		t.Errorf("a file that came during the job: %v", err)
	}
}

func TestSpellingsOfTheTarget(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and permissions")
	}
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.Mkdir("real", 0o777), os.Chmod("real", 0o710), os.Symlink("real", "link")))
	for _, dir := range []string{"link", "link/", "real//", "real/.", "."} {
		if dir == "." {
			t.Chdir("real")
		}
		must(t, write(t, local, dir, dir))
		link, _ := os.Lstat("link")
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o710 || content(t, local, dir) != dir || dir != "." && link.Mode()&fs.ModeSymlink == 0 {
			t.Errorf("%s: %v, %v", dir, info, err)
		}
	}
}

func TestManyParts(t *testing.T) {
	dir, parts := filepath.Join(t.TempDir(), "out"), strings.Split(strings.Repeat("abc", 100), "")
	must(t, write(t, local, dir, parts...))
	checkAlone(t, dir, strings.Join(parts, ""))
}

func BenchmarkParts(b *testing.B) {
	for _, c := range []struct{ parts, size int }{{1, 512 << 20}, {64, 8 << 20}, {10_000, 1000}} {
		b.Run(fmt.Sprint(c.parts), func(b *testing.B) {
			data := make([]byte, 750_001)
			b.SetBytes(int64(c.parts * c.size))
			for b.Loop() {
				s, err := Begin(b.Context(), local, filepath.Join(b.TempDir(), "out"), false)
				must(b, err)
				m := Manifest{Parts: make([]Part, c.parts)}
				var closers errgroup.Group
				closers.SetLimit(4)
				for i := range m.Parts {
					w, err := CreatePart(b.Context(), local, s.Location(), PartName(i, ""))
					must(b, err)
					for left := c.size; left > 0; left -= len(data) {
						_, _ = w.Write(data[:min(left, len(data))])
					}
					m.Parts[i] = Part{Name: PartName(i, ""), Bytes: w.Bytes(), Checksum: w.Checksum()}
					closers.Go(w.Close)
				}
				must(b, closers.Wait())
				must(b, s.Commit(b.Context(), &m))
			}
		})
	}
}
