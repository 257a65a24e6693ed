package exec

import (
	"slices"
	"strings"
)

// A shortlist is the least keys that a thread has stored. A record whose key is not below all of them cannot
// be among the first of a stable sort, since the thread's records come in input order.
type shortlist struct {
	wanted int
	keys   []string // the wanted least in order, once there is a limit, and then later ones
	full   bool
	room   int // for more keys; the list stays as it is once they have taken all
	chosen []int
}

// choose returns the indexes of the keys that may be among the first.
func (s *shortlist) choose(keys []string) []int {
	s.chosen = s.chosen[:0]
	for i, key := range keys {
		if s.full && key >= s.keys[s.wanted-1] {
			continue
		}
		if s.chosen = append(s.chosen, i); s.room > 0 {
			s.add(key)
		}
	}
	return s.chosen
}

func (s *shortlist) add(key string) {
	const overhead = 32
	if s.keys, s.room = append(s.keys, strings.Clone(key)), s.room-len(key)-overhead; len(s.keys)/2 < s.wanted {
		return
	}
	slices.Sort(s.keys)
	for _, dropped := range s.keys[s.wanted:] {
		s.room += len(dropped) + overhead
	}
	s.keys, s.full = slices.Delete(s.keys, s.wanted, len(s.keys)), true
}

// only returns the values at some indexes, in the memory of dst.
func only(dst, values []string, indexes []int) []string {
	if values == nil {
		return nil
	}
	dst = dst[:0]
	for _, i := range indexes {
		dst = append(dst, values[i])
	}
	return dst
}
