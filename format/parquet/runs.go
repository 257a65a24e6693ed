package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/bitpack"
)

var errShortPage = errors.New("a page holds fewer values than its header says")

// runs decodes Parquet's mix of repeated and bit-packed numbers a little at a time. The library decodes
// only whole pages, and a few bytes can stand for two thousand million values.
type runs struct {
	data   []byte // with bitpack's padding in its capacity
	width  int
	repeat int // how often value is still to come
	value  uint32
	packed int // how many numbers at the start of data are bit-packed
	at, to int // the part of buffer that is still to come
	buffer [256]uint32
}

func (r *runs) reset(data []byte, width int) {
	r.data, r.width, r.repeat, r.packed, r.at, r.to = data, width, 0, 0, 0, 0
}

func readRuns[T uint8 | uint32](r *runs, dst []T) error {
	for len(dst) > 0 {
		n := 0
		switch {
		case r.at < r.to:
			n = min(len(dst), r.to-r.at)
			for i, number := range r.buffer[r.at : r.at+n] {
				dst[i] = T(number)
			}
			r.at += n
		case r.repeat > 0:
			n = min(len(dst), r.repeat)
			fill(dst[:n], T(r.value))
			r.repeat -= n
		case r.packed > 0:
			r.at, r.to = 0, min(r.packed, len(r.buffer))
			bitpack.Unpack(r.buffer[:r.to], r.data, uint(r.width))
			r.data = r.data[(r.to*r.width+7)/8:]
			r.packed -= r.to
		default:
			if err := r.nextRun(); err != nil {
				return err
			}
		}
		dst = dst[n:]
	}
	return nil
}

func (r *runs) nextRun() error {
	header, n := binary.Uvarint(r.data)
	if n <= 0 || header >= 1<<33 {
		return errShortPage
	}
	r.data, r.value = r.data[n:], 0
	count, size := int(header>>1), (r.width+7)/8
	switch {
	case header&1 == 1 && r.width == 0:
		r.repeat = 8 * count
	case header&1 == 1:
		r.packed = min(8*count, 8*len(r.data)/r.width) // some writers leave out the last run's padding
	case size > len(r.data):
		return errShortPage
	default:
		for i, b := range r.data[:size] {
			r.value |= uint32(b) << (8 * i)
		}
		r.value &= 1<<r.width - 1
		r.data, r.repeat = r.data[size:], count
	}
	return nil
}

func fill[T any](dst []T, value T) {
	const direct = 16
	for i := range min(len(dst), direct) {
		dst[i] = value
	}
	for done := direct; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}
