package exec

import (
	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/view"
)

// A rightSide holds a join's right records of one key, to be read as often as there are left ones.
// A few stay where they are, more are copied, and a hot key's go to the block store.
type rightSide struct {
	thread *thread
	values []string
	read   bool

	stored bool
	buffer []byte
	rows   int64 // in buffer
	spill  *Data
	cursor *cursor
	// beforeReuse runs before records that were handed out become invalid.
	beforeReuse func() error
}

func (s *rightSide) set(values []string) { s.values, s.read = values, false }

func (s *rightSide) add(values []string) {
	s.stored = true
	batch := records{values: values}
	for i := range values {
		s.buffer = batch.appendTo(s.buffer, i)
		if s.rows++; len(s.buffer)+int(s.rows)*view.SizeOf[string]() >= s.thread.piece {
			s.store()
		}
	}
}

func (s *rightSide) store() {
	if s.spill == nil {
		s.spill = &Data{Sets: []*blocks.Set{s.thread.store.NewSet(false)}}
	}
	check(s.spill.Sets[0].Add(0, []int64{int64(len(s.buffer))}, func(run []byte) { copy(run, s.buffer) }))
	s.spill.Spans = append(s.spill.Spans, Span{Rows: s.rows, Bytes: int64(len(s.buffer))})
	s.spill.Rows += s.rows
	s.buffer, s.rows = s.buffer[:0], 0
}

// finish ends the adding.
func (s *rightSide) finish() {
	switch {
	case s.spill != nil:
		if s.rows > 0 {
			s.store()
		}
		if s.cursor == nil {
			s.cursor = s.thread.newCursor(nil)
		}
		s.cursor.spans, s.cursor.at = s.spill.spans(), -1
		s.Rewind()
	case s.stored:
		s.values = make([]string, s.rows)
		for i, at := 0, 0; i < len(s.values); i++ {
			var start int
			start, at = cutField(s.buffer, at+1) // after the empty key
			s.values[i] = view.String(s.buffer[start:at])
		}
	}
}

func (s *rightSide) Rewind() {
	if s.read = false; s.spill != nil {
		s.cursor.seek(0, s.spill.Rows)
	}
}

func (s *rightSide) Next() []string {
	if s.spill == nil {
		if s.read {
			return nil
		}
		s.read = true
		return s.values
	}
	check(s.beforeReuse())
	more, err := s.cursor.next()
	if check(err); !more {
		return nil
	}
	return s.cursor.values
}

func (s *rightSide) reset() {
	s.free()
	s.stored, s.buffer, s.rows, s.spill = false, s.buffer[:0], 0, nil
}

func (s *rightSide) free() {
	if s.spill != nil {
		s.spill.Sets[0].Free()
	}
}
