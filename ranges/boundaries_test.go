package ranges_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/internal/sortkey/keytest"
	"github.com/cleave/cleave/ranges"
)

func ExampleBoundaries() {
	// "m" itself belongs to the range below, and "g" to the range above.
	b, err := ranges.NewBoundaries([]string{"g", ranges.Above("m")})
	if err != nil {
		panic(err)
	}
	keys := []string{"apple", "g", "m", "mango"}
	found := make([]uint32, len(keys))
	b.LocateAll(keys, found)
	fmt.Println(b.Len(), found, b.Locate("kiwi"))
	// Output: 3 [0 1 1 2] 1
}

func ExamplePickStarts() {
	sample := []string{"the", "cat", "the", "zebra", "apple", "the", "cow", "bee", "the"}
	fmt.Printf("%q\n", ranges.PickStarts(sample, 3, nil))
	// Output: ["co" "the" "the\x00"]
}

func mustBoundaries(t testing.TB, starts []string) *ranges.Boundaries {
	t.Helper()
	b, err := ranges.NewBoundaries(starts)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// checkLocate looks up the keys, the starts, and the near neighbours of the starts.
func checkLocate(t *testing.T, starts, keys []string) {
	t.Helper()
	keys = slices.Clone(keys)
	for _, start := range starts {
		keys = append(keys, start, start+"\x00", start+"\xff", start[:len(start)/2], start[:max(len(start)-1, 0)])
	}
	b, got := mustBoundaries(t, starts), make([]uint32, len(keys))
	b.LocateAll(keys, got)
	for i, key := range keys {
		want := 0
		for want < len(starts) && starts[want] <= key {
			want++
		}
		if int(got[i]) != want || b.Locate(key) != want {
			t.Fatalf("%.60q among %d starts: LocateAll gives %d and Locate %d, want %d", key, len(starts), got[i], b.Locate(key), want)
		}
	}
}

func TestLocateMatchesLinearSearch(t *testing.T) {
	for _, shape := range keytest.Shapes {
		t.Run(shape.Name, func(t *testing.T) {
			keys := shape.Keys(1, 1500)
			for _, n := range []int{0, 1, 2, 7, 300} {
				checkLocate(t, slices.Sorted(slices.Values(keys[:min(n, len(keys))])), keys)
				checkLocate(t, ranges.PickStarts(slices.Clone(keys), n, nil), keys)
			}
		})
	}
}

func FuzzLocateAll(f *testing.F) {
	f.Add(",a,a,abcdefg,abcdefgh,abcdefghijklmnopq", "abcdefg\x00,abcdefghij,b")
	f.Fuzz(func(t *testing.T, starts, keys string) {
		checkLocate(t, slices.Sorted(strings.SplitSeq(starts, ",")), strings.Split(keys, ","))
	})
}

func TestNewBoundariesChecksAndCopiesStarts(t *testing.T) {
	if _, err := ranges.NewBoundaries([]string{"a", "c", "b"}); err == nil || !strings.Contains(err.Error(), `2 ("b")`) {
		t.Errorf("descending starts: got error %v", err)
	}
	starts := make([]string, 1_000_001)
	if _, err := ranges.NewBoundaries(starts); err == nil {
		t.Error("too many starts: got no error")
	}
	b := mustBoundaries(t, starts[1:])
	starts[1], b.Starts()[0] = "changed", "changed"
	if b.Len() != len(starts) || b.Starts()[0] != "" {
		t.Errorf("got %d ranges, the second starting at %q", b.Len(), b.Starts()[0])
	}
}

func checkPickStarts(t *testing.T, sample []string, count int) {
	t.Helper()
	want := slices.Sorted(slices.Values(sample))
	starts := ranges.PickStarts(sample, count, nil)
	if !slices.Equal(sample, want) {
		t.Fatal("the sample is not sorted")
	}
	b := mustBoundaries(t, starts)
	if len(slices.Compact(b.Starts())) != len(starts) || b.Len() > 2*count {
		t.Fatalf("%d ranges: the starts repeat or are too many: %.20q", count, starts)
	}
	members := make([][]string, b.Len())
	for _, key := range sample {
		members[b.Locate(key)] = append(members[b.Locate(key)], key)
	}
	for i, keys := range members {
		if len(keys) == 0 || keys[0] == keys[len(keys)-1] {
			continue
		}
		if len(keys) == len(sample) || len(keys)*count > 2*len(sample) {
			t.Fatalf("%d ranges: one has %d of %d keys", count, len(keys), len(sample))
		}
		if heavy := max(2, (len(sample)+count-1)/count); len(keys) >= heavy {
			for j, key := range keys[heavy-1:] {
				if key == keys[j] {
					t.Fatalf("%d ranges: the heavy key %.20q shares its range", count, key)
				}
			}
		}
		if i > 0 && len(members[i-1]) > 0 {
			before, start := members[i-1][len(members[i-1])-1], starts[i-1]
			if start != ranges.Above(before) && start[:len(start)-1] > before {
				t.Fatalf("the start %.20q after %.20q could be shorter", start, before)
			}
		}
	}
}

func TestPickStartsBalancesAndIsolates(t *testing.T) {
	for _, shape := range keytest.Shapes {
		t.Run(shape.Name, func(t *testing.T) {
			keys := shape.Keys(1, 3000)
			for _, count := range []int{2, 3, 50, 5000} {
				checkPickStarts(t, slices.Clone(keys), count)
			}
		})
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		sample, length := make([]string, r.IntN(14)), 1+r.IntN(4)
		for i := range sample {
			sample[i] = keytest.Draw(r, "\x00ab", r.IntN(length))
		}
		checkPickStarts(t, sample, 2+r.IntN(6))
	}
	huge := strings.Repeat("x", 1<<20) // too much to copy for the radix sorter
	checkPickStarts(t, slices.Repeat([]string{huge, "y", huge[1:], "a"}, 20), 4)
}

func TestPickStartsEdgeCases(t *testing.T) {
	for _, c := range []struct {
		sample []string
		count  int
		above  func(string) (string, bool)
		want   []string
	}{
		{nil, 4, nil, nil},
		{[]string{"a", "b"}, 1, nil, nil},
		{[]string{"k"}, 2, nil, []string{"k", "k\x00"}},
		{[]string{"", ""}, 2, nil, []string{"\x00"}},
		{[]string{"k", "k"}, 2, sortkey.Successor, []string{"k", "l"}},
		{[]string{"\xff", "\xff"}, 2, sortkey.Successor, []string{"\xff"}},
		{[]string{"k", "k", "l", "l"}, 2, sortkey.Successor, []string{"k", "l", "m"}},
		{[]string{"a", "a", "c", "c"}, 2, nil, []string{"a\x00", "c", "c\x00"}},
	} {
		if got := ranges.PickStarts(c.sample, c.count, c.above); !slices.Equal(got, c.want) {
			t.Errorf("%q in %d ranges: got %q, want %q", c.sample, c.count, got, c.want)
		}
	}
}

func BenchmarkLocateAll(b *testing.B) {
	for _, shape := range keytest.Shapes {
		b.Run(shape.Name, func(b *testing.B) {
			keys, found := shape.Keys(1, 100_000), make([]uint32, 1024)
			boundaries := mustBoundaries(b, ranges.PickStarts(slices.Clone(keys), 700, nil))
			for b.Loop() {
				for batch := range slices.Chunk(keys, len(found)) {
					boundaries.LocateAll(batch, found)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(keys)), "ns/key")
		})
	}
}

func BenchmarkPickStarts(b *testing.B) {
	for _, shape := range keytest.Shapes {
		b.Run(shape.Name, func(b *testing.B) {
			keys := shape.Keys(1, 64_000)
			for b.Loop() {
				ranges.PickStarts(slices.Clone(keys), 700, nil)
			}
		})
	}
}
