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
	var whole int
	if len(text) <= 8 {
		n.Units, whole, ok = parseWord(text)
	} else {
		n.Units, whole, ok = parseDigits(text)
	}
	if whole < len(text) {
		n.Scale, n.Comma = int32(len(text)-1-whole), text[whole] == ','
		ok = ok && whole > 0 && n.Scale > 0 && (n.Comma || text[whole] == '.')
	}
	if !ok {
		return Short{}, false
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

// parseDigits reads digits, among which one byte may be anything. Whole is where that is, or the length.
func parseDigits(text string) (units int64, whole int, ok bool) {
	whole = len(text)
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			units = units*10 + int64(digit)
		} else if whole < len(text) {
			return 0, whole, false
		} else {
			whole = i
		}
	}
	return units, whole, true
}

// parseWord is parseDigits for 1 to 8 bytes, without a branch that depends on how many there are.
func parseWord(text string) (units int64, whole int, ok bool) {
	const ones = 0x0101010101010101
	padding := 64 - 8*uint(len(text))
	digits := (view.Load(text) ^ '0'*ones) << padding // the last digit on top, zeros below the first
	others := (digits&(0x7F*ones) + (0x80-10)*ones | digits) & (0x80 * ones)
	mark := uint(bits.TrailingZeros64(others)) &^ 7
	if others != 0 {
		digits = digits>>mark>>8<<8<<mark | digits&(1<<mark-1)<<8
	}
	digits = (digits*10 + digits>>8) & 0x00FF00FF00FF00FF
	digits = (digits*100 + digits>>16) & 0x0000FFFF0000FFFF
	return int64(uint32(digits*10000 + digits>>32)), int(mark-padding) / 8, others&(others-1) == 0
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
