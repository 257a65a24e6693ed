package date

import "strings"

// written is the parts of a date and time, before it is known which number is the day.
type written struct {
	numbers   [3]field
	count     int  // of numbers
	separator byte // after the first number
	month     int  // if it is named

	hasClock, hasMeridiem bool
	seconds               int // since midnight, less the offset from UTC
	nanos                 int32
}

type field struct{ value, digits int }

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
	// zones holds hours east of UTC: those that RFC 5322 names, and central Europe's.
	zones = map[string]int{
		"Z": 0, "z": 0, "UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2,
		"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
	}
)

// read takes text apart, and reports whether every part could belong to a date.
func (w *written) read(text string) bool {
	if text == "" || isSeparator(text[0]) {
		return false
	}
	for ok := true; text != ""; {
		switch c := text[0]; {
		case c-'0' <= 9:
			text, ok = w.readNumber(text)
		case isSeparator(c):
			text = text[1:]
		default:
			text, ok = w.readWord(text)
		}
		if !ok {
			return false
		}
	}
	return true
}

func isSeparator(c byte) bool { return c == ' ' || c == '-' || c == '/' || c == '.' || c == ',' }

func (w *written) readNumber(text string) (rest string, ok bool) {
	number, rest := cutField(text)
	if number.digits <= 2 && strings.HasPrefix(rest, ":") {
		return w.readClock(number.value, rest)
	}
	if w.count == len(w.numbers) || number.digits > 4 || number.digits == 3 {
		return "", false
	}
	if w.count == 0 && rest != "" {
		w.separator = rest[0]
	}
	w.numbers[w.count] = number
	w.count++
	switch word, after := cutWord(rest); word {
	case "st", "nd", "rd", "th":
		return after, true
	}
	return strings.TrimPrefix(rest, ":"), true // as in a web server's 02/Jan/2006:15:04:05
}

func (w *written) readWord(text string) (rest string, ok bool) {
	word, rest := cutWord(text)
	if word == "T" || word == "t" || word == "at" || word == "of" {
		return rest, w.count > 0 && rest != ""
	}
	if month := indexOfName(months, word); month >= 0 && w.month == 0 {
		w.month = month + 1
		return rest, true
	}
	return rest, indexOfName(weekdays, word) >= 0
}

// indexOfName finds the name that starts with word, which has at least three letters.
func indexOfName(names []string, word string) int {
	for i, name := range names {
		if len(word) >= 3 && len(word) <= len(name) && word[0]|0x20 == name[0] && strings.EqualFold(word, name[:len(word)]) {
			return i
		}
	}
	return -1
}

// readClock reads from the colon after the hour to the end of the zone.
func (w *written) readClock(hour int, text string) (rest string, ok bool) {
	minute, text := cutField(text[1:])
	second := field{digits: 2}
	if strings.HasPrefix(text, ":") {
		second, text = cutField(text[1:])
		if len(text) > 1 && (text[0] == '.' || text[0] == ',') && text[1]-'0' <= 9 {
			w.nanos, text = cutFraction(text[1:])
		}
	}
	text = strings.TrimLeft(text, " \u00a0\u202f")
	for _, meridiem := range [...]string{"am", "pm", "a.m.", "p.m."} {
		if len(text) >= len(meridiem) && strings.EqualFold(text[:len(meridiem)], meridiem) && hour <= 12 {
			if hour %= 12; meridiem[0] == 'p' {
				hour += 12
			}
			text, w.hasMeridiem = strings.TrimLeft(text[len(meridiem):], " "), true
			break
		}
	}
	offset, rest, ok := cutZone(text)
	endOfDay := hour == 24 && minute.value == 0 && second.value == 0 && w.nanos == 0
	ok = ok && !w.hasClock && (hour < 24 || endOfDay) &&
		minute.digits == 2 && minute.value < 60 && second.digits == 2 && second.value <= 60
	w.hasClock, w.seconds = true, hour*3600+minute.value*60+second.value-offset
	return rest, ok
}

// cutZone reads what there is of a zone's name and an offset, and returns seconds east of UTC.
func cutZone(text string) (offset int, rest string, ok bool) {
	if word, after := cutWord(text); word != "" {
		if hours, known := zones[word]; known {
			offset, text = hours*3600, after
		}
	}
	if text == "" || text[0] != '+' && text[0] != '-' {
		return offset, text, true
	}
	hours, rest := cutField(text[1:])
	minutes := field{digits: 2}
	if hours.digits == 4 {
		hours, minutes.value = field{hours.value / 100, 2}, hours.value%100
	} else if strings.HasPrefix(rest, ":") {
		minutes, rest = cutField(rest[1:])
	}
	if offset = hours.value*3600 + minutes.value*60; text[0] == '-' {
		offset = -offset
	}
	word, after := cutWord(strings.TrimPrefix(rest, " "))
	if _, known := zones[word]; known { // the offset has said it all
		rest = after
	}
	return offset, rest, (hours.digits == 1 || hours.digits == 2) && hours.value < 24 && minutes.digits == 2 && minutes.value < 60
}

// cutField's value is meaningless if there are more than a few digits.
func cutField(text string) (f field, rest string) {
	for ; f.digits < len(text) && text[f.digits]-'0' <= 9; f.digits++ {
		f.value = f.value*10 + int(text[f.digits]-'0')
	}
	return f, text[f.digits:]
}

func cutWord(text string) (word, rest string) {
	i := 0
	for i < len(text) && text[i]|0x20-'a' < 26 {
		i++
	}
	return text[:i], text[i:]
}

func (w *written) instant(f Format) (Instant, bool) {
	year, month, day := w.arrange(f)
	if year.digits == 2 { // as in POSIX, 69 is 1969 and 68 is 2068
		year.value = (year.value+31)%100 + 1969
	}
	days, ok := daysSince1970(year.value, month.value, day.value)
	return Instant{days*secondsInDay + int64(w.seconds), w.nanos}, ok && year.digits >= 2 && month.digits <= 2 && day.digits <= 2
}

// arrange says which part is which. It returns zeros if they make no date.
func (w *written) arrange(f Format) (year, month, day field) {
	a, b, c := w.numbers[0], w.numbers[1], w.numbers[2]
	named, first := field{value: w.month}, field{value: 1}
	switch {
	case w.month != 0 && w.count == 2 && (a.digits == 4 || f == YearFirst && b.digits <= 2):
		return a, named, b
	case w.month != 0 && w.count == 2:
		return b, named, a
	case w.month != 0 && w.count == 1 && a.digits == 4:
		return a, named, first
	case w.month != 0:
	case w.count == 0 && w.hasMeridiem: // which text would misorder
		return field{1970, 4}, first, first
	case w.count == 2 && w.separator == '/' && b.digits == 4 && !w.hasClock:
		return b, a, first
	case w.count < 3:
	case a.digits == 4:
		return a, b, c
	case w.separator == ' ', w.separator == ',':
	case w.separator == '.' && c.digits < 4 && a.digits+b.digits < 4: // a version, such as 1.2.10
	case f == YearFirst:
		return a, b, c
	case f == MonthFirst:
		return c, a, b
	case f == DayFirst, w.separator == '.':
		return c, b, a
	}
	return field{}, field{}, field{}
}
