//go:build unix

package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/fault"
	"github.com/cleave/cleave/storage"
	"github.com/cleave/cleave/table"
)

func writeEachFormat(t *testing.T) {
	type row struct{ K, V string }
	rows, csv, jsonl := make([]row, 500), []byte("K,V\n"), []byte(nil)
	for i := range rows {
		rows[i] = row{fmt.Sprint(i * 7919 % 1000), fmt.Sprintf("%060d", i)}
		csv = fmt.Appendf(csv, "%s,%s\n", rows[i].K, rows[i].V)
		jsonl = fmt.Appendf(jsonl, "{\"K\":%q,\"V\":%q}\n", rows[i].K, rows[i].V)
	}
	must(t, parquet.WriteFile("in.parquet", rows))
	for name, data := range map[string][]byte{
		"in.csv": csv, "in.jsonl": jsonl, "in.csv.gz": compressed(t, "gz", csv), "in.jsonl.zst": compressed(t, "zst", jsonl),
	} {
		must(t, os.WriteFile(name, data, 0o666))
	}
}

// inUse counts goroutines and descriptors.
func inUse() [2]int {
	descriptors, _ := os.ReadDir("/proc/self/fd") // none where there is no such folder
	return [2]int{runtime.NumGoroutine(), len(descriptors)}
}

func wantNoLeak(t *testing.T, when string, before [2]int) {
	t.Helper()
	deadline := time.Now().Add(10 * time.Second)
	for now := inUse(); now[0] > before[0] || now[1] > before[1]; now = inUse() {
		if time.Sleep(time.Millisecond); time.Now().After(deadline) {
			t.Fatalf("%s: goroutines and descriptors went from %v to %v", when, before, now)
		}
	}
}

// The commands' jobs run in this process, where the faults can be put and a small input spills.
func TestFailingEveryIOOfEachFormat(t *testing.T) {
	t.Chdir(t.TempDir())
	writeEachFormat(t)
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would close a leaked file
	for i, extension := range []string{".csv", ".jsonl", ".parquet", ".csv.gz", ".jsonl.zst"} {
		t.Run(extension, func(t *testing.T) {
			dir := t.TempDir()
			out := table.Output{Path: dir + "/out" + extension}
			if i%2 == 0 {
				out.Parts, out.Overwrite = 2, true
			}
			run := func(reverse bool) error {
				env := cleave.NewEnv(cleave.Files(&storage.FS{TempDir: dir}), cleave.Threads(2), cleave.Memory(2*cleave.LeastMemory), cleave.TempDir(dir))
				job := table.Sort{Input: table.Input{Paths: []string{"in" + extension}}, Keys: []format.KeySpec{{Column: "K"}}, Reverse: reverse, Output: out}
				if err := job.Build(t.Context(), env); err != nil {
					return err
				}
				report, err := env.Execute(t.Context())
				if err == nil && report.SpilledBytes == 0 {
					t.Fatal("the job does not spill")
				}
				return err
			}
			must(t, run(false))
			fresh := tree(t, dir)
			must(t, run(true))
			old, before := tree(t, dir), inUse()
			errBoom := errors.New("boom")
			for _, op := range []fault.Op{fault.Read, fault.Write, fault.Sync, fault.Rename} {
				for n, reached := int64(1), true; reached; n++ {
					var count atomic.Int64
					restore := fault.Install(func(tried fault.Op) error {
						if tried == op && count.Add(1) == n {
							return errBoom
						}
						return nil
					})
					err := run(false)
					restore()
					when := fmt.Sprintf("failing %s %d gave %v", op, n, err)
					wantNoLeak(t, when, before)
					if reached = count.Load() >= n; err != nil && (!errors.Is(err, errBoom) || strings.Contains(err.Error(), "damaged")) {
						t.Fatal(when)
					} else if err == nil || maps.Equal(tree(t, dir), fresh) {
						wantTree(t, when, dir, fresh)
						must(t, run(true))
					}
					wantTree(t, when, dir, old)
					if n%16 == 0 {
						runtime.GC()
					}
				}
			}
		})
	}
}
