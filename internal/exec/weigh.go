package exec

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/sortkey"
)

// A Chunk sums up some consecutive rows of ordered data as units, which a cut must not split: keys, or rows.
// Its run in the block store lists the rows and the weight of each unit, as varints.
type Chunk struct {
	Rows, Weight, Units  int64
	LeadRows, LeadWeight int64 // of its first unit
	// First and Last are hashes of its end keys. A key may go on from one chunk to the next.
	First, Last xxh3.Uint128
}

// hotKeys is how many of the heaviest keys the profile names.
const hotKeys = 5

// weigh lists the units of ordered data.
func (s *stage) weigh(spans []span) (*Result, error) {
	if err := s.store.MakeRoom(s.store.Budget() / 8); err != nil {
		return nil, err
	}
	set := s.store.NewSet(false)
	scales := make([]*scale, s.sizing.threads)
	err := s.runRows(spans, func(t *thread, c *cursor) func(rowTask) error {
		scale := &scale{thread: t, set: set, layout: s.work.Input.Layout, whole: s.work.Whole}
		scales[t.index] = scale
		return func(task rowTask) error {
			err := c.each(t, task.from, task.to, func() error { return scale.add(c) })
			return cmp.Or(err, scale.endChunk())
		}
	})
	if err != nil {
		return nil, err
	}
	result := &Result{Data: &Data{Sets: []*blocks.Set{set}}}
	var chunks []ofTask[Chunk]
	for _, scale := range scales {
		if scale != nil {
			chunks, result.Hot = append(chunks, scale.chunks...), append(result.Hot, scale.hot...)
		}
	}
	result.Chunks = inTaskOrder(chunks)
	return result, nil
}

// A scale is one thread's part in weighing.
type scale struct {
	thread *thread
	set    *blocks.Set
	layout Layout
	whole  bool
	unpacker

	chunk        Chunk
	list         []byte
	key          []byte // of the open unit, between batches
	rows, weight int64  // of the open unit

	chunks []ofTask[Chunk]
	hot    []Sampled // heaviest first
}

func (s *scale) add(c *cursor) error {
	layout := s.layout
	layout.KeyIsPayload = false
	s.unpack(layout, c.keys, c.values)
	open := string(s.key)
	tails := layout.tails()
	for i, key := range c.keys {
		if tails > 0 {
			key = sortkey.Head(key, tails)
		}
		if s.rows > 0 && (!s.whole || key != open) {
			s.endUnit(open)
		}
		open = key
		if s.rows++; layout.Weighted {
			s.weight += s.weights[i]
		} else {
			s.weight++
		}
	}
	if s.whole {
		s.key = append(s.key[:0], open...)
	}
	if len(s.list) >= s.thread.piece/16 {
		return s.endChunk()
	}
	return nil
}

func (s *scale) endUnit(key string) {
	if s.chunk.Units == 0 {
		s.chunk.LeadRows, s.chunk.LeadWeight, s.chunk.First = s.rows, s.weight, xxh3.HashString128(key)
	}
	s.chunk.Units++
	s.chunk.Rows += s.rows
	s.chunk.Weight += s.weight
	s.list = binary.AppendUvarint(binary.AppendUvarint(s.list, uint64(s.rows)), uint64(s.weight))
	if s.whole && s.weight > 1 && (len(s.hot) < hotKeys || s.weight > s.hot[hotKeys-1].Weight) {
		key = s.layout.unprefixed(key)
		s.hot = heaviest(append(s.hot, Sampled{strings.Clone(key[:min(len(key), shownKeyBytes)]), s.weight}))
	}
	s.rows, s.weight = 0, 0
}

func (s *scale) endChunk() error {
	if s.rows == 0 {
		return nil
	}
	s.endUnit(string(s.key))
	s.chunk.Last = xxh3.Hash128(s.key)
	s.chunks = append(s.chunks, ofTask[Chunk]{s.thread.taskIndex, s.chunk})
	err := s.set.Add(s.thread.taskIndex, []int64{int64(len(s.list))}, func(run []byte) { copy(run, s.list) })
	s.chunk, s.list = Chunk{}, s.list[:0]
	return err
}

// heaviest adds up the weights of each key, and keeps the heaviest few.
func heaviest(keys []Sampled) []Sampled {
	var sums []Sampled
	for _, key := range keys {
		if at := slices.IndexFunc(sums, func(sum Sampled) bool { return sum.Key == key.Key }); at >= 0 {
			sums[at].Weight += key.Weight
		} else {
			sums = append(sums, key)
		}
	}
	slices.SortFunc(sums, func(a, b Sampled) int { return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Key, b.Key)) })
	return sums[:min(len(sums), hotKeys)]
}
