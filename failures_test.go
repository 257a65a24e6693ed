package cleave_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/fault"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/shards"
	"github.com/cleave/cleave/storage"
)

var errBoom = errors.New("boom")

func TestFailuresNameTheOperatorAndLine(t *testing.T) {
	type numbers = cleave.DataSet[int]
	// Each job returns the line of its step, and calls fail from inside it.
	jobs := map[string]func(in numbers, fail func()) (numbers, string){
		"Map": func(in numbers, fail func()) (numbers, string) {
			site := nextLine()
			return cleave.Map(in, func(n int) int { fail(); return n }), site
		},
		"Sort": func(in numbers, fail func()) (numbers, string) {
			site := nextLine()
			return in.Sort(cleave.By(func(n int) int { fail(); return n })), site
		},
		"Reduce": func(in numbers, fail func()) (numbers, string) {
			site := nextLine()
			return in.GroupBy(cleave.By(func(n int) int { return n % 3 })).Reduce(func(a, _ int) int { fail(); return a }), site
		},
		"MapPartition": func(in numbers, fail func()) (numbers, string) {
			site := nextLine()
			return cleave.MapPartition(in, func(int, iter.Seq[int], func(int)) error { fail(); return nil }), site
		},
	}
	for name, job := range jobs {
		panicSite := nextLine()
		for _, fail := range []func(){func() { cleave.Fail(errBoom) }, func() { panic(errBoom) }} {
			dir, env := t.TempDir(), cleave.NewEnv(cleave.Parallelism(3))
			out, site := job(cleave.FromSlice(env, upTo(5000)), fail)
			out.Filter(func(int) bool { return true }).WriteText(dir+"/out", appendNumber)
			err := wantFailure(t, env, name+" at "+site+": ", "boom")
			if panicked, ok := errors.AsType[*cleave.PanicError](err); !errors.Is(err, errBoom) || ok && panicked.Site != panicSite {
				t.Errorf("%s: got %v", name, err)
			}
			wantEqual(t, "files left", contentsOf(t, dir), map[string]string{})
			wantEqual(t, "state", env.Profile().State, profile.Failed)
		}
	}
}

func appendNumber(line []byte, n int) []byte { return strconv.AppendInt(line, int64(n), 10) }

func TestAFailureDownstreamIsNotBlamedOnUpstream(t *testing.T) {
	env := cleave.NewEnv()
	endless := cleave.Generate(env, 1, func(_ context.Context, _ int, emit func(string)) error {
		defer func() { _ = recover() }() // even a function that swallows the panic cannot hide the failure
		for {
			emit("x")
		}
	})
	cleave.TryMap(endless, strconv.Atoi).Collect()
	if err := wantFailure(t, env, "TryMap at "); !errors.Is(err, strconv.ErrSyntax) || strings.Contains(err.Error(), "Generate") {
		t.Errorf("got %v", err)
	}
}

func TestTheEarliestFailureIsReported(t *testing.T) {
	env := cleave.NewEnv(cleave.Threads(4), cleave.Memory(100<<20))
	laterFailed := make(chan struct{})
	cleave.Generate(env, 2, func(_ context.Context, split int, _ func(int)) error {
		if split == 0 {
			<-laterFailed
		} else {
			defer close(laterFailed)
		}
		return fmt.Errorf("split %d", split)
	}).Collect()
	_ = wantFailure(t, env, "split 0")
}

func TestMistakesComeBackFromExecute(t *testing.T) {
	type unstorable struct{ F func() }
	for want, build := range map[string]func(*cleave.Env, cleave.DataSet[int]){
		"0 is not from 1":    func(_ *cleave.Env, in cleave.DataSet[int]) { in.WithParallelism(0).Collect() },
		"the key is empty":   func(_ *cleave.Env, in cleave.DataSet[int]) { in.Sort(cleave.Key[int]{}).Collect() },
		"must follow Sort":   func(_ *cleave.Env, in cleave.DataSet[int]) { in.MaxWeight(3).Collect() },
		"must follow a join": func(_ *cleave.Env, in cleave.DataSet[int]) { in.WithHint(cleave.ShuffleByHash).Collect() },
		"belongs to another Env": func(_ *cleave.Env, in cleave.DataSet[int]) {
			in.Union(cleave.FromSlice(cleave.NewEnv(), upTo(1))).Collect()
		},
		"must be stored": func(_ *cleave.Env, in cleave.DataSet[int]) {
			cleave.Map(in, func(int) unstorable { return unstorable{} }).First(1).Collect()
		},
		"would never match": func(env *cleave.Env, in cleave.DataSet[int]) {
			cleave.Join(in, cleave.FromSlice(env, []string{"1"}), wholeNumber, wholeLine).Collect()
		},
		"cannot broadcast left": func(_ *cleave.Env, in cleave.DataSet[int]) {
			cleave.LeftJoin(in, in, wholeNumber, wholeNumber).WithHint(cleave.BroadcastLeft).Collect()
		},
		"use the iteration's result": func(_ *cleave.Env, in cleave.DataSet[int]) {
			in.Iterate(2, func(step cleave.DataSet[int]) cleave.DataSet[int] { step.Collect(); return step }).Collect()
		},
		"add Using": func(_ *cleave.Env, in cleave.DataSet[int]) {
			all := in.Broadcast()
			cleave.Map(in, func(int) int { return len(all.Records()) }).Collect()
		},
		"is written at": func(_ *cleave.Env, in cleave.DataSet[int]) {
			path := filepath.Join(t.TempDir(), "out")
			in.WriteText(path, appendNumber)
			in.WriteText(path+"/", appendNumber)
		},
		"does not fit in int8": func(env *cleave.Env, _ cleave.DataSet[int]) {
			cleave.Sum(cleave.FromSlice(env, []int8{100, 100}).GroupAll(), func(n *int8) *int8 { return n }).Collect()
		},
		"picked partition 5": func(_ *cleave.Env, in cleave.DataSet[int]) {
			in.PartitionCustom(wholeNumber, func(int, int) int { return 5 }).WithParallelism(2).Collect()
		},
		"weighs -1": func(_ *cleave.Env, in cleave.DataSet[int]) {
			in.Sort(wholeNumber).BalanceBy(func(int) int64 { return -1 }).WithParallelism(2).CollectParts()
		},
		"read back as two": func(env *cleave.Env, _ cleave.DataSet[int]) {
			cleave.WriteLines(cleave.FromSlice(env, []string{"a\nb"}), filepath.Join(t.TempDir(), "out"))
		},
		"no-such-file": func(env *cleave.Env, _ cleave.DataSet[int]) { cleave.ReadLines(env, "no-such-file").Collect() },
	} {
		env := cleave.NewEnv()
		build(env, cleave.FromSlice(env, upTo(10)))
		_ = wantFailure(t, env, want, " at failures_test.go:")
	}
	_ = wantFailure(t, cleave.NewEnv(), "no output")
}

// leakCheck returns a function that fails the test if goroutines or descriptors were left since.
func leakCheck(t *testing.T) func() {
	count := func() [2]int {
		descriptors, _ := os.ReadDir("/proc/self/fd") // none where there is no such folder
		return [2]int{runtime.NumGoroutine(), len(descriptors)}
	}
	before := count()
	return func() {
		t.Helper()
		for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(time.Millisecond) {
			if now := count(); now[0] <= before[0] && now[1] <= before[1] {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("goroutines and descriptors went from %v to %v", before, now)
			}
		}
	}
}

// heldFlags are Partials that count how many of them have not been freed.
type heldFlags struct {
	dearFlags
	made, held *atomic.Int32
	err        error
}

func (h heldFlags) NewPartials() cleave.Partials[Purchase] {
	h.made.Add(1)
	h.held.Add(1)
	return &h
}

func (h *heldFlags) Add(batch []Purchase, groups []uint32, position uint64) error {
	return errors.Join(h.dearFlags.Add(batch, groups, position), h.err)
}

func (h *heldFlags) Free() { h.held.Add(-1) }

func TestPartialsAreFreedOnce(t *testing.T) {
	for _, want := range []error{nil, errBoom} {
		var made, held atomic.Int32
		env := cleave.NewEnv(cleave.Parallelism(3))
		cleave.AggregateBatches(cleave.FromSlice(env, purchases).GroupBy(byTown), &heldFlags{made: &made, held: &held, err: want}).Collect()
		if _, err := env.Execute(t.Context()); !errors.Is(err, want) || made.Load() == 0 || held.Load() != 0 {
			t.Errorf("got %v, want %v; %d of %d are not freed", err, want, held.Load(), made.Load())
		}
	}
}

func TestCancelling(t *testing.T) {
	blocked, writer := io.Pipe()
	for name, build := range map[string]func(env *cleave.Env, cancel func()) cleave.DataSet[string]{
		"an endless source": func(env *cleave.Env, cancel func()) cleave.DataSet[string] {
			return cleave.Generate(env, 3, func(_ context.Context, _ int, emit func(string)) error {
				for i := 0; ; i++ {
					if emit(strconv.Itoa(i)); i == 100_000 {
						cancel()
					}
				}
			})
		},
		"a silent pipe": func(env *cleave.Env, cancel func()) cleave.DataSet[string] {
			time.AfterFunc(20*time.Millisecond, cancel)
			return cleave.ReadLines(env, "-")
		},
		"an endless iteration": func(env *cleave.Env, cancel func()) cleave.DataSet[string] {
			time.AfterFunc(20*time.Millisecond, cancel)
			return cleave.FromSlice(env, []string{"a"}).Iterate(1<<30, func(d cleave.DataSet[string]) cleave.DataSet[string] { return d })
		},
	} {
		dir := t.TempDir()
		ctx, cancel := context.WithCancel(t.Context())
		env := cleave.NewEnv(cleave.Memory(1<<20), cleave.TempDir(dir), cleave.Files(&storage.FS{Stdin: blocked}))
		cleave.WriteLines(build(env, cancel).Sort(wholeLine), dir+"/out")
		report, err := env.Execute(ctx)
		if !errors.Is(err, context.Canceled) || report.State != profile.Cancelled {
			t.Errorf("%s: got %v", name, err)
		}
		wantEqual(t, name+": files left", contentsOf(t, dir), map[string]string{})
	}
	_ = writer.Close()
}

// Whichever read, write, sync or rename fails, the output is the whole old one or the whole new one.
func TestFailingEveryIO(t *testing.T) {
	input := writeFile(t, filepath.Join(t.TempDir(), "in.txt"), strings.Join(randomLines(2, 1500), "\n"))
	for name, options := range map[string][]cleave.WriteOption{"folder": {cleave.Overwrite()}, "file": {cleave.OneFile()}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			run := func(parts int, key cleave.Key[string]) (*profile.Profile, error) {
				env := cleave.NewEnv(cleave.Parallelism(parts), cleave.Threads(2), cleave.Memory(cleave.LeastMemory*2), cleave.TempDir(dir))
				cleave.WriteLines(cleave.ReadLines(env, input).Sort(key), dir+"/out", options...)
				return env.Execute(t.Context())
			}
			snapshot := func(parts int, key cleave.Key[string]) map[string]string {
				if report, err := run(parts, key); err != nil || report.SpilledBytes == 0 {
					t.Fatalf("got %v, or nothing spilled", err)
				}
				return contentsOf(t, dir)
			}
			fresh, old := snapshot(2, wholeLine), snapshot(3, wholeLine.Desc())
			checkLeaks := leakCheck(t)
			for _, op := range []fault.Op{fault.Read, fault.Write, fault.Sync, fault.Rename} {
				for n := int64(1); ; n++ {
					var count atomic.Int64
					restore := fault.Install(func(tried fault.Op) error {
						if tried == op && count.Add(1) == n {
							return errBoom
						}
						return nil
					})
					_, err := run(2, wholeLine)
					restore()
					got := contentsOf(t, dir)
					if isNew := maps.Equal(got, fresh); !isNew && (err == nil || !maps.Equal(got, old)) || err != nil && !errors.Is(err, errBoom) {
						t.Fatalf("failing %s %d: got %v, and neither output", op, n, err)
					} else if isNew {
						wantEqual(t, "a rerun", snapshot(3, wholeLine.Desc()), old)
					}
					if checkLeaks(); count.Load() < n {
						t.Logf("%d of %s", n-1, op)
						break
					}
				}
			}
		})
	}
}

func TestOutputsAppearTogether(t *testing.T) {
	dir, env := t.TempDir(), cleave.NewEnv()
	cleave.FromSlice(env, upTo(3)).WriteText(dir+"/first", appendNumber)
	cleave.FromSlice(env, upTo(3)).WriteText(dir+"/second", func([]byte, int) []byte { panic(errBoom) })
	_ = wantFailure(t, env, "WriteText at ", "boom")
	wantEqual(t, "files", contentsOf(t, dir), map[string]string{})
}

func TestAnOutputIsRefusedBeforeAnyWork(t *testing.T) {
	dir, env := t.TempDir(), cleave.NewEnv()
	cleave.FromSlice(env, upTo(3)).WriteText(dir+"/out", appendNumber)
	execute(t, env)
	cleave.Map(cleave.FromSlice(env, upTo(3)), func(int) int { panic("it ran") }).Sort(wholeNumber).WriteText(dir+"/out", appendNumber)
	if _, err := env.Execute(t.Context()); !errors.Is(err, shards.ErrExists) {
		t.Errorf("got %v", err)
	}
}

func TestAChangingInputIsDetected(t *testing.T) {
	input := writeFile(t, filepath.Join(t.TempDir(), "in.txt"), strings.Join(randomLines(2, 5000), "\n"))
	env := cleave.NewEnv(cleave.Threads(1), cleave.Memory(cleave.LeastMemory))
	changed := false
	cleave.ReadLines(env, input).Filter(func(string) bool {
		if !changed {
			changed = true
			writeFile(t, input, strings.Join(randomLines(3, 6000), "\n"))
		}
		return true
	}).Collect()
	if _, err := env.Execute(t.Context()); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestAnUnusableSpillFolderIsNamed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	env := cleave.NewEnv(cleave.Memory(cleave.LeastMemory), cleave.TempDir(missing))
	cleave.FromSlice(env, upTo(50_000)).Sort(wholeNumber).Collect()
	_ = wantFailure(t, env, "spilling to "+missing)
}
