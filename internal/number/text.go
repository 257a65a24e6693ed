package number

import (
	"math"
	"slices"
	"strconv"
)

// AppendScaled appends units divided by 10 to the power of scale, with that many digits after the point.
func AppendScaled(dst []byte, units int64, scale int) []byte {
	if units < 0 {
		dst = append(dst, '-')
	}
	return placePoint(strconv.AppendUint(dst, magnitude(units), 10), len(dst), scale)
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
