package exec

import (
	"slices"
	"sort"

	"github.com/cleave/cleave/internal/blocks"
)

// Data is a stored data set: records in one total order. It is plain data and, once made, does not change.
type Data struct {
	Layout Layout
	Sets   []*blocks.Set
	// Spans are the buckets, each spread over all runs, or if the data is not Bucketed the runs themselves.
	Spans    []Span
	Bucketed bool
	// FirstRow is that of the first span. Only the data of a share has others before it.
	FirstRow int64
	// Rows may be fewer than the spans hold, and then the rest do not count.
	Rows int64
	// Edges are the first row of each partition, and then Rows. Nil is one partition.
	Edges []int64

	// The driver's notes on a range partitioning's output.
	report   *rangeReport
	sideRows []int64  // by input of a join
	starts   []string // of the parts but the first, if the records were routed by them
	ends     *endKeys
}

// A Span is some consecutive rows.
type Span struct {
	Rows, Bytes int64
	Order       Order
}

// An Order says what reading a span takes.
type Order uint8

const (
	inOrder  Order = iota // as stored
	unsorted              // a stable sort by key
	oneHead               // the same, and its keys differ only in their tails
)

func (d *Data) bytes() (total int64) {
	for _, span := range d.Spans {
		total += span.Bytes
	}
	return total
}

func (d *Data) bytesPerRow() float64 {
	var rows int64
	for _, span := range d.Spans {
		rows += span.Rows
	}
	return float64(d.bytes()) / float64(max(rows, 1))
}

func (d *Data) cost() int64 { return sortCost(d.Rows, d.bytes()) }

// edges returns the partitions' edges, also of data that has only one.
func (d *Data) edges() []int64 {
	if d.Edges == nil {
		return []int64{0, d.Rows}
	}
	return d.Edges
}

// cutAt returns the same records in other partitions.
func (d *Data) cutAt(edges []int64) *Data {
	cut := *d
	cut.Edges, cut.ends = edges, nil
	return &cut
}

// concat returns data with the records of each in turn; in bucketed data, bucket by bucket.
func concat(all ...*Data) *Data {
	joined := *all[0]
	joined.ends = nil
	joined.Sets, joined.Spans, joined.Edges = slices.Clone(joined.Sets), slices.Clone(joined.Spans), slices.Clone(joined.Edges)
	for _, d := range all[1:] {
		joined.Sets = append(joined.Sets, d.Sets...)
		joined.Rows += d.Rows
		for i, edge := range d.Edges {
			joined.Edges[i] += edge
		}
		if !d.Bucketed {
			joined.Spans = append(joined.Spans, d.Spans...)
			continue
		}
		for i, span := range d.Spans {
			joined.Spans[i].Rows += span.Rows
			joined.Spans[i].Bytes += span.Bytes
		}
	}
	return &joined
}

// edgesOf turns the rows of each partition into edges.
func edgesOf(rows []int64) []int64 {
	edges := make([]int64, len(rows)+1)
	for i, count := range rows {
		edges[i+1] = edges[i] + count
	}
	return edges
}

// partAt returns the partition that holds a row.
func partAt(edges []int64, row int64) int {
	return sort.Search(len(edges)-2, func(i int) bool { return edges[i+1] > row })
}

// A span is a Span that knows where its bytes are.
type span struct {
	Span
	first  int64 // row
	sets   []*blocks.Set
	run    *blocks.Run // the only one; nil for a bucket
	bucket int
	// glued says that the span goes on with the group that the one before ended with.
	glued bool
}

func (d *Data) spans() []span {
	spans := make([]span, len(d.Spans))
	row := d.FirstRow
	for i := range spans {
		spans[i] = span{Span: d.Spans[i], first: row, sets: d.Sets, bucket: i}
		row += d.Spans[i].Rows
	}
	if !d.Bucketed {
		i := 0
		for at, set := range d.Sets {
			for _, run := range set.Runs {
				spans[i].sets, spans[i].run, spans[i].bucket = d.Sets[at:at+1], run, 0
				i++
			}
		}
	}
	return spans
}

// appendRuns appends the runs that hold some of the span, in order. Spilling merges runs, so the list
// is good for one stage only.
func (s *span) appendRuns(runs []*blocks.Run) []*blocks.Run {
	if s.run != nil {
		return append(runs, s.run)
	}
	for _, set := range s.sets {
		for _, run := range set.Runs {
			if run.Len(s.bucket) > 0 {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

// spanAt returns the index of the span that holds a row.
func spanAt(spans []span, row int64) int {
	return sort.Search(len(spans), func(i int) bool { return spans[i].first+spans[i].Rows > row })
}
