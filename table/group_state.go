package table

import "encoding/binary"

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
