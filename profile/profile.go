// Package profile describes a job: its plan and, once it runs, where its time, rows and memory go.
// The types marshal to the JSON that docs/profile.md describes. Times are seconds since the job began.
package profile

// Version is that of the JSON form.
const Version = 1

// State is how far a job has come.
type State string

// The states of a job.
const (
	Planned   State = "planned"
	Running   State = "running"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// A Profile is one job at one moment. It shares no memory with the running job.
type Profile struct {
	Version int     `json:"version"`
	Name    string  `json:"name"`
	State   State   `json:"state"`
	Error   string  `json:"error,omitempty"`
	Seconds float64 `json:"seconds"`

	Threads      int   `json:"threads"`
	MemoryLimit  int64 `json:"memoryLimit"`
	InputRows    int64 `json:"inputRows"`
	InputBytes   int64 `json:"inputBytes"`
	SpilledBytes int64 `json:"spilledBytes"`

	Written   Plan     `json:"written"`   // as the program built it
	Optimized Plan     `json:"optimized"` // as it runs; a node keeps its ID from Written
	Changes   []Change `json:"changes"`

	Stages    []Stage        `json:"stages"`
	Exchanges []Exchange     `json:"exchanges"`
	Outputs   []Output       `json:"outputs"`
	Lanes     []Lane         `json:"lanes"`
	Memory    []MemorySample `json:"memory"`

	Counters map[string]int64 `json:"counters,omitempty"`
	Warnings []Warning        `json:"warnings,omitempty"`
	Notes    []string         `json:"notes,omitempty"` // what was inferred or chosen, such as a key's type
}

// A Plan lists operators, each after its inputs.
type Plan struct {
	Nodes []Node `json:"nodes"`
}

// A Node is an operator.
type Node struct {
	ID          int      `json:"id"`
	Kind        string   `json:"kind"`           // such as Source, Transform or LocalSample
	Name        string   `json:"name"`           // such as ReadLines or FlatMap
	Site        string   `json:"site,omitempty"` // the program's file and line
	Parallelism int      `json:"parallelism"`
	Iteration   int      `json:"iteration,omitempty"` // the Iterate node whose body this is in
	Details     []string `json:"details,omitempty"`
	// Partitioning and Order are what the optimizer knows of the output.
	Partitioning string `json:"partitioning,omitempty"`
	Order        string `json:"order,omitempty"`
	Inputs       []Edge `json:"inputs,omitempty"`
	// RowsIn and RowsOut add up all supersteps.
	RowsIn  int64 `json:"rowsIn,omitempty"`
	RowsOut int64 `json:"rowsOut,omitempty"`
}

// An Edge carries one input of a node.
type Edge struct {
	From int `json:"from"`
	// Ship is forward, range, exchange (by range index), hash, custom, rebalance, gather or broadcast.
	Ship  string `json:"ship"`
	Mode  string `json:"mode"` // pipelined or batch
	Key   string `json:"key,omitempty"`
	Sort  string `json:"sort,omitempty"` // the key by which the receiver sorts
	Rows  int64  `json:"rows,omitempty"`
	Bytes int64  `json:"bytes,omitempty"` // zero where records are passed on without being encoded
}

// A Change is one decision of the optimizer.
type Change struct {
	Pass   string `json:"pass"`
	Action string `json:"action"` // added, removed or chose
	Node   int    `json:"node"`
	Reason string `json:"reason"`
}

// A Stage is a chain of fused operators that ran as parallel tasks. In an iteration it adds up all supersteps.
type Stage struct {
	Name    string  `json:"name"`
	Nodes   []int   `json:"nodes"`
	Start   float64 `json:"start"`
	Seconds float64 `json:"seconds"`
	Running bool    `json:"running,omitempty"`
	Runs    int     `json:"runs"`
	Tasks   int64   `json:"tasks"`
	// DoneBytes of TotalBytes is the progress of its latest run. TotalBytes is -1 if unknown.
	DoneBytes  int64 `json:"doneBytes"`
	TotalBytes int64 `json:"totalBytes"`
}

// An Exchange is how one range partitioning came out, in the latest superstep.
type Exchange struct {
	Node    int    `json:"node"`
	Key     string `json:"key"`
	Sampled int    `json:"sampled"` // keys in the sample; zero if there was none
	Buckets int    `json:"buckets"`
	Rows    int64  `json:"rows"`
	Cut     Cut    `json:"cut"`
	Parts   []Part `json:"parts"`
	// HotKeys are the heaviest keys, heaviest first. Keys too light to unbalance anything may be missing.
	HotKeys []HotKey `json:"hotKeys,omitempty"`
}

// A Cut says what parts are meant to be equal in.
type Cut string

// The ways to cut.
const (
	ByRows    Cut = "rows"
	ByBytes   Cut = "bytes"
	ByWeight  Cut = "weight"
	ByBounds  Cut = "bounds"  // the program gave them
	ByBuckets Cut = "buckets" // no step can tell parts apart, so the sample's buckets stand for them
)

// A Part is one partition of an exchange, or one file of an output.
type Part struct {
	Rows  int64 `json:"rows"` // behind a combiner, the rows that it absorbed
	Bytes int64 `json:"bytes"`
	// From is the least key that the part may hold, a value for each field. It is missing where unknown.
	From []string `json:"from,omitempty"`
	// Merged is the records that a combiner left of the rows, or zero if there was none.
	Merged int64 `json:"merged,omitempty"`
	// Predicted is the rows that the sample gave this part's range; behind a combiner, the merged records.
	Predicted int64 `json:"predicted,omitempty"`
}

// A HotKey is a key with many rows.
type HotKey struct {
	Key  []string `json:"key"`
	Rows int64    `json:"rows"`
}

// An Output is a file or folder that the job wrote.
type Output struct {
	Node  int    `json:"node"`
	Path  string `json:"path"`
	Cut   Cut    `json:"cut,omitempty"` // missing if the parts were not cut to be equal
	Parts []Part `json:"parts"`
}

// A Lane is the timeline of one thread.
type Lane struct {
	Worker string `json:"worker,omitempty"` // on a cluster
	Thread int    `json:"thread"`
	Spans  []Span `json:"spans"`
}

// A Span is a task, or on a long job several that ran back to back.
type Span struct {
	Stage int     `json:"stage"` // an index into Stages
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	Tasks int     `json:"tasks"`
}

// A MemorySample is the memory in use at one time.
type MemorySample struct {
	Time  float64 `json:"time"`
	Bytes int64   `json:"bytes"`
}

// A Warning is something that the user should know of a job that did not fail.
type Warning struct {
	Text  string `json:"text"`
	Count int64  `json:"count,omitempty"` // the records that it concerns
}

// Skew returns the largest part's rows divided by the mean, or 0 if there are no rows.
func Skew(parts []Part) float64 {
	var largest, total int64
	for _, part := range parts {
		largest, total = max(largest, part.Rows), total+part.Rows
	}
	if total == 0 {
		return 0
	}
	return float64(largest) * float64(len(parts)) / float64(total)
}
