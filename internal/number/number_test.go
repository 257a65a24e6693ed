package number

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cleave/cleave/internal/sortkey/keytest"
)

func randomText(r *rand.Rand) string {
	digits := func() string { return keytest.Draw(r, "00123456789", 1+r.IntN([]int{3, 10, 30}[r.IntN(3)])) }
	text := []string{"", "-"}[r.IntN(2)] + digits()
	if r.IntN(2) == 0 {
		text += "." + digits()
	}
	if r.IntN(8) == 0 {
		text += fmt.Sprint("e", r.IntN(240)-120)
	}
	return text
}

func rational(text string) *big.Rat {
	v, _ := new(big.Rat).SetString(text)
	return v
}

// checkKey returns the key of a finite number and its value, or nils if math/big cannot judge it quickly.
func checkKey(t *testing.T, text string) ([]byte, *big.Rat) {
	n, ok := Parse(text)
	if short, isShort := ParseShort(text); isShort {
		if got := string(short.AppendText(nil)); got != text {
			t.Fatalf("%q came back as %q", text, got)
		}
		if got := AppendScaledKey(nil, short.Units, int(short.Scale)); !short.Comma && !bytes.Equal(got, n.AppendKey(nil)) {
			t.Fatalf("%q: the fast path gives %x, the other %x", text, got, n.AppendKey(nil))
		}
	}
	if !ok || n.Class != Finite || len(n.Exponent) > 4 || rational(text) == nil {
		return nil, nil
	}
	key := n.AppendKey(nil)
	if shown, length := CutKey(nil, string(key)+"more", 0); length != len(key) || rational(string(shown)).Cmp(rational(text)) != 0 {
		t.Fatalf("%q decodes as %q from %d bytes of %x", text, shown, length, key)
	}
	return key, rational(text)
}

func checkOrder(t *testing.T, a, b string) {
	CutKey(nil, a, 0) // damaged bytes must not panic
	keyA, valueA := checkKey(t, a)
	keyB, valueB := checkKey(t, b)
	if keyA != nil && keyB != nil && bytes.Compare(keyA, keyB) != valueA.Cmp(valueB) {
		t.Fatalf("%s and %s have the keys %x and %x", a, b, keyA, keyB)
	}
}

func FuzzKeyOrder(f *testing.F) {
	f.Add("-12.50", "1e-50")
	f.Add("\xfa\x83\x02\x02", "7300000000000000001")
	f.Fuzz(checkOrder)
}

func TestKeyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		a := randomText(r)
		checkOrder(t, a, randomText(r))
		checkOrder(t, a, a[:1+r.IntN(len(a))])
	}
}

func TestFarKeys(t *testing.T) {
	var previous []byte
	for _, text := range strings.Fields(`-inf -1e99999999999999999999 -1e100 -1e-99999999999999999999 0 1e-99999999999999999999
		1e-999999999999 1e-50 1e999999999999999999 1e1000000000000000000 2.5e99999999999999999999 inf NaN`) {
		n, _ := Parse(text)
		key := n.AppendKey(nil)
		if shown, _ := CutKey(nil, string(key), 0); bytes.Compare(previous, key) >= 0 || string(shown) != text {
			t.Errorf("%s has the key %x after %x, and reads back as %s", text, key, previous, shown)
		}
		previous = key
	}
}

func TestSum(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var halves [2]Sum
		want, scale, count := new(big.Rat), 0, 1+r.IntN(6)
		for range count {
			text := randomText(r)
			n, _ := Parse(text)
			if err := halves[r.IntN(2)].Add(n); err != nil {
				t.Fatal(err)
			}
			digits, _ := n.scale()
			want, scale = want.Add(want, rational(text)), max(scale, digits)
		}
		var sum Sum
		if rest, err := sum.CutState(halves[0].AppendState(nil)); err != nil || len(rest) > 0 {
			t.Fatalf("the state leaves %x, %v", rest, err)
		}
		sum.Merge(&halves[1])
		if got := string(sum.AppendSum(nil)); got != want.FloatString(scale) {
			t.Fatalf("got %s, want %s", got, want.FloatString(scale))
		}
		if mean, _ := want.Quo(want, big.NewRat(int64(count), 1)).Float64(); sum.Mean() != mean {
			t.Fatalf("got the mean %v, want %v", sum.Mean(), mean)
		}
	}
	if n, _ := Parse("1e999999999"); new(Sum).Add(n) == nil {
		t.Error("a billion digits were added")
	}
}

func BenchmarkShort(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	var texts [4096]string
	for i := range texts {
		texts[i] = fmt.Sprintf("%.2f", r.Float64()*100)
	}
	b.Run("key", func(b *testing.B) {
		key := make([]byte, 0, 32)
		for i := 0; b.Loop(); i++ {
			n, _ := ParseShort(texts[i%len(texts)])
			key = AppendScaledKey(key[:0], n.Units, int(n.Scale))
		}
	})
	b.Run("sum", func(b *testing.B) {
		var sum Sum
		for i := 0; b.Loop(); i++ {
			n, _ := ParseShort(texts[i%len(texts)])
			sum.AddScaled(n.Units, n.Scale)
		}
	})
}
