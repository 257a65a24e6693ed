package sorter

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave/internal/sortkey/keytest"
)

// layOut puts keys in a buffer with noise between them, and no more than the slack after the last.
func layOut(keys []string) (data []byte, entries []Entry) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, key := range keys {
		data = append(data, byte(r.Uint32()))
		entries = append(entries, Entry{Offset: uint32(len(data)), Length: uint32(len(key))})
		data = append(data, key...)
	}
	return slices.Clip(append(data, bytes.Repeat([]byte{0xA5}, Slack)...)), entries
}

func checkSort(t *testing.T, s *Sorter, keys []string) {
	t.Helper()
	data, got := layOut(keys)
	key := func(e Entry) []byte { return data[e.Offset:][:e.Length] }
	want := slices.Clone(got)
	slices.SortStableFunc(want, func(a, b Entry) int { return bytes.Compare(key(a), key(b)) })
	s.Sort(data, got, make([]Entry, len(got)))
	for i := range want {
		if got[i].Offset != want[i].Offset || got[i].Length != want[i].Length {
			t.Fatalf("entry %d of %d is %.60q at %d, want %.60q at %d",
				i, len(keys), key(got[i]), got[i].Offset, key(want[i]), want[i].Offset)
		}
	}
}

func TestSortMatchesStableSort(t *testing.T) {
	var s Sorter
	for _, shape := range keytest.Shapes {
		t.Run(shape.Name, func(t *testing.T) {
			for _, n := range []int{0, 1, 2, 3, smallGroup, smallGroup + 1, 300, 20_000} {
				checkSort(t, &s, shape.Keys(uint64(n), n))
			}
		})
	}
}

func TestSortKeysThatDifferAtEveryDepth(t *testing.T) {
	var s Sorter
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		stem := keytest.Draw(r, "\x00a\xff", r.IntN(300))
		keys := make([]string, r.IntN(80))
		spread := 1 + r.IntN(len(stem)+1)
		for i := range keys {
			keys[i] = stem[:len(stem)-r.IntN(spread)] + keytest.Draw(r, "\x00a\xff", r.IntN(3))
		}
		checkSort(t, &s, keys)
	}
}

func FuzzSort(f *testing.F) {
	f.Add("b,a,,a\x00,a,abcdefg,abcdefg\x00,abcdefgh", uint8(4))
	f.Fuzz(func(t *testing.T, list string, copies uint8) {
		checkSort(t, new(Sorter), slices.Repeat(strings.Split(list, ","), int(copies%8)+1))
	})
}

// BenchmarkSort sorts buckets as the engine makes them: narrow ranges of a larger input, in input order.
func BenchmarkSort(b *testing.B) {
	const inputKeys, bucketKeys = 400_000, 12_000
	for _, shape := range keytest.Shapes {
		b.Run(shape.Name, func(b *testing.B) {
			keys := shape.Keys(1, inputKeys)
			sorted := slices.Sorted(slices.Values(keys))
			buckets := make([][]string, len(keys)/bucketKeys+1)
			for _, key := range keys {
				rank, _ := slices.BinarySearch(sorted, key)
				buckets[rank/bucketKeys] = append(buckets[rank/bucketKeys], key)
			}
			data, entries := make([][]byte, len(buckets)), make([][]Entry, len(buckets))
			for i := range buckets {
				data[i], entries[i] = layOut(buckets[i])
			}
			var s Sorter
			work, scratch := make([]Entry, len(keys)), make([]Entry, len(keys))
			for b.Loop() {
				for i := range buckets {
					s.Sort(data[i], work[:copy(work, entries[i])], scratch)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(keys)), "ns/key")
		})
	}
}
