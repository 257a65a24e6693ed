package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mattn/go-runewidth"

	"github.com/cleave/cleave/profile"
)

const (
	sparkWidth = 32
	keyWidth   = 40
)

// Summary writes a few lines on a job that has ended: what it read and wrote, how fast, and how evenly.
// It leaves the job's error and warnings to the caller, and writes nothing for a nil profile or a plan alone.
func Summary(w io.Writer, p *profile.Profile) {
	if p == nil || p.State == profile.Planned {
		return
	}
	line := func(label, format string, args ...any) {
		fmt.Fprintf(w, "%-8s %s\n", label, profile.Printable(fmt.Sprintf(format, args...)))
	}
	verdict := p.Verdict()
	rate := byteText(int64(verdict.BytesPerSecond))
	if p.InputBytes == 0 {
		rate = rowText(int64(verdict.RowsPerSecond))
	}
	line("read", "%s in %s (%s/s)", sizeText(p.InputRows, p.InputBytes), profile.DurationText(p.Seconds), rate)
	for _, output := range p.Outputs {
		var rows, bytes int64
		for _, part := range output.Parts {
			rows, bytes = rows+part.Rows, bytes+part.Bytes
		}
		if len(output.Parts) > 1 {
			output.Path += " (" + humanize.Comma(int64(len(output.Parts))) + " parts)"
		}
		line("wrote", "%s to %s", sizeText(rows, bytes), output.Path)
	}
	if p.SpilledBytes > 0 {
		line("spilled", "%s, with a memory limit of %s", byteText(p.SpilledBytes), byteText(p.MemoryLimit))
	}
	if balance := verdict.Balance; balance != nil {
		line("balance", "%s  largest ÷ mean %.2f, in %s", sparkline(balance.Sizes), balance.Skew, balance.Unit)
	}
	if hot := verdict.Hot; hot != nil {
		line("hot key", "%s has %s (%s)", runewidth.Truncate(hot.Key, keyWidth, "…"), rowText(hot.Rows), profile.PercentText(hot.Share))
	}
	for _, note := range p.Notes {
		line("note", "%s", note)
	}
}

func rowText(rows int64) string {
	return humanize.Comma(rows) + " " + english.PluralWord(int(min(rows, 2)), "row", "")
}

func sizeText(rows, bytes int64) string {
	if bytes == 0 {
		return rowText(rows)
	}
	return rowText(rows) + ", " + byteText(bytes)
}

// sparkline draws sizes from zero up. Where they are many, a character is the largest of its run, so that no peak is lost.
func sparkline(sizes []int64) string {
	levels := []rune("▁▂▃▄▅▆▇")
	largest, columns := float64(slices.Max(sizes)), min(len(sizes), sparkWidth)
	var line strings.Builder
	for column := range columns {
		size := slices.Max(sizes[column*len(sizes)/columns : (column+1)*len(sizes)/columns])
		if size == 0 {
			line.WriteRune('·')
		} else {
			line.WriteRune(levels[max(int(float64(size)/largest*float64(len(levels))+0.5)-1, 0)])
		}
	}
	return line.String()
}
