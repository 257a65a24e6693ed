package exactsum

import (
	"math/rand/v2"
	"testing"
)

func TestTalliesEqualPlainSums(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var tallies Tallies
	for i, count := range []int{3 * earlyGroups, 3 * earlyGroups, 5, 5, earlyGroups + 1, earlyGroups + 1} {
		counts, want := i%2 == 0, []Int{}
		for range 400 {
			groups, values := make([]uint32, 700), make([]int64, 700)
			for i := range groups {
				if groups[i] = uint32(min(random.IntN(count), len(want))); int(groups[i]) == len(want) {
					want = append(want, Int{})
				}
				if values[i] = int64(random.Uint64()) >> random.IntN(3); counts {
					values[i] = 1
				}
				want[groups[i]].Add(values[i])
			}
			if counts {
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
