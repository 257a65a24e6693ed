// Package plan holds a job as a graph: nodes, the channels between them, and what is known of their data.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/source"
)

// A Kind is what a node does.
type Kind string

// The kinds that a program writes.
const (
	Source        Kind = "Source"
	Transform     Kind = "Transform" // record by record: Map, FlatMap, Filter
	MapPartition  Kind = "MapPartition"
	Partition     Kind = "Partition" // by Ranges, by Partitioner, by the hash of its key, or else evenly
	Sort          Kind = "Sort"
	SortPartition Kind = "SortPartition"
	Aggregate     Kind = "Aggregate" // a grouping that merges the states of a Combine
	GroupReduce   Kind = "GroupReduce"
	Join          Kind = "Join"
	CoGroup       Kind = "CoGroup"
	Union         Kind = "Union"
	First         Kind = "First"
	Iterate       Kind = "Iterate" // its inputs: the start, the body's result, and perhaps what keeps it going
	StepInput     Kind = "StepInput"
	Sink          Kind = "Sink"
	Collect       Kind = "Collect"
)

// The kinds that the optimizer adds.
const (
	Combine      Kind = "Combine"
	LocalSample  Kind = "LocalSample"
	GlobalSample Kind = "GlobalSample"
	Boundaries   Kind = "Boundaries"
	AssignRange  Kind = "AssignRange"
	Cuts         Kind = "Cuts"
	RemoveIndex  Kind = "RemoveIndex"
)

// A Node is an operator. Which of the fields from Source on are set depends on its kind.
type Node struct {
	ID          int
	Kind        Kind
	Name        string
	Site        string // the program's file and line
	Serves      string // for a node that the optimizer added, the name of the program's own that errors blame
	Parallelism int    // zero until the program or the optimizer sets it
	Inputs      []*Channel
	Variables   []*Channel // broadcast to the node's function
	Type        op.Type    // of its output

	// Borrows says that the node's functions keep nothing that a record points to.
	Borrows bool
	// KeepsRecords says that the output is some of the input's records, unchanged in their keys.
	KeepsRecords bool
	Kept         []KeptKey

	Props   Props   // of its output
	Planned bool    // its channels and Props have been chosen
	Held    bool    // its output is stored, not piped
	Placed  bool    // somebody depends on its output's partitions
	Wanted  int64   // if set, only so many of its first records will be read
	Loops   []*Node // the iterations from whose step to step it changes, outermost first

	Source      op.Source
	Input       *source.Input // what Source found
	Transform   op.Transform
	Indexed     bool // a Transform needs each record's index
	ByPartition bool // a Collect keeps the partitions apart
	NewReducer  op.NewReducer
	NewCombiner func(*op.Task) (partials op.Combiner, identities op.Encoder)
	Combined    bool // an Aggregate has its Combine
	Pins        bool // an Aggregate's partial results may point into its records, whatever its functions keep
	OfNothing   bool // an Aggregate without a key gives a result even for no records
	Partitioner op.Partitioner
	Receiver    op.Receiver
	Keys        []*op.Key // one for each input
	Within      *op.Key   // orders each group
	Ranges      *Ranges
	Join        *JoinSpec
	Output      *Output
	Count       int64 // First's records, Iterate's steps, or the parts that a LocalSample is for

	Iteration *Node // a StepInput's Iterate
	Sampler   *Node // the LocalSample that holds an AssignRange's input, unless it probes
	Probes    bool  // a LocalSample probes its source
	Side      int   // the input of the exchange's receiver that a RemoveIndex serves
}

// A KeptKey declares that To orders and groups a node's output as From did its input.
type KeptKey struct{ From, To *op.Key }

// An Output is where a sink writes.
type Output struct {
	Path      string
	Folder    bool
	Overwrite bool
	Format    *op.Format
}

// A JoinStrategy is how a join brings its inputs together.
type JoinStrategy string

// The strategies of a join.
const (
	Adaptive       JoinStrategy = "adaptive" // broadcast if a side turns out small, else hash
	BroadcastLeft  JoinStrategy = "broadcast left"
	BroadcastRight JoinStrategy = "broadcast right"
	HashJoin       JoinStrategy = "hash partitions"
	RangeJoin      JoinStrategy = "ranges"
	LocalJoin      JoinStrategy = "within partitions"
)

// A JoinSpec is what is particular to a join.
type JoinSpec struct {
	Strategy JoinStrategy
	// CanBuild says which sides may be broadcast: those whose records never appear without a match.
	CanBuild  [2]bool
	NewProber op.NewProber
}

// Channels returns the node's inputs and variables.
func (n *Node) Channels() []*Channel { return slices.Concat(n.Inputs, n.Variables) }

// IsGrouping reports whether the node takes one input a key at a time.
func (n *Node) IsGrouping() bool { return n.Kind == Aggregate || n.Kind == GroupReduce }

// ChangesIn reports whether the node's output differs from step to step of an iteration.
func (n *Node) ChangesIn(iteration *Node) bool { return slices.Contains(n.Loops, iteration) }

// An Error is a mistake in one operator, or its failure.
type Error struct {
	Operator string
	Site     string // the file and line that added it to the plan
	Err      error
}

func (e *Error) Error() string { return fmt.Sprintf("%s at %s: %v", e.Operator, e.Site, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an error that blames the node, or the one of the program's that it serves.
func (n *Node) Errorf(format string, args ...any) error {
	return &Error{Operator: cmp.Or(n.Serves, n.Name), Site: n.Site, Err: fmt.Errorf(format, args...)}
}
