package exec

import (
	"io"
	"strings"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// sourceFeed makes each piece of a scan a task.
func (t *thread) sourceFeed(node *plan.Node, scan op.Scan, emit op.Emit) feed {
	claim, read := scan.NewReader()
	return feed{
		claim: func() (bytes int64, err error) {
			piece, err := claim()
			t.task.Row, t.task.Rows = piece.FirstRow, node.Input.Rows
			if t.work.Parts > 0 {
				t.part = piece.FileIndex
			}
			if err != io.EOF { //nolint:errorlint // the contract is io.EOF itself
				err = blame(node, err)
			}
			return max(piece.Bytes, 0), err
		},
		run: func() (err error) {
			defer rescue(node, &err)
			if err := read(emit); err != nil {
				return err
			}
			return runHooks(t.endSegment)
		},
	}
}

// A rowTask is a range of stored rows, and its index among the units of the work if it is one of them.
type rowTask struct {
	from, to int64
	unit     int
}

// rowTasks divides the stage's share of the stored input.
func (s *stage) rowTasks(spans []span) []rowTask {
	var tasks []rowTask
	from, to := s.share.FromRow, s.share.ToRow
	switch {
	case s.work.Windows != nil:
		for unit := s.share.From; unit < s.share.To; unit++ {
			tasks = append(tasks, rowTask{s.work.Windows[unit][0], s.work.Windows[unit][1], unit})
		}
	case s.work.Tasks != nil:
		first, end := s.share.From, s.share.To
		if s.work.Sink != 0 { // its share is in parts, and with such tasks it is all of them
			first, end = 0, len(s.work.Tasks)-1
		}
		for unit := first; unit < end; unit++ {
			tasks = append(tasks, rowTask{s.work.Tasks[unit], s.work.Tasks[unit+1], unit})
		}
	default:
		var bytes int64
		for _, span := range spans {
			task := rowTask{from: max(span.first, from), to: min(span.first+span.Rows, to)}
			if task.from >= task.to {
				continue
			}
			if bytes += span.Bytes; len(tasks) > 0 && (span.glued || bytes <= s.smallTask()) {
				tasks[len(tasks)-1].to = task.to
			} else {
				tasks, bytes = append(tasks, task), span.Bytes
			}
		}
	}
	return tasks
}

// smallTask is how much of small spans goes into one task. Small inputs get smaller tasks.
func (s *stage) smallTask() int64 {
	return min(int64(s.piece), s.work.Input.bytes()/int64(4*s.sizing.threads))
}

// byPartition reports whether each task is one partition, even an empty one.
func (s *stage) byPartition() bool {
	return s.work.Right != nil || s.work.Reduce && s.nodes[s.work.Head].Kind == plan.MapPartition
}

// runRows runs the stage's stored input as tasks. Open returns a thread's function for one.
func (s *stage) runRows(spans []span, open func(*thread, *cursor) func(rowTask) error) error {
	tasks := s.rowTasks(spans)
	perRow := s.work.Input.bytesPerRow()
	next := 0
	return s.run(func(t *thread) feed {
		var task rowTask
		run := open(t, t.newCursor(spans))
		return feed{
			claim: func() (int64, error) {
				if next == len(tasks) {
					return 0, io.EOF
				}
				task = tasks[next]
				next++
				return int64(perRow * float64(task.to-task.from)), nil
			},
			run: func() error {
				err := run(task)
				if s.work.Consume {
					for i := spanAt(spans, task.from); i < len(spans) && spans[i].first < task.to; i++ {
						spans[i].sets[0].Drop(spans[i].run)
					}
				}
				return err
			},
		}
	})
}

// eachSegment calls run for the rows that a task has in each partition.
func (t *thread) eachSegment(task rowTask, run func(from, to int64) error) error {
	edges := t.work.Input.edges()
	for from := task.from; ; {
		to := task.to
		if t.byPartition() {
			t.task.Part, t.part = task.unit, min(task.unit, max(t.work.Parts-1, 0))
		} else if t.work.Parts > 0 {
			t.part = partAt(edges, from)
			to = min(to, edges[t.part+1])
		}
		t.task.Row, t.task.Rows = from, t.work.Input.Rows
		if err := run(from, to); err != nil {
			return err
		}
		if err := runHooks(t.endSegment); err != nil || to == task.to {
			return err
		}
		from = to
	}
}

// shownKeyBytes is how much of a key the profile shows.
const shownKeyBytes = 256

// observe notes, for the profile, what the cursor's batch shows of its partition.
func (t *thread) observe(c *cursor) {
	if !t.work.Input.Bucketed {
		return
	}
	seen, known := t.seenParts[t.part]
	if !known { // a thread's rows only ascend
		key := t.work.Input.Layout.unprefixed(t.work.Input.Layout.head(c.keys[0]))
		seen.Row, seen.Key = c.row-int64(len(c.keys)), strings.Clone(key[:min(len(key), shownKeyBytes)])
	}
	seen.Bytes += c.bytes
	t.seenParts[t.part] = seen
}

// addSeen adds what was seen of some partitions to what was seen elsewhere.
func addSeen(all, more map[int]SeenPart) {
	for part, seen := range more {
		if other, known := all[part]; known && other.Row <= seen.Row {
			seen = SeenPart{other.Row, other.Key, other.Bytes + seen.Bytes}
		} else {
			seen.Bytes += other.Bytes
		}
		all[part] = seen
	}
}
