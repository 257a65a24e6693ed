package table

import (
	"math/bits"
	"slices"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
)

// partials are one thread's states. Each is a few words in a slice that holds no pointers:
//
//	the count of rows | for each sum: units, and terms<<8 | scale | for each pick: its offset in picks
//
// What does not fit a sum's words goes to a format.Sum beside them.
type partials struct {
	*grouping
	stride   int
	words    []int64
	wordSlab []byte
	wide     map[int]*format.Sum // by the index of the sum's first word
	// wideBytes is about what they take.
	wideBytes int64
	picked    []byte // each is its room, its length, and what appendPick makes

	// One pass over a batch finds its keys and its terms. Only picks and unusual numbers take a second.
	firstPass  *format.CellScanner
	encodeKeys format.CellEncoder
	terms      [][]format.Term // of the batch, by sum

	secondPass    *format.CellScanner
	adders        []func(*format.Sum, *format.Cell, format.Place) error
	encoders      []format.CellEncoder // by pick
	order         cleave.KeyBuffer
	term          format.Sum
	rank, scratch []byte
}

const scaleBits = 8

// NewPartials implements cleave.Aggregator.
func (g *grouping) NewPartials() cleave.Partials[format.Row] {
	p := &partials{
		grouping: g, stride: 1 + 2*len(g.sums) + len(g.picks), wide: map[int]*format.Sum{}, picked: make([]byte, 1),
		terms: make([][]format.Term, len(g.sums)), secondPass: format.NewCellScanner(g.rows, g.read),
		encoders: make([]format.CellEncoder, len(g.picks)),
	}
	first := g.key.Columns()
	for _, sum := range g.sums {
		p.adders, first = append(p.adders, sum.numbers.NewAdder()), append(first, g.read[sum.cell])
	}
	p.firstPass, p.encodeKeys = format.NewCellScanner(g.rows, first), g.key.NewCellEncoder(len(first))
	for i, pick := range g.picks {
		if pick.order != nil {
			p.encoders[i] = pick.order.NewCellEncoder(1)
		}
	}
	return p
}

// AppendKeys implements cleave.KeyingPartials.
func (p *partials) AppendKeys(keys *cleave.KeyBuffer, batch []format.Row) error {
	for s := range p.terms {
		p.terms[s] = slab.Resized(p.terms[s], len(batch))
	}
	done := 0
	return p.firstPass.Scan(batch, func(rows []format.Row, cells []format.Cell) error {
		width := len(cells) / len(rows)
		for s, terms := range p.terms {
			p.sums[s].numbers.Terms(terms[done:][:len(rows)], cells[width-len(p.sums)+s:], width)
		}
		done += len(rows)
		return p.encodeKeys(keys, rows, cells)
	})
}

func (p *partials) Add(batch []format.Row, groups []uint32, _ uint64) error {
	p.growTo(int(slices.Max(groups))*p.stride + p.stride)
	view.Touch(p.words, p.stride, groups)
	countRows(p.words, p.stride, groups)
	allAdded := true
	for s, terms := range p.terms {
		allAdded = addTerms(p.words[1+2*s:], p.stride, groups, terms) && allAdded
	}
	if allAdded && len(p.picks) == 0 {
		return nil
	}
	next := 0
	return p.secondPass.Scan(batch, func(rows []format.Row, cells []format.Cell) error {
		for i := range rows {
			if err := p.addRest(next, groups[next], rows[i:i+1], cells[i*len(p.read):]); err != nil {
				return err
			}
			next++
		}
		return nil
	})
}

func countRows(words []int64, stride int, groups []uint32) {
	for _, group := range groups {
		words[int(group)*stride]++
	}
}

// addTerms adds the short terms of one sum that fit its words. It reports whether that is all; the others are then odd.
func addTerms(words []int64, stride int, groups []uint32, terms []format.Term) (all bool) {
	all = true
	for i, group := range groups[:len(terms)] {
		t, at := &terms[i], int(group)*stride
		if sum := (*[2]int64)(words[at:]); t.Kind == format.ShortTerm && (addAlike(sum, t) || addShort(sum, t.Units, t.Scale)) || t.Kind == format.NullTerm {
			continue
		}
		t.Kind, all = format.OddTerm, false
	}
	return all
}

// addRest adds the odd terms and the picks of the batch's row at an index.
func (p *partials) addRest(index int, group uint32, row []format.Row, cells []format.Cell) error {
	at := int(group)*p.stride + 1
	for s, sum := range p.sums {
		if p.terms[s][index].Kind == format.OddTerm {
			if err := p.addOdd(s, at, &cells[sum.cell], row[0].Place); err != nil {
				return err
			}
		}
		at += 2
	}
	for k, pick := range p.picks {
		if err := p.offer(k, &p.words[at+k], row, cells[pick.from:pick.to]); err != nil {
			return err
		}
	}
	return nil
}

func (p *partials) growTo(length int) {
	if old := len(p.words); length > old {
		if 8*length > len(p.wordSlab) {
			p.wordSlab = slab.Lengthen(p.wordSlab, 8<<bits.Len(uint(length-1)))
		}
		p.words = view.Slice[int64](p.wordSlab)[:length]
		clear(p.words[old:])
	}
}

// addOdd adds a cell that may be anything.
func (p *partials) addOdd(index, at int, cell *format.Cell, place format.Place) error {
	p.term = format.Sum{}
	if err := p.adders[index](&p.term, cell, place); err != nil || p.term.Count() == 0 {
		return err
	}
	if units, scale, ok := p.term.Short(); ok && addShort((*[2]int64)(p.words[at:]), units, scale) {
		return nil
	}
	wide := p.wide[at]
	if wide == nil {
		wide = new(format.Sum)
		p.wide[at], p.wideBytes = wide, p.wideBytes+256
	}
	if _, _, short := p.term.Short(); !short {
		p.scratch = p.term.AppendState(p.scratch[:0])
		p.wideBytes += int64(len(p.scratch))
	}
	wide.Merge(&p.term)
	return nil
}

// addAlike is addShort for the usual term: one of the sum's scale, or its first.
func addAlike(words *[2]int64, t *format.Term) bool {
	sum := words[0] + t.Units
	if words[1] != 0 && uint8(words[1]) != uint8(t.Scale) || t.Scale>>scaleBits != 0 || (sum^words[0])&(sum^t.Units) < 0 {
		return false
	}
	words[0], words[1] = sum, words[1]+1<<scaleBits|int64(t.Scale)
	return true
}

// addShort adds a term to a sum's two words, or returns false and changes nothing.
func addShort(words *[2]int64, units int64, scale int32) bool {
	total, have := words[0], int32(words[1]&(1<<scaleBits-1))
	const tenfoldFits = 1 << 59
	for ; have < scale; have++ {
		if total > tenfoldFits || total < -tenfoldFits || have == 1<<scaleBits-1 {
			return false
		}
		total *= 10
	}
	for ; scale < have; scale++ {
		if units > tenfoldFits || units < -tenfoldFits {
			return false
		}
		units *= 10
	}
	sum := total + units
	if (sum^total)&(sum^units) < 0 {
		return false
	}
	words[0], words[1] = sum, (words[1]>>scaleBits+1)<<scaleBits|int64(have)
	return true
}

func (p *partials) Size() (int64, bool) {
	const growth = 3 // a slice, while it is copied to a larger one
	return int64(growth*(8*len(p.words)+len(p.picked))) + p.wideBytes, false
}

func (p *partials) Reset() {
	clear(p.wide)
	p.words, p.wideBytes, p.picked = p.words[:0], 0, p.picked[:1]
}

// Free implements cleave.FreeingPartials.
func (p *partials) Free() { slab.Free(p.wordSlab) }
