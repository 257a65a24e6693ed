package exec

import (
	"cmp"
	"io"
	"math"
	"sort"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/ranges"
)

// How large a compressed or Parquet part will be is found by trying: cut, write samples of each part to
// nowhere, scale the weights by what they shrank to, and cut again. The samples are fixed by the data
// alone, so the cuts stay the same from run to run.

const (
	guessedShrinkage = 4
	measuringRounds  = 8
	tolerance        = 0.06
	measuredWindow   = 4 << 20  // the encoded bytes of a sample
	measuredStride   = 32 << 20 // and those that it stands for
	measuringMemory  = 32 << 20 // fixed, since a format may lay out its pages by it
)

// storedSizes returns weights that are about the bytes which each unit takes in a file.
func (c *cutting) storedSizes() ranges.Weights {
	total := c.units.end.weight
	scaled := &scaledWeights{c.units, []int64{0, total}, []int64{0, total / guessedShrinkage}}
	for range measuringRounds {
		parts := min(ranges.PartsFor(scaled, c.node.Ranges.Limit), MaxParts)
		edges := ranges.Cuts(scaled, parts)
		refitted, worst := scaled.refit(edges, c.measure(edges))
		if worst <= tolerance {
			break
		}
		scaled = refitted
	}
	return scaled
}

// measure returns what each of some parts would take in a file.
func (c *cutting) measure(unitEdges []int64) []int64 {
	data := c.place(unitEdges)
	if data.Sets[0] != c.ordered.Sets[0] {
		defer func() {
			for _, set := range data.Sets {
				c.forget(set)
			}
		}()
	}
	sizes := make([]int64, len(unitEdges)-1)
	var windows [][2]int64
	var owners []int
	for part := range sizes {
		sizes[part] = c.units.Sum(unitEdges[part+1]) - c.units.Sum(unitEdges[part])
		first, rows := data.Edges[part], data.Edges[part+1]-data.Edges[part]
		count := min(sizes[part]/measuredStride+1, rows)
		for i := range count {
			length := min(rows/count, int64(float64(rows)*measuredWindow/float64(max(sizes[part], 1)))+1)
			start := first + i*(rows/count) + (rows/count-length)/2
			windows, owners = append(windows, [2]int64{start, start + length}), append(owners, part)
		}
	}
	work := &Work{Step: stepMeasure, Name: "Cuts: try the part size", Nodes: []int{c.node.ID}, Head: c.node.ID, Input: data, Windows: windows}
	sums := make([][2]int64, len(sizes))
	for i, size := range c.run(work).Sizes {
		sums[owners[i]][0] += size[0]
		sums[owners[i]][1] += size[1]
	}
	for part, sum := range sums {
		sizes[part] = int64(float64(sizes[part]) * float64(sum[1]) / float64(max(sum[0], 1)))
	}
	return sizes
}

// scaledWeights are weights that shrink by another factor in each stretch.
type scaledWeights struct {
	ranges.Weights
	plain, scaled []int64 // the weight before each stretch, and then all
}

// refit returns weights that give some parts their measured sizes, and inside each keep the shape that
// earlier rounds found. Worst is the largest error that it corrects, as a share of the mean part.
func (s *scaledWeights) refit(unitEdges, sizes []int64) (refitted *scaledWeights, worst float64) {
	refitted = &scaledWeights{s.Weights, []int64{0}, []int64{0}}
	mean := float64(s.scaled[len(s.scaled)-1])/float64(len(sizes)) + 1
	knot := 0
	for part, size := range sizes {
		from, to := s.Weights.Sum(unitEdges[part]), s.Weights.Sum(unitEdges[part+1])
		base, before, expected := refitted.scaled[len(refitted.scaled)-1], s.scale(from), s.scale(to)-s.scale(from)
		worst = max(worst, math.Abs(float64(size-expected))/max(mean, float64(expected)))
		for ; knot < len(s.plain) && s.plain[knot] < to; knot++ {
			if s.plain[knot] > from {
				share := float64(s.scaled[knot]-before) / float64(max(expected, 1))
				refitted.plain, refitted.scaled = append(refitted.plain, s.plain[knot]), append(refitted.scaled, base+int64(share*float64(size)))
			}
		}
		refitted.plain, refitted.scaled = append(refitted.plain, to), append(refitted.scaled, base+size)
	}
	return refitted, worst
}

func (s *scaledWeights) scale(weight int64) int64 {
	at := partAt(s.plain, weight)
	share := float64(weight-s.plain[at]) / float64(max(s.plain[at+1]-s.plain[at], 1))
	return s.scaled[at] + int64(share*float64(s.scaled[at+1]-s.scaled[at]))
}

func (s *scaledWeights) Sum(units int64) int64 { return s.scale(s.Weights.Sum(units)) }

func (s *scaledWeights) Search(weight int64) int64 {
	total := s.plain[len(s.plain)-1]
	return s.Weights.Search(int64(sort.Search(int(total), func(i int) bool { return s.scale(int64(i)+1) > weight })))
}

// measure writes each window as a file of its own, to nowhere.
func (s *stage) measure(spans []span) (*Result, error) {
	node := s.nodes[s.work.Head]
	format := node.Ranges.Stored
	sizes := make([][2]int64, s.share.To-s.share.From)
	s.maxThreads = int(max(s.config.Memory/2/measuringMemory, 1))
	err := s.runRows(spans, func(t *thread, c *cursor) func(rowTask) error {
		encode := format.NewEncoder()
		var size *[2]int64
		var file io.WriteCloser
		var buffer []byte
		write := t.newDecoding(node, c, false, guarded(node, func(batch op.Batch) (err error) {
			if buffer, err = encode(buffer[:0], batch); err == nil {
				size[0] += int64(len(buffer))
				_, err = file.Write(buffer)
			}
			return err
		}))
		return func(task rowTask) (err error) {
			size = &sizes[task.unit-s.share.From]
			if file, err = newFileEncoder(&countingWriter{Writer: io.Discard, count: &size[1]}, format, 1, measuringMemory); err != nil {
				return err
			}
			err = write(task.from, task.to)
			return cmp.Or(err, file.Close())
		}
	})
	return &Result{Sizes: sizes}, err
}
