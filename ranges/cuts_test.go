package ranges

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// strictWeights counts calls, and panics on any that the Weights contract does not allow.
type strictWeights struct {
	Weights
	calls int
}

func (w *strictWeights) Sum(units int64) int64 {
	w.calls++
	return w.Weights.Sum(units)
}

func (w *strictWeights) Search(weight int64) int64 {
	if w.calls++; weight < 0 || weight > w.Weights.Sum(w.Len()) {
		panic("Search outside the total")
	}
	return w.Weights.Search(weight)
}

// cutLoads returns the weight of each part, and of the heaviest with several units, having checked the edges.
func cutLoads(t *testing.T, weights []int64, parts int) (loads []int64, heaviestShared int64) {
	t.Helper()
	w := SliceWeights(weights)
	edges := Cuts(&strictWeights{Weights: w}, parts)
	if len(edges) != parts+1 || edges[0] != 0 || edges[parts] != w.Len() {
		t.Fatalf("%v in %d parts: edges %v", weights, parts, edges)
	}
	for i := range parts {
		units, load := edges[i+1]-edges[i], w.Sum(edges[i+1])-w.Sum(edges[i])
		if units < 0 || (units == 0) != (i >= len(weights)) {
			t.Fatalf("%v in %d parts: part %d has %d units", weights, parts, i, units)
		}
		if loads = append(loads, load); units > 1 {
			heaviestShared = max(heaviestShared, load)
		}
	}
	return loads, heaviestShared
}

// bestByTable tries every cut. With loneFree, a part of one unit counts as weighing nothing.
func bestByTable(weights []int64, parts int, loneFree bool) int64 {
	best := slices.Repeat([]int64{math.MaxInt64}, len(weights)+1) // for each prefix, in the parts so far
	best[0] = 0
	for range parts {
		for end := len(weights); end > 0; end-- {
			var load int64
			for from := end - 1; from >= 0; from-- {
				load += weights[from]
				if loneFree && from == end-1 {
					best[end] = min(best[end], best[from])
				}
				best[end] = min(best[end], max(best[from], load))
			}
		}
	}
	return best[len(weights)]
}

func partsByScan(weights []int64, limit int64) int {
	parts, load := 1, int64(0)
	for i, w := range weights {
		if load += w; load > limit && i > 0 {
			parts, load = parts+1, w
		}
	}
	return parts
}

var weightShapes = map[string]func(r *rand.Rand, i, n int) int64{
	"uniform": func(r *rand.Rand, _, _ int) int64 { return 1 + r.Int64N(20) },
	"sparse":  func(r *rand.Rand, _, _ int) int64 { return r.Int64N(3) / 2 * r.Int64N(9) },
	"pareto":  func(r *rand.Rand, _, n int) int64 { return int64(n / (1 + r.IntN(n))) },
	"falling": func(_ *rand.Rand, i, n int) int64 { return int64(10 * n / (i + 1)) },
	"rising":  func(_ *rand.Rand, i, _ int) int64 { return int64(i) },
	"powers":  func(r *rand.Rand, _, _ int) int64 { return 1 << r.IntN(40) },
	"hot": func(r *rand.Rand, _, n int) int64 {
		if r.IntN(n) < 3 {
			return int64(n)
		}
		return 1
	},
}

func shapedWeights(r *rand.Rand, shape string, n int) []int64 {
	weights := make([]int64, n)
	for i := range weights {
		weights[i] = weightShapes[shape](r, i, n)
	}
	return weights
}

func TestCutsMatchBruteForce(t *testing.T) {
	for shape := range weightShapes {
		r := rand.New(rand.NewPCG(1, 1))
		for range 2000 {
			weights, parts := shapedWeights(r, shape, r.IntN(25)), 1+r.IntN(12)
			loads, shared := cutLoads(t, weights, parts)
			if slices.Max(loads) != bestByTable(weights, parts, false) || shared != bestByTable(weights, parts, true) {
				t.Fatalf("%v in %d parts: loads %v are not the best", weights, parts, loads)
			}
			limit := r.Int64N(2*slices.Max(loads) + 1)
			fewest := PartsFor(&strictWeights{Weights: SliceWeights(weights)}, limit)
			_, shared = cutLoads(t, weights, fewest)
			if shared > limit || fewest > 1 && bestByTable(weights, fewest-1, true) <= limit {
				t.Fatalf("%v: PartsFor(%d) = %d, whose heaviest is %d", weights, limit, fewest, shared)
			}
		}
	}
}

func TestCutsAreOptimalForManyParts(t *testing.T) {
	for shape := range weightShapes {
		weights := shapedWeights(rand.New(rand.NewPCG(2, 2)), shape, 30_000)
		for _, parts := range []int{1, 2, 7, 32, 1000, 10_000} {
			loads, shared := cutLoads(t, weights, parts)
			if shared > 0 && partsByScan(weights, shared-1) <= parts || slices.Max(loads) != max(shared, slices.Max(weights)) {
				t.Errorf("%s in %d parts: a cap below %d would do", shape, parts, shared)
			}
		}
	}
}

func TestEqualWeightsGiveEvenCuts(t *testing.T) {
	for rows := range 70 {
		for parts := 1; parts < 40; parts++ {
			want := make([]int64, parts+1)
			for row := range rows { // dealt like cards
				for i := row%parts + 1; i <= parts; i++ {
					want[i]++
				}
			}
			if got := EvenCuts(int64(rows), parts); !slices.Equal(got, want) {
				t.Fatalf("EvenCuts(%d, %d) = %v", rows, parts, got)
			}
			for _, weight := range []int64{0, 1} {
				if got := Cuts(SliceWeights(slices.Repeat([]int64{weight}, rows)), parts); !slices.Equal(got, want) {
					t.Fatalf("%d units of %d in %d parts: %v", rows, weight, parts, got)
				}
			}
		}
	}
}

func TestCutsOfKnownCases(t *testing.T) {
	units := func(n int, weight int64) []int64 { return slices.Repeat([]int64{weight}, n) }
	for name, c := range map[string]struct{ weights, want []int64 }{
		"rows of a sort":     {units(12, 1), []int64{0, 3, 6, 9, 12}},
		"whole keys":         {[]int64{1, 10, 1}, []int64{0, 1, 2, 3}},
		"composite keys":     {units(24, 1), []int64{0, 4, 8, 12, 16, 20, 24}},
		"bytes":              {append(units(10, 1000), units(1000, 10)...), []int64{0, 10, 1010}},
		"too few keys":       {units(3, 1), []int64{0, 1, 2, 3, 3, 3, 3, 3}},
		"no keys":            {nil, []int64{0, 0, 0}},
		"a tie":              {[]int64{2, 1, 2}, []int64{0, 2, 3}},
		"the largest total":  {[]int64{1, math.MaxInt64 - 3, 1, 1}, []int64{0, 2, 4}},
		"beside a heavy key": {[]int64{1, 1, 1, 1, 50, 1, 1}, []int64{0, 2, 4, 5, 7}},
	} {
		if got := Cuts(SliceWeights(c.weights), len(c.want)-1); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	for limit, want := range map[int64]int{45: 5, 50: 4, 9: 20, -1: 20, math.MaxInt64: 1} {
		if got := PartsFor(SliceWeights(units(20, 10)), limit); got != want {
			t.Errorf("PartsFor(%d) = %d, want %d", limit, got, want)
		}
	}
}

func TestRowsAroundAHotKeyAreEven(t *testing.T) {
	for _, at := range []int{0, 13_000, 20_000, 40_000} {
		weights := slices.Insert(slices.Repeat([]int64{1}, 40_000), at, 60_000)
		loads, _ := cutLoads(t, weights, 32)
		slices.Sort(loads)
		// One side may get 15 parts and the other 16 for the same rows.
		if lightest, heaviest := loads[0], loads[30]; loads[31] != 60_000 || 15*heaviest > 16*lightest+15 {
			t.Errorf("hot key at %d: loads %v", at, loads)
		}
	}
}

func TestZipfPartsAreEven(t *testing.T) {
	for seed := range uint64(10) {
		weights := shapedWeights(nil, "falling", 100_000)
		rand.New(rand.NewPCG(seed, 3)).Shuffle(len(weights), func(i, j int) { weights[i], weights[j] = weights[j], weights[i] })
		loads, shared := cutLoads(t, weights, 32)
		mean := SliceWeights(loads).Sum(32) / 32
		slices.Sort(loads)
		if 10*shared > 11*mean || 3*loads[3] < 2*mean {
			t.Errorf("seed %d: loads %v, mean %d", seed, loads, mean)
		}
	}
}

// formulaWeights has units that weigh 1, 7, 1, 7 and so on.
type formulaWeights int64

func (w formulaWeights) Len() int64            { return int64(w) }
func (w formulaWeights) Sum(units int64) int64 { return units/2*8 + units%2 }
func (w formulaWeights) Search(weight int64) int64 {
	return min(int64(w), weight/8*2+min(weight%8, 1))
}

func TestCutsAskLittleOfManyUnits(t *testing.T) {
	const parts = 10_000
	w := &strictWeights{Weights: formulaWeights(1e12 + 12345)}
	if edges := Cuts(w, parts); !slices.IsSorted(edges) || w.calls > 30*parts {
		t.Errorf("%d calls for %d parts", w.calls, parts)
	}
}

func TestMisuseFailsAtOnce(t *testing.T) {
	without, with := NewReservoir[int](1, 0, 0), NewReservoirWithReplacement[int](1, 0, 1)
	without.Add(1)
	with.Add(1)
	for name, misuse := range map[string]func(){
		"no parts":        func() { Cuts(SliceWeights([]int64{1}), 0) },
		"negative rows":   func() { EvenCuts(-1, 1) },
		"negative weight": func() { SliceWeights([]int64{5, -1}) },
		"overflow":        func() { SliceWeights([]int64{math.MaxInt64, 1}) },
		"negative size":   func() { NewReservoir[int](-1, 0, 0) },
		"mixed samples":   func() { Merge(1, without.Sample(), with.Sample()) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if _, ok := recover().(string); !ok {
					t.Error("no panic with a message")
				}
			}()
			misuse()
		})
	}
}
