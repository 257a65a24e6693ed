package textscan_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cleave/cleave/internal/fault"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/internal/textscan/scantest"
	"github.com/cleave/cleave/source"
	"github.com/cleave/cleave/storage"
)

func splitsOf(t testing.TB, paths ...string) []source.Split {
	t.Helper()
	input, err := source.Files(context.Background(), &storage.FS{}, "lines", paths...)
	if err != nil {
		t.Fatal(err)
	}
	return input.Splits
}

// numbered reads each line but a file's first, with its place.
type numbered struct {
	textscan.Text[string]
	source.Source[string]
}

func (n *numbered) Scan(ctx context.Context, splits []source.Split, options source.Options) (source.Scan[string], error) {
	return n.Text.Scan(ctx, splits, options)
}

func newNumbered() *numbered {
	return &numbered{Text: textscan.Text[string]{
		Begin: func(_ storage.File, _ int, head string, _ bool) (textscan.Layout, error) {
			first, _, _ := strings.Cut(head, "\n")
			return textscan.Layout{Start: min(len(first)+1, len(head))}, nil
		},
		NewDecoder: func() textscan.Decoder[string] {
			return func(block textscan.Block, out *textscan.Batch[string]) (err error) {
				for number, line := range block.Lines() {
					err = errors.Join(err, out.Add(fmt.Sprint(block.FileIndex, ":", number, ":", line)))
				}
				return err
			}
		},
	}}
}

func TestDividedSplitsKeepEveryLineAndItsNumber(t *testing.T) {
	random, src := rand.New(rand.NewPCG(2, 3)), newNumbered()
	for range 20 {
		var paths, want []string
		for i, name := range []string{"a.txt", "b.gz", "c.txt"} {
			text := randomText(random, 25)
			paths = append(paths, write(t, t.TempDir(), name, text))
			for number, line := range plainLines(text) {
				if number > 0 {
					want = append(want, fmt.Sprint(i, ":", number+1, ":", line))
				}
			}
		}
		for _, size := range []int64{1, 2, 7, 30, 1000} {
			options := source.Options{Files: &storage.FS{}, PieceBytes: 1 + random.IntN(20), Threads: 2}
			splits, err := scantest.Divide(src, splitsOf(t, paths...), size, options)
			var got []string
			for i := 0; i < len(splits) && err == nil; i++ {
				var lines []string
				lines, err = scantest.Read(src, splits[i:i+1], options, nil)
				got = append(got, lines...)
			}
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("stretches of %d bytes give %q, %v; want %q", size, got, err, want)
			}
		}
	}
}

func TestGzipMembersMayEndInsideALine(t *testing.T) {
	path, data := write(t, t.TempDir(), "a.gz", ""), gzipped("pear\nfi", "g\nkiwi\n")
	read := func(data []byte) ([]string, error) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return scantest.ReadAll(textscan.Lines(path), source.Options{Files: &storage.FS{}, PieceBytes: 3, Threads: 2}, nil)
	}
	if got, err := read(data); err != nil || !slices.Equal(got, []string{"pear", "fig", "kiwi"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := read(data[:len(data)-5]); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a truncated file gives %v", err)
	}
}

func TestTheRowLimitDoesNotDependOnPieces(t *testing.T) {
	for _, ending := range []string{"", "\n", "\nlast\n"} {
		path := write(t, t.TempDir(), "a.txt", "a\n\n"+strings.Repeat("x", 20)+ending)
		for size := 1; size < 40; size++ {
			for limit := 19; limit <= 20; limit++ {
				_, err := scantest.ReadAll(textscan.Lines(path), source.Options{Files: &storage.FS{}, PieceBytes: size, MaxRecord: limit, Threads: 3}, nil)
				if refused := strings.Contains(fmt.Sprint(err), "a.txt, line 3: the row is longer"); refused != (limit == 19) || !refused && err != nil {
					t.Fatalf("limit %d, pieces of %d: %v", limit, size, err)
				}
			}
		}
	}
}

type endless struct{ count atomic.Int64 }

func (e *endless) Read(p []byte) (int, error) {
	clear(p)
	e.count.Add(int64(len(p)))
	return len(p), nil
}

func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAnEndlessLineIsRefusedSoon(t *testing.T) {
	stdin := &endless{}
	_, err := scantest.ReadAll(textscan.Lines("-"), source.Options{Files: &storage.FS{Stdin: stdin}, MaxRecord: 1 << 20, PieceBytes: 4096, Threads: 2}, nil)
	if !strings.Contains(fmt.Sprint(err), "memory limit") || stdin.count.Load() > 2<<20 {
		t.Errorf("after %d bytes: %v", stdin.count.Load(), err)
	}
}

func TestMemoryFollowsTheInput(t *testing.T) {
	for size, most := range map[int]uint64{10: 32 << 10, 8 << 20: 4 * 8 << 20} {
		path := write(t, t.TempDir(), "a.txt", strings.Repeat("x", size))
		used := allocated(func() {
			lines, err := scantest.ReadAll(textscan.Lines(path), source.Options{Files: &storage.FS{}, Threads: 2}, nil)
			if err != nil || len(lines) != 1 || len(lines[0]) != size {
				t.Errorf("got %d lines, %v", len(lines), err)
			}
		})
		if used > most {
			t.Errorf("a line of %d bytes took %d", size, used)
		}
	}
}

func TestEveryFailedReadEndsTheScan(t *testing.T) {
	dir, text := t.TempDir(), strings.Repeat("line\n", 10)
	src := textscan.Lines(write(t, dir, "a.txt", text), write(t, dir, "b.gz", text), write(t, dir, "c.txt", "x"))
	errBroken := errors.New("broken")
	descriptors := func() int { entries, _ := os.ReadDir("/dev/fd"); return len(entries) }
	before := descriptors()
	for nth := int32(1); ; nth++ {
		var reads atomic.Int32
		restore := fault.Install(func(fault.Op) error {
			if reads.Add(1) == nth {
				return errBroken
			}
			return nil
		})
		_, err := scantest.ReadAll(src, source.Options{Files: &storage.FS{}, PieceBytes: 8, Threads: 3}, nil)
		if restore(); reads.Load() < nth {
			break
		} else if !errors.Is(err, errBroken) || descriptors() > before {
			t.Fatalf("failing read %d gives %v, and leaves %d files open", nth, err, descriptors()-before)
		}
	}
}

func TestPieces(t *testing.T) {
	dir := t.TempDir()
	for i := range 30 {
		write(t, dir, fmt.Sprintf("%02d.txt", i), strings.Repeat(fmt.Sprintln(i), 1+i%10*i*100))
	}
	splits := splitsOf(t, dir)
	for _, separate := range []bool{false, true} {
		scan, _ := textscan.Lines().Scan(context.Background(), splits, source.Options{Files: &storage.FS{}, PieceBytes: 30_000, Separate: separate})
		reader, left, mixed := scan.NewReader(), int64(0), false
		for _, split := range splits {
			left += split.Bytes
		}
		for piece, err := reader.Claim(); !errors.Is(err, io.EOF); piece, err = reader.Claim() {
			left -= piece.Bytes
			if err = errors.Join(err, reader.Read(func(batch []string) error {
				mixed = mixed || batch[len(batch)-1] != strconv.Itoa(piece.FileIndex)
				return nil
			})); err != nil {
				t.Fatal(err)
			}
		}
		if err := scan.Close(); err != nil || left != 0 || mixed == separate {
			t.Errorf("separate %v: mixed %v, %d bytes unaccounted for, %v", separate, mixed, left, err)
		}
	}
}

func TestAChangedFileIsNoticed(t *testing.T) {
	dir := t.TempDir()
	path := write(t, dir, "a.txt", "a\nb\nc\n")
	err := scantest.Run(textscan.Lines(), splitsOf(t, path), source.Options{Files: &storage.FS{}, PieceBytes: 2}, func() func([]string) error {
		return func([]string) error { write(t, dir, "a.txt", "a\nb\nc\nd\n"); return nil }
	})
	if !errors.Is(err, storage.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestAProbeOfSortedFilesIsEven(t *testing.T) {
	const lines, count, bins = 100_000, 2000, 10
	for _, padding := range []int{0, 100} {
		dir, next := t.TempDir(), 0
		for i, size := range []int{lines / 100, 0, lines - lines/100} {
			var text strings.Builder
			for range size {
				fmt.Fprintf(&text, "%0*d\n", 6+padding, next)
				next++
			}
			write(t, dir, fmt.Sprint(i, ".txt"), text.String())
		}
		prober, splits := textscan.Lines().(source.Prober[string]), splitsOf(t, dir)
		var histogram [bins]int
		prober.Probe(context.Background(), splits, count, source.Options{Files: &storage.FS{}}, func(batch []string) {
			for _, line := range batch {
				n, err := strconv.Atoi(line)
				if err != nil || len(line) != 6+padding {
					t.Fatalf("%q is no line", line)
				}
				histogram[n*bins/lines]++
			}
		})
		if !prober.CanProbe(splits) || slices.Min(histogram[:]) < count/bins*9/10 || slices.Max(histogram[:]) > count/bins*11/10 {
			t.Errorf("the tenths of the input gave %v lines", histogram)
		}
	}
}

func BenchmarkProbe(b *testing.B) {
	splits := splitsOf(b, write(b, b.TempDir(), "a.txt", strings.Repeat(strings.Repeat("x", 99)+"\n", 500_000)))
	for b.Loop() {
		textscan.Lines().(source.Prober[string]).Probe(context.Background(), splits, 16_384, source.Options{Files: &storage.FS{}}, func([]string) {})
	}
}
