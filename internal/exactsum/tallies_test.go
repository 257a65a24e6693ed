package exactsum

import (
	"math/rand/v2"
	"testing"
)

func TestTalliesEqualPlainSums(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var tallies Tallies
	for _, count := range []int{3 * earlyGroups, 5, earlyGroups + 1} {
		want := make([]Int, count)
		for round := range 400 {
			groups, values := make([]uint32, 700), make([]int64, 700)
			for i := range groups {
				groups[i], values[i] = uint32(random.IntN(count)), int64(random.Uint64())>>random.IntN(3)
				if groups[0] = uint32(count - 1); round%3 == 0 {
					values[i] = 1
				}
				want[groups[i]].Add(values[i])
			}
			if round%3 == 0 {
				tallies.Count(groups)
			} else {
				tallies.Add(groups, values)
			}
		}
		for group, want := range want {
			if got := tallies.Total(uint32(group)); got != want {
				t.Fatalf("group %d of %d: got %v, want %v", group, count, got, want)
			}
		}
		tallies.Reset()
	}
}
