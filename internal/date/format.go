package date

import (
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/cleave/cleave/internal/view"
)

// A Format is how a column writes its dates: one of the constants, or a strftime pattern.
// A time without an offset is taken as UTC.
type Format string

// The formats that read any usual spelling. They differ only on a date of bare numbers that does not
// start with a four-digit year.
const (
	Evident    Format = "" // refuses such a date, except that one with points has its day first
	DayFirst   Format = "dmy"
	MonthFirst Format = "mdy"
	YearFirst  Format = "ymd"
)

// ParseFormat checks a format that a user gave.
func ParseFormat(text string) (Format, error) {
	f := Format(strings.ReplaceAll(text, "%-", "%")) // padding is optional in any case
	if !f.IsPattern() {
		return f, nil
	}
	if !strings.Contains(text, "%") {
		return "", fmt.Errorf("%q is no date format: use dmy, mdy, ymd or a strftime pattern such as %%d/%%m/%%Y", text)
	}
	example := timefmt.Format(time.Date(2026, 11, 22, 13, 14, 15, 0, time.UTC), string(f))
	if _, err := timefmt.ParseInLocation(example, string(f), time.UTC); err != nil {
		return "", fmt.Errorf("the date format %q cannot be used: %w", text, err)
	}
	return f, nil
}

// IsPattern reports whether f is a strftime pattern. All other formats agree with ParseISO.
func (f Format) IsPattern() bool {
	return f != Evident && f != DayFirst && f != MonthFirst && f != YearFirst
}

// Parse reads a date, with or without a time. Outer spaces are ignored.
func (f Format) Parse(text string) (Instant, bool) {
	text = strings.TrimSpace(text)
	if f.IsPattern() {
		return parsePattern(text, string(f))
	}
	var w written
	if !w.read(text) {
		return Instant{}, false
	}
	return w.instant(f)
}

func parsePattern(text, pattern string) (Instant, bool) {
	t, err := timefmt.ParseInLocation(text, pattern, time.UTC)
	if err == nil && t.Day() <= 3 {
		// The library turns 30 February into 2 March. In January, the day stays as it was written.
		var textBuffer, patternBuffer [64]byte
		text = view.String(append(append(textBuffer[:0], text...), "|1"...))
		pattern = view.String(append(append(patternBuffer[:0], pattern...), "|%m"...))
		if january, err := timefmt.ParseInLocation(text, pattern, time.UTC); err == nil && january.Day() > 28 {
			return Instant{}, false
		}
	}
	return InstantOf(t), err == nil
}

// A Guess is the format that fits the most of some values.
type Guess struct {
	Format Format
	Fits   int
	// Doubt, if not empty, is a value that Rival, which fits as many, reads too.
	Doubt string
	Rival Format
}

// GuessFormat finds the format of a column's values.
func GuessFormat(values []string) Guess {
	formats := [...]Format{Evident, DayFirst, MonthFirst, YearFirst}
	var fits [len(formats)]int
	var doubt string
	dashes := false
	for _, value := range values {
		var w written
		if !w.read(strings.TrimSpace(value)) {
			continue
		}
		evident := false
		for i, f := range formats {
			if _, ok := w.instant(f); ok {
				fits[i]++
				if evident = evident || f == Evident; !evident && doubt == "" {
					doubt, dashes = value, w.separator == '-'
				}
			}
		}
	}
	best := Guess{Fits: fits[0]}
	for i, f := range formats {
		// Two digits of year come first often enough to raise a doubt only between dashes.
		tied := fits[i] == best.Fits && best.Format != Evident && (f != YearFirst || dashes)
		if fits[i] > best.Fits {
			best = Guess{Format: f, Fits: fits[i]}
		} else if tied && best.Doubt == "" {
			best.Doubt, best.Rival = doubt, f
		}
	}
	return best
}
