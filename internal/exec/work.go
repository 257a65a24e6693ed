package exec

import (
	"context"

	"github.com/cleave/cleave/ranges"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/source"
)

// A Scheduler runs work, in shares and places of its choice.
type Scheduler interface {
	// Run returns the result of each share, in order. There is at least one.
	Run(ctx context.Context, work *Work) ([]*Result, error)
}

// A Step is what a stage does with its input.
type Step string

const (
	stepPipe    Step = "pipe"    // runs fused operators, and stores or writes their output
	stepProbe   Step = "probe"   // samples a source
	stepMove    Step = "move"    // routes stored records without decoding them
	stepWeigh   Step = "weigh"   // lists the weight of each unit that a cut must not split
	stepPick    Step = "pick"    // finds the keys at some rows
	stepMeasure Step = "measure" // finds how large some rows are in a file
	stepSurvey  Step = "survey"  // finds where a source's splits can start
	stepReceive Step = "receive" // decodes records into a result or a variable
)

// Work is one stage, as plain data. Nodes and channels are named by their IDs.
type Work struct {
	Step  Step
	Name  string
	Nodes []int // those that it runs, for the profile
	Lane  int   // its place among the stages that write one data set

	// The input is either a source's splits or stored data. The work of a share has only its own.
	Head   int
	Splits []source.Split
	Input  *Data
	Right  *Data // the other side of a join, if both are sorted and merged partition by partition
	Reduce bool  // the head takes groups or partitions; otherwise the input is its output
	// Tasks, if set, are the only rows at which the input may be divided.
	Tasks []int64
	// Parts is how many partitions the records are in, or zero if that does not matter.
	Parts int
	// Consume says that nothing reads the input afterwards.
	Consume bool

	Operators []int
	Builds    map[int]Build // by join
	Variables map[int]*Data // by channel

	// The output is a sink's files, or data.
	Sink     int
	Location string // of the sink's staged folder
	// A file is encoded with the driver's threads and memory, so that every attempt lays out the same pages.
	WriterThreads int
	WriterMemory  int64
	Channel       int // whose keys the records carry, if any
	Layout        Layout
	Route         *Route // nil holds them in order
	Sample        Sampling
	Tails         int // of a key, which the route's starts leave out
	Skip          int // the leading bytes that all keys share, and the route's starts lack
	// Enough, if set, is how many of the first rows will be read.
	Enough int64
	// Again says that an earlier stage has read the source, and counted its rows.
	Again bool
	// KnownEnds says that the driver has each part's first and last key, so that the sink need not look.
	KnownEnds bool
	KeysOnly  bool       // move: leave the payloads behind
	Whole     bool       // weigh: a unit is a key, not a row
	Windows   [][2]int64 // pick, measure: ranges of rows

	file       *soleFile   // a sink's, in the driver's own process
	collection *collection // a Collect's, likewise
}

// A Build is the side of a join that is broadcast.
type Build struct {
	Side int
	Data *Data
}

// Sampling says how many keys to draw, and how much of each.
type Sampling struct {
	Size     int
	KeyBytes int
	Tails    int // how many to leave out
	Skip     int // the leading bytes that all keys share
}

// A Sampled is a key that was drawn.
type Sampled struct {
	Key    string
	Weight int64
}

// A Result is what a share of some work produced, as plain data.
type Result struct {
	Data    *Data
	Samples []ranges.Sample[Sampled]
	Probed  Probed
	Chunks  []Chunk
	Hot     []Sampled
	Picked  []Edge
	Surveys [][]byte
	Sizes   [][2]int64 // of each window: encoded and stored bytes
	Parts   []shards.Part
	// Seen has what was found of each partition of the input on the way.
	Seen map[int]SeenPart
}

// An Edge is the place between two keys, or beside the first or last.
type Edge struct {
	Start string   // the shortest key that lies above the one and not above the other
	Keys  []string // as they are, unless one is long
}

// A SeenPart is the first key and the bytes of a partition, or of some of it.
type SeenPart struct {
	Row   int64
	Key   string
	Bytes int64
}
