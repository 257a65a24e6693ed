package terminal

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"

	"github.com/cleave/cleave/profile"
)

// A screen keeps what a terminal would show. It knows the one sequence that bars use: up some lines, and erase below.
type screen struct {
	mu      sync.Mutex
	written bytes.Buffer
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written.Write(p)
}

func (s *screen) lines() (lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for line := range strings.Lines(s.written.String()) {
		if move, rest, found := strings.Cut(line, "A\x1b[J"); found {
			lines, line = lines[:len(lines)-int(move[len(move)-1]-'0')], rest
		}
		if line != "" {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
	}
	return lines
}

func TestWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown screen
		var current atomic.Pointer[profile.Profile]
		stop := watch(current.Load, mpb.WithOutput(&shown), mpb.ForceTTY(), mpb.ForceAutoRefresh(), mpb.WithWidth(50))
		expect := func(seconds float64, stages []profile.Stage, want ...string) {
			t.Helper()
			current.Store(&profile.Profile{State: profile.Running, Seconds: seconds, Stages: stages})
			time.Sleep(time.Second + time.Millisecond)
			if got := shown.lines(); !slices.Equal(got, want) {
				t.Errorf("at %v s the screen is %q, want %q", seconds, got, want)
			}
		}
		time.Sleep(time.Second) // the job has not started
		read := profile.Stage{Name: "Read", Running: true, Runs: 1, Seconds: 2, DoneBytes: 100e6, TotalBytes: 400e6}
		expect(0.5, []profile.Stage{read})
		expect(2, []profile.Stage{read}, "Read 25% 50 MB/s 6 s left")

		write := profile.Stage{Name: "Write", Running: true, Runs: 1, Seconds: 1, DoneBytes: 30e6, TotalBytes: -1}
		read.Running = false
		expect(3, []profile.Stage{read, {Name: "Brief"}, write}, "Read 100 MB 50 MB/s 2.00 s", "Write 30 MB 30 MB/s 1.00 s")
		write.Runs = 7
		expect(4, []profile.Stage{write}, "Write 30 MB run 7 1.00 s")

		stop()
		stop()
		if got := shown.lines(); len(got) > 0 {
			t.Errorf("the bars stay on the screen: %q", got)
		}
	})
}

func TestWatchNeedsTerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var file screen
		stop := Watch(&file, func() *profile.Profile {
			return &profile.Profile{State: profile.Running, Seconds: 9, Stages: []profile.Stage{{Name: "Read", Running: true}}}
		})
		time.Sleep(time.Minute)
		if stop(); file.written.Len() > 0 {
			t.Errorf("a file received %q", file.written.String())
		}
	})
}

func TestFewBars(t *testing.T) {
	stages := slices.Repeat([]profile.Stage{{Seconds: 1}}, 100)
	stages[3].Running = true
	if shown := latestStages(stages); len(shown) != maxBars || !shown[0].Running {
		t.Errorf("the bars are of %+v", shown)
	}
}

func TestBarFitsAnyWidth(t *testing.T) {
	for _, total := range []int64{-1, 0, 400e6, 400e12} {
		stage := profile.Stage{Name: "読む\x1b[2J → " + strings.Repeat("Map → ", 20), Running: true, Runs: 1, Seconds: 2, DoneBytes: 100e6, TotalBytes: total}
		for width := 1; width <= 200; width++ {
			var line strings.Builder
			if err := drawStage(&line, stage, width); err != nil {
				t.Fatal(err)
			}
			text := line.String()
			if runewidth.StringWidth(text) >= width || strings.Contains(text, "\x1b") || width >= 80 && !strings.Contains(text, "─") {
				t.Fatalf("at a width of %d the line is %q", width, text)
			}
			if total == 400e6 && width >= 20 && !strings.HasSuffix(text, "6 s left") {
				t.Fatalf("at a width of %d the line lacks the time left: %q", width, text)
			}
		}
	}
}

func TestSummary(t *testing.T) {
	parts := []profile.Part{{Rows: 100_000, Bytes: 1e6}, {Rows: 700_000, Bytes: 7e6}, {Rows: 200_000, Bytes: 2e6}, {}}
	var text strings.Builder
	Summary(&text, nil)
	Summary(&text, &profile.Profile{State: profile.Planned})
	Summary(&text, &profile.Profile{
		State: profile.Done, Seconds: 2, InputRows: 1e6, InputBytes: 500e6, SpilledBytes: 400e6, MemoryLimit: 64e6,
		Exchanges: []profile.Exchange{{Cut: profile.ByRows, Rows: 1e6, Parts: parts, HotKeys: []profile.HotKey{{Key: []string{"\x1b[31mUS"}, Rows: 700_000}}}},
		Outputs:   []profile.Output{{Path: "by\ncountry", Parts: parts}},
		Notes:     []string{"the key is text\a"},
		Warnings:  []profile.Warning{{Text: "left to the caller"}},
	})
	Summary(&text, &profile.Profile{State: profile.Done, Seconds: 0.01, InputRows: 1})
	const want = `read     1,000,000 rows, 500 MB in 2.00 s (250 MB/s)
wrote    1,000,000 rows, 10 MB to by\ncountry (4 parts)
spilled  400 MB, with a memory limit of 64 MB
balance  ▁▇▂·  largest ÷ mean 2.80, in rows
hot key  \x1b[31mUS has 700,000 rows (70%)
note     the key is text\a
read     1 row in 10 ms (100 rows/s)
`
	if text.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &text, want)
	}
}

func TestSparklineKeepsPeaks(t *testing.T) {
	sizes := slices.Repeat([]int64{1}, 10_000)
	sizes[9_999] = 50
	if got, want := sparkline(sizes), strings.Repeat("▁", sparkWidth-1)+"▇"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
