package exec

import (
	"bytes"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/shards"
)

// manifestKey returns the key by which a sink's parts are ranges, if there is one, and whether they are sorted by it.
func manifestKey(sink *plan.Node) (key *op.Key, sorted bool) {
	props := sink.Inputs[0].From.Props
	switch {
	case !sink.Output.Folder:
	case props.Global && props.Order.NewEncoder != nil && sink.Inputs[0].From.Parallelism == sink.Parallelism:
		return props.Order, true
	case props.Placement == plan.ByRange && props.Key.NewEncoder != nil && sink.Inputs[0].From.Parallelism == sink.Parallelism:
		return props.Key, false
	}
	return nil, false
}

// A sink encodes records on all threads, and writes them to one file after another.
type sink struct {
	*stage
	node      *plan.Node
	key       *op.Key
	sorted    bool
	sequencer *sequencer

	firstPart int
	parts     []shards.Part
	opened    int // how many of them have been
	file      *outputFile
	closing   errgroup.Group
}

// smallPiece is how much a piece holds before it gets room for all that it may.
const smallPiece = 8 << 10

// syncsInFlight is how many finished parts may be waiting for the disk.
const syncsInFlight = 8

func (s *stage) newSink() *sink {
	k := &sink{stage: s, node: s.nodes[s.work.Sink], parts: make([]shards.Part, 1)}
	if !s.work.KnownEnds {
		k.key, k.sorted = manifestKey(k.node)
	}
	if s.work.Parts > 0 && s.work.Input != nil {
		k.firstPart, k.parts = s.share.From, make([]shards.Part, s.share.To-s.share.From)
	} else if s.work.Parts > 0 {
		k.parts = make([]shards.Part, s.work.Parts)
	}
	if sole := s.work.file; sole != nil {
		if k.parts, k.file, sole.open = sole.parts, sole.open, nil; k.file != nil {
			k.opened = 1
		}
	}
	k.closing.SetLimit(syncsInFlight)
	limit := int64(s.sizing.threads) * min(s.sizing.perThread/4, 4*int64(s.piece))
	k.sequencer = newSequencer(s.ctx, int(limit), k.write)
	return k
}

func (k *sink) open(t *thread) op.Emit {
	format := k.node.Output.Format
	encode := format.NewEncoder()
	var keyOf op.Encoder
	if k.key != nil {
		// The key's warnings were counted when the records were sorted.
		keyOf = k.key.NewEncoder(&op.Task{Context: t.ctx, Warnings: map[string]int64{}}, false)
	}
	open := &piece{}
	submit := func(endsTask bool) error {
		open.endsTask = endsTask
		buffer, err := k.sequencer.submit(t.taskIndex, open)
		open = &piece{bytes: buffer}
		return blame(k.node, err)
	}
	t.onEndTask(func() error { return submit(true) })
	return guarded(k.node, func(batch op.Batch) (err error) {
		if open.rows > 0 && (open.part != t.part || len(open.bytes) >= t.piece/2) {
			if err := submit(false); err != nil {
				return err
			}
		}
		if len(open.bytes) >= smallPiece { // growing step by step would touch five times the memory
			open.bytes = slices.Grow(open.bytes, max(t.piece*3/4-len(open.bytes), 0))
		}
		if open.bytes, err = encode(open.bytes, batch); err != nil {
			return err
		}
		rows := int64(batch.Len)
		if keyOf != nil {
			if k.sorted {
				batch = format.Ends(batch)
			}
			keys, err := keyOf(batch)
			if err != nil {
				return err
			}
			open.widen(keys)
		}
		open.part, open.rows = t.part, open.rows+rows
		return nil
	})
}

// widen makes the piece's range of keys hold some more.
func (p *piece) widen(keys []string) {
	if least := slices.Min(keys); p.least == nil || least < string(p.least) {
		p.least = append([]byte{}, least...)
	}
	if greatest := slices.Max(keys); p.greatest == nil || greatest > string(p.greatest) {
		p.greatest = append([]byte{}, greatest...)
	}
}

// write takes the pieces in order.
func (k *sink) write(p *piece) error {
	if p.rows == 0 {
		return nil
	}
	if err := k.openThrough(p.part - k.firstPart); err != nil {
		return err
	}
	part := &k.parts[k.opened-1]
	part.Rows += p.rows
	if k.key != nil && (part.First == nil || bytes.Compare(p.least, part.First.Bytes) < 0) {
		part.First = &shards.Key{Bytes: p.least}
	}
	if k.key != nil && (part.Last == nil || bytes.Compare(p.greatest, part.Last.Bytes) > 0) {
		part.Last = &shards.Key{Bytes: p.greatest}
	}
	_, err := k.file.Write(p.bytes)
	return err
}

// openThrough finishes the parts before an index, empty ones too, and opens that one.
func (k *sink) openThrough(index int) error {
	for ; k.opened <= index; k.opened++ {
		if err := errors.Join(k.finishFile(), k.ctx.Err()); err != nil {
			return err
		}
		var err error
		if k.file, err = k.createFile(&k.parts[k.opened], k.firstPart+k.opened); err != nil {
			return err
		}
	}
	return nil
}

// finishFile ends the open file, and leaves it to be synced while the next is written.
func (k *sink) finishFile() error {
	file := k.file
	if k.file = nil; file == nil {
		return nil
	}
	if err := file.encoder.Close(); err != nil {
		file.abort()
		return err
	}
	k.closing.Go(file.commit)
	return nil
}

func (k *sink) close(failure error) (*Result, error) {
	if sole := k.work.file; sole != nil && sole.goesOn && failure == nil {
		sole.open = k.file
		return &Result{}, nil
	}
	if failure == nil {
		if failure = k.openThrough(len(k.parts) - 1); failure == nil {
			failure = k.finishFile()
		}
	}
	if k.file != nil {
		k.file.discard()
	}
	if err := k.closing.Wait(); failure == nil {
		failure = err
	}
	if failure != nil {
		return nil, blame(k.node, failure)
	}
	return &Result{Parts: k.parts}, nil
}
