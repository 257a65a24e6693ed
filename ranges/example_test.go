package ranges_test

import (
	"fmt"

	"github.com/cleave/cleave/ranges"
)

// A task that saw nine times as many values gets about nine times the share of the merged sample.
func ExampleMerge() {
	const size, seed = 1000, 0
	small := ranges.NewReservoir[string](size, seed, 0)
	small.AddBatch(100_000, func(int) string { return "small" })
	large := ranges.NewReservoir[string](size, seed, 1)
	large.AddBatch(900_000, func(int) string { return "large" })

	sample := ranges.Merge(size, small.Sample(), large.Sample())
	share := map[string]float64{}
	for _, task := range sample.Values() {
		share[task] += 1.0 / size
	}
	fmt.Printf("%d of %d: %.1f small, %.1f large\n", len(sample.Items), sample.Seen, share["small"], share["large"])
	// Output: 1000 of 1000000: 0.1 small, 0.9 large
}

func ExampleNewReservoirWithReplacement() {
	r := ranges.NewReservoirWithReplacement[string](3, 0, 0)
	r.Add("only")
	fmt.Println(r.Sample().Values())
	// Output: [only only only]
}

func ExampleEvenCuts() {
	fmt.Println(ranges.EvenCuts(10, 4))
	// Output: [0 3 6 8 10]
}

// A hot key gets a part of its own, and the keys around it are still spread evenly.
func ExampleCuts() {
	rowsPerKey := []int64{3, 1, 2, 2, 90, 1, 1, 2}
	edges := ranges.Cuts(ranges.SliceWeights(rowsPerKey), 4)
	for i := range 4 {
		fmt.Println(rowsPerKey[edges[i]:edges[i+1]])
	}
	// Output:
	// [3 1]
	// [2 2]
	// [90]
	// [1 1 2]
}

func ExamplePartsFor() {
	rowBytes := ranges.SliceWeights([]int64{30, 30, 30, 30, 250, 30})
	parts := ranges.PartsFor(rowBytes, 100)
	fmt.Println(parts, ranges.Cuts(rowBytes, parts))
	// Output: 4 [0 2 4 5 6]
}
