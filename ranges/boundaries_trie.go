package ranges

import (
	"math"
	"math/bits"
	"strings"

	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
)

// A keyTrie finds ranges by comparing numbers, not strings. A node stands for starts that agree so far.
// It skips the further bytes that they all share, and reads the next few of a key as one number, a word.
// The node's edges divide all words into intervals, each of which leads to a range or, if the word
// leaves the matter open, to another node.
type keyTrie struct {
	nodes   []trieNode
	edges   []uint64 // for each node, the least words of its intervals, ascending from 0
	targets []uint32 // for each edge, a range, or toNode plus the index of a node
	root    rootIndex
}

type trieNode struct {
	depth       int    // the bytes that lead here
	shared      string // the bytes after those that all starts here have
	first, size uint32 // the node's edges
}

const (
	toNodeBit     = 31
	toNode        = 1 << toNodeBit
	trieWordBytes = 7
	// wordGoesOn is the low byte of the word of a key that is longer than the word.
	wordGoesOn = trieWordBytes + 2
)

// trieWord returns the first 7 bytes of key, then a byte that grows with its length. It is never 0.
func trieWord(key string) uint64 {
	return bits.ReverseBytes64(view.Load(key))&^0xFF | uint64(min(len(key)+1, wordGoesOn))
}

func newKeyTrie(starts []string) keyTrie {
	type span struct{ from, to, depth int }
	var t keyTrie
	addEdge := func(word uint64, target int) {
		t.edges, t.targets = append(t.edges, word), append(t.targets, uint32(target))
	}
	spans := []span{{0, len(starts), 0}} // the starts of each node
	for n := 0; n < len(spans); n++ {
		s := spans[n]
		node := trieNode{depth: s.depth, first: uint32(len(t.edges))}
		if s.from < s.to {
			least, most := starts[s.from][s.depth:], starts[s.to-1][s.depth:]
			node.shared = least[:sortkey.SharedPrefix(least, most)]
		}
		depth := s.depth + len(node.shared)
		addEdge(0, s.from)
		for from, to := s.from, s.from; from < s.to; from = to {
			word := trieWord(starts[from][depth:])
			for to < s.to && trieWord(starts[to][depth:]) == word {
				to++
			}
			if uint8(word) == wordGoesOn {
				addEdge(word, len(spans))
				t.targets[len(t.targets)-1] |= toNode
				spans = append(spans, span{from, to, depth + trieWordBytes})
				word++
			}
			addEdge(word, to)
		}
		node.size = uint32(len(t.edges)) - node.first
		t.nodes = append(t.nodes, node)
	}
	t.root = newRootIndex(t.edges[:t.nodes[0].size])
	return t
}

// A rootIndex spares every key the first steps of its search, by cutting the root's words into equal cells.
type rootIndex struct {
	least, span uint64   // the cells cover least to least+span; the outer ones take the words beyond
	shift       uint     // of a word above least, to get its cell
	first       []uint32 // for each cell, the first edge that its words can fall on
	reach       uint32   // at most how many further edges they can fall on
}

func newRootIndex(edges []uint64) rootIndex {
	least := edges[min(1, len(edges)-1)]
	x := rootIndex{least: least, span: edges[len(edges)-1] - least}
	cellBits := min(bits.Len(uint(len(edges)))+3, 16)
	x.shift = uint(max(bits.Len64(x.span)-cellBits, 0))
	x.first = make([]uint32, x.span>>x.shift+1)
	for _, edge := range edges[1:] {
		x.first[x.cell(edge)]++
	}
	var before uint32
	for cell, count := range x.first {
		x.first[cell], before, x.reach = before, before+count, max(x.reach, count)
	}
	return x
}

// cell clamps by arithmetic, since the compiler turns a condition that feeds an index into a branch.
func (x *rootIndex) cell(word uint64) uint64 {
	offset, below := bits.Sub64(word, x.least, 0)
	room, above := bits.Sub64(x.span, offset, 0)
	return (offset + room&-above) &^ -below >> (x.shift & 63)
}

// word returns the word that places key among the node's edges.
func (n *trieNode) word(key string) uint64 {
	key = key[n.depth:]
	if strings.HasPrefix(key, n.shared) {
		return trieWord(key[len(n.shared):])
	}
	if key < n.shared {
		return 0
	}
	return math.MaxUint64
}

const searchKeys = 256 // an index fits a byte

// A trieSearch takes a batch of keys down the trie together, a level at a time. No branch depends on a
// comparison, and the steps of different keys overlap in the processor.
type trieSearch struct {
	words    [searchKeys]uint64
	at, last [searchKeys]uint32 // the edges that each word may still fall on
	open     [searchKeys]uint8  // the keys that have reached a node, not a range
}

func (s *trieSearch) run(t *keyTrie, keys []string, ranges []uint32) {
	root := &t.nodes[0]
	if root.shared == "" {
		for i, key := range keys {
			s.words[uint8(i)] = trieWord(key)
		}
	} else {
		for i, key := range keys {
			s.words[uint8(i)] = root.word(key)
		}
	}
	for i, word := range s.words[:len(keys)] {
		s.at[i], s.last[i] = t.root.first[t.root.cell(word)], root.size-1
	}
	s.search(t.edges, len(keys), t.root.reach)
	open := 0
	for i := range ranges {
		target := t.targets[s.at[uint8(i)]]
		ranges[i], s.open[uint8(open)] = target, uint8(i)
		open += int(target >> toNodeBit)
	}
	for open > 0 {
		open = s.descend(t, keys, ranges, open)
	}
}

// descend takes the open keys through their nodes, and returns how many are still open.
func (s *trieSearch) descend(t *keyTrie, keys []string, ranges []uint32, count int) (open int) {
	var widest uint32
	for j, i := range s.open[:count] {
		node := &t.nodes[ranges[i]&^toNode]
		s.at[j], s.last[j] = node.first, node.first+node.size-1
		widest |= node.size - 1
		s.words[j] = node.word(keys[i])
	}
	s.search(t.edges, count, widest)
	for j, i := range s.open[:count] {
		target := t.targets[s.at[j]]
		ranges[i], s.open[uint8(open)] = target, i
		open += int(target >> toNodeBit)
	}
	return open
}

// search moves each of the first count words to its edge, which is at most reach edges ahead.
func (s *trieSearch) search(edges []uint64, count int, reach uint32) {
	for step := uint32(1) << bits.Len32(reach) >> 1; step > 0; step >>= 1 {
		s.advance(edges, count, step)
	}
}

// advance is one step of a binary search for each word.
//
//go:noinline
func (s *trieSearch) advance(edges []uint64, count int, step uint32) {
	for j := range s.words[:count] {
		at := s.at[j]
		over := int64(at+step) - int64(s.last[j])
		next := s.last[j] + uint32(over&(over>>63))
		if edges[next] <= s.words[j] {
			at = next
		}
		s.at[j] = at
	}
}
