package table

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/view"
)

// partials are one thread's states. Each is a few words in a chunk that holds no pointers and never moves:
//
//	the count of rows | for each sum: units, and terms<<8 | scale | for each pick: its offset in picks
//
// What does not fit a sum's words goes to a format.Sum beside them.
type partials struct {
	*grouping
	stride int
	chunks [][]int64
	groups int
	wide   map[*int64]*format.Sum // by the sum's first word
	// wideBytes is about what they take.
	wideBytes int64
	picked    []byte // each is its room, its length, and what appendPick makes

	readCells format.CellReader
	cells     []format.Cell
	adders    []func(*format.Sum, *format.Cell, format.Place) error
	encoders  []func(*cleave.KeyBuffer, []format.Cell, format.Place) error
	order     cleave.KeyBuffer
	term      format.Sum
	scratch   []byte
	touched   int64 // keeps the loads that fetch states into cache
}

const (
	chunkBits   = 10
	chunkGroups = 1 << chunkBits
	pageWords   = 4096 / 8
	scaleBits   = 8
	pickHeader  = 8
)

// NewPartials implements cleave.Aggregator.
func (g *grouping) NewPartials() cleave.Partials[format.Row] {
	p := &partials{
		grouping: g, stride: 1 + 2*len(g.sums) + len(g.picks), wide: map[*int64]*format.Sum{}, picked: make([]byte, 1),
		readCells: g.rows.NewCellReader(g.read), cells: newCells(len(g.read)),
		encoders: make([]func(*cleave.KeyBuffer, []format.Cell, format.Place) error, len(g.picks)),
	}
	for _, sum := range g.sums {
		p.adders = append(p.adders, sum.numbers.NewAdder())
	}
	for i, pick := range g.picks {
		if pick.order != nil {
			p.encoders[i] = pick.order.NewCellEncoder()
		}
	}
	return p
}

func (p *partials) state(group uint32) []int64 {
	return p.chunks[group>>chunkBits][int(group%chunkGroups)*p.stride:][:p.stride]
}

func (p *partials) Add(batch []format.Row, groups []uint32, _ uint64) error {
	for len(p.chunks)*chunkGroups < p.groups+len(groups) {
		chunk := make([]int64, chunkGroups*p.stride)
		for i := 0; i < len(chunk); i += pageWords {
			chunk[i] = 0 // a fresh page that is read before it is written faults twice
		}
		p.chunks = append(p.chunks, chunk)
	}
	// This loop does nothing but load, so that its cache misses overlap.
	last, touched := uint32(0), int64(0)
	for _, group := range groups {
		state := p.state(group)
		last, touched = max(last, group), touched+state[0]+state[len(state)-1]
	}
	p.groups, p.touched = max(p.groups, int(last)+1), touched
	for i, group := range groups {
		row, state := &batch[i], p.state(group)
		if state[0]++; len(p.read) == 0 {
			continue
		}
		state = state[1:]
		if err := p.readCells(row.Data, p.cells); err != nil {
			return fmt.Errorf("%s: %w", p.rows.Where(row.Place), err)
		}
		for s := range p.sums {
			sum := &p.sums[s]
			if units, scale, ok := sum.numbers.Short(&p.cells[sum.cell]); !ok || !addShort(state, units, scale) {
				if err := p.addTerm(s, state, row.Place); err != nil {
					return err
				}
			}
			state = state[2:]
		}
		for k := range p.picks {
			if err := p.offer(k, &state[k], row.Place); err != nil {
				return err
			}
		}
	}
	return nil
}

// addTerm adds a cell that may be anything.
func (p *partials) addTerm(index int, words []int64, place format.Place) error {
	p.term = format.Sum{}
	if err := p.adders[index](&p.term, &p.cells[p.sums[index].cell], place); err != nil || p.term.Count() == 0 {
		return err
	}
	if units, scale, ok := p.term.Short(); ok && addShort(words, units, scale) {
		return nil
	}
	wide := p.wide[&words[0]]
	if wide == nil {
		wide = new(format.Sum)
		p.wide[&words[0]], p.wideBytes = wide, p.wideBytes+256
	}
	if _, _, short := p.term.Short(); !short {
		p.scratch = p.term.AppendState(p.scratch[:0])
		p.wideBytes += int64(len(p.scratch))
	}
	wide.Merge(&p.term)
	return nil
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
	state := p.state(group)
	dst, state = binary.AppendUvarint(dst, uint64(state[0])), state[1:]
	for range p.sums {
		dst, p.scratch = binary.AppendUvarint(binary.AppendVarint(dst, state[0]), uint64(state[1])), p.scratch[:0]
		if len(p.wide) > 0 && p.wide[&state[0]] != nil {
			p.scratch = p.wide[&state[0]].AppendState(p.scratch)
		}
		dst, state = appendSized(dst, p.scratch), state[2:]
	}
	for _, offset := range state {
		dst = appendSized(dst, p.pickAt(offset))
	}
	return dst, nil
}

func (p *partials) Size() (int64, bool) {
	const growth = 3 // a slice on the heap, while it is copied to a larger one
	return int64(p.groups*p.stride*8+growth*len(p.picked)) + p.wideBytes, false
}

func (p *partials) Reset() {
	for _, chunk := range p.chunks[:(p.groups+chunkGroups-1)/chunkGroups] {
		clear(chunk)
	}
	clear(p.wide)
	p.groups, p.wideBytes, p.picked = 0, 0, p.picked[:1]
}

func appendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

// A reader is what is left of a state. The engine checks spilled bytes, so they are as they were written.
type reader []byte

func (r *reader) unsigned() uint64 {
	value, size := binary.Uvarint(*r)
	*r = (*r)[size:]
	return value
}

func (r *reader) signed() int64 {
	value, size := binary.Varint(*r)
	*r = (*r)[size:]
	return value
}

func (r *reader) sized() []byte {
	size := r.unsigned()
	data := (*r)[:size]
	*r = (*r)[size:]
	return data
}
