package exec

import (
	"fmt"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/ranges"
)

// A prefixing is where the prefix of a channel's keys comes from.
type prefixing int

const (
	noPrefix    prefixing = iota
	hashPrefix            // 32 bits of the key's hash
	hashPart              // the partition that this hash picks
	customPart            // the one that the program's function picks
	boundsPart            // the one whose given bounds hold the key
	currentPart           // the one that the record is in
)

func prefixingOf(channel *plan.Channel, receiver *plan.Node) prefixing {
	switch channel.Ship {
	case plan.Hash, plan.Broadcast:
		if channel.Grouped {
			return hashPrefix
		}
		return hashPart
	case plan.Custom:
		return customPart
	case plan.Range:
		return boundsPart
	case plan.Forward:
		if channel.Sort && receiver.Kind != plan.AssignRange && receiver.Kind != plan.LocalSample {
			return currentPart
		}
	}
	return noPrefix
}

// keepsKey reports whether a channel's records are stored with their keys.
func keepsKey(channel *plan.Channel, receiver *plan.Node) bool {
	return channel.Key != nil && (channel.Sort || prefixingOf(channel, receiver) == noPrefix)
}

func layoutOf(channel *plan.Channel, receiver *plan.Node) Layout {
	layout := Layout{Prefixed: prefixingOf(channel, receiver) != noPrefix, Tagged: channel.Tag != 0}
	combined := channel.From.Kind == plan.Combine
	if ranges := channel.Ranges; ranges != nil && ranges.Given == nil && channel.Placed {
		layout.Weighted = combined || ranges.NewWeigher != nil
	}
	if keepsKey(channel, receiver) {
		key := channel.Key
		layout.Spelled, layout.Within = key.Spelled && channel.Grouped, channel.Within != nil
		layout.KeyIsPayload = key.Whole && !combined && !layout.Within && !layout.Tagged
		layout.Descending = layout.KeyIsPayload && !key.Bare()
	}
	return layout
}

// An encodingTail stores a stage's records as its channel wants them.
type encodingTail struct {
	*exchange
	bounds *ranges.Boundaries
}

func (s *stage) newEncodingTail() (*encodingTail, error) {
	exchange, err := s.newExchange()
	if err != nil {
		return nil, err
	}
	end := &encodingTail{exchange: exchange}
	if channel := s.channels[s.work.Channel]; channel != nil && channel.Ship == plan.Range {
		end.bounds, err = ranges.NewBoundaries(startsOf(channel.Ranges.Given, channel.Key))
	}
	return end, err
}

// startsOf turns inclusive upper bounds into the least keys above them.
func startsOf(given *plan.Distribution, key *op.Key) []string {
	var starts []string
	for _, bound := range given.Bounds {
		start, ok := ranges.Above(string(bound.Bytes)), true
		if bound.Bytes == nil {
			start = ""
		} else if !key.Bare() {
			start, ok = sortkey.Successor(string(bound.Bytes))
		}
		if !ok {
			break // no key reaches the later parts
		}
		starts = append(starts, start)
	}
	return starts
}

func (e *encodingTail) open(t *thread) op.Emit {
	writer := e.newWriter(t)
	last := t.nodes[t.work.Head]
	if count := len(t.work.Operators); count > 0 {
		last = t.nodes[t.work.Operators[count-1]]
	}
	encoder, blamed := t.newEncoder(last, e.bounds), last
	if receiver := t.receivers[t.work.Channel]; receiver != nil {
		blamed = receiver
	}
	var stored int64 // a thread's tasks ascend, so these come before all that it has yet to see
	return guarded(blamed, func(batch op.Batch) error {
		if t.work.Enough > 0 && stored >= t.work.Enough {
			return nil
		}
		stored += int64(batch.Len)
		encoded, err := encoder.encode(batch)
		if err != nil {
			return err
		}
		return writer.write(encoded)
	})
}

func (e *encodingTail) close(failure error) (*Result, error) {
	if failure != nil {
		return nil, failure
	}
	return e.finish(), nil
}

// An encoder turns a thread's batches into records.
type encoder struct {
	thread              *thread
	channel             *plan.Channel
	receiver            *plan.Node
	prefixing           prefixing
	bounds              *ranges.Boundaries
	key, within, record op.Encoder
	weigh               op.Weigher
	shortlist           *shortlist

	out          records
	prefixes     []uint32
	weights      []int64
	keys, values []string
	scratch      []byte
}

// newEncoder returns an encoder of a node's output.
func (t *thread) newEncoder(from *plan.Node, bounds *ranges.Boundaries) *encoder {
	e := &encoder{thread: t, channel: t.channels[t.work.Channel], receiver: t.receivers[t.work.Channel], bounds: bounds}
	combined := from.Kind == plan.Combine
	if !combined && !t.work.Layout.KeyIsPayload {
		e.record = from.Type.NewEncoder()
	}
	if e.channel == nil {
		return e
	}
	e.prefixing = prefixingOf(e.channel, e.receiver)
	if e.channel.Key != nil && !combined {
		e.key = e.channel.Key.NewEncoder(&t.task, e.channel.Grouped)
	}
	if e.channel.Least > 0 {
		e.shortlist = &shortlist{wanted: int(min(e.channel.Least, math.MaxInt32)), room: int(min(t.sizing.perThread/3, 16<<20))}
	}
	if e.channel.Within != nil {
		e.within = e.channel.Within.NewEncoder(&t.task, false)
	}
	if t.work.Layout.Weighted && !combined {
		e.weigh = e.channel.Ranges.NewWeigher()
	}
	return e
}

func (e *encoder) encode(batch op.Batch) (*records, error) {
	r := &e.out
	if states, combined := batch.Records.(*records); combined {
		*r = *states
	} else if err := e.encodeColumns(batch); err != nil {
		return nil, err
	}
	if e.channel == nil {
		return r, nil
	}
	r.tag = e.channel.Tag
	if e.prefixing != noPrefix {
		if err := e.choosePrefixes(batch); err != nil {
			return nil, err
		}
	}
	if !keepsKey(e.channel, e.receiver) {
		r.keys = nil
	} else if e.within != nil {
		return r, e.appendSecondKeys(batch)
	}
	return r, nil
}

func (e *encoder) encodeColumns(batch op.Batch) (err error) {
	r := &e.out
	*r = records{count: batch.Len}
	if e.key != nil {
		if r.keys, err = e.key(batch); err != nil {
			return err
		}
	}
	if e.shortlist != nil {
		return e.encodeShortlisted(batch)
	}
	if e.weigh != nil {
		e.weights = slab.Resized(e.weights, batch.Len)
		r.weights, err = e.weights, weigh(e.weigh, batch, e.weights)
	}
	if e.record != nil && err == nil {
		r.values, err = e.record(batch)
	}
	return err
}

func (e *encoder) encodeShortlisted(batch op.Batch) (err error) {
	r, chosen := &e.out, e.shortlist.choose(e.out.keys)
	if r.count = len(chosen); r.count > 0 && e.record != nil {
		if r.values, err = e.record(batch); err != nil {
			return err
		}
	}
	e.keys, e.values = only(e.keys, r.keys, chosen), only(e.values, r.values, chosen)
	r.keys, r.values = e.keys, e.values
	return nil
}

// maxWeight keeps the sum of a trillion rows of usual weights, or a million of the largest, within 63 bits.
const maxWeight = 1 << 42

func weigh(weigher op.Weigher, batch op.Batch, weights []int64) error {
	if err := weigher(batch, weights); err != nil {
		return err
	}
	for _, weight := range weights {
		if weight < 0 || weight > maxWeight {
			return fmt.Errorf("a record weighs %d; a weight must be from 0 to %d", weight, int64(maxWeight))
		}
	}
	return nil
}

func (e *encoder) choosePrefixes(batch op.Batch) error {
	r := &e.out
	e.prefixes = slab.Resized(e.prefixes, r.count)
	r.prefixes = e.prefixes
	switch e.prefixing {
	case hashPrefix, hashPart:
		spelled := e.thread.work.Layout.Spelled
		for i, key := range r.keys {
			if spelled {
				key, _ = sortkey.CutTail(key)
			}
			r.prefixes[i] = uint32(xxh3.HashString(key) >> 32)
		}
		if e.prefixing == hashPart {
			for i, hash := range r.prefixes {
				r.prefixes[i] = uint32(uint64(hash) * uint64(e.receiver.Parallelism) >> 32)
			}
		}
	case customPart:
		return e.receiver.Partitioner(batch, e.receiver.Parallelism, r.prefixes)
	case boundsPart:
		e.bounds.LocateAll(r.keys, r.prefixes)
	case currentPart:
		for i := range r.prefixes {
			r.prefixes[i] = uint32(e.thread.part)
		}
	}
	return nil
}

// appendSecondKeys gives each key the tail that orders its group.
func (e *encoder) appendSecondKeys(batch op.Batch) error {
	seconds, err := e.within(batch)
	if err != nil {
		return err
	}
	e.keys, e.scratch = slab.Resized(e.keys, batch.Len), e.scratch[:0]
	for i, key := range e.out.keys {
		start := len(e.scratch)
		e.scratch = appendClosed(e.scratch, key, e.channel.Key)
		tail := len(e.scratch)
		e.scratch = appendClosed(e.scratch, seconds[i], e.channel.Within)
		e.scratch = sortkey.CloseTail(e.scratch, len(e.scratch)-tail)
		e.keys[i] = view.String(e.scratch[start:])
	}
	e.out.keys = e.keys
	return nil
}

func appendClosed(dst []byte, bytes string, key *op.Key) []byte {
	if key.Bare() {
		return sortkey.AppendString(dst, bytes)
	}
	return append(dst, bytes...)
}
