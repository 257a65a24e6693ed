package profile

import (
	"fmt"
	"strconv"
	"strings"
)

// KeyText returns the fields of a key as one printable line. A field that would be hard to make out is quoted.
func KeyText(fields []string) string {
	shown := make([]string, len(fields))
	for i, field := range fields {
		shown[i] = Printable(field)
		if field == "" || field != strings.Trim(field, " ") || len(fields) > 1 && strings.Contains(field, ",") {
			shown[i] = strconv.Quote(field)
		}
	}
	return strings.Join(shown, ", ")
}

// DurationText returns a time to about three figures, such as "85 ms", "2.31 s" or "4 min 05 s".
func DurationText(seconds float64) string {
	whole := int(seconds + 0.5)
	switch {
	case seconds < 0.9995:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case seconds < 9.995:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds < 59.95:
		return fmt.Sprintf("%.1f s", seconds)
	case whole < 3600:
		return fmt.Sprintf("%d min %02d s", whole/60, whole%60)
	}
	return fmt.Sprintf("%d h %02d min", whole/3600, whole/60%60)
}

// PercentText returns a share of 1 as a percentage, such as "29%" or "0.43%".
func PercentText(share float64) string {
	if share < 0.0995 {
		return fmt.Sprintf("%.2g%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
