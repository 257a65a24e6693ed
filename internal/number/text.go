package number

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// AppendScaled appends units divided by 10 to the power of scale, with that many digits after the point.
// It may overwrite the spare capacity of dst.
func AppendScaled(dst []byte, units int64, scale int) []byte {
	if units < 0 {
		dst = append(dst, '-')
	}
	size := magnitude(units)
	if size >= 1e7 || uint(scale) > 6 {
		return placePoint(strconv.AppendUint(dst, size, 10), len(dst), scale)
	}
	// A short number is made in one word, the last digit lowest, without a branch on its length.
	pairs := fourPairs(size)
	pairs = (pairs<<16 | pairs) & 0x0000FFFF0000FFFF
	pairs = (pairs<<8 | pairs) & 0x00FF00FF00FF00FF
	tens := pairs * 103 >> 10 & 0x000F000F000F000F
	digits := tens<<8 | (pairs - 10*tens)
	length := max((bits.Len64(digits)+7)/8, scale+1)
	if digits |= 0x3030303030303030; scale > 0 {
		point := uint(8*scale) & 63
		digits, length = (digits>>point<<8|'.')<<point|digits&(1<<point-1), length+1
	}
	return binary.BigEndian.AppendUint64(dst, digits<<(uint(64-8*length)&63))[:len(dst)+length]
}

func magnitude(v int64) uint64 {
	if v < 0 {
		return -uint64(v)
	}
	return uint64(v)
}

// placePoint divides the digits in dst[start:] by 10 to the power of scale.
func placePoint(dst []byte, start, scale int) []byte {
	if scale <= 0 {
		for ; scale < 0 && dst[start] != '0'; scale++ {
			dst = append(dst, '0')
		}
		return dst
	}
	if lacking := scale + 1 - (len(dst) - start); lacking > 0 {
		dst = append(dst, make([]byte, lacking)...)
		copy(dst[start+lacking:], dst[start:])
		for i := range lacking {
			dst[start+i] = '0'
		}
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

// AppendFloat appends the shortest decimal that reads back as f, or inf, -inf or NaN.
func AppendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}
