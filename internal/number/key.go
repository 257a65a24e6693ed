package number

import (
	"encoding/binary"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/view"
)

// A positive number is 0.DIGITS times 10 to an exponent. Its key is a lead byte for the exponent, and
// then the digits in pairs: twice the pair, plus 1 if another follows. An exponent outside the lead's
// range follows the lead as a key of its own. A negative number is the inverse of its magnitude's key.
// Manifests store these bytes, so they never change.
const (
	leadZero     = 0x80
	leadTiny     = 0x81
	leadHuge     = 0xFA
	leadInfinite = 0xFB
	leadNaN      = 0xFC

	minExponent  = -40
	maxExponent  = 79
	exponentBias = leadTiny + 1 - minExponent
)

// AppendScaledKey appends the key of units divided by 10 to the power of scale.
func AppendScaledKey(dst []byte, units int64, scale int) []byte {
	if units == 0 {
		return append(dst, leadZero)
	}
	size := magnitude(units)
	digits := bits.Len64(size) * 1233 >> 12 // the logarithm, or 1 less
	if size >= powers[digits] {
		digits++
	}
	exponent := digits - scale
	if digits > 14 || exponent < minExponent || exponent > maxExponent {
		var text [20]byte
		return appendKey(dst, units < 0, view.String(strconv.AppendUint(text[:0], size, 10)), "", "", -scale)
	}
	var pairs uint64 // 7 of them, the first in the second highest byte
	if digits <= 8 {
		pairs = fourPairs(size*powers[8-digits]) << 24
	} else {
		size *= powers[14-digits]
		pairs = fourPairs(size/1e6)<<24 | fourPairs(size%1e6)
	}
	unused := uint(bits.TrailingZeros64(pairs)) &^ 7
	word := uint64(exponent+exponentBias)<<56 | (pairs<<1|0x01010101010101)&^(1<<unused)
	return binary.BigEndian.AppendUint64(dst, word^uint64(units>>63))[:len(dst)+8-int(unused/8)]
}

// fourPairs spreads 8 decimal digits over 4 bytes.
func fourPairs(v uint64) uint64 {
	halves := v/10000<<32 | v%10000
	high := halves * 5243 >> 19 & 0x7F0000007F // each half divided by 100
	pairs := high<<8 | (halves - high*100)
	return pairs>>16&0xFFFF0000 | pairs&0xFFFF
}

// AppendKey appends bytes that compare as numbers do: -inf first, then by exact value, then inf and NaN.
// No key is a prefix of another, and the first byte lies in 0x03 to 0xFC, inverted or not.
func (n Number) AppendKey(dst []byte) []byte {
	switch {
	case n.Class == NaN:
		return append(dst, leadNaN)
	case n.Class == Infinite && n.Negative:
		return append(dst, ^byte(leadInfinite))
	case n.Class == Infinite:
		return append(dst, leadInfinite)
	}
	return appendKey(dst, n.Negative, n.Whole, n.Fraction, n.Exponent, 0)
}

// appendKey encodes whole.fraction times 10 to the power of exponent+shift.
func appendKey(dst []byte, negative bool, whole, fraction, exponent string, shift int) []byte {
	whole = strings.TrimLeft(whole, "0")
	shift += len(whole)
	if whole == "" {
		significant := strings.TrimLeft(fraction, "0")
		shift, fraction = shift-len(fraction)+len(significant), significant
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction == "" {
		if whole = strings.TrimRight(whole, "0"); whole == "" {
			return append(dst, leadZero)
		}
	}
	start := len(dst)
	dst = appendExponent(dst, exponent, shift)
	second := false
	for _, digits := range [...]string{whole, fraction} {
		for i := range len(digits) {
			if digit := digits[i] - '0'; second {
				dst[len(dst)-1] += 2 * digit
			} else {
				dst = append(dst, 20*digit+1)
			}
			second = !second
		}
	}
	dst[len(dst)-1]--
	if negative {
		sortkey.Invert(dst[start:])
	}
	return dst
}

func appendExponent(dst []byte, text string, shift int) []byte {
	negative, digits := cutSign(text)
	if digits = strings.TrimLeft(digits, "0"); len(digits) > shortDigits {
		sum, _ := new(big.Int).SetString(digits, 10)
		lead := byte(leadHuge)
		if negative {
			lead, shift = leadTiny, -shift
		}
		return appendKey(append(dst, lead), negative, sum.Add(sum, big.NewInt(int64(shift))).String(), "", "", 0)
	}
	written, _ := ParseShort(digits)
	if negative {
		written.Units = -written.Units
	}
	switch exponent := written.Units + int64(shift); {
	case exponent < minExponent:
		return AppendScaledKey(append(dst, leadTiny), exponent, 0)
	case exponent > maxExponent:
		return AppendScaledKey(append(dst, leadHuge), exponent, 0)
	default:
		return append(dst, byte(exponent+exponentBias))
	}
}
