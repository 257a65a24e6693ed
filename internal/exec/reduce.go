package exec

import (
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/view"
)

// A reduction feeds sorted records to a reducer a group at a time. No group has to fit in memory.
type reduction struct {
	thread  *thread
	node    *plan.Node
	cursor  *cursor
	layout  Layout
	reducer op.Reducer
	unpacker

	at, count int // in the cursor's batch
	// The open group has the records from at to runEnd, and perhaps more in later batches.
	key    string
	runEnd int
	open   bool
	all    bool // every record is of the one group
	copied []byte

	right rightSide
}

// newReduction returns the function that reduces a range of rows, which holds whole groups.
func (t *thread) newReduction(node *plan.Node, c *cursor, lend bool, emit op.Emit) func(from, to int64) error {
	r := &reduction{thread: t, node: node, cursor: c, layout: t.work.Input.Layout, all: node.Kind == plan.MapPartition}
	r.reducer = node.NewReducer(&t.task, lend, emit)
	r.right.thread, r.right.beforeReuse = t, r.reducer.Flush
	t.onClose(r.right.free)
	return r.run
}

func (r *reduction) run(from, to int64) (err error) {
	defer rescue(r.node, &err)
	r.cursor.seek(from, to)
	r.at, r.runEnd, r.count = 0, 0, 0
	if from == to && (r.all || r.node.OfNothing) {
		r.open = false
		if err := r.reducer.Reduce("", r, nil); err != nil {
			return err
		}
	}
	for r.at < r.count || r.refill() {
		if err := r.reduceGroup(); err != nil {
			return err
		}
	}
	return r.reducer.Flush()
}

func (r *reduction) reduceGroup() error {
	r.key, r.open = r.layout.group(r.cursor.keys[r.at]), true
	r.findRunEnd(r.at + 1)
	if r.runEnd == r.count {
		// The group may go on in the next batch, which takes this one's place.
		r.copied = append(r.copied[:0], r.key...)
		r.key = view.String(r.copied)
	}
	var right op.Buffered
	if r.layout.Tagged {
		right = &r.right
		r.takeRight()
	}
	if err := r.reducer.Reduce(r.layout.unprefixed(r.key), r, right); err != nil {
		return err
	}
	for !r.all && len(r.Next()) > 0 { //nolint:revive // skips what the reducer left
	}
	if r.all {
		r.at, r.count = 0, 0
		r.cursor.seek(0, 0)
	}
	if r.right.stored {
		err := r.reducer.Flush()
		r.right.reset()
		return err
	}
	return nil
}

func (r *reduction) findRunEnd(from int) {
	keys := r.cursor.keys[:r.count]
	switch {
	case r.all:
		from = r.count
	case r.layout.Within:
		for from < len(keys) && r.layout.group(keys[from]) == r.key {
			from++
		}
	default:
		for from < len(keys) && keys[from] == r.key {
			from++
		}
	}
	r.runEnd = from
}

// advance makes sure that some of the group is at hand, and reports false if none is left.
func (r *reduction) advance() bool {
	if r.at == r.runEnd && r.open {
		if r.open = r.at == r.count && r.refill(); r.open {
			r.findRunEnd(0)
			r.open = r.runEnd > 0
		}
	}
	return r.open
}

// Next returns more of the group's payloads.
func (r *reduction) Next() []string {
	if !r.advance() {
		return nil
	}
	values := r.cursor.values[r.at:r.runEnd]
	r.at = r.runEnd
	return values
}

func (r *reduction) refill() bool {
	check(r.reducer.Flush())
	check(r.thread.stopped())
	more, err := r.cursor.next()
	check(err)
	r.at, r.runEnd, r.count = 0, 0, 0
	if more {
		r.thread.observe(r.cursor)
		r.unpack(r.layout, r.cursor.keys, r.cursor.values)
		r.count = len(r.cursor.keys)
	}
	return more
}

// takeRight sets aside the group's right records, which come first.
func (r *reduction) takeRight() {
	inBatch := r.runEnd < r.count
	r.right.set(nil)
	for r.advance() && r.tags[r.at] == plan.RightTag {
		end := r.at + 1
		for end < r.runEnd && r.tags[end] == plan.RightTag {
			end++
		}
		if values := r.cursor.values[r.at:end]; inBatch {
			r.right.set(values)
		} else {
			r.right.add(values)
		}
		r.at = end
	}
	r.right.finish()
}

// check leaves the task if there is an error, through whatever user code is in between.
func check(err error) {
	if err != nil {
		panic(op.Abort{Err: err})
	}
}
