package number

import (
	"math/big"
	"math/bits"
)

// A Fixed is an exact decimal sum in 128 bits. It holds no pointer, and its zero value is 0.
// A method that returns false has changed nothing: the result does not fit. Sum goes on from there.
type Fixed struct {
	low   uint64
	high  int64
	scale int32 // the most digits after the point that were seen
}

// Add adds units divided by 10 to the power of scale.
func (f *Fixed) Add(units int64, scale int32) bool {
	return f.Merge(Fixed{uint64(units), units >> 63, scale})
}

// Merge adds another sum.
func (f *Fixed) Merge(other Fixed) bool {
	sum := *f
	if sum.low == 0 && sum.high == 0 {
		sum.scale = max(sum.scale, other.scale)
	}
	if sum.scale < other.scale && !sum.rescale(other.scale) || other.scale < sum.scale && !other.rescale(sum.scale) {
		return false
	}
	low, carry := bits.Add64(sum.low, other.low, 0)
	high := sum.high + other.high + int64(carry)
	if (high^sum.high)&(high^other.high) < 0 {
		return false
	}
	*f = Fixed{low, high, sum.scale}
	return true
}

// rescale raises the scale. If it fails, f is spoiled.
func (f *Fixed) rescale(scale int32) bool {
	for f.scale < scale {
		step := min(int64(scale)-int64(f.scale), shortDigits)
		factor := powers[step]
		carry, low := bits.Mul64(f.low, factor)
		top, high := bits.Mul64(uint64(f.high), factor)
		high, carry = bits.Add64(high, carry, 0)
		top += carry - factor&uint64(f.high>>63) // the product was of f.high without its sign
		if int64(top) != int64(high)>>63 {
			return false
		}
		*f = Fixed{low, int64(high), f.scale + int32(step)}
	}
	return true
}

func (f Fixed) units() *big.Int {
	units := big.NewInt(f.high)
	return units.Lsh(units, 64).Add(units, new(big.Int).SetUint64(f.low))
}

// Short returns the sum as units and a scale, if the units fit 64 bits.
func (f Fixed) Short() (units int64, scale int32, ok bool) {
	return int64(f.low), f.scale, f.high == int64(f.low)>>63
}
