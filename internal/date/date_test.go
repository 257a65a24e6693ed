package date

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"
)

func TestSpellings(t *testing.T) {
	layouts := map[string]Format{
		time.RFC3339Nano: Evident, time.DateTime: Evident, time.DateOnly: Evident, time.RFC1123Z: Evident, time.ANSIC: Evident,
		"2006/1/2 15:04": Evident, "02.01.2006": Evident, "January 2, 2006 at 3:04 PM": Evident, "02-Jan-06": Evident,
		"02/Jan/2006:15:04:05 -0700": Evident, "Jan 2006": Evident, "2006-01-02 15:04:05.000 -07": Evident,
		"1/2/06 3:04:05pm": MonthFirst, "2/1/2006": DayFirst, "06-01-02": YearFirst, "20060102 15": "%Y%m%d %H",
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		moment := time.Unix(r.Int64N(3e11)-6e10, r.Int64N(1e9)).In(time.FixedZone("", (r.IntN(49)-24)*1800))
		for layout, format := range layouts {
			text := moment.Format(layout)
			want, err := time.Parse(layout, text)
			if got, ok := format.Parse(text); ok != (err == nil) || ok && got != InstantOf(want) {
				t.Fatalf("%q: got %v, %t, want %v, %v", text, got, ok, InstantOf(want), err)
			}
			checkISO(t, text)
		}
	}
}

func TestNotDates(t *testing.T) {
	for _, text := range []string{"", "2026-02-29", "2026-13-01", "1/2/2026", "1.2.10", "May", "12", "2026-01-02 25:00", "10.0.0.1", "2026-01-02 x"} {
		if got, ok := Evident.Parse(text); ok {
			t.Errorf("%q reads as %v", text, got)
		}
	}
	if got, ok := Format("%d/%m/%Y").Parse("30/02/2026"); ok {
		t.Errorf("30 February reads as %v", got)
	}
}

func checkISO(t *testing.T, text string) {
	general, generalOK := Evident.Parse(text)
	at, layout, ok := ParseISO(text)
	if ok && (!generalOK || general != at || string(layout.AppendText(nil, at)) != text) {
		t.Fatalf("%q: the fast path gives %s, and the other %v, %t", text, layout.AppendText(nil, at), general, generalOK)
	}
}

func FuzzISO(f *testing.F) {
	f.Add("2024-02-29T23:59:59.120Z")
	f.Add("0000-01-01")
	f.Fuzz(checkISO)
}

func TestKeyOrder(t *testing.T) {
	instants := []Instant{{-1 << 62, 0}, {minSeconds - 1, 5}, {minSeconds, 0}, {-1, 999_999_999}, {0, 0}, {0, 1}, {1, 0},
		{maxSeconds, 1}, {maxSeconds + 1, 0}, {1 << 62, 7}}
	var previous []byte
	for _, at := range instants {
		key := at.AppendKey(nil)
		if back, length := CutKey(string(key)+"more", 0); bytes.Compare(previous, key) >= 0 || back != at || length != len(key) {
			t.Errorf("%v has the key %x after %x, and reads back as %v", at, key, previous, back)
		}
		previous = key
	}
}

func BenchmarkISOKey(b *testing.B) {
	key := make([]byte, 0, 32)
	for b.Loop() {
		at, _, _ := ParseISO("2026-02-26 11:01:55")
		key = at.AppendKey(key[:0])
	}
}
