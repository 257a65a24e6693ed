package exactsum

import (
	"math"
	"math/bits"
)

// Every finite float64 is a whole multiple of 2^-1074. Written in base 2^64, that whole number has at most
// two digits that are not zero. A Float sums the digits of each place apart, with no carry between places,
// and keeps the three places from the highest that any term has reached. A kept place has received every
// term's digit, whatever their order, and a dropped one has left no trace in it.

const (
	places       = 3
	fractionBits = 52
	maxExponent  = 0x7FF
	unitExponent = -1074
)

// The terms that are not finite.
const (
	sawPlusInf = 1 << iota
	sawMinusInf
	sawNaN = sawPlusInf | sawMinusInf // as their sum is
)

// A Float is a sum of floats in 56 bytes, with the same bits for any order of Add and any tree of Merge.
//
// Each term is kept down to at least 128 bits below the top bit of the largest. So the sum is the exact
// one, rounded once, when the terms that are not zero are within a factor of 2^76 of one another.
type Float struct {
	digits [places]Int // digits[i] is the sum of place top-i
	top    int32
	saw    uint32
}

// Add adds v.
func (s *Float) Add(v float64) {
	raw := math.Float64bits(v)
	exponent := raw >> fractionBits & maxExponent
	mantissa := raw<<(63-fractionBits) | 1<<63
	if exponent-1 >= maxExponent-1 {
		if exponent != 0 {
			s.addNonFinite(v)
			return
		}
		exponent, mantissa = 1, mantissa&^(1<<63) // zero or subnormal
	}
	topBit := exponent - 1 + fractionBits
	place, shift := int32(topBit/64), topBit%64
	if place > s.top {
		s.raise(place)
	}
	// For a negative term, inverting the bits and carrying one in subtracts the digit.
	i, sign := uint32(s.top-place), signOf(raw)
	if i < places {
		s.digits[i].add(mantissa>>(63-shift)^sign, sign, sign&1)
	}
	if i < places-1 {
		s.digits[i+1].add(mantissa<<shift<<1^sign, sign, sign&1)
	}
}

func (s *Float) addNonFinite(v float64) {
	switch {
	case v > 0:
		s.saw |= sawPlusInf
	case v < 0:
		s.saw |= sawMinusInf
	default:
		s.saw |= sawNaN
	}
}

func (s *Float) raise(top int32) {
	for range min(top-s.top, places) {
		s.digits[2], s.digits[1], s.digits[0] = s.digits[1], s.digits[0], Int{}
	}
	s.top = top
}

// Merge adds the terms of other.
func (s *Float) Merge(other *Float) {
	if other.top > s.top {
		s.raise(other.top)
	}
	below := s.top - other.top
	for i := below; i < places; i++ {
		s.digits[i].Merge(&other.digits[i-below])
	}
	s.saw |= other.saw
}

// Value returns the sum, rounded to the nearest float and to even on a tie. It is infinite if it is too
// large, or a term was infinite; and NaN if a term was, or both infinities were added. A zero is positive.
func (s *Float) Value() float64 {
	switch s.saw {
	case sawPlusInf:
		return math.Inf(1)
	case sawMinusInf:
		return math.Inf(-1)
	case sawNaN:
		return math.NaN()
	}
	// Carry between the places, to get one number of four words.
	low, middle, high := s.digits[2], s.digits[1], s.digits[0]
	middle.Add(int64(low.hi))
	high.Add(int64(middle.hi))
	sign := signOf(high.hi)
	w0, carry := bits.Add64(low.lo^sign, 0, sign&1)
	w1, carry := bits.Add64(middle.lo^sign, 0, carry)
	w2, carry := bits.Add64(high.lo^sign, 0, carry)
	w3 := (high.hi ^ sign) + carry
	if w0|w1|w2|w3 == 0 {
		return 0
	}
	exponent := 64*int(s.top+1) + unitExponent // of w3's lowest bit
	for w3 == 0 {
		w3, w2, w1, w0 = w2, w1, w0, 0
		exponent -= 64
	}
	shift := bits.LeadingZeros64(w3)
	lead := w3<<shift | w2>>(64-shift)
	// The conversion does the rounding. One low bit tells it that more was cut off.
	kept := lead >> 1
	if lead&1|w2<<shift|w1|w0 != 0 {
		kept |= 1
	}
	// Scaling rounds no further: a subnormal sum is a multiple of the unit, and so exact.
	return math.Ldexp(float64(int64((kept^sign)-sign)), exponent-shift+1)
}
