package csv

import (
	"encoding/binary"
	"math/bits"

	"github.com/cleave/cleave/internal/view"
)

// Fields are too short for a search to pay its way in each, so these functions turn a stretch of a row
// into a mask with one bit for each byte, and work on that.

const (
	stretch   = 32
	everyByte = 0x0101010101010101
	lowBits   = 0x7F * everyByte
)

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// nonzero sets bit i if byte i of x is not zero.
func nonzero(x uint64) uint64 {
	return ((x&lowBits + lowBits) | x) &^ lowBits * 0x0002040810204081 >> 56
}

// maskAt marks where c, which is not NUL, is in the stretch of row that starts at i.
func maskAt(row string, i int, c byte) (mask uint32) {
	pattern := uint64(c) * everyByte
	if len(row) < stretch {
		for j := 0; j < len(row); j += 8 {
			mask |= uint32(nonzero(view.Load(row[j:])^pattern)^0xFF) << (j & 31)
		}
		return mask
	}
	from := min(i, len(row)-stretch)
	s := (*[stretch]byte)(view.Bytes(row)[from:])
	others := nonzero(word(s[:])^pattern) | nonzero(word(s[8:])^pattern)<<8 | nonzero(word(s[16:])^pattern)<<16 | nonzero(word(s[24:])^pattern)<<24
	return ^uint32(others) >> ((i - from) & 31)
}

// maybeSpecial reports whether a value has the delimiter, a quote or a control character up to a line break.
func (d dialect) maybeSpecial(value string) bool {
	pattern := uint64(d.delimiter) * everyByte
	// Subtracting borrows from the top bit of a byte only if some byte is less.
	special := func(w uint64) uint64 {
		return ((w ^ pattern) - everyByte | ((w ^ '"'*everyByte) - everyByte) | (w - ('\r'+1)*everyByte)) &^ w &^ lowBits
	}
	if len(value) < 8 {
		return special(view.Load(value)|'a'*everyByte<<(8*len(value)&63)) != 0
	}
	found := special(word(view.Bytes(value)[len(value)-8:]))
	for ; len(value) > 8; value = value[8:] {
		found |= special(word(view.Bytes(value)))
	}
	return found != 0
}

// splitPlain finds field ends with no regard for quotes, and returns how many: at least one.
func splitPlain(row string, delimiter byte, ends []int) int {
	found := 0
	for i := 0; i < len(row); i += stretch {
		for mask := maskAt(row, i, delimiter); mask != 0; mask &= mask - 1 {
			ends[found] = i + bits.TrailingZeros32(mask)
			if found++; found == len(ends) {
				return found
			}
		}
	}
	ends[found] = len(row)
	return found + 1
}

// pairing reads a row on the assumption that its quotes pair up, each pair around a field or next to another.
type pairing struct {
	inside   uint32 // all ones if the stretch starts inside quotes
	amid     uint32 // 1 if it starts where no quote can open
	closed   uint32 // 1 if it starts after a closing quote
	mistakes uint32 // not 0 if a quote broke the assumption
}

// step returns the delimiters of a stretch that are outside quotes.
func (p *pairing) step(row string, i int, delimiter byte) uint32 {
	quotes, delimiters := maskAt(row, i, '"'), maskAt(row, i, delimiter)
	inside := quotes ^ quotes<<1
	inside ^= inside << 2
	inside ^= inside << 4
	inside ^= inside << 8
	inside ^= inside<<16 ^ p.inside
	text, closers := ^(quotes | delimiters), quotes&^inside
	if rest := len(row) - i; rest < stretch {
		text &= 1<<rest - 1
	}
	p.mistakes |= quotes&inside&(text<<1|p.amid) | text&(closers<<1|p.closed)
	p.inside, p.amid, p.closed = uint32(int32(inside)>>31), text>>31, closers>>31
	return delimiters &^ inside
}

// countPaired counts the fields of a line, if its quotes pair up.
func countPaired(line string, delimiter byte) (fields int, ok bool) {
	var p pairing
	for i := 0; i < len(line); i += stretch {
		fields += bits.OnesCount32(p.step(line, i, delimiter))
	}
	return fields + 1, p.mistakes|p.inside == 0
}

// splitPaired finds all of the field ends, if the row has as many and its quotes pair up.
func splitPaired(row string, delimiter byte, ends []int) bool {
	var p pairing
	found := 0
	for i := 0; i < len(row); i += stretch {
		for mask := p.step(row, i, delimiter); mask != 0; mask &= mask - 1 {
			ends[found] = i + bits.TrailingZeros32(mask)
			if found++; found == len(ends) {
				return p.mistakes == 0
			}
		}
	}
	ends[found] = len(row)
	return found+1 == len(ends) && p.mistakes == 0
}
