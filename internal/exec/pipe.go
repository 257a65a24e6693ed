package exec

import (
	"slices"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// A tail is where a stage's records end up.
type tail interface {
	// open returns a thread's entrance.
	open(*thread) op.Emit
	// close returns the result, or drops it if the stage failed.
	close(failure error) (*Result, error)
}

// pipe runs a chain of fused operators.
func (s *stage) pipe(spans []span) (*Result, error) {
	tables, freeTables, err := s.buildTables()
	defer freeTables()
	if err != nil {
		return nil, err
	}
	var end tail
	if s.work.collection != nil {
		end = s.work.collection
	} else if s.work.Sink != 0 {
		end = s.newSink()
	} else if end, err = s.newEncodingTail(); err != nil {
		return nil, err
	}
	head := s.nodes[s.work.Head]
	if s.work.Input != nil {
		return end.close(s.runRows(spans, func(t *thread, c *cursor) func(rowTask) error {
			emit, lend := t.chain(end, tables)
			var run func(from, to int64) error
			if s.work.Reduce {
				run = t.newReduction(head, c, lend, t.counted(head, emit))
			} else {
				run = t.newDecoding(head, c, lend, emit)
			}
			return func(task rowTask) error { return t.eachSegment(task, run) }
		}))
	}

	scan, err := head.Source.Scan(s.ctx, s.work.Splits, s.sourceOptions(s.lends()))
	if err != nil {
		return end.close(blame(head, err))
	}
	err = s.run(func(t *thread) feed {
		emit, _ := t.chain(end, tables)
		return t.sourceFeed(head, scan, t.counted(head, emit))
	})
	if closeErr := blame(head, scan.Close()); err == nil {
		err = closeErr
	}
	return end.close(err)
}

// lends reports whether the whole chain keeps nothing of its input.
func (s *stage) lends() bool {
	return s.tailBorrows() && !slices.ContainsFunc(s.work.Operators, func(id int) bool { return !s.nodes[id].Borrows })
}

func (s *stage) tailBorrows() bool {
	if s.work.Sink != 0 {
		sink := s.nodes[s.work.Sink]
		if sink.Kind == plan.Collect {
			return false
		}
		key, _ := manifestKey(sink)
		return sink.Borrows && (key == nil || key.Borrows || s.work.KnownEnds)
	}
	channel := s.channels[s.work.Channel]
	if channel == nil {
		return true
	}
	return channel.Ship != plan.Custom && (channel.Key == nil || channel.Key.Borrows) &&
		(channel.Within == nil || channel.Within.Borrows) &&
		(channel.Ranges == nil || channel.Ranges.NewWeigher == nil || channel.Ranges.WeightBorrows)
}

// chain fuses the operators, from the last to the first, and reports whether they keep nothing of their input.
func (t *thread) chain(end tail, tables map[int]*joinTable) (emit op.Emit, lend bool) {
	emit, lend = end.open(t), t.tailBorrows()
	for _, id := range slices.Backward(t.work.Operators) {
		node := t.nodes[id]
		emit = t.counted(node, emit)
		switch node.Kind {
		case plan.Transform:
			emit = guarded(node, node.Transform(&t.task, lend, emit))
		case plan.Combine:
			emit = guarded(node, t.newCombining(node, emit))
		case plan.Join:
			emit = guarded(node, t.newProbing(node, tables[id], lend, emit))
		}
		lend = lend && node.Borrows
	}
	return emit, lend
}

// guarded blames a node for what goes wrong in a function.
func guarded(node *plan.Node, emit op.Emit) op.Emit {
	return func(batch op.Batch) (err error) {
		defer rescue(node, &err)
		return emit(batch)
	}
}

// counted counts a node's output, and is where a task notices that it should stop.
func (t *thread) counted(node *plan.Node, emit op.Emit) op.Emit {
	count := new(int64)
	t.counts[node.ID] = count
	return func(batch op.Batch) error {
		if err := t.stopped(); err != nil || batch.Len == 0 {
			return err
		}
		*count += int64(batch.Len)
		return emit(batch)
	}
}

// newDecoding returns the function that emits a range of a node's stored output.
func (t *thread) newDecoding(node *plan.Node, c *cursor, lend bool, emit op.Emit) func(from, to int64) error {
	decode := node.Type.NewDecoder(lend)
	var unpacker unpacker
	return func(from, to int64) error {
		return c.each(t, from, to, func() error {
			t.observe(c)
			unpacker.unpack(t.work.Input.Layout, c.keys, c.values)
			batch, err := decode(c.values)
			if err != nil {
				return err
			}
			return emit(batch)
		})
	}
}
