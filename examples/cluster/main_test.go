package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/cleave/cleave/internal/testenv"
)

func TestSortsOnAWorker(t *testing.T) {
	address, dir := testenv.Setting(t, "CLEAVE_TEST_TEMPORAL"), t.TempDir()
	store := "file://" + filepath.ToSlash(dir) + "/store"
	if err := os.WriteFile(dir+"/in.txt", []byte("three\nb\na\nfour\nto\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	worked := make(chan error)
	go func() { worked <- run(ctx, []string{address, store, "work"}) }()
	err := run(ctx, []string{address, store, "sort", dir + "/in.txt", dir + "/out"})
	stop()
	first, _ := os.ReadFile(dir + "/out/part-00000.txt")
	if workErr := <-worked; err != nil || workErr != nil || string(first) != "b\na\n" {
		t.Errorf("got %v and %v, and a first part of %q", err, workErr, first)
	}
}
