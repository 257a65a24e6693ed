package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"sort"
	"strconv"
	"strings"
	"time"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/cleave/cleave/format"
)

// appendCell appends the entry that holds a cell exactly; the inverse of cellMaker.set. A null is one of the
// leaf itself, in groups that are all present.
func (l *leaf) appendCell(dst []byte, cell *format.Cell) ([]byte, error) {
	if cell.Kind == format.NullCell {
		if l.node().required() {
			return dst, fmt.Errorf("column %q cannot be null", l.name())
		}
		return append(dst, l.maxDef-1), nil
	}
	if l.kind == kindBytes && l.width == varying && cell.Kind == format.TextCell {
		return l.appendEntry(dst, l.maxDef, cell.Text), nil
	}
	var buffer [32]byte
	value, fits := l.appendValue(buffer[:0], cell)
	if !fits || l.width != varying && len(value) != l.width {
		return dst, fmt.Errorf("column %q: %s does not fit its type, %s", l.name(), format.AppendCell(nil, *cell), &l.valueType)
	}
	return l.appendEntry(dst, l.maxDef, string(value)), nil
}

func appendLittle(dst []byte, n int64, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(n))[:len(dst)+width]
}

func (t *valueType) appendValue(dst []byte, cell *format.Cell) (_ []byte, fits bool) {
	switch t.kind {
	case kindInteger, kindDecimal:
		return t.appendNumber(dst, cell)
	case kindFloat:
		return t.appendFloat(dst, cell)
	case kindBoolean:
		return append(dst, byte(cell.Int)), cell.Kind == format.BooleanCell
	case kindDate:
		days := cell.Int / secondsPerDay
		fits = days*secondsPerDay == cell.Int && cell.Scale == 0 && days == int64(int32(days))
		return appendLittle(dst, days, 4), fits && cell.Kind == format.InstantCell
	case kindTimestamp:
		count := cell.Int*int64(time.Second/t.unit) + int64(cell.Scale)/int64(t.unit)
		back := instantCell(count, t.unit)
		return appendLittle(dst, count, 8), back.Int == cell.Int && back.Scale == cell.Scale && cell.Kind == format.InstantCell
	case kindInt96:
		seconds := (cell.Int%secondsPerDay + secondsPerDay) % secondsPerDay
		day := (cell.Int-seconds)/secondsPerDay + julianEpoch
		dst = appendLittle(appendLittle(dst, seconds*1e9+int64(cell.Scale), 8), day, 4)
		return dst, day == int64(int32(day)) && cell.Kind == format.InstantCell
	case kindTime:
		text, sinceMidnight := cell.Text, time.Duration(0)
		if rest, found := strings.CutPrefix(text, endOfDayHour); found {
			text, sinceMidnight = "00"+rest, 24*time.Hour
		}
		clock, err := time.Parse(time.TimeOnly, text)
		sinceMidnight += clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC))
		return appendLittle(dst, int64(sinceMidnight/t.unit), t.width), err == nil && sinceMidnight%t.unit == 0
	case kindUUID:
		dst, err := hex.AppendDecode(dst, []byte(strings.ReplaceAll(cell.Text, "-", "")))
		return dst, err == nil
	}
	return append(dst, format.AppendCell(nil, *cell)...), true
}

var powersOfTen = func() (powers [19]int64) {
	for i, power := 0, int64(1); i < len(powers); i, power = i+1, power*10 {
		powers[i] = power
	}
	return powers
}()

func (t *valueType) appendNumber(dst []byte, cell *format.Cell) (_ []byte, fits bool) {
	if shift := t.scale - int(cell.Scale); cell.Kind == format.DecimalCell && shift >= 0 && shift < len(powersOfTen) {
		if high, low := bits.Mul64(uint64(max(cell.Int, -cell.Int)), uint64(powersOfTen[shift])); high == 0 && low <= math.MaxInt64 {
			return t.appendInteger(dst, cell.Int*powersOfTen[shift])
		}
	}
	exact, ok := new(big.Rat).SetString(string(format.AppendCell(nil, *cell)))
	if !ok || cell.Kind == format.InstantCell {
		return dst, false
	}
	if exact.Mul(exact, new(big.Rat).SetInt(bigPowerOfTen(t.scale))); !exact.IsInt() {
		return dst, false
	}
	switch n := exact.Num(); {
	case n.IsInt64():
		return t.appendInteger(dst, n.Int64())
	case t.physical < spec.ByteArray:
		return appendLittle(dst, int64(n.Uint64()), 8), n.IsUint64() && t.unsigned && t.bits == 64
	default:
		size := n.BitLen()/8 + 1
		value := n.FillBytes(make([]byte, max(size, t.width)))
		if n.Sign() < 0 {
			negate(value)
		}
		return append(dst, value...), n.CmpAbs(bigPowerOfTen(t.precision)) < 0
	}
}

func bigPowerOfTen(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

func (t *valueType) appendInteger(dst []byte, n int64) (_ []byte, fits bool) {
	switch {
	case t.kind == kindDecimal:
		fits = t.precision >= len(powersOfTen) || t.precision > 0 && n > -powersOfTen[t.precision] && n < powersOfTen[t.precision]
	case t.unsigned:
		fits = n >= 0 && n>>t.bits == 0
	default:
		fits = n>>(t.bits-1) == n>>63
	}
	if t.physical < spec.ByteArray {
		return appendLittle(dst, n, t.width), fits
	}
	size := bits.Len64(uint64(n^n>>63))/8 + 1
	for i := max(size, t.width) - 1; i >= 0; i-- {
		dst = append(dst, byte(n>>(8*i)))
	}
	return dst, fits
}

func (t *valueType) appendFloat(dst []byte, cell *format.Cell) (_ []byte, fits bool) {
	f := math.Float64frombits(uint64(cell.Int))
	if cell.Kind != format.FloatCell || t.width == 4 && !math.IsNaN(f) && !math.IsInf(f, 0) {
		var err error
		if f, err = strconv.ParseFloat(string(format.AppendCell(nil, *cell)), max(8*t.width, 32)); err != nil {
			return dst, false
		}
	}
	switch t.width {
	case 8:
		return appendLittle(dst, int64(math.Float64bits(f)), 8), true
	case 4:
		return appendLittle(dst, int64(math.Float32bits(float32(f))), 4), true
	}
	const infinity, quiet, sign = 0x7C00, 0x200, 0x8000
	halfOf := func(bits int) float64 { return floatOf(string([]byte{byte(bits), byte(bits >> 8)})) }
	half := sort.Search(infinity, func(bits int) bool { return halfOf(bits) >= math.Abs(f) })
	if math.IsNaN(f) {
		half |= quiet
	} else if math.Signbit(f) {
		half |= sign
	}
	return appendLittle(dst, int64(half), 2), math.IsNaN(f) || halfOf(half) == f
}
