package plan

import (
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/shards"
)

// A Ship is how a channel moves records between partitions.
type Ship string

// The ship strategies.
const (
	Forward   Ship = "forward"
	Range     Ship = "range"
	Exchange  Ship = "exchange" // by the index that AssignRange found
	Hash      Ship = "hash"
	Custom    Ship = "custom"
	Rebalance Ship = "rebalance" // keeps the order, and moves only the cuts
	Gather    Ship = "gather"
	Broadcast Ship = "broadcast"
)

// A Channel carries one node's output to another.
type Channel struct {
	ID   int
	From *Node
	Ship Ship
	// Batch says that all records are stored before the receiver starts. Otherwise they are piped.
	Batch bool
	// Placed says that something downstream depends on which partition a record is in.
	Placed bool
	Keying
	Ranges   *Ranges     // for Range and Rebalance
	Receiver op.Receiver // for a variable
}

// Keying is the key that records carry along a channel.
type Keying struct {
	Key *op.Key
	// Grouped says that the receiver takes equal keys, by their identity bytes, together.
	Grouped bool
	// Sort says that the channel sorts by Key, then by Within.
	Sort   bool
	Within *op.Key
	// Tag tells the two inputs of a join apart where they share an exchange. It is zero elsewhere.
	Tag byte
	// Least, if set, says that only so many records with the least keys will be read.
	Least int64
}

// The tags of a join's inputs.
const (
	LeftTag  = 1
	RightTag = 2
)

// Ranges says where an ordered data set is cut into parts.
type Ranges struct {
	// Whole keeps equal keys in one part.
	Whole bool
	// Given is the user's distribution. Without one, exact counts pick the cuts.
	Given *Distribution
	// NewWeigher, if set, weighs records; otherwise each weighs 1.
	NewWeigher    func() op.Weigher
	WeighsBytes   bool
	WeightBorrows bool
	// Limit, if positive, is the most that a part may weigh, and decides how many there are.
	Limit int64
	// Stored, if set, makes Limit the size of a part written in this format, such as a compressed one.
	Stored *op.Format
}

// A Distribution is a list of inclusive upper bounds, one for each part but the last.
type Distribution struct {
	Bounds []shards.Key
	// Skew is the largest part ÷ mean of the output that the bounds were taken from, or zero.
	Skew float64
}

// Pipe returns a forward channel from a node.
func Pipe(from *Node) *Channel { return &Channel{From: from, Ship: Forward} }

// Encodes reports whether the channel stores records in a form of its own, as all but plain forward ones do.
func (c *Channel) Encodes() bool { return c.Ship != Forward || c.Key != nil }

// Splits reports whether the ranges make more than one part at the given parallelism.
func (r *Ranges) Splits(parallelism int) bool { return parallelism > 1 || r.Limit > 0 }
