package exec

import (
	"context"
	"io"
	"slices"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/ranges"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/source"
)

// A Cluster is a scheduler whose workers are other processes. Their results' data is in remote objects.
type Cluster interface {
	Scheduler
	// TaskBytes returns how large a share of work of some bytes should be.
	TaskBytes(total int64) int64
	// Begin claims a sink's output. One file has no staging: the task that writes it commits it.
	Begin(ctx context.Context, sink int, output *plan.Output) (Staging, error)
	// Forget says that a set will not be read again.
	Forget(ctx context.Context, set *blocks.Set)
}

// A Staging is a folder of parts that is not visible yet.
type Staging interface {
	Location() string
	Commit(ctx context.Context, manifest *shards.Manifest) error
	Abort()
}

// splitsOf returns a source's splits, which for a cluster are first cut to the size of its tasks.
func (d *driver) splitsOf(node *plan.Node) []source.Split {
	whole, divider := node.Input.Splits, node.Source.Divider()
	if d.cluster == nil || divider == nil {
		return whole
	}
	if d.splits[node] == nil {
		size := d.cluster.TaskBytes((&Work{Splits: whole}).All().Bytes)
		var stretches []source.Split
		for _, split := range whole {
			stretches = append(stretches, divider.Divide(split, size)...)
		}
		if d.splits[node] = whole; len(stretches) > len(whole) {
			work := &Work{Step: stepSurvey, Name: node.Name + ": find where rows start", Nodes: []int{node.ID}, Head: node.ID, Splits: stretches}
			aligned, err := divider.Align(stretches, d.run(work).Surveys)
			check(blame(node, err))
			d.splits[node] = aligned
		}
	}
	return d.splits[node]
}

func (s *stage) survey() (*Result, error) {
	node, surveys, next := s.nodes[s.work.Head], make([][]byte, len(s.work.Splits)), 0
	return &Result{Surveys: surveys}, s.run(func(*thread) feed {
		var at int
		return feed{
			claim: func() (int64, error) {
				if at = next; at == len(surveys) {
					return 0, io.EOF
				}
				next++
				return max(s.work.Splits[at].Bytes, 0), nil
			},
			run: func() (err error) {
				surveys[at], err = node.Source.Divider().Survey(s.ctx, s.work.Splits[at], s.sourceOptions(true))
				return blame(node, err)
			},
		}
	})
}

// writesInParallel reports whether a lane may feed a sink directly, although each file is one task's.
// If not, its output is stored first, so that all workers have a part in computing it.
func (d *driver) writesInParallel(lane *Work) bool {
	if lane.Input == nil || lane.Tasks != nil {
		return false
	}
	bytes := lane.Input.bytes()
	return len(lane.Operators) == 0 && !lane.Reduce || int64(max(lane.Parts, 1)) >= bytes/d.cluster.TaskBytes(bytes)/2
}

// publishedRun is the most that runs without buckets are joined into, which keeps their index small.
const publishedRun = 8 << 20

// Publish writes a result's data to an object, and returns the data as it is there.
// A bucketed one becomes a single run, so that neighbouring buckets take one read.
func (w *Worker) Publish(result *Result, object string, out io.Writer) (*Data, error) {
	data := *result.Data
	var runs []*blocks.Run
	for _, set := range data.Sets {
		runs = append(runs, set.Runs...)
	}
	var groups [][]*blocks.Run
	switch {
	case len(runs) == 0:
	case data.Bucketed:
		groups = [][]*blocks.Run{runs}
	case result.Chunks != nil:
		groups = slices.Collect(slices.Chunk(runs, 1))
	default:
		var spans []Span
		limit := min(publishedRun, data.bytes()/16)
		for i, span := range data.Spans {
			if last := len(spans) - 1; last >= 0 && spans[last].Bytes+span.Bytes <= limit {
				spans[last].Rows, spans[last].Bytes = spans[last].Rows+span.Rows, spans[last].Bytes+span.Bytes
				groups[last] = append(groups[last], runs[i])
			} else {
				spans, groups = append(spans, span), append(groups, []*blocks.Run{runs[i]})
			}
		}
		data.Spans = spans
	}
	stored, err := w.store.WriteRuns(out, 0, groups)
	for _, run := range stored {
		run.Object = object
	}
	data.Sets = []*blocks.Set{{Runs: stored}}
	return &data, err
}

// Merge returns the results of consecutive shares as one, with a sample of at most some size.
func Merge(results []*Result, sampleSize int) *Result {
	if len(results) == 1 {
		return results[0]
	}
	all := &Result{Seen: map[int]SeenPart{}}
	var data []*Data
	for _, result := range results {
		if result.Data != nil {
			data = append(data, result.Data)
		}
		if result.Samples != nil {
			all.Samples = []ranges.Sample[Sampled]{ranges.Merge(sampleSize, append(all.Samples, result.Samples...)...)}
		}
		all.Chunks, all.Hot = append(all.Chunks, result.Chunks...), heaviest(append(all.Hot, result.Hot...))
		all.Picked, all.Surveys = append(all.Picked, result.Picked...), append(all.Surveys, result.Surveys...)
		all.Sizes, all.Parts = append(all.Sizes, result.Sizes...), append(all.Parts, result.Parts...)
		addSeen(all.Seen, result.Seen)
	}
	if data != nil {
		all.Data = concat(data...)
	}
	return all
}
