package ranges

import (
	"bytes"
	"encoding/gob"
	"math"
	"reflect"
	"slices"
	"testing"
)

type intSampler interface {
	Add(int)
	AddBatch(int, func(int) int)
	Sample() Sample[int]
}

var samplerKinds = map[string]func(size int, seed, task uint64) intSampler{
	"without replacement": func(size int, seed, task uint64) intSampler { return NewReservoir[int](size, seed, task) },
	"with replacement": func(size int, seed, task uint64) intSampler {
		return NewReservoirWithReplacement[int](size, seed, task)
	},
}

// sampleOfRun samples the sorted numbers from, from+1, ... to-1.
func sampleOfRun(r intSampler, from, to int) Sample[int] {
	r.AddBatch(to-from, func(i int) int { return from + i })
	return r.Sample()
}

// checkUniform fails if the chi-square statistic is over 4 standard deviations above its mean.
func checkUniform(t *testing.T, counts []int) {
	t.Helper()
	var total, chi float64
	for _, n := range counts {
		total += float64(n)
	}
	expected, freedom := total/float64(len(counts)), float64(len(counts)-1)
	for _, n := range counts {
		chi += (float64(n) - expected) * (float64(n) - expected) / expected
	}
	if expected < 5 || chi > freedom+4*math.Sqrt(2*freedom) {
		t.Errorf("chi-square is %.0f with %.0f degrees of freedom: %v", chi, freedom, counts)
	}
}

func TestEveryValueIsEquallyLikely(t *testing.T) {
	for kind, newSampler := range samplerKinds {
		t.Run(kind, func(t *testing.T) {
			bySeed, byTask := make([]int, 60), make([]int, 60)
			for trial := range uint64(5000) {
				for _, v := range sampleOfRun(newSampler(5, trial, 0), 0, 60).Values() {
					bySeed[v]++
				}
				for _, v := range sampleOfRun(newSampler(5, 0, trial), 0, 60).Values() {
					byTask[v]++
				}
			}
			checkUniform(t, bySeed)
			checkUniform(t, byTask)
		})
	}
}

func TestPairsAreEquallyLikely(t *testing.T) {
	const n = 8
	for kind, newSampler := range samplerKinds {
		t.Run(kind, func(t *testing.T) {
			counts := make([]int, n*n)
			var s Sample[int]
			for trial := range uint64(10_000) {
				s = Merge(2, sampleOfRun(newSampler(2, trial, 0), 0, 3), sampleOfRun(newSampler(2, trial, 1), 3, n))
				counts[s.Items[0].Value*n+s.Items[1].Value]++
			}
			for v := n - 1; v >= 0 && !s.WithReplacement; v-- {
				if counts[v*n+v] > 0 {
					t.Fatalf("%d was drawn twice", v)
				}
				counts = slices.Delete(counts, v*n+v, v*n+v+1)
			}
			checkUniform(t, counts)
		})
	}
}

// Tasks with equal seeds would pick the same offsets, and so a sample in clumps.
func TestSortedInputWithSeedZero(t *testing.T) {
	const size, perTask, tasks = 4000, 1 << 26, 8
	for kind, newSampler := range samplerKinds {
		t.Run(kind, func(t *testing.T) {
			var merged Sample[int]
			for task := range tasks {
				merged = Merge(size, merged, sampleOfRun(newSampler(size, 0, uint64(task)), task*perTask, (task+1)*perTask))
			}
			counts, offsets := make([]int, 64), map[int]bool{}
			for _, v := range merged.Values() {
				counts[v/(tasks*perTask/64)]++
				offsets[v%perTask] = true
			}
			checkUniform(t, counts)
			if len(merged.Items) != size || merged.Seen != tasks*perTask || len(offsets) < size-5 {
				t.Errorf("%d items at %d offsets, of %d", len(merged.Items), len(offsets), merged.Seen)
			}
		})
	}
}

func TestMergeIsFairToUnequalTasks(t *testing.T) {
	edges := []int{0, 3, 3, 200, 1500, 2000}
	check := func(name string, newSampler func(seed, task uint64) intSampler) {
		t.Run(name, func(t *testing.T) {
			counts := make([]int, 40)
			for seed := range uint64(1500) {
				var samples []Sample[int]
				for task := range len(edges) - 1 {
					samples = append(samples, sampleOfRun(newSampler(seed, uint64(task)), edges[task], edges[task+1]))
				}
				for _, v := range Merge(40, Merge(40, samples[:4]...), samples[4]).Values() {
					counts[v/50]++
				}
			}
			checkUniform(t, counts)
		})
	}
	for kind, newSampler := range samplerKinds {
		check(kind, func(seed, task uint64) intSampler { return newSampler(40, seed, task) })
		check(kind+", unequal sizes", func(seed, task uint64) intSampler { return newSampler(40-10*int(task%4), seed, task) })
	}
	check("limited", func(seed, task uint64) intSampler {
		r := NewReservoir[int](40, seed, task)
		r.Limit(1000, func(v int) int { return 1 + v/200%2*150 })
		return r
	})
}

func TestLimit(t *testing.T) {
	cost := func(int) int { return 10 }
	for budget, want := range map[int]int{0: 8, 200: 20, 205: 21, 10_000: 100} {
		early, late := NewReservoir[int](100, 1, 0), NewReservoir[int](100, 1, 0)
		early.Limit(budget, cost)
		all := sampleOfRun(late, 0, 5000)
		late.Limit(budget, cost)
		if got := sampleOfRun(early, 0, 5000); len(got.Items) != want || !slices.Equal(late.Sample().Items, all.Items[:want]) {
			t.Errorf("budget %d: kept %d and %d, want the top %d", budget, len(got.Items), len(late.Sample().Items), want)
		}
	}
}

func TestBatchesMatchSingleAdds(t *testing.T) {
	for kind, newSampler := range samplerKinds {
		single, batched, next, calls := newSampler(20, 7, 1), newSampler(20, 7, 1), 0, 0
		for n := range 400 {
			for i := range n {
				single.Add(next + i)
			}
			batched.AddBatch(n, func(i int) int { calls++; return next + i })
			next += n
		}
		if !reflect.DeepEqual(single.Sample(), batched.Sample()) || calls > 400 {
			t.Errorf("%s: %v, but %v after %d calls", kind, single.Sample(), batched.Sample(), calls)
		}
	}
}

func TestSmallSamples(t *testing.T) {
	for kind, newSampler := range samplerKinds {
		none, unused := sampleOfRun(newSampler(0, 0, 0), 0, 9), newSampler(5, 0, 1).Sample()
		if s := Merge(5, none, unused); len(s.Items)+len(none.Items)+len(unused.Items) > 0 || s.Seen != 9 {
			t.Errorf("%s: got %v, %v and %v", kind, none, unused, s)
		}
	}
	all := Merge(math.MaxInt, sampleOfRun(NewReservoir[int](math.MaxInt, 0, 0), 0, 3), sampleOfRun(NewReservoir[int](2, 0, 1), 3, 5))
	if got := slices.Sorted(slices.Values(all.Values())); !slices.Equal(got, []int{0, 1, 2, 3, 4}) {
		t.Errorf("short streams gave %v", got)
	}
}

func TestSampleTravelsByGob(t *testing.T) {
	for kind, newSampler := range samplerKinds {
		var wire bytes.Buffer
		var got Sample[int]
		want := sampleOfRun(newSampler(5, 0, 0), 0, 100)
		if err := gob.NewEncoder(&wire).Encode(want); err != nil {
			t.Fatal(err)
		}
		if err := gob.NewDecoder(&wire).Decode(&got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v; want %v", kind, got, err, want)
		}
	}
}
