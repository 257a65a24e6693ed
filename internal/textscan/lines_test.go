package textscan_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/internal/textscan/scantest"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	data := []byte(text)
	if strings.HasSuffix(name, ".gz") {
		data = gzipped(text)
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(members ...string) []byte {
	var out bytes.Buffer
	for _, text := range members {
		w, _ := gzip.NewWriterLevel(&out, gzip.HuffmanOnly)
		_, _ = w.Write([]byte(text))
		w.Close()
	}
	return out.Bytes()
}

func plainLines(texts ...string) (lines []string) {
	for _, text := range texts {
		for line := range strings.Lines(text) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

func randomText(random *rand.Rand, size int) string {
	parts := []string{"\n", "\n", "\r\n", "a", "bc", "\x00", "\xff\xfe", "\ufeff", "a longer stretch of text"}
	var text strings.Builder
	for range random.IntN(size) {
		text.WriteString(parts[random.IntN(len(parts))])
	}
	return text.String()
}

func TestLinesMatchAPlainSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		dir := t.TempDir()
		var texts, paths []string
		stdin := ""
		for i := range 1 + random.IntN(4) {
			text := randomText(random, 20)
			texts = append(texts, text)
			if i == 1 && random.IntN(2) == 0 {
				stdin, paths = text, append(paths, "-")
				continue
			}
			paths = append(paths, write(t, dir, fmt.Sprint(i, []string{".txt", ".txt", ".gz"}[random.IntN(3)]), text))
		}
		want := plainLines(texts...)
		for _, size := range []int{1, 2, 3, 5, 8, 21, 64, 1 << 20} {
			options := source.Options{
				Files: &storage.FS{Stdin: strings.NewReader(stdin)}, PieceBytes: size,
				Threads: 1 + random.IntN(4), Lend: random.IntN(2) == 0, Separate: random.IntN(2) == 0,
			}
			got, err := scantest.ReadAll(textscan.Lines(paths...), options, strings.Clone)
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q at piece size %d: got %q, %v", texts, size, got, err)
			}
		}
	}
}
