package exec

import (
	"encoding/binary"

	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
)

// A stored record is a key and a value, each after its length, which is one byte, or 0xFF and four more:
//
//	key:    [prefix] order bytes [spelling tail] [second key's tail]
//	value:  [tag] [weight] payload
//
// Everything that routes, sorts or groups compares the key's bytes and nothing else. A partition that is
// chosen by a hash, a function or given bounds is a prefix of four bytes, so it sorts like any other key.

// A Layout says which of the optional parts the records of some Data have.
type Layout struct {
	Prefixed bool
	Spelled  bool
	Within   bool
	Tagged   bool
	Weighted bool
	// KeyIsPayload says that the record is a string whose key is itself, which is stored once.
	KeyIsPayload bool
	Descending   bool // that key is
}

const prefixSize = 4

func (l Layout) tails() int {
	tails := 0
	if l.Spelled {
		tails++
	}
	if l.Within {
		tails++
	}
	return tails
}

// head returns the part of a key that is never cut between partitions.
func (l Layout) head(key string) string { return sortkey.Head(key, l.tails()) }

// group returns the part of a key that the records of a group share.
func (l Layout) group(key string) string {
	if l.Within {
		key, _ = sortkey.CutTail(key)
	}
	return key
}

func (l Layout) unprefixed(key string) string {
	if l.Prefixed {
		return key[prefixSize:]
	}
	return key
}

// records are a batch in columns. A column that the layout lacks is nil.
type records struct {
	count    int
	prefixes []uint32
	keys     []string
	tag      byte
	weights  []int64
	values   []string
}

func (r *records) appendTo(dst []byte, i int) []byte {
	var key, value string
	if r.keys != nil {
		key = r.keys[i]
	}
	if r.values != nil {
		value = r.values[i]
	}
	if r.prefixes == nil {
		dst = appendLength(dst, len(key))
	} else {
		dst = binary.BigEndian.AppendUint32(appendLength(dst, prefixSize+len(key)), r.prefixes[i])
	}
	dst = append(dst, key...)
	if r.tag == 0 && r.weights == nil {
		return append(appendLength(dst, len(value)), value...)
	}
	front := make([]byte, 0, 1+binary.MaxVarintLen64)
	if r.tag != 0 {
		front = append(front, r.tag)
	}
	if r.weights != nil {
		front = binary.AppendUvarint(front, uint64(r.weights[i]))
	}
	return append(append(appendLength(dst, len(front)+len(value)), front...), value...)
}

// recordOverhead is the most that a record takes beside its key and payload.
const recordOverhead = 2*longLengthSize + prefixSize + 1 + binary.MaxVarintLen64

func (r *records) size(i int) (bytes int) {
	if r.keys != nil {
		bytes = len(r.keys[i])
	}
	if r.values != nil {
		bytes += len(r.values[i])
	}
	return bytes
}

// storedSize returns the bytes that appendTo appends.
func (r *records) storedSize(i int) int {
	var key, value int
	if r.keys != nil {
		key = len(r.keys[i])
	}
	if value = r.size(i) - key; r.tag != 0 {
		value++
	}
	if r.prefixes != nil {
		key += prefixSize
	}
	var scratch [binary.MaxVarintLen64]byte
	if r.weights != nil {
		value += binary.PutUvarint(scratch[:], uint64(r.weights[i]))
	}
	return len(appendLength(appendLength(scratch[:0], key), value)) + key + value
}

const (
	longLength     = 0xFF
	longLengthSize = 5
)

func appendLength(dst []byte, length int) []byte {
	if length < longLength {
		return append(dst, byte(length))
	}
	return binary.LittleEndian.AppendUint32(append(dst, longLength), uint32(length))
}

// cutField returns where the bytes after a length begin and end. The length itself must be whole.
func cutField(b []byte, at int) (start, end int) {
	if length := int(b[at]); length < longLength {
		return at + 1, at + 1 + length
	}
	start = at + longLengthSize
	return start, start + int(binary.LittleEndian.Uint32(b[at+1:]))
}

// hasLength reports whether the length at an offset is whole.
func hasLength(b []byte, at int) bool {
	return at+longLengthSize <= len(b) || at < len(b) && b[at] < longLength
}

// An unpacker takes stored values apart.
type unpacker struct {
	tags    []byte
	weights []int64
	scratch []byte
}

// unpack turns values into payloads, in place, and keeps their tags and weights.
func (u *unpacker) unpack(layout Layout, keys, values []string) {
	if layout.Tagged {
		u.tags = u.tags[:0]
		for i, value := range values {
			u.tags, values[i] = append(u.tags, value[0]), value[1:]
		}
	}
	if layout.Weighted {
		u.weights = u.weights[:0]
		for i, value := range values {
			weight, size := binary.Uvarint(view.Bytes(value))
			u.weights, values[i] = append(u.weights, int64(weight)), value[size:]
		}
	}
	if !layout.KeyIsPayload {
		return
	}
	u.scratch = u.scratch[:0]
	for i, key := range keys {
		values[i] = layout.unprefixed(key)
		if layout.Descending {
			u.scratch, values[i] = sortkey.CutDescending(u.scratch, values[i])
		}
	}
}
