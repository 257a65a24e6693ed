package disk

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/cleave/cleave/internal/fault"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func create(t testing.TB) *os.File {
	f, err := os.Create(filepath.Join(t.TempDir(), "file"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func checkBlocksReturned(t *testing.T) {
	t.Helper()
	if free := len(freeBlocks()); free != blockCount {
		t.Fatalf("%d of %d blocks are free", free, blockCount)
	}
}

// There are more writers than blocks, so files mix direct and cached writes.
func TestInterleavedWriters(t *testing.T) {
	data, random := noise(12<<20), rand.New(rand.NewPCG(1, 2))
	sizes := []int{0, 1, cachedStep, cachedStep + 1, cachedStep + alignment, cachedStep + blockSize, 3<<20 + 5, 5 << 20, 7<<20 - 1, 9<<20 + 77, 12 << 20}
	writers, offsets := make([]*Writer, len(sizes)), make([]int, len(sizes))
	for i := range writers {
		writers[i] = NewWriter(create(t))
	}
	for open := len(sizes); open > 0; {
		i := random.IntN(len(sizes))
		w := writers[i]
		if w == nil {
			continue
		}
		n, err := w.Write(data[offsets[i]:min(sizes[i], offsets[i]+random.IntN(1<<random.IntN(23)))])
		if offsets[i] += n; err == nil && offsets[i] == sizes[i] {
			err = w.Finish()
			if got, _ := os.ReadFile(w.file.Name()); !bytes.Equal(got, data[:sizes[i]]) {
				t.Errorf("the file of %d bytes differs", sizes[i])
			}
			writers[i] = nil
			open--
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	checkBlocksReturned(t)
}

func TestEveryFailureIsReported(t *testing.T) {
	data, injected := noise(11<<20+9), errors.New("injected")
	for n := int64(1); ; n++ {
		var calls atomic.Int64
		restore := fault.Install(func(fault.Op) error {
			if calls.Add(1) == n {
				return injected
			}
			return nil
		})
		w := NewWriter(create(t))
		_, _ = w.Write(data)
		err := w.Finish()
		restore()
		checkBlocksReturned(t)
		if failed := calls.Load() >= n; failed != errors.Is(err, injected) {
			t.Fatalf("call %d of %d: got %v", n, calls.Load(), err)
		} else if !failed {
			return
		}
	}
}

// A sync that fails early is not made good by a later one that succeeds.
func TestAnEarlySyncsFailureIsReported(t *testing.T) {
	injected := errors.New("injected")
	var syncs atomic.Int64
	defer fault.Install(func(op fault.Op) error {
		if op == fault.Sync && syncs.Add(1) == 1 {
			return injected
		}
		return nil
	})()
	w, block := NewWriter(create(t)), noise(blockSize)
	for range 2 * syncStep / blockSize {
		_, _ = w.Write(block)
		w.await(0) // the disk keeps up
	}
	wentDirect := w.direct != nil
	if err := w.Flush(); wentDirect != errors.Is(err, injected) {
		t.Errorf("got %v after %d syncs", err, syncs.Load())
	}
}

func BenchmarkWriter(b *testing.B) {
	const writes = 700
	data := noise(750_001)
	b.SetBytes(int64(writes * len(data)))
	for b.Loop() {
		w := NewWriter(create(b))
		for range writes {
			_, _ = w.Write(data)
		}
		if err := w.Finish(); err != nil {
			b.Fatal(err)
		}
	}
}
