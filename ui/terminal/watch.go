// Package terminal shows a job on a terminal: progress bars while it runs, and a summary afterwards.
package terminal

import (
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/cleave/cleave/profile"
)

const (
	refreshEvery = 200 * time.Millisecond
	quietSeconds = 1.0 // a shorter job shows no bars
	briefSeconds = 0.2 // a shorter stage loses its bar when it ends
	maxBars      = 5
)

// Watch draws a bar for each of a job's latest stages, once the job has run for a second. It draws nothing
// unless w is a terminal. Snapshot returns the profile as it stands, or nil before the job starts.
//
// Stop erases the bars, and may be called again. Nothing else should write to the terminal until it returns.
func Watch(w io.Writer, snapshot func() *profile.Profile) (stop func()) {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	return watch(snapshot, mpb.WithOutput(w))
}

func watch(snapshot func() *profile.Profile, options ...mpb.ContainerOption) (stop func()) {
	stopped := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		bars := board{options: append(options, mpb.WithRefreshRate(refreshEvery))}
		defer bars.erase()
		ticker := time.NewTicker(refreshEvery)
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				if p := snapshot(); p != nil && p.State == profile.Running && p.Seconds >= quietSeconds {
					bars.show(latestStages(p.Stages))
				}
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		watcher.Wait()
	})
}

// latestStages returns the stages that deserve a bar: the last few that took a while, and those that run.
func latestStages(stages []profile.Stage) []profile.Stage {
	var shown []profile.Stage
	room := maxBars
	for _, stage := range stages {
		if stage.Running {
			room--
		}
	}
	for _, stage := range slices.Backward(stages) {
		if stage.Running {
			shown = append(shown, stage)
		} else if room > 0 && stage.Seconds >= briefSeconds {
			shown, room = append(shown, stage), room-1
		}
	}
	slices.Reverse(shown)
	return shown
}

// A board has as many bars as there are stages to show, and the nth bar draws the nth stage.
type board struct {
	options  []mpb.ContainerOption
	progress *mpb.Progress // nil until there is something to show
	bars     []*mpb.Bar
	stages   atomic.Pointer[[]profile.Stage]
}

func (b *board) show(stages []profile.Stage) {
	if b.progress == nil {
		b.progress = mpb.New(b.options...)
	}
	b.stages.Store(&stages)
	b.keepBars(len(stages))
	for index := len(b.bars); index < len(stages); index++ {
		draw := func(w io.Writer, room decor.Statistics) error {
			if stages := *b.stages.Load(); index < len(stages) {
				return drawStage(w, stages[index], room.AvailableWidth)
			}
			return nil
		}
		bar, err := b.progress.Add(0, mpb.BarFillerFunc(draw), mpb.BarFillerTrim())
		if err != nil {
			return // the terminal has gone
		}
		b.bars = append(b.bars, bar)
	}
}

func (b *board) keepBars(count int) {
	for ; len(b.bars) > count; b.bars = b.bars[:len(b.bars)-1] {
		b.bars[len(b.bars)-1].Abort(true)
	}
}

func (b *board) erase() {
	if b.progress != nil {
		b.keepBars(0)
		b.progress.Wait()
	}
}
