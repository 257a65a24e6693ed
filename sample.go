package cleave

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/cleave/cleave/internal/op"
)

// Sample keeps each record with some probability, by its index and the Env's seed.
func (d DataSet[T]) Sample(probability float64) DataSet[T] {
	if !(probability >= 0 && probability <= 1) {
		d.env.mistake("Sample", "the probability %v is not from 0 to 1", probability)
	}
	return d.sample("Sample", func(seed, index, _ uint64) bool {
		return float64(mix(seed+index*golden)>>11) < probability*(1<<53)
	})
}

// SampleN keeps n records, or all if there are fewer, each as likely as any other, by the Env's seed.
func (d DataSet[T]) SampleN(n int64) DataSet[T] {
	if n < 0 {
		d.env.mistake("SampleN", "%d records are fewer than none", n)
	}
	if n > mostListed {
		return d.sample("SampleN", func(seed, index, rows uint64) bool { return shuffled(seed, index, rows) < uint64(n) })
	}
	seed := d.env.nextSeed()
	var last atomic.Pointer[draw]
	sampled := transform(d, "SampleN", func(task *op.Task, records, out []T) ([]T, error) {
		drawn := last.Load()
		if drawn == nil || drawn.rows != task.Rows {
			drawn = newDraw(seed, n, task.Rows)
			last.Store(drawn)
		}
		from, _ := slices.BinarySearch(drawn.indexes, task.Row)
		to, _ := slices.BinarySearch(drawn.indexes, task.Row+int64(len(records)))
		for _, index := range drawn.indexes[from:to] {
			out = append(out, records[index-task.Row])
		}
		task.Row += int64(len(records))
		return out, nil
	})
	sampled.node.KeepsRecords, sampled.node.Indexed, sampled.node.Borrows = true, true, true
	return sampled
}

// mostListed is the largest sample whose indexes are listed beforehand, which beats a test of each record.
const mostListed = 1 << 16

// A draw is some ascending indexes, out of all below rows.
type draw struct {
	rows    int64
	indexes []int64
}

func newDraw(seed uint64, n, rows int64) *draw {
	d := &draw{rows, make([]int64, min(n, rows))}
	for i := range d.indexes {
		d.indexes[i] = int64(shuffled(seed, uint64(i), uint64(rows)))
	}
	slices.Sort(d.indexes)
	return d
}

// nextSeed makes each step of a program draw by itself, or a sample of a sample would not be fair.
func (e *Env) nextSeed() uint64 {
	e.samples++
	return mix(mix(e.config.Seed) + e.samples*golden)
}

func (d DataSet[T]) sample(name string, keep func(seed, index, rows uint64) bool) DataSet[T] {
	seed := d.env.nextSeed()
	sampled := d.filter(name, func(task *op.Task, _ *T) bool {
		task.Row++
		return keep(seed, uint64(task.Row-1), uint64(task.Rows))
	})
	sampled.node.Indexed, sampled.node.Borrows = true, true
	return sampled
}

const golden = 0x9E3779B97F4A7C15

// mix is the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// shuffled returns an index's place in a random order of all below count, without listing them. A Feistel
// network permutes the next power of four, and is applied again until the result is in range.
func shuffled(seed, index, count uint64) uint64 {
	half := max(bits.Len64(count-1)+1, 6) / 2
	mask := uint64(1)<<half - 1
	for {
		left, right := index>>half, index&mask
		for round := range uint64(8) {
			left, right = right, left^mix(seed+(right<<3|round)*golden)&mask
		}
		if index = left<<half | right; index < count {
			return index
		}
	}
}
