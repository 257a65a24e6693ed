package exec

import (
	"strings"

	"github.com/cleave/cleave/internal/slab"
)

// move routes stored records into buckets without decoding them.
func (s *stage) move(spans []span) (*Result, error) {
	exchange, err := s.newExchange()
	if err != nil {
		return nil, err
	}
	from := s.work.Input.Layout
	err = s.runRows(spans, func(t *thread, c *cursor) func(rowTask) error {
		writer := exchange.newWriter(t)
		var unpacker unpacker
		var prefixes []uint32
		return func(task rowTask) error {
			return c.each(t, task.from, task.to, func() error {
				r := records{count: len(c.keys), keys: c.keys, values: c.values}
				switch {
				case s.work.Route.Relabel:
					unpacker.unpack(from, c.keys, c.values)
					prefixes = slab.Resized(prefixes, r.count)
					exchange.boundaries.LocateAll(c.keys, prefixes)
					r.prefixes, r.keys = prefixes, nil
				case s.work.KeysOnly:
					if r.values = nil; from.Weighted {
						unpacker.unpack(from, c.keys, c.values)
						r.weights = unpacker.weights
					}
				}
				return writer.write(&r)
			})
		}
	})
	if err != nil {
		return nil, err
	}
	return exchange.finish(), nil
}

// pick finds, for each window of two rows with different keys, the shortest key that lies above the
// first and not above the second.
func (s *stage) pick(spans []span) (*Result, error) {
	picked := make([]string, s.share.To-s.share.From)
	err := s.runRows(spans, func(t *thread, c *cursor) func(rowTask) error {
		return func(task rowTask) error {
			var pair []string
			err := c.each(t, task.from, task.to, func() error {
				for _, key := range c.keys {
					pair = append(pair, strings.Clone(key))
				}
				return nil
			})
			if err != nil {
				return err
			}
			shared := 0
			for shared < len(pair[0]) && pair[0][shared] == pair[1][shared] {
				shared++
			}
			picked[task.unit-s.share.From] = strings.Clone(pair[1][:shared+1])
			return nil
		}
	})
	return &Result{Picked: picked}, err
}
