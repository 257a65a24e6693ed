package exec

import (
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/view"
)

// A reduction feeds sorted records to a reducer a group at a time. No group has to fit in memory.
//
// The two sides of a join come tagged in one stream, each key's right records first, or if they were
// sorted alike already in two streams, which are merged.
type reduction struct {
	thread      *thread
	node        *plan.Node
	reducer     op.Reducer
	left, right *groupReader // the same, unless they are merged
	buffered    rightSide
	// copied are keys that outlive their batch. What was made of the one before may not have been flushed yet.
	copied [2][]byte
}

// newReduction returns the function that reduces a range of rows, which holds whole groups.
func (t *thread) newReduction(node *plan.Node, c *cursor, lend bool, emit op.Emit) func(from, to int64) error {
	r := &reduction{thread: t, node: node, reducer: node.NewReducer(&t.task, lend, emit)}
	r.left = &groupReader{reduction: r, cursor: c, layout: t.work.Input.Layout, all: node.Kind == plan.MapPartition}
	if r.right = r.left; t.work.Right != nil {
		r.right = &groupReader{reduction: r, cursor: t.newCursor(t.work.Right.spans()), layout: t.work.Right.Layout}
	}
	r.buffered.thread, r.buffered.beforeReuse = t, r.reducer.Flush
	t.onClose(r.buffered.free)
	return r.run
}

func (r *reduction) run(from, to int64) (err error) {
	defer rescue(r.node, &err)
	r.left.seek(from, to)
	if r.right != r.left {
		edges := r.thread.work.Right.edges()
		r.right.seek(edges[r.thread.task.Part], edges[r.thread.task.Part+1])
	} else if from == to && (r.left.all || r.node.OfNothing) {
		check(r.reducer.Reduce("", r.left, nil))
	}
	for r.openGroup() {
		var right op.Buffered
		if r.left.layout.Tagged {
			right = &r.buffered
			r.takeRight()
		}
		check(r.reducer.Reduce(r.left.layout.unprefixed(r.left.key), r.left, right))
		r.left.skip()
		if r.buffered.stored {
			check(r.reducer.Flush())
			r.buffered.reset()
		}
	}
	return r.reducer.Flush()
}

// openGroup opens the group of the least key that is left, and reports false if there is none.
func (r *reduction) openGroup() bool {
	key, found := r.left.peek()
	merging := r.right != r.left
	if merging {
		if rightKey, ok := r.right.peek(); ok && (!found || rightKey < key) {
			key, found = rightKey, true
		}
	}
	if !found {
		return false
	}
	// A group that may go on in the next batch needs a key that outlives this one, as those in the store do.
	if r.left.open(key); merging || r.left.runEnd == r.left.count && r.left.cursor.pointed == nil {
		r.copied = [2][]byte{append(r.copied[1][:0], key...), r.copied[0]}
		r.left.key = view.String(r.copied[0])
	}
	if merging {
		r.right.open(r.left.key)
	}
	return true
}

// takeRight sets aside the group's right records.
func (r *reduction) takeRight() {
	g := r.right
	inBatch := g.runEnd < g.count
	r.buffered.set(nil)
	for g.advance() && g.tags[g.at] == plan.RightTag {
		end := g.at + 1
		for end < g.runEnd && g.tags[end] == plan.RightTag {
			end++
		}
		if values := g.cursor.values[g.at:end]; inBatch {
			r.buffered.set(values)
		} else {
			r.buffered.add(values)
		}
		g.at = end
	}
	r.buffered.finish()
}

// A groupReader reads a cursor's records as groups.
type groupReader struct {
	reduction *reduction
	cursor    *cursor
	layout    Layout
	all       bool // every record is of the one group
	unpacker

	at, count int // in the cursor's batch
	// The open group has the records from at to runEnd, and perhaps more in later batches.
	key    string
	runEnd int
	isOpen bool
}

func (g *groupReader) seek(from, to int64) {
	g.cursor.seek(from, to)
	g.at, g.runEnd, g.count, g.isOpen = 0, 0, 0, false
}

// peek returns the key of the next group.
func (g *groupReader) peek() (string, bool) {
	if g.at == g.count && !g.refill() {
		return "", false
	}
	return g.layout.group(g.cursor.keys[g.at]), true
}

// open starts the group of a key, which is empty if the next record has another.
func (g *groupReader) open(key string) {
	g.key = key
	keys, end := g.cursor.keys[:g.count], g.at
	switch {
	case g.all:
		end = g.count
	case g.layout.Within:
		for end < len(keys) && g.layout.group(keys[end]) == key {
			end++
		}
	default:
		for end < len(keys) && keys[end] == key {
			end++
		}
	}
	g.runEnd, g.isOpen = end, end > g.at
}

// advance makes sure that some of the group is at hand, and reports false if none is left.
func (g *groupReader) advance() bool {
	if g.at == g.runEnd && g.isOpen {
		if g.isOpen = false; g.at == g.count && g.refill() {
			g.open(g.key)
		}
	}
	return g.isOpen
}

// Next returns more of the group's payloads.
func (g *groupReader) Next() []string {
	if !g.advance() {
		return nil
	}
	values := g.cursor.values[g.at:g.runEnd]
	g.at = g.runEnd
	return values
}

// skip passes over what is left of the group.
func (g *groupReader) skip() {
	if g.all {
		g.seek(0, 0)
	}
	for g.advance() {
		g.at = g.runEnd
	}
}

func (g *groupReader) refill() bool {
	if g.at, g.runEnd, g.count = 0, 0, 0; g.cursor.row >= g.cursor.end {
		return false
	}
	t := g.reduction.thread
	check(g.reduction.reducer.Flush())
	check(t.stopped())
	_, err := g.cursor.next()
	check(err)
	t.observe(g.cursor)
	g.unpack(g.layout, g.cursor.keys, g.cursor.values)
	g.count = len(g.cursor.keys)
	return true
}
