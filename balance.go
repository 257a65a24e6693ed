package cleave

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/shards"
)

// The methods here say where a Sort, a PartitionByRange or a Rebalance cuts. Each changes that step, and returns it.

// BalanceBy makes the partitions equal in the sum of a weight, from 0 to 2^42 a record, instead of in records.
func (d DataSet[T]) BalanceBy(weight func(T) int64) DataSet[T] {
	return d.changeRanges("BalanceBy", func(ranges *plan.Ranges) error {
		ranges.NewWeigher, ranges.WeighsBytes, ranges.WeightBorrows = weigherOf(func(record *T) int64 { return weight(*record) }), false, false
		return nil
	})
}

func weigherOf[T any](weight func(*T) int64) func() op.Weigher {
	return func() op.Weigher {
		return func(batch op.Batch, weights []int64) error {
			records := recordsOf[T](batch)
			for i := range records {
				weights[i] = weight(&records[i])
			}
			return nil
		}
	}
}

// MaxWeight replaces the parallelism: it makes the fewest partitions that each hold at most limit records,
// or that much of BalanceBy's weight, and balances them. A record or whole key that alone weighs more gets a
// partition to itself, with a warning.
func (d DataSet[T]) MaxWeight(limit int64) DataSet[T] {
	return d.changeRanges("MaxWeight", func(ranges *plan.Ranges) error {
		if ranges.Limit = limit; limit < 1 {
			return fmt.Errorf("the limit %d is not positive", limit)
		}
		return nil
	})
}

// WithBounds cuts at given keys, as Flink's DataDistribution does, so that nothing is sampled. Each is the
// inclusive upper bound of a partition, and one more takes the rest. They ascend in the key's own order.
// A bound on the leading fields takes in every key that starts with it. Equal keys share a partition.
func (d DataSet[T]) WithBounds(bounds ...Bound) DataSet[T] {
	return d.changeRanges("WithBounds", func(ranges *plan.Ranges) error {
		if len(d.node.Keys) == 0 || d.node.Keys[0].Bound == nil {
			return errors.New("the step has no key that bounds can be given for")
		}
		key, given := d.node.Keys[0], &plan.Distribution{}
		for i, values := range bounds {
			if len(values) == 0 || len(values) > len(key.Fields) {
				return fmt.Errorf("bound %d has %d values, and the key %s has %d fields", i+1, len(values), key, len(key.Fields))
			}
			order, err := key.Bound(values)
			if err != nil {
				return fmt.Errorf("bound %d: %w", i+1, err)
			}
			order = append([]byte{}, order...) // a nil bound is one that holds nothing
			if i > 0 && !endsBefore(given.Bounds[i-1].Bytes, order, key) {
				return fmt.Errorf("bound %d, %v, is not above bound %d, %v, in the order of the key %s", i+1, values, i, bounds[i-1], key)
			}
			given.Bounds = append(given.Bounds, shards.Key{Bytes: order, Values: key.Show(string(order))[:len(values)]})
		}
		ranges.Given, ranges.Whole = given, true
		return nil
	})
}

// endsBefore reports whether some key lies above one bound and within another.
func endsBefore(lower, upper []byte, key *op.Key) bool {
	if key.Bare() {
		return bytes.Compare(lower, upper) < 0
	}
	lowerEnd, lowerEnds := sortkey.Successor(string(lower))
	upperEnd, upperEnds := sortkey.Successor(string(upper))
	return lowerEnds && (!upperEnds || lowerEnd < upperEnd)
}

// Like cuts at the boundaries of an earlier output, whose key must be of the same types and directions.
// The two can then be joined without a shuffle. A warning says if the new parts come out more uneven.
func (d DataSet[T]) Like(earlier *shards.Manifest) DataSet[T] {
	return d.changeRanges("Like", func(ranges *plan.Ranges) error {
		theirs := op.KeyOf(earlier.Keys)
		if len(earlier.Keys) == 0 || len(d.node.Keys) == 0 {
			return errors.New("both this step and the earlier output must have a key")
		} else if key := d.node.Keys[0]; !key.Comparable(theirs) {
			return fmt.Errorf("the key %s does not match the earlier output's, %s", key, theirs)
		}
		parts := make([]profile.Part, len(earlier.Parts))
		for i, part := range earlier.Parts {
			parts[i].Rows = part.Rows
		}
		ranges.Given, ranges.Whole = &plan.Distribution{Bounds: slices.Clone(earlier.Bounds()), Skew: profile.Skew(parts)}, true
		return nil
	})
}

func (d DataSet[T]) changeRanges(step string, change func(*plan.Ranges) error) DataSet[T] {
	if d.node.Ranges == nil {
		d.env.mistake(step, "it must follow Sort, PartitionByRange or Rebalance, not %s", d.node.Name)
	} else if err := change(d.node.Ranges); err != nil {
		d.env.mistake(step, "%w", err)
	} else {
		d.checkRanges(step)
	}
	return d
}

func (d DataSet[T]) checkRanges(step string) {
	switch ranges := d.node.Ranges; {
	case ranges.Given == nil:
	case ranges.NewWeigher != nil || ranges.Limit > 0:
		d.env.mistake(step, "given bounds leave nothing to balance")
	case len(ranges.Given.Bounds) >= MaxParallelism:
		d.env.mistake(step, "%d bounds make more than %d partitions", len(ranges.Given.Bounds), MaxParallelism)
	case d.node.Parallelism != 0 && d.node.Parallelism != len(ranges.Given.Bounds)+1:
		d.env.mistake(step, "%d bounds make %d partitions, not %d", len(ranges.Given.Bounds), len(ranges.Given.Bounds)+1, d.node.Parallelism)
	}
}
