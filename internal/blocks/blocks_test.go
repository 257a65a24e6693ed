package blocks

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// fill has some threads write random runs, and returns what each bucket must hold.
func fill(t *testing.T, set *Set, seed uint64, tasks, buckets int) [][]byte {
	t.Helper()
	written := make([][][]byte, tasks) // by task and bucket
	var next atomic.Int64
	var threads sync.WaitGroup
	for range 4 {
		threads.Go(func() {
			for task := int(next.Add(1) - 1); task < tasks; task = int(next.Add(1) - 1) {
				random := rand.New(rand.NewPCG(seed, uint64(task)))
				written[task] = make([][]byte, buckets)
				for range random.IntN(3) {
					run, ends := []byte{}, make([]int64, buckets)
					for bucket := range ends {
						piece := bytes.Repeat([]byte{byte(random.Uint32())}, random.IntN(40)+max(1-bucket, 0))
						run, written[task][bucket] = append(run, piece...), append(written[task][bucket], piece...)
						ends[bucket] = int64(len(run))
					}
					if err := set.Add(task, ends, func(into []byte) { copy(into, run) }); err != nil {
						t.Error(err)
					}
					runtime.Gosched()
				}
				set.EndTask(task)
			}
		})
	}
	threads.Wait()
	want := make([][]byte, buckets)
	for _, task := range written {
		for bucket, piece := range task {
			want[bucket] = append(want[bucket], piece...)
		}
	}
	return want
}

func read(store *Store, set *Set, bucket int) (all []byte, err error) {
	for _, run := range set.Runs {
		for reader := store.Open(run, bucket); reader.Len() > 0 && err == nil; {
			piece := make([]byte, min(reader.Len(), 100))
			err, all = reader.ReadFull(piece), append(all, piece...)
		}
	}
	return all, err
}

func TestBucketsKeepTaskOrderAtAnyBudget(t *testing.T) {
	for seed, budget := range []int64{1, 2000, 20_000, 1 << 20} {
		for _, buckets := range []int{1, 7} {
			store := NewStore(budget, t.TempDir(), nil)
			first, second := store.NewSet(buckets > 1), store.NewSet(buckets > 1)
			want := map[*Set][][]byte{first: fill(t, first, uint64(seed), 600, buckets)}
			if err := store.MakeRoom(budget / 2); err != nil || store.memory.used > budget-budget/2 {
				t.Fatalf("got %v, with %d of %d bytes in use", err, store.memory.used, budget)
			}
			want[second] = fill(t, second, 99, 600, buckets)
			for set, buckets := range want {
				for bucket, want := range buckets {
					if got, err := read(store, set, bucket); err != nil || !bytes.Equal(got, want) {
						t.Fatalf("budget %d, bucket %d: got %v, or other bytes", budget, bucket, err)
					}
				}
			}
			if spilled := store.Spilled() > 0; spilled != (budget < 1<<20) {
				t.Errorf("budget %d: %d bytes spilled", budget, store.Spilled())
			}
			if budget == 20_000 && buckets > 1 && len(first.Runs) > 150 {
				t.Errorf("spilling left %d runs unmerged", len(first.Runs))
			}
			first.Free()
			second.Free()
			if store.memory.used != 0 || store.memory.trim(0) || store.Close() != nil {
				t.Errorf("%d bytes are still in use, and %d mapped", store.memory.used, store.memory.mapped)
			}
		}
	}
}

func TestLendingShrinksTheStore(t *testing.T) {
	store := NewStore(100_000, t.TempDir(), nil)
	defer store.Close()
	set := store.NewSet(true)
	want := fill(t, set, 1, 500, 7)
	giveBack, err := store.Lend(70_000)
	if err != nil || store.memory.mapped > 30_000 {
		t.Fatalf("got %v, with %d bytes mapped", err, store.memory.mapped)
	}
	giveBack()
	if got, err := read(store, set, 3); err != nil || !bytes.Equal(got, want[3]) || store.Budget() != 100_000 {
		t.Errorf("got %v, other bytes, or a budget of %d", err, store.Budget())
	}
}

func TestSpillFilesAreHiddenAndChecked(t *testing.T) {
	dir := t.TempDir()
	for name, damage := range map[string]func(*os.File) error{
		"flipped": func(file *os.File) error {
			var first [1]byte
			_, readErr := file.ReadAt(first[:], 0)
			_, err := file.WriteAt([]byte{^first[0]}, 0)
			return errors.Join(readErr, err)
		},
		"cut short": func(file *os.File) error { return file.Truncate(0) },
	} {
		store := NewStore(1000, dir, nil)
		set := store.NewSet(true)
		fill(t, set, 1, 100, 3)
		info, err := store.files[0].Stat()
		if entries, _ := os.ReadDir(dir); runtime.GOOS != "windows" && (err != nil || len(entries) > 0 || info.Mode().Perm() != 0o600) {
			t.Errorf("got %v, %d names in the folder, and mode %v", err, len(entries), info.Mode())
		}
		if err := damage(store.files[0].File); err != nil {
			t.Fatal(err)
		}
		if _, err := read(store, set, 0); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s: got %v", name, err)
		}
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	}
}
