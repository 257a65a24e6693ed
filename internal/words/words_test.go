package words

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/cleave/cleave/internal/sortkey/keytest"
)

func checkEach(t *testing.T, text string) {
	t.Helper()
	want := strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && !unicode.IsDigit(r) && r != '_'
	})
	var got []string
	each(text, func(word string) { got = append(got, word) })
	if !slices.Equal(got, want) {
		t.Fatalf("%q:\n got %q\nwant %q", text, got, want)
	}
}

func TestEveryRune(t *testing.T) {
	var text []rune
	for r := range rune(unicode.MaxRune + 1) {
		if text = append(text, r, ' '); r%256 == 255 {
			checkEach(t, string(text))
			text = text[:0]
		}
	}
}

func TestEveryPairOfBytes(t *testing.T) {
	for pair := range 1 << 16 {
		two := string([]byte{byte(pair >> 8), byte(pair)})
		checkEach(t, two+" "+two+"\xaa "+two+"\x90\x80 "+two)
	}
}

func TestWordsAcrossBlocks(t *testing.T) {
	pieces := []string{
		"a", "Z", "_", "7", " ", ".", "\x00", "é", "e\u0301", "я", "語", "。", "𐐀", "😀", "²", "\ufffd",
		"\xff", "\x80", "\xe8\xaa", "\xc1\xa1", "\xe0\x83\xa9", "\xed\xa0\x80", "\xf0\x90\x90",
		strings.Repeat("w", 61), strings.Repeat("語", 43), strings.Repeat(" ", 62),
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		var text strings.Builder
		kinds := 1 + r.IntN(len(pieces))
		first := r.IntN(len(pieces))
		for range r.IntN(70) {
			text.WriteString(pieces[(first+r.IntN(kinds))%len(pieces)])
		}
		checkEach(t, text.String()[:text.Len()-r.IntN(min(text.Len(), 3)+1)]) // perhaps cut inside a rune
	}
}

func FuzzFill(f *testing.F) {
	f.Add("It's naïve_2, Привет 世界\xff𐐀", uint8(50))
	f.Fuzz(func(t *testing.T, text string, indent uint8) {
		checkEach(t, strings.Repeat("a", int(indent))+text)
	})
}

func BenchmarkFill(b *testing.B) {
	for _, script := range []struct {
		name   string
		letter func(rune) rune
	}{
		{"ascii", func(r rune) rune { return r }},
		{"accented", func(r rune) rune {
			if r == 'd' {
				return 'é'
			}
			return r
		}},
		{"russian", func(r rune) rune { return r - 'a' + 'а' }},
		{"chinese", func(r rune) rune { return (r-'a')*500 + '一' }},
	} {
		b.Run(script.name, func(b *testing.B) {
			r := rand.New(rand.NewPCG(1, 2))
			words := keytest.Words(r, 500_000)
			var text strings.Builder
			for _, word := range words {
				text.WriteString(strings.Map(script.letter, word))
				text.WriteString([]string{" ", " ", " ", " ", " ", " ", " ", " ", " ", " ", ", ", ", ", ".\n"}[r.IntN(13)])
			}
			lines, letters := strings.Split(text.String(), "\n"), 0
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				for _, line := range lines {
					each(line, func(word string) { letters += len(word) })
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(words)), "ns/word")
		})
	}
}

// each calls emit with every word, through the smallest buffer that will do.
func each(text string, emit func(word string)) {
	var room [LeastRoom + 3]string
	for text != "" {
		var found []string
		found, text = Fill(room[:0], text)
		for _, word := range found {
			emit(word)
		}
	}
}
