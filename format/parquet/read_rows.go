package parquet

import (
	"encoding/binary"

	"github.com/cleave/cleave/internal/view"
)

// Vectors become rows in two passes, each leaf by leaf: one adds up the rows' sizes, and the other writes
// every row's next field. A stride of padding after each row absorbs what a short value's move overshoots.

// measure adds each row's field to sizes, or returns the size if it is the same in all of them.
func (v *vector) measure(l *leaf, sizes []int) (each int) {
	head := 0
	if l.hasHead() {
		head = 1
	}
	maxDef, width := l.maxDef, l.width
	switch {
	case l.maxRep > 0:
		row, value := -1, 0
		for i, rep := range v.reps {
			if rep == 0 {
				row++
			}
			size := 2
			if v.defs[i] == maxDef {
				if size += width; width == varying {
					size = 1 + textSize(v.texts[value], maxDef)
					value++
				}
			}
			sizes[row] += size
		}
	case width != varying && v.nulls == 0:
		return head + width
	case width != varying:
		for i, def := range v.defs[:len(sizes)] {
			size := width
			if def != maxDef {
				size = 0
			}
			sizes[i] += size
		}
		return head
	case v.nulls == 0:
		for i, text := range v.texts[:len(sizes)] {
			sizes[i] += textSize(text, maxDef)
		}
	case len(v.texts) == 0:
		return head
	default:
		texts, value := v.texts, 0
		for i, def := range v.defs[:len(sizes)] {
			// Nulls cannot be predicted, so the next text is measured regardless.
			has := hasValue(def, maxDef)
			sizes[i] += 1 + has*(textSize(texts[min(value, len(texts)-1)], maxDef)-1)
			value += has
		}
	}
	return 0
}

// hasValue returns 1, or 0 for a null, without a branch.
func hasValue(def, maxDef byte) int { return (int(def^maxDef) - 1) >> 8 & 1 }

func textSize(text string, maxDef byte) int { return uvarintSize(len(text)+int(maxDef)) + len(text) }

// scatter writes the next len(ends) rows' fields to out at ends, which it advances.
func (v *vector) scatter(l *leaf, out []byte, ends []int) {
	switch {
	case l.maxRep > 0 || l.width > stride:
		v.scatterAny(l, out, ends)
		return
	case l.width == varying:
		v.scatterTexts(l.maxDef, out, ends)
	default:
		v.scatterShort(l.maxDef, l.width, out, ends)
	}
	v.entryAt += len(ends)
}

func (v *vector) scatterShort(maxDef byte, width int, out []byte, ends []int) {
	fixed, from := v.fixed, v.valueAt
	if maxDef == 0 {
		for i, at := range ends {
			move(out, at, fixed, from)
			ends[i], from = at+width, from+width
		}
	} else {
		defs := v.defs[v.entryAt:][:len(ends)]
		for i, at := range ends {
			def, size := defs[i], width
			if def != maxDef {
				size = 0
			}
			out[at] = def
			move(out, at+1, fixed, from)
			ends[i], from = at+1+size, from+size
		}
	}
	v.valueAt = from
}

func (v *vector) scatterTexts(maxDef byte, out []byte, ends []int) {
	texts, value := v.texts, v.valueAt
	var defs []byte
	if v.nulls > 0 {
		defs = v.defs[v.entryAt:]
	}
	for i, at := range ends {
		def := maxDef
		if i < len(defs) {
			def = defs[i]
		}
		// A short text is moved even for a null, which cannot be predicted.
		if value < len(texts) && uint(len(texts[value])-1) < stride {
			if low, high, ok := view.Peek(texts[value]); ok {
				has := hasValue(def, maxDef)
				length := has * len(texts[value])
				field := out[at : at+1+stride]
				field[0] = def + byte(length)
				binary.LittleEndian.PutUint64(field[1:], low)
				binary.LittleEndian.PutUint64(field[9:], high)
				ends[i], value = at+1+length, value+has
				continue
			}
		}
		if def != maxDef {
			out[at], ends[i] = def, at+1
		} else {
			ends[i], value = putText(out, at, texts[value], maxDef), value+1
		}
	}
	v.valueAt = value
}

func putText(out []byte, at int, text string, maxDef byte) (end int) {
	at += binary.PutUvarint(out[at:], uint64(len(text))+uint64(maxDef))
	return at + copy(out[at:], text)
}

func (v *vector) scatterAny(l *leaf, out []byte, ends []int) {
	entry, value, maxDef, width := v.entryAt, v.valueAt, l.maxDef, l.width
	for i, at := range ends {
		for {
			switch {
			case maxDef > 0 && v.defs[entry] != maxDef:
				out[at] = v.defs[entry]
				at++
			case width == varying:
				at = putText(out, at, v.texts[value], maxDef)
				value++
			default:
				if maxDef > 0 {
					out[at] = maxDef
					at++
				}
				if width <= stride {
					move(out, at, v.fixed, value)
				} else {
					copy(out[at:], v.fixed[value:value+width])
				}
				at, value = at+width, value+width
			}
			if entry++; l.maxRep == 0 {
				break
			}
			var rep byte
			if entry < len(v.reps) {
				rep = v.reps[entry]
			}
			out[at] = rep
			if at++; rep == 0 {
				break
			}
		}
		ends[i] = at
	}
	v.entryAt, v.valueAt = entry, value
}
