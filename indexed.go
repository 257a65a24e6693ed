package cleave

import (
	"math/bits"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// The steps here depend on each record's place in the order of the data set, and on nothing else.

// First returns the first n records. Behind a Sort, only as much is sorted as that takes.
func (d DataSet[T]) First(n int64) DataSet[T] {
	if n < 0 {
		d.env.mistake("First", "%d records are fewer than none", n)
	}
	return addStep[T](d.env, &plan.Node{Kind: plan.First, Name: "First", Count: n, Borrows: true}, d)
}

// An Indexed is a record and its place in its data set, from 0.
type Indexed[T any] struct {
	Index  int64
	Record T
}

// ZipWithIndex numbers the records in order.
func ZipWithIndex[T any](in DataSet[T]) DataSet[Indexed[T]] {
	zipped := transform(in, "ZipWithIndex", func(task *op.Task, records []T, out []Indexed[T]) ([]Indexed[T], error) {
		for _, record := range records {
			out = append(out, Indexed[T]{task.Row, record})
			task.Row++
		}
		return out, nil
	})
	zipped.node.Indexed, zipped.node.Borrows = true, true
	return zipped
}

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
	return d.sample("SampleN", func(seed, index, rows uint64) bool { return shuffled(seed, index, rows) < uint64(n) })
}

func (d DataSet[T]) sample(name string, keep func(seed, index, rows uint64) bool) DataSet[T] {
	// Each step of a program draws by itself, or a sample of a sample would not be fair.
	d.env.samples++
	seed := mix(mix(d.env.config.Seed) + d.env.samples*golden)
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
