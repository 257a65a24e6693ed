package terminal

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/cleave/cleave/profile"
)

const (
	leastName, mostName = 12, 44
	leastBar, mostBar   = 8, 36
)

// drawStage writes one line that is narrower than the terminal. Where that is narrow, the bar and the rate give way.
func drawStage(w io.Writer, stage profile.Stage, width int) error {
	width-- // a full line wraps on some terminals
	pace := stage.Pace()
	amount, rate, timing := figures(stage, pace)
	right := fmt.Sprintf(" %6s %9s %16s", amount, rate, timing)
	if width-len(right) < leastName {
		right = fmt.Sprintf(" %6s %9s", amount, timing)
	}
	room := max(width-len(right), 0)
	nameWidth := min(max(room*3/5, leastName), mostName)
	barWidth := min(room-nameWidth-1, mostBar)
	if barWidth < leastBar {
		nameWidth, barWidth = room, 0
	}
	var line strings.Builder
	line.WriteString(runewidth.FillRight(runewidth.Truncate(profile.Printable(stage.Name), nameWidth, "…"), nameWidth))
	if barWidth > 0 {
		line.WriteByte(' ')
		if err := drawBar(&line, stage, pace, barWidth); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, runewidth.Truncate(line.String()+right, max(width, 0), ""))
	return err
}

func figures(stage profile.Stage, pace profile.Pace) (amount, rate, timing string) {
	amount, timing = byteText(stage.DoneBytes), profile.DurationText(stage.Seconds)
	if stage.Running && pace.Fraction >= 0 {
		amount = fmt.Sprintf("%.0f%%", math.Floor(100*pace.Fraction))
	} else if !stage.Running && stage.DoneBytes == 0 {
		amount = "" // as with a probe, which counts no bytes
	}
	if stage.Runs > 1 {
		rate = fmt.Sprintf("run %d", stage.Runs)
	} else if pace.BytesPerSecond >= 0 {
		rate = byteText(int64(pace.BytesPerSecond)) + "/s"
	}
	if left := math.Ceil(pace.SecondsLeft); left >= 60 {
		timing = profile.DurationText(left) + " left"
	} else if pace.SecondsLeft >= 0 {
		timing = fmt.Sprintf("%.0f s left", left)
	}
	return amount, rate, timing
}

func drawBar(w io.Writer, stage profile.Stage, pace profile.Pace, width int) error {
	const steps = 1000
	style := mpb.BarStyle().Lbound("").Rbound("").Filler("━").Tip("━").Padding("─")
	bar := decor.Statistics{AvailableWidth: width, Total: steps, Current: steps}
	if stage.Running && pace.Fraction >= 0 {
		bar.Current = int64(pace.Fraction * steps)
	} else if stage.Running {
		// Without a total, a mark travels along the bar.
		style, bar.Current = style.Filler("─").Tip("━━━"), steps/5+int64(stage.Seconds*steps/4)%(steps*4/5)
	}
	return style.Build().Fill(w, bar)
}

func byteText(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }
