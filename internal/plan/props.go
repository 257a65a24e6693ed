package plan

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/cleave/cleave/internal/op"
)

// A Placement is how records were put into partitions.
type Placement string

// The placements.
const (
	// Unplaced records have an order but no partitions yet. Whoever needs some cuts them into equal runs.
	Unplaced  Placement = ""
	Arbitrary Placement = "any"
	ByRange   Placement = "range"
	ByHash    Placement = "hash"
	ByCustom  Placement = "custom"
)

// Props are what is known of a node's output.
type Props struct {
	Placement Placement
	Key       *op.Key // by which records were placed
	Whole     bool    // equal Keys are in one partition
	// Scheme names the function from keys to partitions. Data sets with one scheme are co-partitioned.
	Scheme string
	Given  *Distribution // if the scheme is a user's

	Order  *op.Key // by which each partition is sorted
	Global bool    // the order also holds from partition to partition
}

// Groups reports whether records that are equal in key are in one partition.
func (p Props) Groups(key *op.Key) bool { return p.Whole && key.Determines(p.Key) }

// Adjacent reports whether records of one partition that are equal in key follow each other.
func (p Props) Adjacent(key *op.Key) bool {
	prefix := p.Order.Prefix(len(key.Fields))
	return key.Determines(prefix) && prefix.Determines(key)
}

// SortedBy reports whether all records, across partitions, are in the order of key.
func (p Props) SortedBy(key *op.Key) bool { return p.Global && p.Order.StartsWith(key) }

// Partitioning describes the placement.
func (p Props) Partitioning() string {
	if p.Key == nil {
		return ""
	}
	text := fmt.Sprintf("%s %s", p.Placement, p.Key)
	if !p.Whole {
		text += ", keys may span parts"
	}
	return text
}

// Ordering describes the order.
func (p Props) Ordering() string {
	if p.Order == nil || p.Global {
		return p.Order.String()
	}
	return p.Order.String() + " in each part"
}

// Scheme names the bounds.
func (d *Distribution) Scheme() string {
	hash := xxh3.New()
	for _, bound := range d.Bounds {
		_, _ = fmt.Fprintf(hash, "%t %x,", bound.Bytes == nil, bound.Bytes) // a hash takes all writes
	}
	return fmt.Sprintf("bounds %x", hash.Sum128().Bytes())
}
