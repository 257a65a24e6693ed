package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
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
	stride int
	words  []int64
	wide   map[int]*format.Sum // by the index of the sum's first word
	// wideBytes is about what they take.
	wideBytes int64
	picked    []byte // each is its room, its length, and what appendPick makes

	// One pass over a row finds its key and its terms. Only picks and unusual numbers take a second.
	readFirst  format.CellReader
	firstCells []format.Cell
	encodeKey  func(*cleave.KeyBuffer, []format.Cell, format.Place) error
	terms      []term // of the batch, row by row

	readCells format.CellReader
	cells     []format.Cell
	adders    []func(*format.Sum, *format.Cell, format.Place) error
	encoders  []func(*cleave.KeyBuffer, []format.Cell, format.Place) error
	order     cleave.KeyBuffer
	term      format.Sum
	scratch   []byte
	touched   int64 // keeps the loads that fetch states into cache
}

// A term is a cell of a summed column, if that is a short number.
type term struct {
	units int64
	scale int32
	short bool
}

const (
	scaleBits  = 8
	pickHeader = 8
)

// NewPartials implements cleave.Aggregator.
func (g *grouping) NewPartials() cleave.Partials[format.Row] {
	p := &partials{
		grouping: g, stride: 1 + 2*len(g.sums) + len(g.picks), wide: map[int]*format.Sum{}, picked: make([]byte, 1),
		readCells: g.rows.NewCellReader(g.read), cells: newCells(len(g.read)),
		encoders: make([]func(*cleave.KeyBuffer, []format.Cell, format.Place) error, len(g.picks)),
	}
	first := g.key.Columns()
	for _, sum := range g.sums {
		p.adders, first = append(p.adders, sum.numbers.NewAdder()), append(first, g.read[sum.cell])
	}
	p.readFirst, p.firstCells, p.encodeKey = g.rows.NewCellReader(first), newCells(len(first)), g.key.NewCellEncoder()
	for i, pick := range g.picks {
		if pick.order != nil {
			p.encoders[i] = pick.order.NewCellEncoder()
		}
	}
	return p
}

// AppendKey implements cleave.KeyingPartials.
func (p *partials) AppendKey(key *cleave.KeyBuffer, row *format.Row) error {
	if err := p.readFirst(row.Data, p.firstCells); err != nil {
		return fmt.Errorf("%s: %w", p.rows.Where(row.Place), err)
	}
	cells := p.firstCells[len(p.firstCells)-len(p.sums):]
	for s := range cells {
		p.terms = append(p.terms, term{})
		t := &p.terms[len(p.terms)-1]
		t.units, t.scale, t.short = p.sums[s].numbers.Short(&cells[s])
	}
	return p.encodeKey(key, p.firstCells, row.Place)
}

func (p *partials) Add(batch []format.Row, groups []uint32, _ uint64) error {
	p.growTo((int(slices.Max(groups)) + 1) * p.stride)
	words, terms, touched := p.words, p.terms, int64(0)
	p.terms = p.terms[:0]
	// This loop does nothing but load, so that its cache misses overlap.
	for _, group := range groups {
		at := int(group) * p.stride
		touched += words[at] + words[at+p.stride-1]
	}
	p.touched = touched
	for i, group := range groups {
		at, read := int(group)*p.stride+1, len(p.picks) > 0
		words[at-1]++
		if read {
			if err := p.reread(&batch[i]); err != nil {
				return err
			}
		}
		for s := range p.sums {
			if t := &terms[s]; !t.short || !addAlike(words[at:at+2], t) && !addShort(words[at:at+2], t.units, t.scale) {
				if !read {
					if err := p.reread(&batch[i]); err != nil {
						return err
					}
				}
				if err := p.addTerm(s, at, batch[i].Place); err != nil {
					return err
				}
				read = true
			}
			at += 2
		}
		terms = terms[len(p.sums):]
		for k := range p.picks {
			if err := p.offer(k, &words[at+k], batch[i].Place); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *partials) growTo(length int) {
	if old := len(p.words); length > old {
		p.words = slab.Roomy(p.words, length-old)[:length]
		clear(p.words[old:])
	}
}

func (p *partials) reread(row *format.Row) error {
	if err := p.readCells(row.Data, p.cells); err != nil {
		return fmt.Errorf("%s: %w", p.rows.Where(row.Place), err)
	}
	return nil
}

// addTerm adds a cell that may be anything.
func (p *partials) addTerm(index, at int, place format.Place) error {
	p.term = format.Sum{}
	if err := p.adders[index](&p.term, &p.cells[p.sums[index].cell], place); err != nil || p.term.Count() == 0 {
		return err
	}
	if units, scale, ok := p.term.Short(); ok && addShort(p.words[at:at+2], units, scale) {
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
func addAlike(words []int64, t *term) bool {
	sum := words[0] + t.units
	if words[1] != 0 && uint8(words[1]) != uint8(t.scale) || t.scale>>scaleBits != 0 || (sum^words[0])&(sum^t.units) < 0 {
		return false
	}
	words[0], words[1] = sum, words[1]+1<<scaleBits|int64(t.scale)
	return true
}

// addShort adds a term to a sum's two words, or returns false and changes nothing.
func addShort(words []int64, units int64, scale int32) bool {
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

// offer makes the current row a group's pick, if it comes before the one that is held.
func (p *partials) offer(index int, offset *int64, place format.Place) error {
	cells := p.cells[p.picks[index].from:p.picks[index].to]
	p.order.Order = p.order.Order[:0]
	if encode := p.encoders[index]; encode != nil {
		if cell := &cells[0]; cell.Kind == format.NullCell || cell.Kind == format.TextCell && cell.Text == "" {
			return nil
		} else if err := encode(&p.order, cells, place); err != nil {
			return err
		}
	}
	// No order is a prefix of another, so the bytes of two picks compare as their orders and then their places.
	rank := binary.BigEndian.AppendUint64(p.order.Order, uint64(place))
	p.order.Order = rank
	if *offset != 0 && bytes.Compare(rank, p.pickAt(*offset)) > 0 {
		return nil
	}
	p.scratch = appendPick(p.scratch[:0], rank, cells)
	if *offset == 0 || int(binary.LittleEndian.Uint32(p.picked[*offset:])) < len(p.scratch) {
		room := len(p.scratch) + len(p.scratch)/8
		*offset = int64(len(p.picked))
		p.picked = append(binary.LittleEndian.AppendUint32(p.picked, uint32(room)), make([]byte, 4+room)...)
	}
	binary.LittleEndian.PutUint32(p.picked[*offset+4:], uint32(len(p.scratch)))
	copy(p.picked[*offset+pickHeader:], p.scratch)
	return nil
}

func (p *partials) pickAt(offset int64) []byte {
	if offset == 0 {
		return nil
	}
	return p.picked[offset+pickHeader:][:binary.LittleEndian.Uint32(p.picked[offset+4:])]
}

// appendPick appends a rank, the cells, and the length of the rank.
func appendPick(dst, rank []byte, cells []format.Cell) []byte {
	dst = append(dst, rank...)
	for i := range cells {
		cell := &cells[i]
		dst = binary.AppendVarint(binary.AppendVarint(append(dst, byte(cell.Kind)), int64(cell.Scale)), cell.Int)
		dst = appendSized(dst, view.Bytes(cell.Text))
	}
	return binary.LittleEndian.AppendUint32(dst, uint32(len(rank)))
}

// decodePick sets cells that point into a pick, or nulls if that is empty.
func decodePick(pick []byte, cells []format.Cell) {
	if len(pick) == 0 {
		clear(cells)
		return
	}
	r := reader(pick[binary.LittleEndian.Uint32(pick[len(pick)-4:]):])
	for i := range cells {
		kind := format.CellKind(r[0])
		r = r[1:]
		cells[i] = format.Cell{Kind: kind, Scale: int32(r.signed()), Int: r.signed(), Text: view.String(r.sized())}
	}
}

// AppendState appends the count, each sum's words and its wide part, and each pick.
func (p *partials) AppendState(dst []byte, group uint32) ([]byte, error) {
	at := int(group) * p.stride
	dst, at = binary.AppendUvarint(dst, uint64(p.words[at])), at+1
	for range p.sums {
		dst, p.scratch = binary.AppendUvarint(binary.AppendVarint(dst, p.words[at]), uint64(p.words[at+1])), p.scratch[:0]
		if len(p.wide) > 0 && p.wide[at] != nil {
			p.scratch = p.wide[at].AppendState(p.scratch)
		}
		dst, at = appendSized(dst, p.scratch), at+2
	}
	for _, offset := range p.words[at:][:len(p.picks)] {
		dst = appendSized(dst, p.pickAt(offset))
	}
	return dst, nil
}

func (p *partials) Size() (int64, bool) {
	const growth = 3 // a slice on the heap, while it is copied to a larger one
	return int64(growth*(8*len(p.words)+len(p.picked))) + p.wideBytes, false
}

func (p *partials) Reset() {
	clear(p.wide)
	p.words, p.wideBytes, p.picked = p.words[:0], 0, p.picked[:1]
}

func appendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

// A reader is what is left of a state. The engine checks spilled bytes, so they are as they were written.
type reader []byte

func (r *reader) unsigned() (value uint64) {
	for i, b := range *r {
		if value |= uint64(b&0x7F) << (7 * i & 63); b < 0x80 {
			*r = (*r)[i+1:]
			break
		}
	}
	return value
}

func (r *reader) signed() int64 {
	value := r.unsigned()
	return int64(value>>1) ^ -int64(value&1)
}

func (r *reader) sized() []byte {
	size := r.unsigned()
	data := (*r)[:size]
	*r = (*r)[size:]
	return data
}
