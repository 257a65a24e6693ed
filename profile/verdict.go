package profile

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
)

const (
	unevenSkew   = 1.25 // from here on, parts count as uneven
	hotShare     = 0.2  // a key with this share of the rows is hot, however few the parts
	idleShare    = 0.6  // a stage that keeps less of the threads busy is worth a word
	idleDuration = 0.5  // unless it took fewer seconds
)

// A Verdict is what to know of a job at a glance. Its texts are printable.
type Verdict struct {
	// The rates are of the input, over the whole job.
	BytesPerSecond float64 `json:"bytesPerSecond"`
	RowsPerSecond  float64 `json:"rowsPerSecond"`
	Slowest        int     `json:"slowest"` // an index into Stages, or -1
	PeakMemory     int64   `json:"peakMemory"`
	// Balance is that of the most uneven exchange with several parts, or else of such an output. It may be nil.
	Balance *Balance `json:"balance"`
	// Hot is the key with the largest share of an exchange, if it outweighs the mean part or has a fifth of the rows.
	Hot *Hot `json:"hot"`
	// Findings say in sentences why the job is uneven or slow, and what to do.
	Findings []string `json:"findings"`
}

// A Balance is how even the parts of an exchange or an output are.
type Balance struct {
	Node  int     `json:"node"`
	Unit  string  `json:"unit"` // rows, or bytes if the parts were cut by them
	Sizes []int64 `json:"sizes"`
	Skew  float64 `json:"skew"` // the largest size ÷ the mean
	// Uneven says that the skew is 1.25 or more, and more than whole rows account for.
	Uneven bool `json:"uneven"`
}

// A Hot is a key that stands out.
type Hot struct {
	Node  int     `json:"node"`
	Key   string  `json:"key"`
	Rows  int64   `json:"rows"`
	Share float64 `json:"share"` // of the exchange's rows
}

// Verdict sums up the profile, in time linear in its size.
func (p *Profile) Verdict() Verdict {
	v := Verdict{Slowest: -1, Balance: p.balance(), Hot: p.hot(), Findings: []string{}}
	if p.Seconds > 0 {
		v.BytesPerSecond, v.RowsPerSecond = float64(p.InputBytes)/p.Seconds, float64(p.InputRows)/p.Seconds
	}
	for i, stage := range p.Stages {
		if v.Slowest < 0 || stage.Seconds > p.Stages[v.Slowest].Seconds {
			v.Slowest = i
		}
	}
	for _, sample := range p.Memory {
		v.PeakMemory = max(v.PeakMemory, sample.Bytes)
	}
	for _, finding := range []string{p.whyUneven(v.Balance), p.whySpilled(), p.whyIdle(v.Slowest)} {
		if finding != "" {
			v.Findings = append(v.Findings, finding)
		}
	}
	return v
}

func (p *Profile) balance() (worst *Balance) {
	consider := func(node int, parts []Part, cut Cut) {
		if b := balanceOf(node, parts, cut); len(parts) > 1 && b.Skew > 0 && (worst == nil || b.Skew > worst.Skew) {
			worst = b
		}
	}
	for _, exchange := range p.Exchanges {
		// Bytes are cut as they are written, not as they are shuffled, so only an output shows how well.
		if exchange.Cut == ByRows || exchange.Cut == ByBounds {
			consider(exchange.Node, exchange.Parts, exchange.Cut)
		}
	}
	if worst != nil {
		return worst
	}
	for _, output := range p.Outputs {
		// What parts weigh in a program's own measure is not recorded.
		if output.Cut != ByWeight {
			consider(output.Node, output.Parts, output.Cut)
		}
	}
	return worst
}

func balanceOf(node int, parts []Part, cut Cut) *Balance {
	b := &Balance{Node: node, Unit: "rows", Sizes: make([]int64, len(parts))}
	measured := parts
	if cut == ByBytes {
		b.Unit, measured = "bytes", make([]Part, len(parts))
		for i, part := range parts {
			measured[i].Rows = part.Bytes
		}
	}
	for i, part := range measured {
		b.Sizes[i] = part.Rows
	}
	if b.Skew = Skew(measured); b.Skew > 0 {
		b.Uneven = b.Skew >= unevenSkew && slices.Max(b.Sizes)-slices.Min(b.Sizes) > 1
	}
	return b
}

func (e *Exchange) outweighsPart(hot HotKey) bool {
	return e.Cut != ByBuckets && hot.Rows*int64(len(e.Parts)) > e.Rows
}

func (p *Profile) hot() (hottest *Hot) {
	for _, exchange := range p.Exchanges {
		if len(exchange.HotKeys) == 0 || exchange.Rows == 0 {
			continue
		}
		key := exchange.HotKeys[0]
		share := float64(key.Rows) / float64(exchange.Rows)
		if (share >= hotShare || exchange.outweighsPart(key)) && (hottest == nil || share > hottest.Share) {
			hottest = &Hot{Node: exchange.Node, Key: KeyText(key.Key), Rows: key.Rows, Share: share}
		}
	}
	return hottest
}

func (p *Profile) whyUneven(b *Balance) string {
	if b == nil || !b.Uneven {
		return ""
	}
	at := slices.IndexFunc(p.Exchanges, func(e Exchange) bool { return e.Node == b.Node })
	if at < 0 {
		return ""
	}
	switch e := p.Exchanges[at]; {
	case e.Cut == ByBounds:
		return "The parts are uneven because the given bounds do not fit this data. Without them, the cuts follow exact counts."
	case len(e.HotKeys) > 0 && e.outweighsPart(e.HotKeys[0]):
		return fmt.Sprintf("The parts are uneven because the key “%s” has %s of the rows, and equal keys share a part. "+
			"Add a field to the key, or handle that key apart.",
			KeyText(e.HotKeys[0].Key), PercentText(float64(e.HotKeys[0].Rows)/float64(e.Rows)))
	case slices.Contains(b.Sizes, 0):
		return "Some parts are empty because there are too few keys to fill them. Ask for fewer parts."
	}
	return "The parts are uneven because each has only a few keys, and a cut can fall only between two. Ask for fewer parts."
}

func (p *Profile) whySpilled() string {
	if p.SpilledBytes <= 0 {
		return ""
	}
	return fmt.Sprintf("%s went to disk to keep within the memory limit of %s. A higher limit would spare that.",
		humanize.Bytes(uint64(p.SpilledBytes)), humanize.Bytes(uint64(p.MemoryLimit)))
}

func (p *Profile) whyIdle(slowest int) string {
	// A task that still runs has no span yet.
	if slowest < 0 || p.State != Done || p.Stages[slowest].Seconds < idleDuration {
		return ""
	}
	var busy float64
	for _, lane := range p.Lanes {
		for _, span := range lane.Spans {
			if span.Stage == slowest {
				busy += (span.End - span.Start) / p.Stages[slowest].Seconds
			}
		}
	}
	threads := max(p.Threads, len(p.Lanes))
	if threads < 2 || busy >= idleShare*float64(threads) {
		return ""
	}
	return fmt.Sprintf("The slowest stage kept only %.1f of %d threads busy. "+
		"Look for an input that cannot be split, a slow output, or one large part or key.", busy, threads)
}
