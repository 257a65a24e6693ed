package exec

import (
	"slices"
	"sort"

	"github.com/cleave/cleave/internal/blocks"
)

// A Share is some consecutive units of work. A unit is the least that can go to one worker: a split,
// a part of a sink, one of Work's Tasks or Windows, or else a span.
type Share struct {
	From, To       int
	FromRow, ToRow int64 // of stored input
	Bytes          int64 // negative if unknown
}

func (w *Work) units() []Share {
	if w.Input == nil {
		units := make([]Share, len(w.Splits))
		for i, split := range w.Splits {
			units[i] = Share{From: i, To: i + 1, Bytes: split.Bytes}
		}
		return units
	}
	windows := w.Windows
	if windows == nil {
		edges := w.unitEdges()
		for i := 1; i < len(edges); i++ {
			windows = append(windows, [2]int64{edges[i-1], edges[i]})
		}
	}
	units, perRow := make([]Share, len(windows)), w.Input.bytesPerRow()
	for i, rows := range windows {
		cost := rows[1] - rows[0]
		if w.Windows != nil && i > 0 { // a window takes reading its span, unless the one before has
			cost = max(cost, min(rows[1]-windows[i-1][1], w.Input.Rows/int64(len(w.Input.Spans))))
		}
		units[i] = Share{From: i, To: i + 1, FromRow: rows[0], ToRow: rows[1], Bytes: int64(perRow * float64(cost))}
	}
	return units
}

func (w *Work) unitEdges() []int64 {
	switch {
	case w.Sink != 0 && w.Parts > 0:
		return w.Input.edges()
	case w.Sink != 0:
		return []int64{0, w.Input.Rows}
	case w.Tasks != nil:
		return w.Tasks
	}
	edges := []int64{0}
	for _, span := range w.Input.Spans {
		edges = append(edges, min(edges[len(edges)-1]+span.Rows, w.Input.Rows))
	}
	return edges
}

func (s *Share) extend(next Share) {
	s.To, s.ToRow, s.Bytes = next.To, next.ToRow, addEstimates(s.Bytes, next.Bytes)
}

// All returns the share that is all of the work.
func (w *Work) All() (all Share) {
	for i, unit := range w.units() {
		if i == 0 {
			all = unit
		} else {
			all.extend(unit)
		}
	}
	return all
}

// Divide returns shares of about some bytes, where the units allow. There is at least one.
func (w *Work) Divide(bytes int64) []Share {
	var shares []Share
	for _, unit := range w.units() {
		if last := len(shares) - 1; last >= 0 && unit.Bytes >= 0 && shares[last].Bytes >= 0 && shares[last].Bytes+unit.Bytes/2 <= bytes {
			shares[last].extend(unit)
		} else {
			shares = append(shares, unit)
		}
	}
	if len(shares) == 0 || w.Step == stepProbe {
		return []Share{w.All()}
	}
	return shares
}

// neededRows returns a test of whether a share reads any of some rows.
func (w *Work) neededRows(share Share) func(from, to int64) bool {
	windows := [][2]int64{{share.FromRow, share.ToRow}}
	if w.Windows != nil {
		windows = w.Windows[share.From:share.To]
	}
	return func(from, to int64) bool {
		at := sort.Search(len(windows), func(i int) bool { return windows[i][1] > from })
		return at < len(windows) && windows[at][0] < to && from < to
	}
}

// Narrower returns the function that gives the work of one share, out of some: only its splits, or its
// part of the input's index, and no larger a sample than it needs to add its part to the whole.
func (w *Work) Narrower(shares int) func(Share) *Work {
	var spans, rightSpans []span
	if w.Input != nil {
		spans = w.Input.spans()
	}
	if w.Right != nil {
		rightSpans = w.Right.spans()
	}
	return func(share Share) *Work {
		narrow := *w
		narrow.Sample.Size = min(w.Sample.Size, 4*w.Sample.Size/shares+64)
		if w.Input == nil {
			narrow.Splits = w.Splits[share.From:share.To]
		} else {
			narrow.Input = w.Input.narrowed(spans, share.FromRow, share.ToRow)
		}
		if w.Right != nil {
			narrow.Right = w.Right.narrowed(rightSpans, w.Right.edges()[share.From], w.Right.edges()[share.To])
		}
		return &narrow
	}
}

// narrowed returns remote data that has only the spans with some rows.
func (d *Data) narrowed(spans []span, from, to int64) *Data {
	narrow := &Data{Layout: d.Layout, Sets: []*blocks.Set{{}}, Bucketed: d.Bucketed, Rows: d.Rows, Edges: d.Edges}
	if from == to {
		return narrow
	}
	first, end := spanAt(spans, from), spanAt(spans, to-1)+1
	narrow.Spans, narrow.FirstRow = d.Spans[first:end], spans[first].first
	set := narrow.Sets[0]
	if !d.Bucketed {
		for _, span := range spans[first:end] {
			set.Runs = append(set.Runs, span.run)
		}
		return narrow
	}
	for _, whole := range d.Sets {
		for _, run := range whole.Runs {
			if run.Extent(first, end).Length > 0 {
				set.Runs = append(set.Runs, run.Slice(first, end))
			}
		}
	}
	return narrow
}

// Extents returns the remote bytes that a share reads, in as few stretches as can be.
func (w *Work) Extents(share Share) (extents []blocks.Extent) {
	if w.Input != nil {
		extents = w.Input.extents(w.neededRows(share))
	}
	whole := []*Data{w.Right}
	for _, build := range w.Builds {
		whole = append(whole, build.Data)
	}
	for _, data := range w.Variables {
		whole = append(whole, data)
	}
	for _, data := range slices.DeleteFunc(whole, func(d *Data) bool { return d == nil }) {
		extents = append(extents, data.Extents()...)
	}
	return extents
}

// Extents returns the remote bytes of all the data.
func (d *Data) Extents() []blocks.Extent {
	return d.extents(func(from, _ int64) bool { return from < d.Rows })
}

func (d *Data) extents(needed func(from, to int64) bool) (extents []blocks.Extent) {
	add := func(extent blocks.Extent) {
		if last := len(extents) - 1; last >= 0 && extents[last].Object == extent.Object && extents[last].Offset+extents[last].Length == extent.Offset {
			extents[last].Length += extent.Length
		} else if extent.Length > 0 {
			extents = append(extents, extent)
		}
	}
	spans := slices.DeleteFunc(d.spans(), func(s span) bool { return !needed(s.first, s.first+s.Rows) })
	if !d.Bucketed {
		for _, span := range spans {
			add(span.run.Extent(0, 1))
		}
		return extents
	}
	for _, set := range d.Sets {
		for _, run := range set.Runs {
			for _, span := range spans {
				add(run.Extent(span.bucket, span.bucket+1))
			}
		}
	}
	return extents
}
