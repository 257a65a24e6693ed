package exec

import (
	"slices"
	"sort"
	"strings"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/profile"
)

// A rangeReport gathers the profile of one range partitioning. Each part's first key and bytes become
// known, at no cost, when the next stage reads it.
type rangeReport struct {
	profile.Exchange
	key    *op.Key
	closed bool // a bare key is stored closed
	merged bool // a combiner came first
	stored int64
	sample []Sampled
	starts []string // of the parts but the first, if they are known beforehand
}

// reportRanges starts the report of some data. Sampled is nil if the bounds were given.
func (d *driver) reportRanges(node *plan.Node, channel *plan.Channel, data *Data, sampled *outcome) *rangeReport {
	r := &rangeReport{key: channel.Key, closed: data.Layout.Within && channel.Key.Bare(), starts: data.starts}
	r.Exchange = profile.Exchange{Node: node.ID, Key: channel.Key.String(), Buckets: len(data.Spans), Rows: data.Rows}
	r.Cut, r.merged, r.stored = cutOf(channel, sampled != nil), channel.From.Kind == plan.Combine, data.Rows
	edges := data.edges()
	r.Parts = make([]profile.Part, len(edges)-1)
	for i := range r.Parts {
		r.Parts[i].Rows = edges[i+1] - edges[i]
	}
	if sampled == nil {
		r.starts = startsOf(channel.Ranges.Given, channel.Key)
	} else {
		r.sample = sampled.samples[0].Values()
		r.Sampled, r.Buckets = len(r.sample), sampled.route.Buckets
		if !data.Layout.Prefixed && channel.From.Kind != plan.Combine {
			r.setHot(heavyBuckets(sampled.route, data))
		}
		if r.Cut == profile.ByBuckets {
			r.setBuckets(sampled.route, data)
		}
	}
	data.report = r
	d.monitor.setExchange(r.Exchange)
	return r
}

func cutOf(channel *plan.Channel, sampled bool) profile.Cut {
	switch {
	case !sampled:
		return profile.ByBounds
	case !channel.Placed:
		return profile.ByBuckets
	}
	return measureOf(channel.Ranges)
}

func measureOf(spec *plan.Ranges) profile.Cut {
	switch {
	case spec.WeighsBytes || spec.Stored != nil:
		return profile.ByBytes
	case spec.NewWeigher != nil:
		return profile.ByWeight
	}
	return profile.ByRows
}

// cutBefore returns how the Cuts that a node's partitions come from measured them, if there is one.
func cutBefore(node *plan.Node) profile.Cut {
	for ; node.Kind != plan.Cuts; node = node.Inputs[0].From {
		if len(node.Inputs) == 0 || node.Inputs[0].Ship != plan.Forward {
			return ""
		}
	}
	return measureOf(node.Ranges)
}

// setBuckets reports the buckets of data that is never cut into parts.
func (r *rangeReport) setBuckets(route *Route, data *Data) {
	r.Parts = make([]profile.Part, len(data.Spans))
	for i, span := range data.Spans {
		r.Parts[i] = profile.Part{Rows: span.Rows, Bytes: span.Bytes}
		if i > 0 && i <= len(route.Starts) {
			r.Parts[i].From = r.showStart(route.Starts[i-1])
		}
	}
}

// showStart shows the least key of a bucket or part. A start may stop inside a number, whose other bytes are then zero.
func (r *rangeReport) showStart(start string) []string {
	values := r.show(start)
	if last := len(values) - 1; last >= 0 && values[last] == "…" {
		if whole := r.show(start + strings.Repeat("\x00", 16)); last < len(whole) {
			values[last] = whole[last]
		}
	}
	return values
}

// heavyBuckets returns the keys that the sample gave buckets of their own, which count them exactly.
func heavyBuckets(route *Route, data *Data) (hot []Sampled) {
	for bucket, heavy := range route.Heavy {
		key := ""
		if bucket > 0 {
			key = route.Starts[bucket-1]
		}
		if heavy {
			hot = heaviest(append(hot, Sampled{key, data.Spans[bucket].Rows}))
		}
	}
	return hot
}

// setHot names the keys that hold a hundredth of the rows, or half of a part's.
func (r *rangeReport) setHot(keys []Sampled) {
	r.HotKeys = nil
	for _, hot := range keys {
		if hot.Weight > 1 && hot.Weight*max(100, 2*int64(len(r.Parts))) >= r.Rows {
			r.HotKeys = append(r.HotKeys, profile.HotKey{Key: r.show(hot.Key), Rows: hot.Weight})
		}
	}
}

func (r *rangeReport) show(key string) []string {
	if text, _, ok := sortkey.CutString(key); r.closed && ok {
		key = text
	}
	return shortened(r.key.Show(key), shownKeyBytes)
}

func shortened(values []string, most int) []string {
	values = slices.Clone(values)
	for i, value := range values {
		if len(value) > most {
			values[i] = value[:most] + "…"
		}
	}
	return values
}

// withExactRows corrects the rows of each part by those that a combiner absorbed.
func (r *rangeReport) withExactRows(rows []int64, hot []Sampled) profile.Exchange {
	r.Parts, r.Rows = slices.Clone(r.Parts), 0
	for i := range rows {
		if r.merged {
			r.Parts[i].Merged = r.Parts[i].Rows
		}
		r.Parts[i].Rows = rows[i]
		r.Rows += rows[i]
	}
	r.setHot(hot)
	return r.Exchange
}

// withSeen adds what a stage saw of the parts.
func (r *rangeReport) withSeen(work *Work, seen map[int]SeenPart) profile.Exchange {
	if work.Step == stepMeasure || max(work.Parts, 1) != len(r.Parts) {
		return r.Exchange
	}
	r.Parts = slices.Clone(r.Parts)
	var filled []int
	var starts []string
	for i := range r.Parts {
		part, ok := seen[i]
		if !ok {
			continue
		}
		start := part.Key
		if start == "" && i > 0 && i <= len(r.starts) {
			start = r.starts[i-1] // the records carry no keys
		}
		if r.Parts[i].Bytes = part.Bytes; start != "" {
			r.Parts[i].From = r.showStart(start)
		}
		filled, starts = append(filled, i), append(starts, start)
	}
	if len(r.Parts) == 1 {
		r.Parts[0].Predicted = min(r.stored, r.stored*int64(r.Sampled))
	} else if r.Sampled > 0 {
		r.predict(filled, starts)
	}
	return r.Exchange
}

// predict gives each filled part the rows that the sample has between its start and the next one's.
// A key that spans parts is shared out among them. Records are drawn whatever they weigh, so each counts once.
func (r *rangeReport) predict(filled []int, starts []string) {
	shares := make([]float64, len(filled))
	for at, item := range r.sample {
		key := item.Key[:min(len(item.Key), shownKeyBytes)]
		first, _ := slices.BinarySearchFunc(starts, key, strings.Compare)
		end := first + sort.Search(len(starts)-first, func(i int) bool { return starts[first+i] > key })
		if first == end {
			first = max(first-1, 0)
			end = first + 1
		}
		shares[first+at%(end-first)]++
	}
	for i, part := range filled {
		r.Parts[part].Predicted = int64(shares[i]/float64(r.Sampled)*float64(r.stored) + 0.5)
	}
}
