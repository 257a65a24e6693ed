package terminal

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/cleave/cleave/profile"
)

// Summary writes a few lines on a job that has ended.
func Summary(w io.Writer, p *profile.Profile) {
	if p != nil {
		fmt.Fprintf(w, "%s rows, %s in %s\n", humanize.Comma(p.InputRows), byteText(p.InputBytes), profile.DurationText(p.Seconds))
	}
}
