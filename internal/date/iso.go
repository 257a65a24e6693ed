// Package date reads dates and times as people write them, and orders them.
package date

import (
	"encoding/binary"
	"time"

	"github.com/cleave/cleave/internal/view"
)

// An Instant is a time as seconds since 1970 in UTC, and nanoseconds from 0 to 999,999,999.
type Instant struct {
	Seconds int64
	Nanos   int32
}

// InstantOf returns the instant of t.
func InstantOf(t time.Time) Instant { return Instant{t.Unix(), int32(t.Nanosecond())} }

// A Layout is one of the usual ways to write an instant after ISO 8601. All are less than 42.
type Layout uint8

// A Layout with a clock is withClock plus these flags and 4 times the digits of its fraction.
const (
	dateOnly  Layout = 0
	withClock Layout = 1
	letterT   Layout = 1
	letterZ   Layout = 2
)

const secondsInDay = 24 * 60 * 60

// ParseISO reads 2006-01-02, and that followed by T or a space, 15:04:05, an optional fraction and an
// optional Z. The text follows from the results. It is the fast path: Format.Parse reads all the others.
func ParseISO(text string) (at Instant, layout Layout, ok bool) {
	if len(text) != 10 && len(text) < 19 {
		return Instant{}, 0, false
	}
	b := view.Bytes(text)
	// XOR leaves each digit's value, and zero for each separator.
	yearMonth := binary.LittleEndian.Uint64(b) ^ 0x2D30302D30303030 // 0000-00-
	day := uint64(binary.LittleEndian.Uint16(b[8:])) ^ 0x3030
	if exceeds(yearMonth, 0x0009090009090909)|exceeds(day, 0x0909) != 0 {
		return Instant{}, 0, false
	}
	yearMonth, day = pairUp(yearMonth), pairUp(day)
	days, ok := daysSince1970(int(yearMonth&0xFF*100+yearMonth>>16&0xFF), int(yearMonth>>40&0xFF), int(day&0xFF))
	at.Seconds = days * secondsInDay
	if len(text) == 10 {
		return at, dateOnly, ok
	}
	clock := binary.LittleEndian.Uint64(b[11:]) ^ 0x30303A30303A3030 // 00:00:00
	ok = ok && exceeds(clock, 0x0905000905000902) == 0
	clock = pairUp(clock)
	at.Seconds += int64(clock&0xFF*3600 + clock>>24&0xFF*60 + clock>>48&0xFF)
	layout = withClock
	if text[10] == 'T' {
		layout += letterT
	} else if text[10] != ' ' {
		ok = false
	}
	if text = text[19:]; text != "" && text[len(text)-1] == 'Z' {
		text, layout = text[:len(text)-1], layout+letterZ
	}
	if text != "" {
		var rest string
		at.Nanos, rest = cutFraction(text[1:])
		ok = ok && text[0] == '.' && rest == "" && len(text) > 1 && len(text) <= 10
		layout += 4 * Layout(len(text)-1)
	}
	return at, layout, ok && clock&0xFF < 24
}

// exceeds is not zero if a byte of word is greater than that byte of limits, which are less than 128.
func exceeds(word, limits uint64) uint64 {
	return (word | (word + (0x7F7F7F7F7F7F7F7F - limits))) & 0x8080808080808080
}

// pairUp sets each byte to the number that its digit and the next one spell.
func pairUp(digits uint64) uint64 { return digits*10 + digits>>8 }

// cutFraction reads the digits after a point as nanoseconds. Those past the ninth are dropped.
func cutFraction(text string) (nanos int32, rest string) {
	i, weight := 0, int32(1e9)
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		weight /= 10
		nanos += weight * int32(text[i]-'0')
	}
	return nanos, text[i:]
}

var (
	daysInMonth = [13]uint8{0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	// Years are counted from March, so that a leap day comes last.
	daysSinceMarch = [13]uint16{0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275}
)

// daysSince1970 takes a year from 0 to 9999, and reports whether the calendar has that day.
func daysSince1970(year, month, day int) (days int64, ok bool) {
	if uint(month) > 12 || uint(day-1) >= uint(daysInMonth[month]) {
		return 0, false
	}
	if day == 29 && month == 2 && (year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return 0, false
	}
	const daysFromYearMinus400 = 146097 + 719468
	y := uint32(year + 400 + (month-3)>>8) // January and February belong to the year before
	return int64(y*365+y/4-y/100+y/400) + int64(daysSinceMarch[month]) + int64(day-1) - daysFromYearMinus400, true
}

// AppendText appends the text from which ParseISO read at and l.
func (l Layout) AppendText(dst []byte, at Instant) []byte {
	t := time.Unix(at.Seconds, int64(at.Nanos)).UTC()
	dst = t.AppendFormat(dst, time.DateOnly)
	if l == dateOnly {
		return dst
	}
	l -= withClock
	dst = append(dst, " T"[l&letterT])
	dst = t.AppendFormat(dst, "15:04:05.000000000")
	if digits := min(int(l/4), 9); digits > 0 {
		dst = dst[:len(dst)-9+digits]
	} else {
		dst = dst[:len(dst)-10]
	}
	if l&letterZ != 0 {
		dst = append(dst, 'Z')
	}
	return dst
}
