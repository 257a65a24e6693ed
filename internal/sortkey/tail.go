package sortkey

import "encoding/binary"

// A key may carry a tail: bytes that order the records which share its head, but that play no part in
// choosing their range. Spellings and the second key of a sorted group are tails. The tail's length
// comes last, where it cannot affect the order, since head and tail are closed.

const longTail = 0xFF

// CloseTail ends a key whose last length bytes are its tail.
func CloseTail(key []byte, length int) []byte {
	if length < longTail {
		return append(key, byte(length))
	}
	return append(binary.BigEndian.AppendUint32(key, uint32(length)), longTail)
}

// CutTail splits a key that CloseTail ended.
func CutTail(key string) (head, tail string) {
	end := len(key) - 1
	length := int(key[end])
	if length == longTail {
		end -= 4
		length = int(binary.BigEndian.Uint32([]byte(key[end : end+4])))
	}
	return key[:end-length], key[end-length : end]
}

// Head returns key without its outermost tails.
func Head(key string, tails int) string {
	for range tails {
		key, _ = CutTail(key)
	}
	return key
}
