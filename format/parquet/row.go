package parquet

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cleave/cleave/internal/view"
)

// A row's Data is one field for each leaf, in the schema's order:
//
//	field = entry                                   if the leaf is not repeated
//	      | entry {repetition-level entry} 0        if it is
//	entry = head [value]
//
// The head is a uvarint. Below the leaf's greatest definition level it is the level of a null, and no value
// follows. Otherwise it is that level plus, for a byte array, the value's length. A leaf of fixed width that
// cannot be null has no head. A value is in Parquet's plain form, except that a boolean takes a byte.
// Equal rows therefore have equal bytes.

// stride is the bytes that the kernels move at once, whatever a short value's length.
// Their buffers have that much room after the data.
const stride = 16

var errForeignRow = errors.New("a row does not have the Parquet schema that it is used with")

func (l *leaf) hasHead() bool { return l.maxDef > 0 || l.width == varying }

// entry returns the entry at data[at:] and where it ends, which is past len(data) if the row is cut short.
func (l *leaf) entry(data string, at int) (def byte, value string, end int) {
	size := l.width
	if l.hasHead() {
		if at >= len(data) {
			return 0, "", len(data) + 1
		}
		head, n := uint64(data[at]), 1
		if head >= 0x80 {
			if head, n = binary.Uvarint(view.Bytes(data[at:])); n <= 0 || head > uint64(len(data))+maxDepth {
				return 0, "", len(data) + 1
			}
		}
		if at += n; head < uint64(l.maxDef) {
			return byte(head), "", at
		}
		if size == varying {
			size = int(head) - int(l.maxDef)
		}
	}
	if end = at + size; end > len(data) {
		return 0, "", end
	}
	return l.maxDef, data[at:end], end
}

// skip returns the end of the field at data[at:], as entry does.
func (l *leaf) skip(data string, at int) int {
	for {
		if _, _, at = l.entry(data, at); l.maxRep == 0 {
			return at
		}
		if at++; at > len(data) || data[at-1] == 0 {
			return at
		}
	}
}

func (l *leaf) appendEntry(dst []byte, def byte, value string) []byte {
	if l.width == varying {
		dst = binary.AppendUvarint(dst, uint64(def)+uint64(len(value)))
	} else if l.maxDef > 0 {
		dst = append(dst, def)
	}
	return append(dst, value...)
}

func uvarintSize(n int) int {
	size := 1
	for ; n >= 0x80; n >>= 7 {
		size++
	}
	return size
}

// extend lengthens s by n elements, which it returns too, and leaves room for a stride after them.
func extend[T any](s []T, n int) (whole, added []T) {
	whole = slices.Grow(s, n+stride)[:len(s)+n]
	return whole, whole[len(s):]
}

// move copies a stride. Both slices must have the capacity, but need not have the length.
func move(dst []byte, to int, src []byte, from int) {
	*(*[stride]byte)(dst[to : to+stride]) = *(*[stride]byte)(src[from : from+stride])
}
