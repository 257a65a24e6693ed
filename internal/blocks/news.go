package blocks

import "slices"

// news is a task's next run, or if that is nil its end.
type news struct {
	task   int
	run    *Run
	before *news
}

func (s *Set) post(n *news) {
	for n.before = s.news.Load(); !s.news.CompareAndSwap(n.before, n); {
		n.before = s.news.Load()
	}
	s.tryFiling()
}

// tryFiling leaves no news behind, unless another thread has the lock, and so will call it later.
func (s *Set) tryFiling() {
	for s.news.Load() != nil && s.mu.TryLock() {
		s.file(s.news.Swap(nil))
		s.mu.Unlock()
	}
}

func (s *Set) lock() {
	s.mu.Lock()
	s.file(s.news.Swap(nil))
}

func (s *Set) unlock() {
	s.mu.Unlock()
	s.tryFiling()
}

// file takes in some news, the oldest first.
func (s *Set) file(n *news) {
	if n == nil {
		return
	} else if s.file(n.before); n.run == nil {
		for s.ended[n.task] = true; s.ended[s.settled]; s.settled++ {
			delete(s.ended, s.settled)
		}
		return
	}
	at := len(s.Runs)
	for at > 0 && s.Runs[at-1].firstTask > n.task {
		at--
	}
	s.Runs = slices.Insert(s.Runs, at, n.run)
}
