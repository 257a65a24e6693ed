package exec

import (
	"slices"
	"strings"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/shards"
)

// longestEndKey is the longest key that is carried from the cuts to a manifest. The sink finds longer ones itself.
const longestEndKey = 256

// pick finds the edge in each window, which has two rows with different keys, or one.
func (s *stage) pick(spans []span) (*Result, error) {
	picked := make([]Edge, s.share.To-s.share.From)
	err := s.runRows(spans, func(t *thread, c *cursor) func(rowTask) error {
		return func(task rowTask) error {
			var keys []string
			err := c.each(t, task.from, task.to, func() error {
				for _, key := range c.keys {
					keys = append(keys, strings.Clone(key))
				}
				return nil
			})
			edge := &picked[task.unit-s.share.From]
			if len(keys) == 2 {
				edge.Start = strings.Clone(keys[1][:sortkey.SharedPrefix(keys[0], keys[1])+1])
			}
			if !slices.ContainsFunc(keys, func(key string) bool { return len(key) > longestEndKey }) {
				edge.Keys = keys
			}
			return err
		}
	})
	return &Result{Picked: picked}, err
}

// endKeys are the first and the last key of each part that has any.
type endKeys struct {
	key  *op.Key
	keys []string
}

// findEdges returns the starts of the parts but the first, and their end keys if none is long.
func (c *cutting) findEdges(rows []int64) (starts []string, ends *endKeys) {
	total := c.ordered.Rows
	if total == 0 {
		return nil, nil
	}
	windows := [][2]int64{{0, 1}}
	for _, row := range rows[1 : len(rows)-1] {
		if row < total {
			windows = append(windows, [2]int64{row - 1, row + 1})
		}
	}
	windows = append(windows, [2]int64{total - 1, total})
	edges := c.run(&Work{Step: stepPick, Name: "Cuts: find the keys", Nodes: []int{c.node.ID}, Input: c.ordered, Windows: windows}).Picked
	ends = &endKeys{key: c.node.Inputs[0].Key}
	for i, edge := range edges {
		if ends.keys = append(ends.keys, edge.Keys...); i > 0 && i < len(edges)-1 {
			starts = append(starts, edge.Start)
		}
	}
	if len(ends.keys) < 2*(len(starts)+1) {
		return starts, nil
	}
	return starts, ends
}

// setIn gives parts their end keys.
func (e *endKeys) setIn(parts []shards.Part) {
	for i := range parts {
		if parts[i].Rows > 0 {
			parts[i].First, parts[i].Last = &shards.Key{Bytes: []byte(e.keys[2*i])}, &shards.Key{Bytes: []byte(e.keys[2*i+1])}
		}
	}
}
