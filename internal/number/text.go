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
	switch {
	case scale == 0 && size >= 1e8 && size < 1e16:
		return binary.BigEndian.AppendUint64(AppendScaled(dst, int64(size/1e8), 0), eightDigits(size%1e8)|zeroDigits)
	case uint(scale) > 6 || size >= 1e8 || size >= 1e7 && scale > 0:
		return placePoint(strconv.AppendUint(dst, size, 10), len(dst), scale)
	}
	// A short number is made in one word, without a branch on its length.
	digits := eightDigits(size)
	length := max((bits.Len64(digits)+7)/8, scale+1)
	if digits |= zeroDigits; scale > 0 {
		point := uint(8*scale) & 63
		digits, length = (digits>>point<<8|'.')<<point|digits&(1<<point-1), length+1
	}
	return binary.BigEndian.AppendUint64(dst, digits<<(uint(64-8*length)&63))[:len(dst)+length]
}

const zeroDigits = '0' * 0x0101010101010101

// eightDigits spreads a number over the bytes of a word, the last digit lowest.
func eightDigits(v uint64) uint64 {
	halves := v/10000<<32 | v%10000
	hundreds := halves * 5243 >> 19 & 0x7F0000007F
	pairs := hundreds<<16 | (halves - 100*hundreds)
	tens := pairs * 103 >> 10 & 0x000F000F000F000F
	return tens<<8 | (pairs - 10*tens)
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
	// No two decimals of 15 digits are the same float, so one that reads back as f is its shortest.
	if units := int64(math.Abs(f)*1e6 + 0.5); uint64(units-1) < 1e15-1 && float64(units)/1e6 == math.Abs(f) {
		if f < 0 {
			dst = append(dst, '-')
		}
		dst = AppendScaled(dst, units/1e6, 0)
		fraction := eightDigits(uint64(units%1e6)) << 8
		length := 8 - bits.TrailingZeros64(fraction)/8 // with the point, and none for a whole number
		return binary.BigEndian.AppendUint64(dst, fraction|zeroDigits>>8|'.'<<56)[:len(dst)+length]
	}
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
