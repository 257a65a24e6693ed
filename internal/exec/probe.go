package exec

import (
	"slices"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/ranges"
)

// Probed is how many records a probe saw, and the bytes that they and their keys would be stored in.
type Probed struct{ Rows, KeyBytes, RecordBytes int64 }

// probe samples a source without reading it through.
func (s *stage) probe() *Result {
	t := s.newThread(0)
	node := s.nodes[s.work.Head]
	channel := s.channels[s.work.Channel]
	key, record := channel.Key.NewEncoder(&t.task, false), node.Type.NewEncoder()
	own, reservoir := node.Type.NewDecoder(false), s.newReservoir(t)
	var rows, keyBytes, recordBytes int64
	visit := guarded(node, func(batch op.Batch) error {
		values, err := record(batch)
		if err != nil {
			return err
		}
		if !channel.Key.Borrows { // the probe only lends its records
			if batch, err = own(values); err != nil {
				return err
			}
		}
		keys, err := key(batch)
		if err != nil {
			return err
		}
		keys = slices.Clone(keys) // they may be the batch itself
		for i := range keys {
			if channel.Within != nil {
				keys[i] = string(appendClosed(nil, keys[i], channel.Key))
			}
			rows, keyBytes, recordBytes = rows+1, keyBytes+int64(len(keys[i])), recordBytes+int64(len(values[i]))
		}
		s.work.Sample.draw(reservoir, &records{count: batch.Len, keys: keys})
		return nil
	})
	options := s.sourceOptions(true)
	node.Source.Probe(s.ctx, s.work.Splits, s.work.Sample.Size, options, func(batch op.Batch) {
		_ = visit(batch) // a probe is a hint: the real pass reports what is wrong
	})
	if s.work.Layout.KeyIsPayload {
		keyBytes = 0
	}
	return &Result{Samples: []ranges.Sample[Sampled]{reservoir.Sample()}, Probed: Probed{rows, keyBytes, recordBytes}}
}
