//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func manyLines(count int) []byte {
	var text []byte
	for i := range count {
		text = fmt.Appendf(text, "%d\n", i*7919%count)
	}
	return text
}

func wantStatus(t *testing.T, command *exec.Cmd, status int) {
	t.Helper()
	if err := command.Wait(); command.ProcessState.ExitCode() != status {
		t.Fatalf("got %v, want exit status %d; %v", err, status, command.Stderr)
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	command := exec.CommandContext(t.Context(), "cleave", "sort")
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(manyLines(200_000)), &stderr
	stdout, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	must(t, stdout.Close())
	if wantStatus(t, command, 0); line != "0\n" || stderr.Len() > 0 {
		t.Fatalf("got %q and %q", line, &stderr)
	}
}

func TestInterruptLeavesNothing(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		command := exec.CommandContext(t.Context(), "cleave", "sort", "-n", "3", "-o", "out", "-T", ".")
		command.Dir = t.TempDir()
		stdin, err := command.StdinPipe()
		must(t, err)
		must(t, command.Start())
		_, err = stdin.Write(manyLines(200_000)) // more than a pipe holds, so the job has started
		must(t, err)
		must(t, command.Process.Signal(signal))
		wantStatus(t, command, exitInterrupted)
		if left, err := os.ReadDir(command.Dir); err != nil || len(left) > 0 {
			t.Fatalf("left behind: %v, %v", left, err)
		}
	}
}

func TestPageStaysUntilInterrupt(t *testing.T) {
	command := exec.CommandContext(t.Context(), "cleave", "sort", "--ui")
	command.Stdin = strings.NewReader("b\na\n")
	stdout, err := command.StdoutPipe()
	must(t, err)
	stderr, err := command.StderrPipe()
	must(t, err)
	must(t, command.Start())
	sorted, err := io.ReadAll(stdout) // which ends with the job, not with the process
	must(t, err)
	line, err := bufio.NewReader(stderr).ReadString('\n')
	must(t, err)

	response, err := http.Get(strings.TrimSuffix(regexp.MustCompile(`http://127\.0\.0\.1:\S+`).FindString(line), "/") + "/profile.json")
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	if string(sorted) != "a\nb\n" || !regexp.MustCompile(`"state": *"done"`).Match(body) {
		t.Fatalf("got %q and %s", sorted, body)
	}
	must(t, command.Process.Signal(os.Interrupt))
	wantStatus(t, command, 0)
}

func TestFewDescriptors(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("in", 0o777))
	for i := range 500 {
		must(t, os.WriteFile(fmt.Sprintf("in/%d.csv", i), fmt.Appendf(nil, "k\n%d\n", i), 0o666))
	}
	got := output(t, "sh", "-c", "ulimit -n 64 && cleave sort in -k k -n 500 -o out && cleave verify -p 16 out && cleave lookup out --from 0 | wc -l")
	if fields := strings.Fields(got); !strings.HasPrefix(got, "ok: 500 rows in 500 parts") || fields[len(fields)-1] != "501" {
		t.Fatal(got)
	}
}

func TestDevicesAndNamedPipes(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("pipe", 0o600))
	script := `printf 'b\na\n' > in; cleave sort in -o /dev/stdout; cat pipe & cleave sort in -o pipe; wait; cat in > pipe & cleave sort pipe; test -p pipe`
	if got := output(t, "sh", "-c", script); got != strings.Repeat("a\nb\n", 3) {
		t.Fatalf("got %q", got)
	}
	if _, err := os.Stat("/dev/full"); err == nil {
		if got := output(t, "sh", "-c", "cleave sort in -o /dev/full 2>&1; echo $?"); !regexp.MustCompile(`^cleave: .*/dev/full.*\n1\n$`).MatchString(got) {
			t.Fatalf("got %q", got)
		}
	}
}
