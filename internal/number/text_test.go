package number

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestScaledNumbersAreWrittenAndReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 50_000 {
		units, scale := random.Int64N(int64(powers[random.IntN(18)]))*(1-2*random.Int64N(2)), random.IntN(9)
		want := big.NewRat(units, int64(powers[scale])).FloatString(scale)
		if got := string(AppendScaled([]byte("="), units, scale)); got != "="+want {
			t.Fatalf("%d at scale %d: got %s, want %s", units, scale, got, want)
		}
		if got, ok := ParseShort(want); !ok || got != (Short{Units: units, Scale: int32(scale)}) {
			t.Fatalf("%s: got %+v, %t", want, got, ok)
		}
	}
}

func TestOnlyDigitsAndOneMarkAreShort(t *testing.T) {
	for _, model := range []string{"1?", "?1", "1?2", "12?45678", "1.2?", "1?2.3", "1234?6789"} {
		for c := range 256 {
			text := strings.Replace(model, "?", string([]byte{byte(c)}), 1)
			if _, ok := ParseShort(text); ok != shortPattern.MatchString(text) {
				t.Errorf("%q: got %t", text, ok)
			}
		}
	}
}

var shortPattern = regexp.MustCompile(`^-?(0|[1-9][0-9]*)([.,][0-9]+)?$`)

func TestFloatsAreWrittenAndReadAsByStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 100_000 {
		units, scale := random.Int64N(int64(powers[random.IntN(18)]))*(1-2*random.Int64N(2)), random.IntN(9)
		want, _ := strconv.ParseFloat(string(AppendScaled(nil, units, scale)), 64)
		if got, ok := (Short{Units: units, Scale: int32(scale)}).Float(); ok && got != want {
			t.Fatalf("%d at scale %d is read as %v", units, scale, got)
		}
		for _, f := range []float64{want, -want, math.Nextafter(want, 1)} {
			if got := string(AppendFloat(nil, f)); math.Abs(f) >= 1e-6 && got != strconv.FormatFloat(f, 'f', -1, 64) {
				t.Fatalf("%v is written as %s", f, got)
			}
		}
	}
}
