package csv

import (
	"strings"

	"github.com/cleave/cleave/internal/textscan"
)

// The states of a dialect as a [textscan.Framer].
const (
	atFieldStart textscan.State = iota
	inPlainField
	inQuotes
	afterQuote // which closes the field, unless another follows
	stateCount
)

func (d dialect) States() int { return int(stateCount) }

func (d dialect) Explain(state textscan.State) string {
	if state == inQuotes {
		return "a quote in it is still open, so look for one that is never closed"
	}
	return ""
}

func (d dialect) First(state textscan.State, text string) (int, textscan.State) {
	return d.frame(state, text, true)
}

// Last reads only the end of a text that has quotes there. After any newline a row either starts or is
// inside quotes, and once both readings end a row at the same byte, what came before no longer matters.
func (d dialect) Last(text string) (int, textscan.State) {
	const lookBack = 4 << 10
	known := 0
	if from := strings.LastIndexByte(text[:max(len(text)-lookBack, 0)], '\n') + 1; from > 0 {
		if met := d.meet(text[from:]); met >= 0 {
			known = from + met
		}
	}
	end, state := d.frame(atFieldStart, text[known:], false)
	return known + max(end, 0), state
}

// meet returns a row end that does not depend on whether text starts inside quotes, or -1.
func (d dialect) meet(text string) int {
	behind := 0
	ahead, _ := d.First(inQuotes, text)
	for behind < ahead {
		length, _ := d.First(atFieldStart, text[behind:])
		if length < 0 {
			return -1
		}
		behind, ahead = min(behind+length, ahead), max(behind+length, ahead)
	}
	return ahead
}

// frame jumps from quote to quote. It returns the offset past the first or the last row end, or -1.
func (d dialect) frame(state textscan.State, text string, first bool) (end int, _ textscan.State) {
	const firstReach = 256 // a search for the first row end need not look far ahead for quotes
	end = -1
	for i := 0; i < len(text); {
		switch {
		case state == inQuotes:
			length := strings.IndexByte(text[i:], '"')
			if length < 0 {
				return end, state
			}
			i, state = i+length+1, afterQuote
			continue
		case text[i] == '"' && state != inPlainField && d.quotes:
			i, state = i+1, inQuotes
			continue
		}
		plain := text[i:]
		if first {
			plain = plain[:min(len(plain), firstReach)]
		}
		if d.quotes {
			if length := strings.IndexByte(plain[1:], '"'); length >= 0 {
				plain = plain[:length+1]
			}
		}
		if newline := strings.IndexByte(plain, '\n'); newline >= 0 && first {
			return i + newline + 1, atFieldStart
		} else if newline >= 0 {
			end = i + strings.LastIndexByte(plain, '\n') + 1
		}
		i, state = i+len(plain), inPlainField
		if last := text[i-1]; last == d.delimiter || last == '\n' {
			state = atFieldStart
		}
	}
	return end, state
}
