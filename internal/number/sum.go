package number

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
)

// MaxSumDigits is how far from the point the digits of a number may reach if it is to be added.
const MaxSumDigits = 5000

// ErrTooWide is the error for a number whose digits reach beyond MaxSumDigits.
var ErrTooWide = fmt.Errorf("it has more than %d digits before or after the point", MaxSumDigits)

// A Sum adds decimal numbers exactly, in any order with the same result. Its zero value is the sum of
// none, and a copy is independent. It allocates only when it outgrows a Fixed.
type Sum struct {
	fixed   Fixed
	special uint8
	count   int64
	wide    string // what outgrew fixed, as decimal text
}

// The bits of Sum.special. NaN sets both.
const (
	sawInfinity = 1 << iota
	sawMinusInfinity
)

// Count returns how many numbers were added.
func (s *Sum) Count() int64 { return s.count }

// AddScaled adds units divided by 10 to the power of scale, which lies within MaxSumDigits of 0.
func (s *Sum) AddScaled(units int64, scale int32) {
	s.count++
	if !s.fixed.Add(units, scale) {
		s.spill(big.NewInt(units), int(scale))
	}
}

// AddTotal is AddScaled for what is itself the sum of some numbers.
func (s *Sum) AddTotal(units int64, scale int32, count int64) {
	s.AddScaled(units, scale)
	s.count += count - 1
}

// Add adds a number. Its only error is ErrTooWide.
func (s *Sum) Add(n Number) error {
	switch {
	case n.Class == NaN:
		s.special = sawInfinity | sawMinusInfinity
	case n.Class == Infinite && n.Negative:
		s.special |= sawMinusInfinity
	case n.Class == Infinite:
		s.special |= sawInfinity
	default:
		if units, scale, ok := n.short(); ok {
			s.AddScaled(units, scale)
			return nil
		}
		units, scale, err := n.exact()
		if err != nil {
			return err
		}
		s.spill(units, scale)
	}
	s.count++
	return nil
}

// Merge adds all that another sum holds.
func (s *Sum) Merge(other *Sum) {
	s.count += other.count
	s.special |= other.special
	if other.wide != "" || !s.fixed.Merge(other.fixed) {
		s.spill(other.total())
	}
}

// spill moves the total and one more term to wide, which leaves fixed free for the terms to come.
func (s *Sum) spill(units *big.Int, scale int) {
	total, totalScale := s.total()
	total, totalScale = addBig(total, totalScale, units, scale)
	s.fixed, s.wide = Fixed{}, string(appendBig(nil, total, totalScale))
}

func (s *Sum) total() (units *big.Int, scale int) {
	if s.wide == "" {
		return s.fixed.units(), int(s.fixed.scale)
	}
	wide, _ := Parse(s.wide)
	return addBig(s.fixed.units(), int(s.fixed.scale), wide.units(), len(wide.Fraction))
}

// Short returns the sum as units and a scale, if it is finite and was always small.
func (s *Sum) Short() (units int64, scale int32, ok bool) {
	units, scale, ok = s.fixed.Short()
	return units, scale, ok && s.wide == "" && s.special == 0
}

// AppendSum appends the sum with as many digits after the point as the longest term had, or inf, -inf or NaN.
func (s *Sum) AppendSum(dst []byte) []byte {
	if s.special != 0 {
		return AppendFloat(dst, s.Mean())
	}
	if units, scale, ok := s.Short(); ok {
		return AppendScaled(dst, units, int(scale))
	}
	units, scale := s.total()
	return appendBig(dst, units, scale)
}

// Mean returns the float nearest to the exact mean, or NaN if nothing was added.
func (s *Sum) Mean() float64 {
	switch {
	case s.special == sawInfinity:
		return math.Inf(1)
	case s.special == sawMinusInfinity:
		return math.Inf(-1)
	case s.special != 0 || s.count == 0:
		return math.NaN()
	}
	if units, scale, ok := s.Short(); ok && magnitude(units) <= exactInFloat && scale <= shortDigits &&
		uint64(s.count) <= exactInFloat/powers[scale] {
		return float64(units) / float64(uint64(s.count)*powers[scale])
	}
	units, scale := s.total()
	mean, _ := new(big.Rat).SetFrac(units, shiftBig(big.NewInt(s.count), scale)).Float64()
	return mean
}

// AppendState appends the sum in a form that CutState reads.
func (s *Sum) AppendState(dst []byte) []byte {
	low := int64(s.fixed.low)
	for _, v := range [...]int64{low, s.fixed.high - low>>63, int64(s.fixed.scale), int64(s.special), s.count, int64(len(s.wide))} {
		dst = binary.AppendVarint(dst, v)
	}
	return append(dst, s.wide...)
}

// CutState sets s to the sum at the start of state, and returns what follows it.
func (s *Sum) CutState(state []byte) (rest []byte, err error) {
	var v [6]int64
	for i := range v {
		var size int
		if v[i], size = binary.Varint(state); size <= 0 {
			return nil, errDamaged
		}
		state = state[size:]
	}
	if uint64(v[5]) > uint64(len(state)) || uint64(v[2]) > MaxSumDigits {
		return nil, errDamaged
	}
	*s = Sum{Fixed{uint64(v[0]), v[1] + v[0]>>63, int32(v[2])}, uint8(v[3]), v[4], string(state[:v[5]])}
	return state[v[5]:], nil
}

var errDamaged = errors.New("the state of a sum is damaged")

// scale returns the digits after the point once the exponent is applied, which may be negative.
func (n Number) scale() (scale int, ok bool) {
	var exponent int64
	if n.Exponent != "" {
		negative, digits := cutSign(n.Exponent)
		var err error
		if exponent, err = strconv.ParseInt(digits, 10, 30); err != nil {
			return 0, false
		}
		if negative {
			exponent = -exponent
		}
	}
	scale = len(n.Fraction) - int(exponent)
	return scale, scale <= MaxSumDigits && len(n.Whole)+int(exponent) <= MaxSumDigits
}

func (n Number) short() (units int64, scale int32, ok bool) {
	for _, digits := range [...]string{n.Whole, n.Fraction} {
		for i := range len(digits) {
			if units >= math.MaxInt64/10 {
				return 0, 0, false
			}
			units = units*10 + int64(digits[i]-'0')
		}
	}
	if n.Negative {
		units = -units
	}
	wideScale, ok := n.scale()
	return units, int32(wideScale), ok
}

// exact returns a finite number as units and a scale that is not negative.
func (n Number) exact() (units *big.Int, scale int, err error) {
	scale, ok := n.scale()
	if !ok {
		return nil, 0, ErrTooWide
	}
	return shiftBig(n.units(), -scale), max(scale, 0), nil
}

func (n Number) units() *big.Int {
	units, _ := new(big.Int).SetString("0"+n.Whole+n.Fraction, 10)
	if n.Negative {
		units.Neg(units)
	}
	return units
}

// shiftBig multiplies v by 10 to the power of digits, if that is positive.
func shiftBig(v *big.Int, digits int) *big.Int {
	if digits <= 0 {
		return v
	}
	return v.Mul(v, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil))
}

// addBig spoils a and b.
func addBig(a *big.Int, aScale int, b *big.Int, bScale int) (sum *big.Int, scale int) {
	return a.Add(shiftBig(a, bScale-aScale), shiftBig(b, aScale-bScale)), max(aScale, bScale)
}

func appendBig(dst []byte, units *big.Int, scale int) []byte {
	start := len(dst)
	if units.Sign() < 0 {
		start++
	}
	return placePoint(units.Append(dst, 10), start, scale)
}
