package shards

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/cleave/cleave/internal/testenv"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/storage/s3"
)

var withS3 = &storage.FS{Remotes: map[string]storage.Remote{"s3": s3.New()}}

func remoteFolder(t *testing.T) string {
	dir := storage.Join(testenv.Setting(t, "CLEAVE_TEST_S3"), rand.Text())
	remote, u, err := withS3.Locate(dir)
	must(t, err)
	t.Cleanup(func() { must(t, remote.DeletePrefix(context.Background(), u.Child(""))) })
	return dir
}

func checkRemote(t *testing.T, dir, want string, parts int) {
	t.Helper()
	remote, u, _ := withS3.Locate(dir)
	var keys []string
	for object, err := range remote.List(t.Context(), u.Child("")) {
		must(t, err)
		keys = append(keys, object.Key)
	}
	if got := content(t, withS3, dir); got != want || len(keys) != parts+1 {
		t.Fatalf("the output is %q, in %q", got, keys)
	}
}

func TestRemoteRerunAfterEveryFailure(t *testing.T) {
	for n, reached := 1, true; reached; n++ {
		dir := remoteFolder(t)
		reached = atCall(n, func(bool) error { return errInjected }, func() { _ = write(t, withS3, dir, "a", "b") })
		_, readErr := Read(t.Context(), withS3, dir)
		if files, _ := withS3.Expand(t.Context(), dir); len(files) > 0 && errors.Is(readErr, ErrNoManifest) {
			t.Fatalf("call %d left parts that pass for a plain folder", n)
		}
		if err := write(t, withS3, dir, "a", "b"); readErr == nil && !errors.Is(err, ErrOccupied) || readErr != nil && err != nil {
			t.Fatalf("call %d: the manifest gave %v, and the rerun %v", n, readErr, err)
		}
		checkRemote(t, dir, "ab", 2)
	}
}

func TestRemoteResumedCommitCanBeRetried(t *testing.T) {
	failEveryResumedCommit(t, withS3, func() string { return remoteFolder(t) }, func(dir string) { checkRemote(t, dir, "xy", 2) })
}

func TestRemoteRaceHasOneWinner(t *testing.T) {
	for range 3 {
		dir := remoteFolder(t)
		var commits []func()
		results := make([]error, 3)
		for i := range results {
			s, err := Begin(t.Context(), withS3, dir, true)
			must(t, err)
			m, err := stage(t, withS3, s, []string{fmt.Sprint(i), "b", "c"}[:i+1]...)
			must(t, err)
			s.Release()
			s, err = Resume(t.Context(), withS3, dir, s.Location(), true)
			must(t, err)
			commits = append(commits, func() { results[i] = s.Commit(t.Context(), m) })
		}
		var racers sync.WaitGroup
		for _, commit := range commits {
			racers.Go(commit)
		}
		racers.Wait()
		winners := 0
		for i, err := range results {
			if err == nil {
				winners++
				checkRemote(t, dir, fmt.Sprint(i, "bc"[:i]), i+1)
			} else if !errors.Is(err, ErrOccupied) {
				t.Error(err)
			}
		}
		if winners != 1 {
			t.Fatalf("results: %v", results)
		}
	}
}
