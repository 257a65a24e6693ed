//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// tree returns the files below a folder with their contents, and the folders with a final slash.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	found, root := map[string]string{}, os.DirFS(dir)
	must(t, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		} else if entry.IsDir() {
			found[path+"/"] = ""
			return nil
		}
		data, err := fs.ReadFile(root, path)
		found[path] = string(data)
		return err
	}))
	return found
}

func wantTree(t *testing.T, when, dir string, want map[string]string) {
	t.Helper()
	if got := tree(t, dir); !maps.Equal(got, want) {
		t.Fatalf("%s: got %q, want %q, or their contents differ", when, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// inWorkFolder makes a folder for the test, with an empty "work" in it and a file "in" that spills under --memory 64MB.
func inWorkFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("work", 0o777))
	var text []byte
	for i := range 20_000 {
		text = fmt.Appendf(text, "%d%1000s\n", i*7919%20_000, "")
	}
	must(t, os.WriteFile("in", text, 0o666))
}

func shell(t *testing.T, script string) string {
	t.Helper()
	return output(t, "sh", "-c", script)
}

var outputKinds = map[string]struct{ old, fresh string }{
	"folder": {"-r -n 5 --overwrite", "-n 3 --overwrite"},
	"file":   {"-r", ""},
}

const spillingSort = "cleave sort in --memory 64MB -T work -o work/out "

func TestKillDuringAnOverwrite(t *testing.T) {
	for name, flags := range outputKinds {
		t.Run(name, func(t *testing.T) {
			inWorkFolder(t)
			shell(t, spillingSort+flags.old)
			old, began := tree(t, "work"), time.Now()
			shell(t, spillingSort+flags.fresh+" --report run.json")
			took, fresh := time.Since(began), tree(t, "work")
			if report := shell(t, "cat run.json"); !strings.Contains(report, `"spilledBytes": `) || strings.Contains(report, `"spilledBytes": 0`) {
				t.Fatal("the job does not spill")
			}
			random, staged := rand.New(rand.NewPCG(1, 2)), 0
			for range 8 {
				shell(t, spillingSort+flags.old)
				wantTree(t, "after a rerun", "work", old)

				command := exec.CommandContext(t.Context(), "cleave", strings.Fields(spillingSort + flags.fresh)[1:]...)
				must(t, command.Start())
				time.Sleep(time.Duration(random.Float64() * float64(took)))
				must(t, command.Process.Kill())
				_ = command.Wait() // it may have finished first

				// Only the staged output may be left, under its hidden name. A spill file would count as a difference.
				got := tree(t, "work")
				all := len(got)
				maps.DeleteFunc(got, func(path, _ string) bool { return strings.HasPrefix(path, ".cleave-") })
				if staged += min(all-len(got), 1); !maps.Equal(got, old) && !maps.Equal(got, fresh) {
					t.Fatalf("got %q, which is neither output", slices.Sorted(maps.Keys(got)))
				}
			}
			t.Logf("%d kills left a staged output", staged)
			shell(t, spillingSort+flags.fresh)
			wantTree(t, "after the last rerun", "work", fresh)
		})
	}
}

// A limit on the size of files stands for a full disk.
func TestFullDisks(t *testing.T) {
	for name, flags := range outputKinds {
		t.Run(name, func(t *testing.T) {
			inWorkFolder(t)
			shell(t, "mkdir work/spill && echo old | cleave sort -o work/out "+flags.old)
			old := tree(t, "work")
			for memory, place := range map[string]string{"64MB": "work/spill", "1GB": "work(/out)?:"} {
				got := shell(t, "ulimit -f 1000; cleave sort in -T work/spill -o work/out --memory "+memory+" "+flags.fresh+" 2>&1; echo $?")
				if !regexp.MustCompile("^cleave: .*" + place + ".*\n1\n$").MatchString(got) {
					t.Errorf("got %q, want one line that names %s, and status 1", got, place)
				}
				wantTree(t, "after a failure", "work", old)
			}
		})
	}
}

func TestReruns(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("good.csv", append([]byte("k\n"), manyLines(100_000)...), 0o666))
	shell(t, `(cat good.csv; echo X9) > bad.csv; mkdir work; cleave sort good.csv -k k -n 5 -o work/parts; cleave sort good.csv -o work/one.csv; chmod 750 work/parts; chmod 640 work/one.csv`)
	old := tree(t, "work")
	for _, flags := range []string{"-n 2 -o work/parts --overwrite", "-o work/one.csv"} {
		if got := shell(t, "cleave sort bad.csv -k k:num "+flags+" 2>&1; echo $?"); !strings.Contains(got, "line 100002") || !strings.HasSuffix(got, "\n1\n") {
			t.Errorf("got %q", got)
		}
		wantTree(t, "after a failure", "work", old)
	}

	shell(t, "umask 0; cleave sort good.csv -k k -n 2 -o work/parts --overwrite && cleave verify work/parts && cleave sort good.csv -r -o work/one.csv")
	want := []string{"one.csv", "parts/", "parts/_manifest.json", "parts/part-00000.csv", "parts/part-00001.csv"}
	if got := slices.Sorted(maps.Keys(tree(t, "work"))); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for path, want := range map[string]fs.FileMode{"work/parts": 0o750, "work/one.csv": 0o640} {
		info, err := os.Stat(path)
		if must(t, err); info.Mode().Perm() != want {
			t.Errorf("%s has the mode %v, want %v", path, info.Mode(), want)
		}
	}
}

func TestInterruptWhileSpilling(t *testing.T) {
	for name, flags := range outputKinds {
		t.Run(name, func(t *testing.T) {
			inWorkFolder(t)
			shell(t, "echo old | cleave sort -o work/out "+flags.old)
			old := tree(t, "work")
			command := exec.CommandContext(t.Context(), "cleave", strings.Fields(spillingSort + flags.fresh + " -")[1:]...)
			stdin, err := command.StdinPipe()
			must(t, err)
			must(t, command.Start())
			_, err = stdin.Write(manyLines(400_000)) // is read after "in" has spilled
			must(t, errors.Join(err, command.Process.Signal(os.Interrupt)))
			wantStatus(t, command, exitInterrupted)
			wantTree(t, "after Ctrl-C", "work", old)
		})
	}
}

func TestAwkwardLinesInTheLeastMemory(t *testing.T) {
	for name, c := range map[string]struct{ kinds, length, count int }{
		"2-byte lines": {26, 1, 10_000_000}, "one key": {1, 40, 700_000}, "1 MB lines": {12, 1_000_000, 24},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			lines, counts := make([][]byte, c.kinds), make([]int, c.kinds)
			for i := range lines { // which differ only at their ends
				lines[i] = append(bytes.Repeat([]byte{'x'}, c.length-1), byte('a'+i), '\n')
			}
			var input, sorted, counted []byte
			for i := range c.count {
				kind := i * 7 % c.kinds
				input = append(input, lines[kind]...)
				counts[kind]++
			}
			for i, line := range lines {
				sorted = append(sorted, bytes.Repeat(line, counts[i])...)
				counted = fmt.Appendf(counted, "%s\t%d\n", line[:c.length], counts[i])
			}
			must(t, os.WriteFile("in", input, 0o666))
			for command, want := range map[string][]byte{"sort": sorted, "wordcount": counted} {
				if got := shell(t, fmt.Sprintf("cleave %s in --memory 64MB -T . -n 4 -o %[1]s && cat %[1]s/part-*", command)); got != string(want) {
					t.Errorf("%s: got %d bytes that differ from the %d wanted", command, len(got), len(want))
				}
			}
		})
	}
}
