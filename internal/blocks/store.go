// Package blocks keeps the bytes that pass between stages, in memory while they fit and on disk after that.
//
// A task writes runs. A run is one block of bytes cut into buckets, and a set is a stage's runs in input
// order. So a bucket's records, read run by run, are in input order, whichever threads wrote them.
// Spilling merges neighbouring runs bucket by bucket, which keeps that order and makes later reads large.
package blocks

import (
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/cleave/cleave/internal/slab"
)

// A Store holds sets within a memory budget. It is safe for concurrent use.
type Store struct {
	dir     string
	remote  Remote
	spilled atomic.Int64

	budget int64 // changes only between stages

	mu     sync.Mutex
	memory arena
	sets   []*Set       // oldest first
	files  []*spillFile // all of them
	idle   []*spillFile // those that nobody is appending to
}

// NewStore returns a store that spills into dir. Remote, which may be nil, holds other processes' runs.
func NewStore(budget int64, dir string, remote Remote) *Store {
	return &Store{dir: dir, remote: remote, budget: budget, memory: arena{slabSize: int(min(budget/4, 32<<20))}}
}

// Spilled returns the bytes written to disk so far.
func (s *Store) Spilled() int64 { return s.spilled.Load() }

// Budget returns the bytes that the store may hold in memory now.
func (s *Store) Budget() int64 {
	return s.budget
}

// allocate returns memory if the budget allows it, or if forced, and the share of the budget then in use.
func (s *Store) allocate(size int, force bool) (block block, load float64, ok bool) {
	s.mu.Lock()
	defer s.unlock()
	limit := s.budget
	if force {
		limit = -1
	}
	if block, ok = s.memory.take(size); !ok {
		if grow := s.memory.grant(size, limit); grow > 0 {
			s.memory.add(s.mapUnlocked(grow))
			block, ok = s.memory.take(size)
		}
	}
	return block, float64(s.memory.used) / float64(s.budget), ok
}

func (s *Store) mapUnlocked(size int) []byte {
	s.unlock()
	defer s.mu.Lock()
	return slab.NewPlain(size)
}

// unlock also frees the slabs that were retired under the lock.
func (s *Store) unlock() {
	retired := s.memory.retired
	s.memory.retired = nil
	s.mu.Unlock()
	for _, bytes := range retired {
		slab.Free(bytes)
	}
}

// trim returns empty slabs to the system, and reports whether the store is still over its budget.
func (s *Store) trim() bool {
	s.mu.Lock()
	defer s.unlock()
	return s.memory.trim(s.budget)
}

func (s *Store) release(runs ...*Run) {
	s.mu.Lock()
	defer s.unlock()
	for _, run := range runs {
		s.memory.give(run.block)
		run.block = block{}
	}
	s.memory.trim(s.budget)
}

// MakeRoom spills finished sets, oldest first, until bytes of the budget are free.
// Nothing may read or write the store meanwhile.
func (s *Store) MakeRoom(bytes int64) error {
	for _, set := range slices.Clone(s.sets) {
		for s.memory.used > s.budget-bytes {
			spilled, err := set.spillSome()
			if err != nil {
				return err
			} else if !spilled {
				break
			}
		}
	}
	return nil
}

// Lend takes bytes out of the budget until the returned function is called.
// Nothing may read or write the store while either runs.
func (s *Store) Lend(bytes int64) (giveBack func(), err error) {
	bytes = min(bytes, s.budget*3/4)
	s.budget -= bytes
	giveBack = func() { s.budget += bytes }
	// Memory returns to the system a slab at a time, so more may have to go than was lent.
	for room := int64(0); s.trim() && room <= s.budget && err == nil; room += s.budget/4 + 1 {
		err = s.MakeRoom(room)
	}
	return giveBack, err
}

// Close frees every set. Further calls do nothing.
func (s *Store) Close() error {
	// The files go first, since the system may be writing them to the disk for nothing.
	var closing errgroup.Group
	for _, file := range s.files {
		closing.Go(file.Close)
	}
	s.memory.close()
	s.files, s.idle, s.sets = nil, nil, nil
	return closing.Wait()
}
