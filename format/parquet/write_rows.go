package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cleave/cleave/internal/view"
)

// gather appends one field of each row to p. The fields start in data at the offsets, which it advances.
// It panics on rows of another schema.
func (p *page) gather(l *leaf, data []byte, offsets []uint32) {
	levelsBefore := len(p.defs)
	if l.maxRep > 0 || l.width > stride {
		p.gatherAny(l, data, offsets)
	} else {
		var defs []byte
		if l.maxDef > 0 {
			p.defs, defs = extend(p.defs, len(offsets))
		}
		if l.width == varying {
			p.gatherTexts(l.maxDef, defs, data, offsets)
		} else {
			p.gatherShort(l.maxDef, l.width, defs, data, offsets)
		}
	}
	added := p.defs[levelsBefore:]
	p.entries += max(len(added), len(offsets))
	p.nulls += len(added) - bytes.Count(added, []byte{l.maxDef})
}

func (p *page) gatherShort(maxDef byte, width int, defs, data []byte, offsets []uint32) {
	to := len(p.values)
	values, _ := extend(p.values, width*len(offsets))
	if maxDef == 0 {
		for i, at := range offsets {
			move(values, to, data, int(at))
			offsets[i], to = at+uint32(width), to+width
		}
	} else if defs = defs[:len(offsets)]; width == 8 {
		to += 8 * gatherWords(view.Slice[[8]byte](values[to:]), maxDef, defs, data, offsets)
	} else {
		for i, at := range offsets {
			def, size := data[at], width
			if def != maxDef {
				size = 0
			}
			defs[i] = def
			move(values, to, data, int(at)+1)
			offsets[i], to = at+1+uint32(size), to+size
		}
	}
	p.values = values[:to]
}

// gatherWords is gatherShort for the commonest leaves: optional, and of 8 bytes. It counts the values.
func gatherWords(values [][8]byte, maxDef byte, defs, data []byte, offsets []uint32) (count int) {
	defs = defs[:len(offsets)]
	for i, at := range offsets {
		field := (*[9]byte)(data[at : int(at)+9])
		defs[i], values[count] = field[0], [8]byte(field[1:])
		present := 0
		if field[0] == maxDef {
			present = 1
		}
		offsets[i], count = at+1+8*uint32(present), count+present
	}
	return count
}

func (p *page) gatherTexts(maxDef byte, defs, data []byte, offsets []uint32) {
	fill(defs, maxDef)
	values, to := p.values[:cap(p.values)], len(p.values)
	for i, offset := range offsets {
		head, at := int(data[offset]), int(offset)+1
		if head >= 0x80 {
			head, at = longHead(data, at-1)
		}
		size := head - int(maxDef)
		if size < 0 {
			defs[i], offsets[i] = byte(head), uint32(at)
			continue
		}
		if to+4+size+stride > len(values) {
			values = slices.Grow(values[:to], 4+size+stride+to/2)
			values = values[:cap(values)]
		}
		binary.LittleEndian.PutUint32(values[to:to+4], uint32(size))
		if size <= stride {
			move(values, to+4, data, at)
		} else {
			copy(values[to+4:], data[at:at+size])
		}
		offsets[i], to = uint32(at+size), to+4+size
	}
	p.values = values[:to]
}

func longHead(data []byte, at int) (head, end int) {
	number, n := binary.Uvarint(data[at:])
	if n <= 0 || number > uint64(len(data))+maxDepth {
		panic(errForeignRow)
	}
	return int(number), at + n
}

func (p *page) gatherAny(l *leaf, data []byte, offsets []uint32) {
	reps, defs, values := p.reps, p.defs, p.values
	maxDef, hasHead := int(l.maxDef), l.hasHead()
	for i, offset := range offsets {
		at := int(offset)
		for rep := byte(0); ; {
			head := 0
			if hasHead {
				if head, at = int(data[at]), at+1; head >= 0x80 {
					head, at = longHead(data, at-1)
				}
			}
			if maxDef > 0 {
				defs = append(defs, byte(min(head, maxDef)))
			}
			if size := l.width; head >= maxDef {
				if size == varying {
					size = head - maxDef
					values = binary.LittleEndian.AppendUint32(values, uint32(size))
				}
				if to := len(values); size <= stride && to+stride <= cap(values) {
					move(values, to, data, at)
					values = values[:to+size]
				} else {
					values = append(values, data[at:at+size]...)
				}
				at += size
			}
			if l.maxRep == 0 {
				break
			}
			reps = append(reps, rep)
			if rep, at = data[at], at+1; rep == 0 {
				break
			}
		}
		offsets[i] = uint32(at)
	}
	p.reps, p.defs, p.values = reps, defs, values
}
