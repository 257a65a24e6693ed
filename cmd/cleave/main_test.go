package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/cleave/cleave"
)

// TestMain puts the command on PATH.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cleave": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"refused": refused},
	})
}

// refused takes a status, some text and a command line. The command must exit with that status, print one
// line that holds the text to standard error, and print nothing else.
func refused(ts *testscript.TestScript, _ bool, args []string) {
	exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[2], args[3:]...))
	if !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", exit, args[0])
	}
	stderr := ts.ReadFile("stderr")
	if !strings.HasPrefix(stderr, "cleave: ") || !strings.Contains(stderr, args[1]) || strings.Count(stderr, "\n") != 1 ||
		strings.Contains(stderr, ".go:") || ts.ReadFile("stdout") != "" {
		ts.Fatalf("want one line with %q, and nothing else", args[1])
	}
}

// output runs a program, which must succeed.
func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, args...)
	var stderr bytes.Buffer
	command.Env, command.Stderr = append(os.Environ(), "LC_ALL=C", "GORACE=atexit_sleep_ms=0"), &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, &stderr)
	}
	return string(stdout)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPanicShowsItsStack(t *testing.T) {
	env := cleave.NewEnv()
	cleave.Map(cleave.FromSlice(env, []int{0}), func(n int) int { return 1 / n }).Collect()
	_, err := env.Execute(t.Context())
	var stderr strings.Builder
	status := finish(&stderr, &cobra.Command{}, failure{error: err})
	if text := stderr.String(); status != exitFailed || !strings.Contains(text, "this is a bug") || !strings.Contains(text, "goroutine ") {
		t.Fatalf("status %d, and %s", status, text)
	}
}

func TestParseJoinKey(t *testing.T) {
	for text, want := range map[string]string{
		"id":                         "id id",
		"a=b":                        "a b",
		"date=day":                   "date day",
		"id:num=user_id":             "id:num user_id",
		"day:date=dmy":               "day:date=dmy day:date=dmy",
		"day:date=when":              "day:date when",
		"a:date=dmy=b:date=%m/%d/%Y": "a:date=dmy b:date=%m/%d/%Y",
	} {
		if left, right, err := parseJoinKey(text); err != nil || left.String()+" "+right.String() != want {
			t.Errorf("%s gives %v, %v and %v; want %s", text, left, right, err, want)
		}
	}
}
