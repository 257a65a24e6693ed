package storage

import (
	"bytes"
	stdgzip "compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var data []byte
	for len(data) < size {
		data = fmt.Appendf(data, "row %d of the test\n", random.IntN(5000))
	}
	return data[:size]
}

func put(t testing.TB, path string, data []byte) File {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, data, 0o666))
	file, err := new(FS).Stat(t.Context(), path)
	must(t, err)
	return file
}

func readAll(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func compress(t testing.TB, data []byte, c Compression, threads, writeSize int) []byte {
	var out bytes.Buffer
	w, err := Compress(&out, c, threads, 1<<30)
	must(t, err)
	for ; len(data) > 0; data = data[min(len(data), writeSize):] {
		_, err := w.Write(data[:min(len(data), writeSize)])
		must(t, err)
	}
	must(t, w.Close())
	return out.Bytes()
}

func TestSplitExtension(t *testing.T) {
	for path, want := range map[string]string{
		"a.CSV.gz": ".csv gzip", "a.zst": " zstd", "x.d/a": " ", "s3://b.c/a.tsv?endpoint=http://h.gz": ".tsv ",
	} {
		if ext, c := SplitExtension(path); ext+" "+string(c) != want {
			t.Errorf("%s: got %q, %q", path, ext, c)
		}
	}
}

func TestExpand(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"d/part-100000", "d/part-99999", "d/_x", "d/.h/y.csv", "d/sub/z.csv", "e/a.csv", "[x]", "x"} {
		put(t, name, nil)
	}
	const folder = "d/part-99999 d/part-100000 d/sub/z.csv"
	for pattern, want := range map[string]string{
		"d": folder, "d/": folder, "d/*": folder, "d/**": folder, "**": "[x] " + folder + " e/a.csv x", "**/*.csv": "d/sub/z.csv e/a.csv", "e/../e/*": "e/a.csv",
		"[x]": "[x]", "[xy]": "x", "d/_*": "d/_x", "d/_x": "d/_x", "-": "-", "none": "", "*.none": "", "none/*": "",
	} {
		files, err := new(FS).Expand(t.Context(), pattern)
		var got []string
		for _, f := range files {
			got = append(got, filepath.ToSlash(filepath.Clean(f.Path)))
		}
		if strings.Join(got, " ") != want || errors.Is(err, fs.ErrNotExist) != (want == "") {
			t.Errorf("%s: got %q, %v", pattern, got, err)
		}
	}
	if _, err := new(FS).Expand(t.Context(), "s3://b/k?x=secret"); err == nil || !strings.HasPrefix(err.Error(), "cannot read s3://b/k: this program has no store") {
		t.Errorf("got %v", err)
	}
}

func TestCompressIsRepeatableAndReadable(t *testing.T) {
	for _, c := range []Compression{Gzip, Zstd} {
		for _, size := range []int{0, 1, compressBlockSize, 3*compressBlockSize + 17} {
			data := text(size)
			want := compress(t, data, c, 1, 1<<30)
			if !bytes.Equal(compress(t, data, c, 3, 999), want) || !bytes.Equal(compress(t, data, c, 8, compressBlockSize), want) {
				t.Errorf("%s, %d bytes: the output depends on the settings", c, size)
			}
			file := put(t, filepath.Join(t.TempDir(), "a"+c.Extension()), append(want, want...))
			if got, err := readAll(new(FS).Open(t.Context(), file)); err != nil || !bytes.Equal(got, append(data, data...)) {
				t.Errorf("%s, %d bytes twice: read %d, %v", c, size, len(got), err)
			}
			if c == Gzip {
				r, err := stdgzip.NewReader(bytes.NewReader(want))
				must(t, err)
				r.Multistream(false)
				if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, data) {
					t.Errorf("%d bytes: the first member has %d, %v", size, len(got), err)
				}
			}
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	for _, c := range []Compression{Gzip, Zstd} {
		member, path := compress(t, text(200), c, 1, 200), filepath.Join(t.TempDir(), "cut"+c.Extension())
		both := bytes.Repeat(member, 2)
		for size := range len(both) {
			_, err := readAll(new(FS).Open(t.Context(), put(t, path, both[:size])))
			if size != len(member) && (err == nil || strings.Count(err.Error(), path) != 1) {
				t.Errorf("%s cut at %d of twice %d: %v", c, size, len(member), err)
			}
		}
	}
}

func TestChangesAreDetected(t *testing.T) {
	fsys, path := new(FS), filepath.Join(t.TempDir(), "a")
	for _, changed := range []string{"ab", "abcdef", "abcX"} {
		file := put(t, path, []byte("abcd"))
		sequential, err := fsys.Open(t.Context(), file)
		must(t, err)
		random, err := fsys.OpenAt(t.Context(), file)
		must(t, err)
		put(t, path, []byte(changed))
		must(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
		if _, err := readAll(sequential, nil); !errors.Is(err, ErrChanged) || !errors.Is(random.Close(), ErrChanged) {
			t.Errorf("the change to %q was missed: %v", changed, err)
		}
	}
	file := put(t, path, []byte("abcd"))
	file.Checksum = new(Hasher).Checksum()
	if _, err := readAll(fsys.Open(t.Context(), file)); !errors.Is(err, ErrChanged) {
		t.Errorf("wrong checksum: %v", err)
	}
}

func TestPeekReplaysAStream(t *testing.T) {
	data := text(peekMemory + 2<<20)
	for _, c := range []Compression{None, Gzip, Zstd} {
		fsys, file := &FS{Stdin: bytes.NewReader(compress(t, data, c, 2, 1<<20))}, File{Path: "-", Size: -1, Compression: c}
		for _, size := range []int{10, peekMemory + 1<<20, 1000} {
			r, err := fsys.Peek(t.Context(), file)
			must(t, err)
			if got, err := io.ReadAll(io.LimitReader(r, int64(size))); err != nil || !bytes.Equal(got, data[:size]) {
				t.Fatalf("%q: peeking %d bytes gave %d, %v", c, size, len(got), err)
			}
			must(t, r.Close())
		}
		if got, err := readAll(fsys.Open(t.Context(), file)); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("%q: read %d bytes, %v", c, len(got), err)
		}
		if _, err := fsys.Open(t.Context(), file); !errors.Is(err, errUsedUp) {
			t.Errorf("second Open: %v", err)
		}
	}
}

func TestCancelEndsAWaitingRead(t *testing.T) {
	for _, c := range []Compression{None, Gzip} {
		silent, w := io.Pipe()
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if _, err := readAll((&FS{Stdin: silent}).Open(ctx, File{Path: "-", Size: -1, Compression: c})); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%q: got %v", c, err)
		}
		cancel()
		w.Close()
	}
}
