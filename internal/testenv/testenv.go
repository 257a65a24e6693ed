// Package testenv finds what some tests need beyond Go: programs, servers and outside test files.
//
// Where one is missing the test is skipped, unless CLEAVE_TEST_ALL is set, as it is in CI: then it fails.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name+" is not on PATH")
	}
	return path
}

// Setting returns an environment variable that locates a server or a folder of test files.
func Setting(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		missing(t, name+" is not set")
	}
	return value
}

func missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CLEAVE_TEST_ALL") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
