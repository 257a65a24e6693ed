// Package number reads, orders and adds decimal numbers exactly, at any length.
package number

import (
	"math"
	"math/bits"
	"strings"

	"github.com/cleave/cleave/internal/view"
)

// shortDigits is the most digits that always fit an int64.
const shortDigits = 18

// exactInFloat is the greatest whole number up to which all are floats.
const exactInFloat = 1 << 53

// maxExponentDigits bounds the arithmetic on an exponent, whose cost is quadratic.
const maxExponentDigits = 1000

// A Short is a number of at most 18 digits, written in the usual way: Units / 10^Scale.
// Its text follows from its fields.
type Short struct {
	Units int64
	Scale int32
	Comma bool // its decimal mark is a comma
}

// ParseShort reads a number with no plus sign, exponent, space, needless leading zero or minus on zero.
// Its decimal mark may be a point or a comma. It is the fast path: Parse reads all the others.
func ParseShort(text string) (n Short, ok bool) {
	negative := text != "" && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if text == "" || len(text) > shortDigits {
		return Short{}, false
	}
	whole := len(text) // where the one byte is that is no digit
	if low, _, near := view.Peek(text); near && len(text) <= 8 {
		// All digits are read at once, without a branch that depends on how many there are.
		const ones = 0x0101010101010101
		digits := (low ^ '0'*ones) << (-8 * len(text) & 63) // the last on top, zeros below the first
		if others := (digits + (0x80-10)*ones | digits) & (0x80 * ones); others&(others-1) != 0 {
			return Short{}, false
		} else if others != 0 {
			whole -= 8 - bits.TrailingZeros64(others)>>3
			digits = digits&^(others<<1-1) | digits&(others>>7-1)<<8
		}
		digits = digits * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
		digits = digits * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
		n.Units = int64(digits * (10000<<32 + 1) >> 32)
	} else {
		for i := range len(text) {
			if digit := text[i] - '0'; digit <= 9 {
				n.Units = n.Units*10 + int64(digit)
			} else if whole < len(text) {
				return Short{}, false
			} else {
				whole = i
			}
		}
	}
	if uint(whole) < uint(len(text)) {
		n.Scale, n.Comma = int32(len(text)-1-whole), text[whole] == ','
		if whole == 0 || n.Scale == 0 || !n.Comma && text[whole] != '.' {
			return Short{}, false
		}
	}
	if text[0] == '0' && whole > 1 {
		return Short{}, false
	}
	if negative {
		n.Units = -n.Units
		return n, n.Units != 0
	}
	return n, true
}

// Float returns the nearest float, if one division finds it: both its operands are then exact.
func (n Short) Float() (f float64, ok bool) {
	return float64(n.Units) / float64(int64(powers[n.Scale])), magnitude(n.Units) <= exactInFloat
}

// AppendText appends the text that ParseShort read.
func (n Short) AppendText(dst []byte) []byte {
	dst = AppendScaled(dst, n.Units, int(n.Scale))
	if n.Comma && n.Scale > 0 {
		dst[len(dst)-1-int(n.Scale)] = ','
	}
	return dst
}

// A Class tells finite numbers from the others.
type Class uint8

// The classes of numbers.
const (
	Finite Class = iota
	Infinite
	NaN
)

// A Number is the parts of a number's text, to which it points.
type Number struct {
	Class           Class
	Negative        bool
	Whole, Fraction string // digits; either may be empty
	Exponent        string // digits, perhaps signed; may be empty
}

// Parse reads digits with an optional sign, point, exponent and outer spaces, or inf, infinity or NaN
// in any case.
func Parse(text string) (n Number, ok bool) {
	n.Negative, text = cutSign(strings.TrimSpace(text))
	n.Whole, text = cutDigits(text)
	if text != "" && text[0] == '.' {
		n.Fraction, text = cutDigits(text[1:])
	} else if n.Whole == "" {
		if strings.EqualFold(text, "nan") {
			return Number{Class: NaN}, true
		}
		n.Class = Infinite
		return n, strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity")
	}
	if text != "" && text[0]|0x20 == 'e' {
		n.Exponent = text[1:]
		_, digits := cutSign(n.Exponent)
		if digits, text = cutDigits(digits); digits == "" || len(digits) > maxExponentDigits {
			return n, false
		}
	}
	return n, text == "" && (n.Whole != "" || n.Fraction != "")
}

func cutSign(text string) (negative bool, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	if rest, ok := strings.CutPrefix(text, "\u2212"); ok { // the minus sign of typesetters
		return true, rest
	}
	return false, text
}

func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

// powers holds the powers of 10 that fit a uint64.
var powers = func() (p [20]uint64) {
	for i := range p {
		p[i] = uint64(math.Pow10(i))
	}
	return p
}()
