package exec

import (
	"errors"
	"slices"
	"sync"

	"github.com/cleave/cleave/internal/op"
)

// receiveVariables hands the stage's broadcast variables to the program, unless it has them already.
func (s *stage) receiveVariables() error {
	var errs []error
	for id, data := range s.work.Variables {
		receiver := s.channels[id].Receiver
		if s.received[receiver] != data {
			work := &Work{Step: stepReceive, Name: "Broadcast", Nodes: []int{s.channels[id].From.ID}, Input: data, Channel: id}
			_, err := s.RunShare(s.ctx, work, work.All())
			s.received[receiver], errs = data, append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// receive decodes stored records into a variable, or into a result that the program collects.
func (s *stage) receive(spans []span) error {
	receiver := s.channels[s.work.Channel].Receiver
	if receiver == nil {
		receiver = s.receivers[s.work.Channel].Receiver
	}
	receiver.Expect(s.work.Input.Rows, s.work.Input.edges())
	return s.runRows(spans, func(t *thread, c *cursor) func(rowTask) error {
		decode := receiver.NewDecoder()
		var unpacker unpacker
		return func(task rowTask) error {
			return t.eachSegment(task, func(from, to int64) error {
				return c.each(t, from, to, func() error {
					t.observe(c)
					unpacker.unpack(s.work.Input.Layout, c.keys, c.values)
					return decode(c.row-int64(len(c.values)), c.values)
				})
			})
		}
	})
}

// A collectingTail hands a stage's records to the program as they are, without encoding them.
type collectingTail struct {
	*stage
	kept [][]ofTask[keptBatch] // by thread
}

type keptBatch struct {
	rows, part int
	place      func(row int64)
}

func (s *stage) newCollectingTail() *collectingTail {
	return &collectingTail{s, make([][]ofTask[keptBatch], s.sizing.threads)}
}

func (c *collectingTail) open(t *thread) op.Emit {
	keep := c.nodes[c.work.Sink].Receiver.NewKeeper()
	return func(batch op.Batch) error {
		c.kept[t.index] = append(c.kept[t.index], ofTask[keptBatch]{t.taskIndex, keptBatch{batch.Len, t.part, keep(batch)}})
		return nil
	}
}

func (c *collectingTail) close(failure error) (*Result, error) {
	if failure != nil {
		return nil, failure
	}
	batches, partRows := inTaskOrder(slices.Concat(c.kept...)), make([]int64, max(c.work.Parts, 1))
	for _, batch := range batches {
		partRows[batch.part] += int64(batch.rows)
	}
	node, edges := c.nodes[c.work.Sink], edgesOf(partRows)
	node.Receiver.Expect(edges[len(edges)-1], edges)
	c.monitor.count(node, edges[len(edges)-1])

	var placing sync.WaitGroup
	var first int64
	for some := range slices.Chunk(batches, len(batches)/c.sizing.threads+1) {
		row := first
		for _, batch := range some {
			first += int64(batch.rows)
		}
		placing.Go(func() {
			for _, batch := range some {
				batch.place(row)
				row += int64(batch.rows)
			}
		})
	}
	placing.Wait()
	return &Result{}, nil
}
