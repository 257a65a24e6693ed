package exactsum

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func sumOf(terms []float64) *Float {
	s := new(Float)
	for _, v := range terms {
		s.Add(v)
	}
	return s
}

func exactSum(terms []float64) float64 {
	sum := new(big.Float).SetPrec(2200)
	for _, v := range terms {
		sum.Add(sum, big.NewFloat(v))
	}
	v, _ := sum.Float64()
	return v
}

// randomTerms returns terms whose exponents span at most spread. Short mantissas make ties likely, and
// repeats with the other sign make the large terms cancel.
func randomTerms(r *rand.Rand, spread int) []float64 {
	least := max(0, min(r.IntN(2300)-150, 2046-spread))
	terms := make([]float64, 1+r.IntN(12))
	for i := range terms {
		exponent := least + []int{0, spread, r.IntN(spread + 1)}[r.IntN(3)]
		fraction := r.Uint64() << r.IntN(64) >> 12
		terms[i] = math.Float64frombits(r.Uint64()<<63 | uint64(exponent)<<52 | fraction)
		if i > 0 && r.IntN(3) == 0 {
			terms[i] = -terms[r.IntN(i)]
		}
	}
	return terms
}

func TestFloatIsCorrectlyRounded(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		terms := randomTerms(r, r.IntN(77))
		if got, want := sumOf(terms).Value(), exactSum(terms); got != want {
			t.Fatalf("sum of %x = %x, want %x", terms, got, want)
		}
	}
}

func mergeTree(r *rand.Rand, terms []float64) *Float {
	if r.IntN(3) == 0 {
		return sumOf(terms)
	}
	cut := r.IntN(len(terms) + 1)
	if len(terms) == 0 {
		return new(Float)
	}
	s := mergeTree(r, terms[:cut])
	s.Merge(mergeTree(r, terms[cut:]))
	return s
}

func TestFloatIgnoresOrderAndGrouping(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 50_000 {
		terms := randomTerms(r, []int{100, 200, 300, 2046}[r.IntN(4)])
		want := sumOf(terms)
		r.Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
		if got := mergeTree(r, terms); *got != *want {
			t.Fatalf("sum of %x is %v or %v", terms, got, want)
		}
	}
}

func TestFloatEdges(t *testing.T) {
	inf, nan, most, least := math.Inf(1), math.NaN(), math.MaxFloat64, math.SmallestNonzeroFloat64
	for _, c := range []struct {
		terms []float64
		want  float64
	}{
		{nil, 0},
		{[]float64{math.Copysign(0, -1)}, 0},
		{[]float64{0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1}, 1},
		{[]float64{1e20, 1, -1e20}, 1},
		{[]float64{1 << 53, 1}, 1 << 53},
		{[]float64{1 << 53, 1, 0x1p-60}, 1<<53 + 2},
		{[]float64{least, least, least}, 3 * least},
		{[]float64{0x1p-1022, -least}, 0x1p-1022 - least},
		{[]float64{most, most, -most}, most},
		{[]float64{most, 0x1p969}, most},
		{[]float64{most, 0x1p970}, inf},
		{[]float64{-most, -most}, -inf},
		{[]float64{inf, 1, inf}, inf},
		{[]float64{most, most, -inf}, -inf},
		{[]float64{inf, -inf}, nan},
		{[]float64{1, nan, inf}, nan},
	} {
		var merged Float
		merged.Merge(sumOf(c.terms))
		if got := merged.Value(); math.Float64bits(got) != math.Float64bits(c.want) {
			t.Errorf("sum of %v = %v, want %v", c.terms, got, c.want)
		}
	}
}

func TestFloatHoldsManyTerms(t *testing.T) {
	for _, v := range []float64{0x1.fffffffffffffp13, -0x1.fffffffffffffp13, 0.1} { // the first two fill a place
		s := sumOf([]float64{v})
		for range 62 {
			twin := *s
			s.Merge(&twin)
		}
		if got := s.Value(); got != v*(1<<62) {
			t.Errorf("2^62 times %v = %v", v, got)
		}
	}
}

func TestIntMatchesBigInt(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	edges := []int64{0, 1, -1, math.MaxInt64, math.MinInt64}
	for range 20_000 {
		var halves [2]Int
		want := new(big.Int)
		for range r.IntN(6) {
			v, half := edges[r.IntN(len(edges))], &halves[r.IntN(2)]
			if r.IntN(4) == 0 {
				half.AddUint(uint64(v))
				want.Add(want, new(big.Int).SetUint64(uint64(v)))
			} else {
				half.Add(v)
				want.Add(want, big.NewInt(v))
			}
		}
		halves[0].Merge(&halves[1])
		if got, ok := halves[0].Int64(); ok != want.IsInt64() || ok && got != want.Int64() {
			t.Fatalf("Int64 = %d, %t; want %v", got, ok, want)
		}
		if got, ok := halves[0].Uint64(); ok != want.IsUint64() || ok && got != want.Uint64() {
			t.Fatalf("Uint64 = %d, %t; want %v", got, ok, want)
		}
	}
}

func BenchmarkFloat(b *testing.B) {
	r, terms := rand.New(rand.NewPCG(4, 4)), make([]float64, 1<<16)
	for i := range terms {
		terms[i] = r.NormFloat64() * 20_000
	}
	var s Float
	b.Run("Add", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			s.Add(terms[uint16(i)])
		}
	})
	b.Run("Value", func(b *testing.B) {
		for b.Loop() {
			s.Value()
		}
	})
}
