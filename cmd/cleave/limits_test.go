package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
)

// wantRefused runs a command that must exit with 1, print one line with all of some words, and write nothing.
func wantRefused(t *testing.T, stdin io.Reader, commandLine string, words ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "cleave", append(strings.Fields(commandLine), "-o", "out")...)
	command.Stdin = stdin
	printed, _ := command.CombinedOutput()
	_, err := os.Stat("out")
	ok := command.ProcessState.ExitCode() == exitFailed && bytes.Count(printed, []byte("\n")) == 1 && len(printed) < 400 && err != nil
	for _, word := range words {
		ok = ok && bytes.Contains(printed, []byte(word))
	}
	if !ok {
		t.Errorf("%s: got %v and %.500q, want a refusal with %q", commandLine, command.ProcessState, printed, words)
	}
}

// compressed returns text as one gzip member or zstd frame. They may be joined.
func compressed(t *testing.T, extension string, text []byte, options ...zstd.EOption) []byte {
	var out bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&out)
	if extension == "zst" {
		encoder, err := zstd.NewWriter(&out, options...)
		must(t, err)
		w = encoder
	}
	_, err := w.Write(text)
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

// The row would be 1 GB long, and the file is cut short after it: to read that far gives another error.
func TestCompressedEndlessRows(t *testing.T) {
	t.Chdir(t.TempDir())
	const pastInference = 100_000
	for _, c := range []struct{ name, start, filler, command, want string }{
		{"first.txt", "", "x", "sort", "line 1:"},
		{"later.txt", "a\nb\n", "x", "wordcount", "line 3:"},
		{"header.csv", "", "x", "sort -k k", "first rows"},
		{"columns.csv", "", "x,", "sort -k x", "first rows"},
		{"skipped.csv", "", "x", "sort --skip 1", "first rows"},
		{"quoted-header.csv", `"`, "x\n", "sort", "quote"},
		{"inferred.csv", "k,v\n1,a\n2,", "x", "sort -k k", "line 3:"},
		{"quoted.csv", "k,v\n1,a\n2,\"", "x\n", "sort -k k", "quote"},
		{"quoted-later.csv", "k,v\n" + strings.Repeat("1,a\n", pastInference) + `2,"`, "x\n", "group -k k --count", "quote"},
		{"header.tsv", "", "x", "sort", "first rows"},
		{"inferred.tsv", "k\tv\n1\t", "x", "sort -k k", "line 2:"},
		{"first.jsonl", `{"k":"`, "x", "sort -k k", "line 1:"},
		{"nested.jsonl", "{\"k\":1}\n", "[", "sort -k k", "line 2:"},
		{"later.jsonl", strings.Repeat("{\"k\":1}\n", pastInference), " ", "sort -k k", "line 100001:"},
	} {
		for _, extension := range []string{"gz", "zst"} {
			name := c.name + "." + extension
			megabyte := compressed(t, extension, bytes.Repeat([]byte(c.filler), 1<<20/len(c.filler)))
			data := append(compressed(t, extension, []byte(c.start+c.filler)), bytes.Repeat(megabyte, 1000)...)
			must(t, os.WriteFile(name, data[:len(data)-1], 0o666))
			wantRefused(t, nil, c.command+" --memory 64MB "+name, name, c.want, "4.0 MiB", "memory limit")
		}
	}
}

// An endless reader repeats one byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestEndlessPipes(t *testing.T) {
	t.Chdir(t.TempDir())
	wantRefused(t, endless('x'), "sort --memory 128MiB", "standard input, line 1", "8.0 MiB")
	wantRefused(t, io.MultiReader(strings.NewReader("k,v\n1,\""), endless('\n')), "sort --format csv -k k --memory 64MB", "line 2", "quote")
}

func TestZstdWindows(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, mebibytes := range []int{8, 32, 256} {
		// A short text would be given a short window.
		data := compressed(t, "zst", bytes.Repeat([]byte("a\n"), 1<<17), zstd.WithWindowSize(mebibytes<<20), zstd.WithLowerEncoderMem(true))
		must(t, os.WriteFile(fmt.Sprintf("%d.zst", mebibytes), data, 0o666))
	}
	wantRefused(t, nil, "sort 32.zst --memory 64MB", "32.zst", "window", "8 MiB", "raise the memory limit")
	wantRefused(t, nil, "sort 256.zst --memory 4GB", "256.zst", "window", "128 MiB", "decompress it")
	if got := output(t, "cleave", "sort", "-u", "8.zst", "--memory", "64MB") + output(t, "cleave", "sort", "-u", "32.zst", "--memory", "256MiB"); got != "a\na\n" {
		t.Errorf("got %q", got)
	}
}

func TestParquetPageNamesTheMemoryItNeeds(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := make([]struct{ Text string }, 10_000)
	for i := range rows {
		rows[i].Text = strings.Repeat("x", 999)
	}
	must(t, parquet.WriteFile("in.parquet", rows, parquet.PageBufferSize(32<<20), parquet.Compression(&parquet.Lz4Raw), parquet.DefaultEncoding(&parquet.Plain)))
	wantRefused(t, nil, "wordcount in.parquet --memory 64MB", "in.parquet", "(--memory) to 81MB")
	if got := output(t, "cleave", "wordcount", "in.parquet", "--memory", "81MB"); got != rows[0].Text+"\t10000\n" {
		t.Errorf("got %q", got)
	}
}

func TestLimitsOfValues(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		command, want string
		limit         int
		input         func(n int) string
	}{
		{"sort --memory 64MB", "4.0 MiB", 4 << 20, func(n int) string { return "a\n" + strings.Repeat("\x00", n) + "\n" }},
		{"sort --format jsonl -k k", "10000 deep", 10_000, func(n int) string {
			return `{"k":1,"v":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}\n"
		}},
		{"sort --format csv --no-header -k 1", "1000000 columns", 1_000_000, func(n int) string { return strings.Repeat("1,", n-1) + "1\n" }},
		{"group --format csv -k k --sum v", "line 2", 5000, func(n int) string { return "k,v\na," + strings.Repeat("1", n) + "\n" }},
		{"sort --format csv -k v:num", "line 2", 1000, func(n int) string { return "k,v\na,1e" + strings.Repeat("1", n) + "\n" }},
	} {
		must(t, os.WriteFile("in", []byte(c.input(c.limit)), 0o666))
		output(t, "cleave", strings.Fields(c.command+" in")...)
		wantRefused(t, strings.NewReader(c.input(c.limit+1)), c.command, c.want)
	}
}
