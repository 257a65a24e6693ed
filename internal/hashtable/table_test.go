package hashtable

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cleave/cleave/internal/sortkey/keytest"
	"github.com/cleave/cleave/internal/view"
)

// checkTable fills an empty table in batches of random sizes, and compares it with a map.
func checkTable(t *testing.T, table *Table, keys []string) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	want, order := map[string]uint32{}, []string{}
	for len(keys) > 0 {
		batch := keys[:min(len(keys), r.IntN(700))]
		keys = keys[len(batch):]
		ids := make([]uint32, len(batch))
		table.Find(batch, ids)
		for i, key := range batch {
			if id, ok := want[key]; ok && ids[i] != id || !ok && ids[i] != Missing {
				t.Fatalf("Find(%.40q) = %d, want %d, %v", key, ids[i], id, ok)
			}
		}
		table.Assign(batch, ids)
		for i, key := range batch {
			if _, ok := want[key]; !ok {
				want[key], order = uint32(len(want)), append(order, key)
			}
			if ids[i] != want[key] {
				t.Fatalf("Assign(%.40q) = %d, want %d", key, ids[i], want[key])
			}
		}
	}
	if table.Len() != len(order) {
		t.Fatalf("Len() = %d, want %d", table.Len(), len(order))
	}
	for id, key := range order {
		if got := table.Key(uint32(id)); got != key {
			t.Fatalf("Key(%d) = %.40q, want %.40q", id, got, key)
		}
	}
}

func TestTableMatchesMap(t *testing.T) {
	for _, shape := range keytest.Shapes {
		t.Run(shape.Name, func(t *testing.T) {
			var table Table
			defer table.Free()
			for _, n := range []int{0, 30_000, 900, 900, 5000} { // both ways of resetting
				checkTable(t, &table, shape.Keys(1, n))
				size := table.Size()
				table.Reset()
				if table.Size() != size || slices.ContainsFunc(table.slots, func(s slot) bool { return s != slot{} }) {
					t.Fatalf("Reset after %d keys changed the size, or left a slot full", n)
				}
			}
			table.Free()
			if table.Size() != 0 {
				t.Fatalf("Size() = %d after Free", table.Size())
			}
			checkTable(t, &table, shape.Keys(2, 100))
		})
	}
}

func TestLongKeysWithOneHashStayApart(t *testing.T) {
	var table Table
	defer table.Free()
	keys, ids := []string{strings.Repeat("a", 30)}, []uint32{0}
	table.Assign(keys, ids)
	table.text[0] = 'b' // now the slot has the key's hash, but leads to another key
	if table.Find(keys, ids); ids[0] != Missing {
		t.Errorf("Find = %d, want Missing", ids[0])
	}
	for range 2 {
		if table.Assign(keys, ids); ids[0] != 1 {
			t.Errorf("Assign = %d, want 1", ids[0])
		}
	}
}

func TestSizeAfterCoversGrowth(t *testing.T) {
	for _, shape := range keytest.Shapes {
		var table Table
		seen, ids := map[string]bool{}, make([]uint32, 1000)
		for batch := range slices.Chunk(shape.Keys(1, 20_000), len(ids)) {
			keys, keyBytes := 0, 0
			for _, key := range batch {
				if !seen[key] {
					seen[key], keys, keyBytes = true, keys+1, keyBytes+len(key)
				}
			}
			before, oldSlots, predicted := table.Size(), len(table.slotSlab), table.SizeAfter(keys, keyBytes)
			table.Assign(batch, ids)
			after, least := table.Size(), table.Size()
			if len(table.slotSlab) > oldSlots {
				least += oldSlots
			}
			if predicted < least || predicted > 2*after || after == before && predicted != after {
				t.Fatalf("%s: predicted %d bytes, and went from %d to %d", shape.Name, predicted, before, after)
			}
		}
		table.Free()
	}
}

func TestReserveThenFindConcurrently(t *testing.T) {
	var table Table
	defer table.Free()
	keys := keytest.Words(rand.New(rand.NewPCG(1, 2)), 20_000)
	want := make([]uint32, len(keys))
	table.Reserve(len(keys))
	reserved := len(table.slots)
	if table.Assign(keys, want); len(table.slots) != reserved {
		t.Errorf("grew from %d reserved slots to %d", reserved, len(table.slots))
	}
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			got := make([]uint32, len(keys))
			if table.Find(keys, got); !slices.Equal(got, want) {
				t.Error("Find disagrees with Assign")
			}
		})
	}
	readers.Wait()
}

// BenchmarkTable builds a table from nothing, and then finds the same keys in it.
func BenchmarkTable(b *testing.B) {
	for _, shape := range keytest.Shapes {
		b.Run(shape.Name, func(b *testing.B) {
			keys, ids := shape.Keys(1, 2_000_000), make([]uint32, 1024)
			var assigning, finding time.Duration
			pass := func(step func([]string, []uint32)) (spent time.Duration) {
				for batch := range slices.Chunk(keys, len(ids)) {
					for i, key := range batch { // a batch is in the cache, having just been made
						ids[i] = uint32(view.Load(key))
					}
					start := time.Now()
					step(batch, ids)
					spent += time.Since(start)
				}
				return spent
			}
			for b.Loop() {
				var table Table
				assigning += pass(table.Assign)
				finding += pass(table.Find)
				table.Free()
			}
			b.ReportMetric(float64(assigning)/float64(b.N*len(keys)), "ns/assign")
			b.ReportMetric(float64(finding)/float64(b.N*len(keys)), "ns/find")
		})
	}
}
