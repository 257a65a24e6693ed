package exec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/ranges"
)

// An exchange is the data that a stage is writing.
type exchange struct {
	*stage
	set        *blocks.Set
	boundaries *ranges.Boundaries
	writers    []*writer // by thread
}

func (s *stage) newExchange() (*exchange, error) {
	if err := s.store.MakeRoom(s.store.Budget() / 3); err != nil {
		return nil, err
	}
	e := &exchange{stage: s, writers: make([]*writer, s.sizing.threads)}
	if route := s.work.Route; route != nil {
		var err error
		if e.boundaries, err = ranges.NewBoundaries(route.Starts); err != nil {
			return nil, err
		}
	}
	e.set = s.store.NewSet(s.work.Route != nil)
	return e, nil
}

// A writer is one thread's end of an exchange. It gathers a task's records, and then lays them out
// bucket by bucket as a run. The gathering buffer stays in cache, so that costs little, and in return no
// bucket needs an open page, memory is filled to the byte, and runs keep the input order.
type writer struct {
	*exchange
	thread    *thread
	buffer    []byte
	marks     []mark   // of each gathered record, if there are buckets
	sizes     []uint32 // of each bucket's gathered records
	gathered  int64
	buckets   []uint32
	labels    []uint32
	suffixes  []string
	spans     []Span  // by bucket, or else by run
	tasks     []int   // of each run, if there are no buckets
	partRows  []int64 // by partition
	reservoir *ranges.Reservoir[Sampled]
}

type mark struct{ end, bucket uint32 }

const markSize = 8

func (e *exchange) newWriter(t *thread) *writer {
	w := &writer{exchange: e, thread: t, reservoir: e.newReservoir(t)}
	if route := e.work.Route; route != nil {
		w.sizes, w.spans = make([]uint32, route.Buckets), make([]Span, route.Buckets)
		w.partRows = make([]int64, route.Parts)
	} else {
		w.partRows = make([]int64, e.work.Parts)
	}
	e.writers[t.index] = w
	t.onEndTask(w.endTask)
	t.onClose(func() { slab.Free(w.buffer) })
	return w
}

func (s *stage) newReservoir(t *thread) *ranges.Reservoir[Sampled] {
	if s.work.Sample.Size == 0 {
		return nil
	}
	stream := s.position(t.index) ^ uint64(s.work.Channel)<<40
	reservoir := ranges.NewReservoir[Sampled](s.work.Sample.Size, s.config.Seed, stream)
	reservoir.Limit(int(s.sizing.perThread/16), func(item Sampled) int { return len(item.Key) })
	return reservoir
}

// draw offers a batch to a reservoir.
func (s Sampling) draw(reservoir *ranges.Reservoir[Sampled], r *records) {
	reservoir.AddBatch(r.count, func(i int) Sampled {
		key := sortkey.Head(r.keys[i], s.Tails)[s.Skip:]
		item := Sampled{Key: strings.Clone(key[:min(len(key), s.KeyBytes)]), Weight: 1}
		if r.weights != nil {
			item.Weight = r.weights[i]
		}
		return item
	})
}

func (w *writer) write(r *records) error {
	if w.reservoir != nil {
		w.work.Sample.draw(w.reservoir, r)
	}
	routed := w.work.Route != nil
	if routed {
		w.route(r)
	} else if len(w.partRows) > 0 {
		w.partRows[w.thread.part] += int64(r.count)
	}
	for i := range r.count {
		if need := r.size(i) + recordOverhead; need >= max(w.piece/2, leastAlone) {
			if err := w.writeAlone(r, i); err != nil {
				return err
			}
			continue
		} else if len(w.buffer)+len(w.marks)*markSize+need > cap(w.buffer) {
			if err := w.makeRoom(need); err != nil {
				return err
			}
		}
		start := len(w.buffer)
		w.buffer = r.appendTo(w.buffer, i)
		w.gathered++
		if routed {
			bucket := w.buckets[i]
			w.marks = append(w.marks, mark{uint32(len(w.buffer)), bucket})
			w.sizes[bucket] += uint32(len(w.buffer) - start)
			w.spans[bucket].Rows++
		}
	}
	return nil
}

// route finds each record's bucket.
func (w *writer) route(r *records) {
	route := w.work.Route
	w.buckets = slab.Resized(w.buckets, r.count)
	if route.Relabel {
		w.labels = slab.Resized(w.labels, r.count)
		w.boundaries.LocateAll(r.keys, w.labels)
		r.prefixes, r.keys = w.labels, nil
	}
	if route.Prefixes == 0 {
		keys := r.keys
		if skip := w.work.Skip; skip > 0 {
			w.suffixes = slab.Resized(w.suffixes, r.count)
			for i, key := range keys {
				w.suffixes[i] = key[skip:]
			}
			keys = w.suffixes
		}
		w.boundaries.LocateAll(keys, w.buckets)
		return
	}
	for i := range w.buckets {
		var prefix uint32
		if r.prefixes != nil {
			prefix = r.prefixes[i]
		} else { // a stored key, which has its prefix in it
			key := r.keys[i][:prefixSize]
			prefix = uint32(key[0])<<24 | uint32(key[1])<<16 | uint32(key[2])<<8 | uint32(key[3])
		}
		w.buckets[i] = route.spread(prefix, route.Buckets)
		w.partRows[route.spread(prefix, route.Parts)]++
	}
}

// runSize is the most that is gathered. A task's records mostly fit, with their keys.
func (w *writer) runSize() int { return 2 * w.piece }

func (w *writer) makeRoom(need int) error {
	if cap(w.buffer) >= w.runSize() {
		if err := w.flush(); err != nil {
			return err
		}
	}
	size := len(w.buffer) + len(w.marks)*markSize + need
	w.buffer = slab.Grow(w.buffer, max(size, min(max(8*cap(w.buffer), 16<<10), w.runSize())))
	return nil
}

// leastAlone is the least size of a record that is worth a run.
const leastAlone = 256 << 10

// writeAlone makes a run of one long record, without gathering it first.
func (w *writer) writeAlone(r *records, i int) error {
	need := r.size(i)
	// A record may well have a key as long as itself, and escapes may double that.
	if need > 3*w.sizing.maxRecord+1024 {
		return fmt.Errorf("a record of %s is larger than this memory limit allows (%s); raise the limit",
			humanize.Bytes(uint64(need)), humanize.Bytes(uint64(w.sizing.maxRecord)))
	}
	if err := w.flush(); err != nil {
		return err
	}
	size := r.storedSize(i)
	if w.gathered = 1; w.work.Route != nil {
		w.sizes[w.buckets[i]] = uint32(size)
		w.spans[w.buckets[i]].Rows++
	}
	return w.addRun(size, func(run []byte) { r.appendTo(run[:0], i) })
}

func (w *writer) flush() error {
	if w.gathered == 0 {
		return nil
	}
	err := w.addRun(len(w.buffer), w.scatter)
	w.buffer, w.marks = w.buffer[:0], w.marks[:0]
	return err
}

// addRun stores the records that have been counted.
func (w *writer) addRun(size int, fill func(run []byte)) error {
	ends := []int64{int64(size)}
	if w.work.Route != nil {
		ends = w.layOut()
	} else {
		w.spans = append(w.spans, Span{Rows: w.gathered, Bytes: int64(size)})
		w.tasks = append(w.tasks, w.thread.taskIndex)
	}
	err := w.set.Add(w.thread.taskIndex, ends, fill)
	w.gathered = 0
	clear(w.sizes)
	return err
}

// layOut returns where each bucket ends in the run, and leaves in sizes where each starts.
func (w *writer) layOut() []int64 {
	ends := make([]int64, len(w.sizes))
	var at uint32
	for bucket, size := range w.sizes {
		w.spans[bucket].Bytes += int64(size)
		w.sizes[bucket], ends[bucket] = at, int64(at+size)
		at += size
	}
	return ends
}

func (w *writer) scatter(run []byte) {
	if w.work.Route == nil {
		copy(run, w.buffer)
		return
	}
	buffer, next := w.buffer, w.sizes
	var start uint32
	for _, mark := range w.marks {
		at := next[mark.bucket]
		next[mark.bucket] = at + uint32(copy(run[at:], buffer[start:mark.end]))
		start = mark.end
	}
}

func (w *writer) endTask() error {
	err := w.flush()
	w.set.EndTask(w.thread.taskIndex)
	return err
}

// finish adds up what the threads wrote.
func (e *exchange) finish() *Result {
	route := e.work.Route
	result := &Result{Data: &Data{Layout: e.work.Layout, Sets: []*blocks.Set{e.set}, Bucketed: route != nil}}
	data, partRows := result.Data, make([]int64, e.work.Parts)
	if route != nil {
		data.Spans, partRows = make([]Span, route.Buckets), make([]int64, route.Parts)
		for bucket := range data.Spans {
			data.Spans[bucket].Order = route.orderOf(bucket, e.work.Tails)
		}
	}
	var runs []ofTask[Span]
	for _, w := range e.writers {
		if w == nil {
			continue
		}
		for i, span := range w.spans {
			data.Rows += span.Rows
			if route == nil {
				runs = append(runs, ofTask[Span]{w.tasks[i], span})
			} else {
				data.Spans[i].Rows += span.Rows
				data.Spans[i].Bytes += span.Bytes
			}
		}
		for part, rows := range w.partRows {
			partRows[part] += rows
		}
		if w.reservoir != nil {
			result.Samples = append(result.Samples, w.reservoir.Sample())
		}
	}
	data.Spans = append(data.Spans, inTaskOrder(runs)...)
	if len(partRows) > 0 {
		data.Edges = edgesOf(partRows)
	}
	return result
}

// An ofTask is something that a task made.
type ofTask[T any] struct {
	task  int
	value T
}

func inTaskOrder[T any](made []ofTask[T]) []T {
	slices.SortStableFunc(made, func(a, b ofTask[T]) int { return cmp.Compare(a.task, b.task) })
	values := make([]T, len(made))
	for i := range made {
		values[i] = made[i].value
	}
	return values
}
