package exec

import (
	"context"
	"sync"
)

// A sequencer puts the output of parallel tasks in order. Whichever thread finds the next piece ready
// writes it, and the others go on with later tasks until too much is waiting.
type sequencer struct {
	write func(*piece) error
	limit int

	mu      sync.Mutex
	changed sync.Cond
	queues  map[int][]*piece // by task
	next    int              // the task whose turn it is
	waiting int              // bytes
	writing bool
	err     error
	spare   [][]byte
}

// A piece is some encoded rows of one part.
type piece struct {
	part            int
	bytes           []byte
	rows            int64
	least, greatest []byte // keys
	endsTask        bool
}

// newSequencer returns a sequencer that gives up when the context ends.
func newSequencer(ctx context.Context, limit int, write func(*piece) error) *sequencer {
	s := &sequencer{write: write, limit: limit, queues: map[int][]*piece{}}
	s.changed.L = &s.mu
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.err == nil {
			s.err = ctx.Err()
		}
		s.changed.Broadcast()
	})
	return s
}

// submit takes a task's next piece, and returns an empty buffer in exchange for its bytes.
func (s *sequencer) submit(task int, p *piece) (buffer []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queues[task] = append(s.queues[task], p)
	s.waiting += cap(p.bytes)
	s.drain()
	for s.err == nil && s.waiting > s.limit && len(s.queues[task]) > 0 {
		s.changed.Wait()
	}
	if last := len(s.spare) - 1; last >= 0 {
		buffer, s.spare = s.spare[last], s.spare[:last]
	}
	return buffer, s.err
}

func (s *sequencer) drain() {
	if s.writing {
		return
	}
	s.writing = true
	defer func() { s.writing = false }()
	for s.err == nil && len(s.queues[s.next]) > 0 {
		p := s.queues[s.next][0]
		if err := s.writeUnlocked(p); s.err == nil {
			s.err = err
		}
		s.queues[s.next] = s.queues[s.next][1:]
		if p.endsTask {
			delete(s.queues, s.next)
			s.next++
		}
		if s.waiting -= cap(p.bytes); cap(p.bytes) > 0 && cap(p.bytes) <= s.limit {
			s.spare = append(s.spare, p.bytes[:0])
		}
		s.changed.Broadcast()
	}
}

func (s *sequencer) writeUnlocked(p *piece) (err error) {
	s.mu.Unlock()
	defer s.mu.Lock()
	defer rescue(nil, &err)
	return s.write(p)
}
