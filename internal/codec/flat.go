package codec

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/cleave/cleave/internal/view"
)

// Most records are flat: numbers and strings alone. Their size is known before they are written, and
// nothing in them nests or can fail to encode, so a batch of them is one tight loop.

// appendFlat encodes the n records at first. Unless out is nil, it gets a view of each.
func (p *program) appendFlat(dst []byte, first unsafe.Pointer, n int, out []string) []byte {
	at, total := len(dst), p.flatSize(first, n)
	dst = slices.Grow(dst, total)[:at+total]
	for i := range n {
		v, from := unsafe.Add(first, i*p.size), at
		for _, s := range p.spans {
			move(unsafe.Pointer(&dst[at]), unsafe.Add(v, s.offset), s.size) // flatSize made room
			at += s.size
		}
		for j := range p.ops {
			o := &p.ops[j]
			s := *(*string)(unsafe.Add(v, o.offset))
			if !o.last {
				at += binary.PutUvarint(dst[at:], uint64(len(s)))
			}
			at += copy(dst[at:], s)
		}
		if out != nil {
			out[i] = view.String(dst[from:at])
		}
	}
	return dst
}

func (p *program) flatSize(first unsafe.Pointer, n int) int {
	total := n * p.fixed
	for j := range p.ops {
		offset, counted, stride := p.ops[j].offset, !p.ops[j].last, p.size
		for i := range n {
			length := len(*(*string)(unsafe.Add(first, i*stride+offset)))
			total += length
			if counted {
				total += (bits.Len(uint(length)|1) + 6) / 7
			}
		}
	}
	return total
}

// decodeFlat decodes src into the records at first. It works a field at a time, which takes the choice of
// operation out of the inner loops.
func (p *program) decodeFlat(src []string, first unsafe.Pointer, mem *Arena) error {
	fixed, stride := p.fixed, p.size
	for _, s := range src {
		if len(s) != fixed && (len(s) < fixed || len(p.ops) == 0) {
			return ErrCorrupt
		}
	}
	at := 0
	for _, f := range p.spans {
		for i, s := range src {
			move(unsafe.Add(first, i*stride+f.offset), unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), at), f.size)
		}
		at += f.size
	}
	for i := 0; len(p.bools) > 0 && i < len(src); i++ {
		if !p.validBools(unsafe.Add(first, i*stride)) {
			return ErrCorrupt
		}
	}
	if len(p.ops) == 0 {
		return nil
	}
	counted, lastOffset := p.ops[:len(p.ops)-1], p.ops[len(p.ops)-1].offset
	for i, s := range src {
		v, rest := unsafe.Add(first, i*stride), s[fixed:]
		if mem != nil {
			rest = mem.Clone(rest) // one copy for all of the record's strings
		}
		for j := range counted {
			length, width := binary.Uvarint(view.Bytes(rest))
			if width <= 0 || length > uint64(len(rest)-width) {
				return ErrCorrupt
			}
			end := width + int(length)
			*(*string)(unsafe.Add(v, counted[j].offset)), rest = rest[width:end], rest[end:]
		}
		*(*string)(unsafe.Add(v, lastOffset)) = rest
	}
	return nil
}

func (p *program) validBools(v unsafe.Pointer) bool {
	for _, s := range p.bools {
		for _, b := range bytesAt(unsafe.Add(v, s.offset), s.size) {
			if b > 1 {
				return false
			}
		}
	}
	return true
}

// move copies n bytes that hold no pointers, sparing a call for the commonest sizes.
func move(dst, src unsafe.Pointer, n int) {
	if uint(n-8) <= 8 {
		*(*[8]byte)(dst) = *(*[8]byte)(src)
		*(*[8]byte)(unsafe.Add(dst, n-8)) = *(*[8]byte)(unsafe.Add(src, n-8))
		return
	}
	copy(unsafe.Slice((*byte)(dst), n), unsafe.Slice((*byte)(src), n))
}
