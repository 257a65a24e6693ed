package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	spec "github.com/parquet-go/parquet-go/format"
)

// toPlain appends the plain form of at most limit values that are in a delta or split encoding to dst[:0].
func toPlain(dst, src []byte, encoding spec.Encoding, t *valueType, limit int) (plain []byte, err error) {
	defer func() {
		if recover() != nil { // the library's decoders trust their input
			err = errDelta
		}
	}()
	dst = dst[:0]
	var data []byte
	var offsets []uint32
	switch {
	case len(src) == 0:
		return dst, nil
	case encoding == spec.ByteStreamSplit && t.width != varying:
		return new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(dst, src, t.width)
	case encoding == spec.DeltaBinaryPacked && (t.physical == spec.Int32 || t.physical == spec.Int64):
		if err := checkDeltas(src, 1, 64, limit); err != nil {
			return nil, err
		}
		// DuckDB encodes unsigned 32-bit columns in 64 bits. The low half is right for every writer.
		numbers, err := new(delta.BinaryPackedEncoding).DecodeInt64(unsafecast.Slice[int64](dst), src)
		if dst = unsafecast.Slice[byte](numbers); t.width == 4 {
			for i, number := range numbers {
				binary.LittleEndian.PutUint32(dst[4*i:], uint32(number))
			}
		}
		return dst[:t.width*len(numbers)], err
	case encoding == spec.DeltaLengthByteArray && t.width == varying:
		if err = checkDeltas(src, 1, 32, limit); err == nil {
			data, offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, src, nil)
		}
	case encoding == spec.DeltaByteArray && t.physical >= spec.ByteArray:
		if err = checkDeltas(src, 2, 32, limit); err == nil {
			data, offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(nil, src, nil)
		}
	default:
		err = fmt.Errorf("the encoding %s is not supported for %s", encoding, t.physical)
	}
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(offsets); i++ {
		value := data[offsets[i-1]:offsets[i]]
		if t.width != varying && len(value) != t.width {
			return nil, errDelta
		}
		dst = t.appendPlain(dst, unsafecast.String(value))
	}
	return dst, nil
}

func (t *valueType) appendPlain(dst []byte, value string) []byte {
	if t.width == varying {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(value)))
	}
	return append(dst, value...)
}

// plainAt returns the plain value at values[at:], which must be whole, and where it ends.
func (t *valueType) plainAt(values []byte, at int) (value []byte, end int) {
	size := t.width
	if size == varying {
		size = int(binary.LittleEndian.Uint32(values[at:]))
		at += 4
	}
	return values[at : at+size], at + size
}

var errDelta = errors.New("a page's encoded values are damaged")

// checkDeltas walks consecutive sequences of packed deltas, so that the library neither allocates for more
// than limit numbers nor hands its assembly code an impossible bit width.
func checkDeltas(src []byte, sequences, maxWidth, limit int) error {
	damaged := false
	next := func() uint64 {
		number, n := binary.Uvarint(src)
		damaged = damaged || n <= 0
		src = src[max(n, 0):]
		return number
	}
	for range sequences {
		blockSize, miniBlocks, count, _ := next(), next(), next(), next()
		if damaged || miniBlocks == 0 || miniBlocks > blockSize || blockSize > 1<<24 || count > uint64(limit) {
			return errDelta
		}
		each := int(blockSize / miniBlocks)
		for left := int(count) - 1; left > 0; {
			if next(); damaged || int(miniBlocks) > len(src) {
				return errDelta
			}
			widths := src[:miniBlocks]
			src = src[miniBlocks:]
			for _, width := range widths {
				if left <= 0 {
					break
				} else if int(width) > maxWidth || min(left, each)*int(width) > 8*len(src) {
					return errDelta
				}
				src = src[min(each*int(width)/8, len(src)):]
				left -= each
			}
		}
	}
	return nil
}
