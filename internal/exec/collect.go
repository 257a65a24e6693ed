package exec

import (
	"slices"
	"sync"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
)

// A collection hands the records of some stages to the program as they are, without encoding them.
//
// A task fills trays. Once the tasks before it have ended, their rows are known, and they are emptied into
// the result, whose size is guessed from the first tasks. So records mostly pass through the cache just
// once. Those that the guess has no room for stay in their trays until the end.
type collection struct {
	receiver op.Receiver
	bytes    int64 // of all input, or negative if that is unknown

	mu       sync.Mutex
	waiting  map[int]collected // by task of the running stage
	next     int
	rows     int64
	read     int64 // the bytes behind them
	room     int64
	kept     []placedTray
	partRows []int64
}

// collected is what a task has made.
type collected struct {
	trays []op.Tray
	bytes int64
}

type placedTray struct {
	op.Tray
	row int64
}

// collect runs the lanes that lead to a Collect node.
func (d *driver) collect(node *plan.Node, lanes []*Work) {
	c := &collection{receiver: node.Receiver, waiting: map[int]collected{}}
	for _, lane := range lanes {
		if !node.Inputs[0].Placed {
			lane.Parts = 0
		}
		c.bytes, c.partRows = addEstimates(c.bytes, lane.All().Bytes), make([]int64, max(lane.Parts, 1))
	}
	c.receiver.Reserve(0)
	for _, lane := range lanes {
		lane.Step, lane.Sink, lane.Nodes, lane.collection = stepPipe, node.ID, append(lane.Nodes, node.ID), c
		c.next = 0
		d.run(lane)
	}
	placed := c.rows
	if len(c.kept) > 0 {
		placed = c.kept[0].row
	}
	c.receiver.Expect(placed, edgesOf(c.partRows))
	var placing sync.WaitGroup
	for trays := range slices.Chunk(c.kept, len(c.kept)/d.sizing.threads+1) {
		placing.Go(func() { place(trays) })
	}
	placing.Wait()
	d.monitor.count(node, c.rows)
}

func place(trays []placedTray) {
	for _, tray := range trays {
		tray.EmptyAt(tray.row)
	}
}

func (c *collection) open(t *thread) op.Emit {
	newTray, partRows := c.receiver.NewTrays(), make([]int64, len(c.partRows))
	var trays, spare []op.Tray
	t.onEndTask(func() error {
		ready := c.endTask(t.taskIndex, collected{trays, t.taskBytes})
		place(ready)
		for _, tray := range ready {
			spare = append(spare, tray.Tray)
		}
		trays = nil
		return nil
	})
	t.onClose(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for part, rows := range partRows {
			c.partRows[part] += rows
		}
	})
	return func(batch op.Batch) error {
		partRows[t.part] += int64(batch.Len)
		for len(trays) == 0 || !trays[len(trays)-1].Add(batch) {
			if len(spare) == 0 {
				spare = append(spare, newTray())
			}
			trays, spare = append(trays, spare[len(spare)-1]), spare[:len(spare)-1]
		}
		return nil
	}
}

// endTask returns the trays that can now be emptied.
func (c *collection) endTask(task int, made collected) (ready []placedTray) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting[task] = made
	for made, ok := c.waiting[c.next]; ok; made, ok = c.waiting[c.next] {
		delete(c.waiting, c.next)
		c.next, c.read = c.next+1, c.read+made.bytes
		for _, tray := range made.trays {
			c.kept, c.rows = append(c.kept, placedTray{tray, c.rows}), c.rows+int64(tray.Len())
		}
	}
	// A wrong guess takes at most 32 times what has really been collected.
	if c.room == 0 && c.bytes > 0 && c.read > c.bytes/32 {
		c.room = int64(1.05 * float64(c.rows) * float64(c.bytes) / float64(c.read))
		c.receiver.Reserve(c.room)
	}
	for len(c.kept) > 0 && c.kept[0].row+int64(c.kept[0].Len()) <= c.room {
		ready, c.kept = append(ready, c.kept[0]), c.kept[1:]
	}
	return ready
}

func (c *collection) close(failure error) (*Result, error) { return &Result{}, failure }
