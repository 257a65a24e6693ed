// Package sortkey encodes values as bytes that compare as the values do.
//
// Every encoding here is closed: none is a prefix of another of its type. So fields are composed by
// appending, and a field is made descending by inverting its bytes. Manifests store these bytes, so an
// encoding never changes.
package sortkey

import (
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/cleave/cleave/internal/view"
)

// A string ends with a zero byte. Its own bytes 0 and 1 become 1,1 and 1,2.
const (
	stringEnd    = 0
	stringEscape = 1
)

// AppendString appends s in byte order. It may overwrite the spare capacity of dst.
func AppendString(dst []byte, s string) []byte {
	const short = 16
	if start := len(dst); uint(len(s)-1) < short && cap(dst)-start > short {
		// Two words are moved whatever the length, which saves a call and its unpredictable branches.
		if low, high, ok := view.Peek(s); ok && lowBytes(low)&inString[len(s)][0]|lowBytes(high)&inString[len(s)][1] == 0 {
			room := dst[start : start+short+1]
			binary.LittleEndian.PutUint64(room, low)
			binary.LittleEndian.PutUint64(room[8:], high)
			room[len(s)] = stringEnd
			return dst[:start+len(s)+1]
		}
	}
	if strings.IndexByte(s, stringEnd) < 0 && strings.IndexByte(s, stringEscape) < 0 {
		return append(append(dst, s...), stringEnd)
	}
	for i := range len(s) {
		if c := s[i]; c <= stringEscape {
			dst = append(dst, stringEscape, c+1)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, stringEnd)
}

const ones = 0x0101010101010101

// lowBytes sets the top bit of the first byte that is 0 or 1, and of no byte before it.
func lowBytes(word uint64) uint64 { return (word - 2*ones) &^ word }

// inString has, for each length, the top bits of a short string's bytes in its two words.
var inString = func() (masks [17][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{(1<<(8*n) - 1) & (0x80 * ones), (1<<(8*max(n-8, 0)) - 1) & (0x80 * ones)}
	}
	return masks
}()

// CutString decodes the string at the start of key, and returns what follows it.
func CutString(key string) (s, rest string, ok bool) {
	s, rest, ok = strings.Cut(key, "\x00")
	if ok && strings.IndexByte(s, stringEscape) >= 0 {
		s = unescape.Replace(s)
	}
	return s, rest, ok
}

// CutDescending decodes a descending string. The result may point into the returned scratch, at its end.
func CutDescending(scratch []byte, key string) ([]byte, string) {
	start := len(scratch)
	scratch = append(scratch, key...)
	Invert(scratch[start:])
	s, _, _ := CutString(view.String(scratch[start:]))
	return scratch, s
}

var unescape = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01")

// AppendUint appends v in 8 bytes.
func AppendUint(dst []byte, v uint64) []byte { return binary.BigEndian.AppendUint64(dst, v) }

// CutUint decodes what AppendUint wrote.
func CutUint(key string) (v uint64, rest string, ok bool) {
	if len(key) < 8 {
		return 0, "", false
	}
	return binary.BigEndian.Uint64([]byte(key[:8])), key[8:], true
}

const signBit = 1 << 63

// AppendInt appends v in 8 bytes.
func AppendInt(dst []byte, v int64) []byte { return AppendUint(dst, uint64(v)^signBit) }

// CutInt decodes what AppendInt wrote.
func CutInt(key string) (v int64, rest string, ok bool) {
	u, rest, ok := CutUint(key)
	return int64(u ^ signBit), rest, ok
}

// AppendFloat appends v in 8 bytes. The two zeros are one key, and so are all NaNs, which sort last.
func AppendFloat(dst []byte, v float64) []byte {
	if math.IsNaN(v) {
		return AppendUint(dst, math.MaxUint64)
	}
	if v == 0 {
		v = 0 // drops the sign of -0
	}
	bits := math.Float64bits(v)
	return AppendUint(dst, bits^(uint64(int64(bits)>>63)|signBit))
}

// CutFloat decodes what AppendFloat wrote.
func CutFloat(key string) (v float64, rest string, ok bool) {
	u, rest, ok := CutUint(key)
	return math.Float64frombits(u ^ (uint64(int64(^u)>>63) | signBit)), rest, ok
}

// AppendBool appends v in one byte, false first.
func AppendBool(dst []byte, v bool) []byte {
	if v {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// CutBool decodes what AppendBool wrote.
func CutBool(key string) (v bool, rest string, ok bool) {
	if key == "" {
		return false, "", false
	}
	return key[0] != 0, key[1:], true
}

// AppendTime appends the instant of t in 12 bytes. Its zone is no part of the key.
func AppendTime(dst []byte, t time.Time) []byte {
	return binary.BigEndian.AppendUint32(AppendInt(dst, t.Unix()), uint32(t.Nanosecond()))
}

// CutTime decodes what AppendTime wrote, in UTC.
func CutTime(key string) (t time.Time, rest string, ok bool) {
	if len(key) < 12 {
		return time.Time{}, "", false
	}
	seconds, rest, _ := CutInt(key)
	return time.Unix(seconds, int64(binary.BigEndian.Uint32([]byte(rest[:4])))).UTC(), rest[4:], true
}

// Invert reverses the order of a closed encoding, in place.
func Invert(b []byte) {
	for len(b) >= 8 {
		binary.LittleEndian.PutUint64(b, ^binary.LittleEndian.Uint64(b))
		b = b[8:]
	}
	for i := range b {
		b[i] = ^b[i]
	}
}

// Successor returns the least key that is greater than every key starting with prefix.
// There is none if prefix is empty or all 0xFF.
func Successor(prefix string) (key string, ok bool) {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xFF {
			return prefix[:i] + string([]byte{prefix[i] + 1}), true
		}
	}
	return "", false
}
