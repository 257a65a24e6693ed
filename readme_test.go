//go:build unix

package cleave_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cleave/cleave/internal/testenv"
)

// codeBlocks returns a page's fenced blocks, each as its whole text, its language and its body.
func codeBlocks(t *testing.T, page string) [][]string {
	return regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(readPage(t, page), -1)
}

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// wantPrinted runs a script in the checkout, with dir in place of /tmp and as the place to install to.
func wantPrinted(t *testing.T, dir, script, want string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), testenv.Program(t, "bash"), "-eo", "pipefail", "-c", strings.ReplaceAll(script, "/tmp/", `"$GOBIN"/`))
	command.Env = append(os.Environ(), "GOBIN="+dir, "PATH="+dir+":"+os.Getenv("PATH"))
	var stderr strings.Builder
	command.Stderr = &stderr
	if got, err := command.Output(); err != nil || string(got) != want {
		t.Errorf("%s\nprinted\n%s\nwant\n%s\n%v %s", script, got, want, err, &stderr)
	}
}

func TestReadmeCommands(t *testing.T) {
	dir, ran := t.TempDir(), 0
	for _, block := range codeBlocks(t, "README.md") {
		if block[1] != "console" {
			continue
		}
		for _, step := range regexp.MustCompile(`(?m)^\$ `).Split(block[2], -1)[1:] {
			command, want, _ := strings.Cut(step, "\n")
			wantPrinted(t, dir, command, want)
			ran++
		}
	}
	if ran == 0 {
		t.Error("found no commands")
	}
}

// Each whole program is followed by a block of what it prints.
func TestProgramsInDocs(t *testing.T) {
	for _, page := range []string{"README.md", "docs/library.md"} {
		blocks, ran := codeBlocks(t, page), 0
		for i, block := range blocks[:len(blocks)-1] {
			if strings.HasPrefix(block[2], "package main\n") {
				dir := t.TempDir()
				writeFile(t, filepath.Join(dir, "main.go"), block[2])
				wantPrinted(t, dir, "go run /tmp/main.go", blocks[i+1][2])
				ran++
			}
		}
		if ran == 0 {
			t.Errorf("found no program in %s", page)
		}
	}
}

func TestLinksInDocs(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md") // the pattern is valid
	for _, page := range append(pages, "README.md") {
		for _, link := range regexp.MustCompile(`\B\[[^]]*\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(readPage(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			heading := regexp.MustCompile("(?im)^#+ " + strings.ReplaceAll(link[2], "-", "[ -]") + "$")
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(readPage(t, target)) {
				t.Errorf("%s has a broken link %s", page, link[0])
			}
		}
	}
}
