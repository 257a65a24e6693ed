package number

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cleave/cleave/internal/view"
)

// Marks says what points and commas mean in a column of numbers.
type Marks uint8

// The meanings of points and commas.
const (
	Point        Marks = iota // 1234.5
	PointOrComma              // 1234,5 and 1234.5 alike
	GroupedPoint              // 1,234.5
	GroupedComma              // 1.234,5
)

var examples = []string{"1234.5", "1234,5", "1,234.5", "1.234,5"}

// A Style is how a column writes its numbers. The zero Style reads what Parse reads.
type Style struct {
	Marks Marks
	// Unit is a currency or percent sign that may stand before or after a number. It scales nothing.
	Unit string
}

// ParseStyle reads what Style.String wrote: an example such as 1.234,5 or $1,234.5.
func ParseStyle(example string) (Style, error) {
	if example == "" {
		return Style{}, nil
	}
	unit := unitOf(example)
	marks := slices.Index(examples, strings.TrimSpace(strings.Replace(example, unit, "", 1)))
	if marks < 0 {
		return Style{}, fmt.Errorf("%q is no number format: use one of %s, with a currency or percent sign if there is one",
			example, strings.Join(examples, "  "))
	}
	return Style{Marks(marks), unit}, nil
}

// String returns an example of the style, or "" for the zero Style. Manifests store it.
func (s Style) String() string {
	if s == (Style{}) {
		return ""
	}
	return s.Example()
}

// WithMarks returns the style with other marks.
func (s Style) WithMarks(marks Marks) Style { return Style{marks, s.Unit} }

// Example returns a number in this style, which ParseStyle reads.
func (s Style) Example() string {
	if s.Unit == "%" {
		return examples[s.Marks] + s.Unit
	}
	return s.Unit + examples[s.Marks]
}

// unitOf returns the first currency or percent sign in text.
func unitOf(text string) string {
	for i, r := range text {
		if r == '%' || r == '$' || r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r) {
			return text[i : i+utf8.RuneLen(r)]
		}
	}
	return ""
}

// Allows reports whether the style gives a Short's text that same value.
func (s Style) Allows(n Short) bool {
	return n.Scale == 0 || s.Marks == PointOrComma || n.Comma == (s.Marks == GroupedComma)
}

// Parse reads a number in this style. The result may point into scratch, which is overwritten.
func (s Style) Parse(text string, scratch *[]byte) (Number, bool) {
	if s == (Style{}) {
		return Parse(text)
	}
	plain := (*scratch)[:0]
	negative, text := s.undress(text)
	if negative {
		plain = append(plain, '-')
	}
	if s.Marks >= GroupedPoint {
		plain, text = s.appendGroups(plain, text)
	}
	start := len(plain)
	plain = append(plain, text...)
	*scratch = plain
	if i := strings.IndexAny(text, ".,"); i >= 0 {
		if !s.Allows(Short{Scale: 1, Comma: text[i] == ','}) {
			return Number{}, false
		}
		plain[start+i] = '.'
	}
	if _, rest := cutSign(text); rest != text { // a second sign
		return Number{}, false
	}
	return Parse(view.String(plain))
}

// undress removes spaces, the unit, and the sign or an accountant's parentheses.
func (s Style) undress(text string) (negative bool, rest string) {
	text = strings.TrimSpace(text)
	if n := len(text); n > 2 && text[0] == '(' && text[n-1] == ')' {
		negative, rest = true, text[1:n-1]
	} else {
		negative, rest = cutSign(text)
	}
	if s.Unit == "" {
		return negative, rest
	}
	signed := rest != text
	rest, leads := strings.CutPrefix(rest, s.Unit)
	if !leads {
		rest = strings.TrimSuffix(rest, s.Unit)
	}
	if rest = strings.TrimSpace(rest); !signed {
		return cutSign(rest)
	}
	return negative, rest
}

// appendGroups appends the digits of the groups of thousands that start text, if any do.
func (s Style) appendGroups(dst []byte, text string) (digits []byte, rest string) {
	group, rest := cutDigits(text)
	if group == "" || len(group) > 3 || group[0] == '0' {
		return dst, text
	}
	mark := ','
	if s.Marks == GroupedComma {
		mark = '.'
	}
	digits = append(dst, group...)
	for {
		r, size := utf8.DecodeRuneInString(rest)
		if r != mark && !strings.ContainsRune(" '\u2019\u00a0\u202f", r) {
			break
		}
		group, rest = cutDigits(rest[size:])
		lakhs := r == ',' && len(group) == 2 && strings.HasPrefix(rest, ",") // as in 1,23,456
		if len(group) != 3 && !lakhs {
			return dst, text
		}
		digits = append(digits, group...)
	}
	return digits, rest
}

// A Guess is the style that fits the most of some values.
type Guess struct {
	Style Style
	Fits  int
	// Doubt, if not empty, is a value whose point might be a decimal mark or part thousands.
	Doubt string
}

// GuessStyle finds the style of a column's values. decimalComma says that their file favours commas.
func GuessStyle(values []string, decimalComma bool) Guess {
	candidates := []Marks{Point, GroupedPoint, GroupedComma}
	holds := func(mark string) func(string) bool {
		return func(value string) bool { return strings.Contains(value, mark) }
	}
	commas := slices.ContainsFunc(values, holds(","))
	if decimalComma && commas {
		candidates = []Marks{GroupedComma, PointOrComma, GroupedPoint}
	} else if decimalComma {
		candidates = []Marks{PointOrComma, GroupedComma, GroupedPoint}
	}
	unit := majorityUnit(values)
	best := Guess{Fits: -1}
	for _, marks := range candidates {
		style := Style{marks, unit}
		if fits := style.count(values); fits > best.Fits && best.Fits < len(values) {
			best = Guess{Style: style, Fits: fits}
		}
	}
	if best.Style.Marks == PointOrComma && !commas {
		// 1.250 beside 980 is either the larger or the smaller. With a point in all, the order is the same.
		dotted := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !holds(".")(value) })
		fits := best.Style.count(dotted)
		if fits > 0 && fits < best.Fits && fits == (Style{GroupedComma, unit}).count(dotted) {
			best.Doubt = dotted[0]
		}
	}
	return best
}

func (s Style) count(values []string) (fits int) {
	var scratch []byte
	for _, value := range values {
		if _, ok := s.Parse(value, &scratch); ok {
			fits++
		}
	}
	return fits
}

// majorityUnit returns the unit that most values carry. A stray 5% among fractions must not pass for 5.
func majorityUnit(values []string) string {
	counts := map[string]int{}
	for _, value := range values {
		if unit := unitOf(value); unit != "" {
			if counts[unit]++; 2*counts[unit] > len(values) {
				return unit
			}
		}
	}
	return ""
}
