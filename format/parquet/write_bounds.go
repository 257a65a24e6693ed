package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/internal/view"
)

// bounds are the least and the greatest value of a column chunk, in the order that Parquet gives its type.
type bounds struct {
	found             bool
	lowRank, highRank uint64 // of numbers
	low, high         []byte // of byte arrays
}

// add takes in plain values.
func (b *bounds) add(t *valueType, values []byte) {
	switch {
	case len(values) == 0 || !t.ordered():
		return
	case isNumber(t):
		b.addNumbers(t, values)
	default:
		low, high := b.low, b.high
		if !b.found {
			low, _ = t.plainAt(values, 0)
			high = low
		}
		if t.kind == kindDecimal {
			low, high = decimalBounds(t, values, low, high)
		} else {
			low, high = byteBounds(t, values, low, high)
		}
		b.low, b.high = append(b.low[:0], low...), append(b.high[:0], high...)
	}
	b.found = true
}

func isNumber(t *valueType) bool { return t.physical < spec.ByteArray || t.kind == kindFloat }

// rankMasks says which bits to flip, in every number and in a negative one, for it to order as a uint64.
// The number is first shifted to the top of the word.
func rankMasks(t *valueType) (always, negative uint64) {
	if t.kind == kindFloat {
		negative = math.MaxInt64
	}
	if !t.unsigned {
		always = 1 << 63
	}
	return always, negative
}

func (b *bounds) addNumbers(t *valueType, values []byte) {
	low, high := b.lowRank, b.highRank
	if !b.found {
		low, high = math.MaxUint64, 0
	}
	always, negative := rankMasks(t)
	shift, width := uint(64-8*t.width)&63, t.width
	values, _ = extend(values, 0)
	for at := 0; at < len(values); at += width {
		word := binary.LittleEndian.Uint64(values[at:at+8]) << shift
		rank := word ^ always ^ uint64(int64(word)>>63)&negative
		low, high = min(low, rank), max(high, rank)
	}
	b.lowRank, b.highRank = low, high
}

func numberOfRank(t *valueType, rank uint64) []byte {
	always, negative := rankMasks(t)
	word := rank ^ always
	word ^= uint64(int64(word)>>63) & negative
	return binary.LittleEndian.AppendUint64(nil, word)[8-t.width:]
}

func byteBounds(t *valueType, values, low, high []byte) (newLow, newHigh []byte) {
	// A value that starts as both bounds do, and whose next 8 bytes lie between theirs, changes neither.
	var common int
	var start, lowWord, highWord uint64
	wordAt := func(value []byte, at int) uint64 { return bits.ReverseBytes64(view.Load(view.String(value[at:]))) }
	for at, stale := 0, true; at < len(values); {
		if stale {
			for common = 0; common < min(len(low), len(high)) && low[common] == high[common]; {
				common++
			}
			start, lowWord, highWord, stale = wordAt(low[:common], 0), wordAt(low, common), wordAt(high, common), false
		}
		var value []byte
		if value, at = t.plainAt(values, at); len(value) > common {
			word := bits.ReverseBytes64(view.Load(view.String(value[common:])))
			if word > lowWord && word < highWord && bits.ReverseBytes64(view.Load(view.String(value[:common]))) == start &&
				(common <= 8 || string(value[8:common]) == string(low[8:common])) {
				continue
			}
		}
		if bytes.Compare(value, high) > 0 {
			high, stale = value, true
		} else if bytes.Compare(value, low) < 0 {
			low, stale = value, true
		}
	}
	return low, high
}

func decimalBounds(t *valueType, values, low, high []byte) (newLow, newHigh []byte) {
	for at := 0; at < len(values); {
		var value []byte
		if value, at = t.plainAt(values, at); compareSigned(value, high) > 0 {
			high = value
		} else if compareSigned(value, low) < 0 {
			low = value
		}
	}
	return low, high
}

// compareSigned orders big-endian two's complement numbers of any lengths.
func compareSigned(a, b []byte) int {
	if len(a) < len(b) {
		return -compareSigned(b, a)
	}
	signA, signB := signByte(a), signByte(b)
	if signA != signB {
		return cmp.Compare(signB, signA)
	}
	for ; len(a) > len(b); a = a[1:] {
		if a[0] != signB {
			return cmp.Compare(a[0], signB)
		}
	}
	return bytes.Compare(a, b)
}

func signByte(number []byte) byte {
	if len(number) > 0 && number[0] >= 0x80 {
		return 0xFF
	}
	return 0
}

// maxBound is the longest value that statistics hold.
const maxBound = 256

func (b *bounds) statistics(t *valueType, nulls int64) statistics {
	s := statistics{Nulls: nulls}
	if !b.found {
		return s
	}
	low, high := b.low, b.high
	if isNumber(t) {
		low, high = numberOfRank(t, b.lowRank), numberOfRank(t, b.highRank)
	}
	if t.kind == kindFloat {
		least, greatest := floatOf(string(low)), floatOf(string(high))
		// Engines disagree on where NaN sorts, so any bounds would make one of them skip rows that it wants.
		if math.IsNaN(least) || math.IsNaN(greatest) {
			return s
		}
		if least == 0 {
			low[t.width-1] = 0x80
		}
		if greatest == 0 {
			high[t.width-1] = 0
		}
	}
	lowExact, highExact := len(low) <= maxBound, len(high) <= maxBound
	if !lowExact || !highExact {
		// A shortened value is a valid one only of plain bytes and strings.
		if t.kind != kindBytes || t.width != varying || t.annotation != "" && t.annotation != "STRING" {
			return s
		}
		if low = shorten(low); !highExact {
			if high = above(shorten(high)); high == nil {
				return s
			}
		}
	}
	s.Min.Set(string(low))
	s.Max.Set(string(high))
	s.MinExact.Set(lowExact)
	s.MaxExact.Set(highExact)
	return s
}

// shorten returns a prefix of at most maxBound bytes, which is UTF-8 if value is.
func shorten(value []byte) []byte {
	if len(value) <= maxBound {
		return value
	}
	end := maxBound
	for end > 0 && !utf8.RuneStart(value[end]) {
		end--
	}
	return value[:end]
}

// above returns a value greater than any that starts with prefix, and UTF-8 if that is; or nil.
func above(prefix []byte) []byte {
	for len(prefix) > 0 {
		last, size := utf8.DecodeLastRune(prefix)
		prefix = prefix[:len(prefix)-size]
		if last != utf8.RuneError && utf8.ValidRune(last+1) {
			return utf8.AppendRune(bytes.Clone(prefix), last+1)
		}
	}
	return nil
}
