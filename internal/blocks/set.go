package blocks

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cleave/cleave/internal/slab"
)

// A Set is the runs that one stage wrote. Threads may add to it at once; it is read when all have ended.
type Set struct {
	// Runs are in the order of their tasks, and then of their adding. In a bucketed set they change
	// whenever the store spills; in any other each stays what it was.
	Runs []*Run

	store    *Store
	bucketed bool

	// A thread that writes never waits for the lock: it posts its news, and whoever holds the lock files them.
	news     atomic.Pointer[news] // the latest
	spilling atomic.Int32
	resident atomic.Int64

	mu      sync.Mutex
	spilled sync.Cond
	// Runs may merge across tasks that have ended: all below settled, and those in ended.
	settled int
	ended   map[int]bool
}

// NewSet returns an empty set. All runs of a bucketed one have the same buckets.
func (s *Store) NewSet(bucketed bool) *Set {
	set := &Set{store: s, bucketed: bucketed, ended: map[int]bool{}}
	set.spilled.L = &set.mu
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sets = append(s.sets, set)
	return set
}

// earlySpill is the share of the budget past which one thread spills, so that the others can go on.
const earlySpill = 0.8

// Add appends a run that is not empty to a task's, spilling older ones of this set to make room.
// It keeps ends. Fill must write all of its argument.
func (s *Set) Add(task int, ends []int64, fill func([]byte)) error {
	run := &Run{Ends: ends, firstTask: task, lastTask: task}
	var load float64
	for force, ok := false, false; !ok; {
		if run.block, load, ok = s.store.allocate(run.size(), force); !ok {
			spilled, err := s.spillSome()
			if err != nil {
				return err
			}
			force = !spilled && !s.awaitSpill()
		}
	}
	if run.block.fresh {
		slab.Populate(run.block.bytes())
	}
	fill(run.block.bytes())

	resident := s.resident.Add(int64(run.size()))
	s.post(&news{task: task, run: run})
	if load > 1 || load > earlySpill && s.spilling.Load() == 0 && resident > s.store.Budget()/4 {
		_, err := s.spillSome()
		return err
	}
	return nil
}

// awaitSpill waits for another thread's spill, and reports whether there was one.
func (s *Set) awaitSpill() bool {
	s.lock()
	defer s.unlock()
	if s.spilling.Load() == 0 {
		return false
	}
	s.spilled.Wait()
	return true
}

// EndTask says that a task will add no more. Tasks are numbered from 0 without gaps.
func (s *Set) EndTask(task int) { s.post(&news{task: task}) }

// follows reports whether no run can ever come between two neighbours.
func (s *Set) follows(earlier, later *Run) bool {
	for task := max(earlier.lastTask, s.settled); task < later.firstTask; task++ {
		if !s.ended[task] {
			return false
		}
	}
	return true
}

// Drop frees a run that will not be read again. The set is finished, and not bucketed.
func (s *Set) Drop(run *Run) {
	if s.store == nil {
		return // another process owns it
	}
	s.store.release(run)
	if run.file != nil {
		run.file.discard(run.Offset, int64(run.size()))
		run.file = nil
	}
}

// Free drops all runs. Freeing twice is harmless.
func (s *Set) Free() {
	if s.store == nil {
		return
	}
	for _, run := range s.Runs {
		s.Drop(run)
	}
	s.Runs = nil
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	s.store.sets = slices.DeleteFunc(s.store.sets, func(other *Set) bool { return other == s })
}
