package library

import (
	"flag"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/cleave/cleave"
)

var (
	records = flag.Int("records", 4_000_000, "events in each benchmark")
	threads = flag.Int("threads", 0, "cleave's threads; 0 is GOMAXPROCS")
)

type event struct {
	User  string
	ID    int64
	Cents int64
	Score float64
}

type user struct {
	Name string
	Age  int64
}

// tables has events, and about a quarter as many users. A tenth of the events have no listed user.
type tables struct {
	events []event
	users  []user
}

func newTables(events int) tables {
	random := rand.New(rand.NewPCG(1, 2))
	name := func(i int) string { return fmt.Sprintf("u%08x", uint32(i)*2654435761) }
	t := tables{events: make([]event, events)}
	for i := range t.events {
		t.events[i] = event{name(random.IntN(events / 4)), int64(i), random.Int64N(100_000), random.Float64()}
	}
	for i := range events / 4 * 9 / 10 {
		t.users = append(t.users, user{name(i + events/80), 18 + random.Int64N(70)})
	}
	for i := range events / 80 { // and some users have no events
		t.users = append(t.users, user{name(events + i), 18})
	}
	return t
}

// sets is the tables as data sets.
type sets struct {
	events cleave.DataSet[event]
	users  cleave.DataSet[user]
}

// A contest runs one job both ways, compares the results, and returns the two times.
type contest struct {
	name string
	run  func(tb testing.TB, t tables) (engine, plain time.Duration)
}

// inOrder is a contest whose results must be equal, and inAnyOrder one in which their order is free.
func inOrder[R comparable](name string, build func(sets) cleave.DataSet[R], plain func(tables) []R) contest {
	return newContest(name, build, plain, slices.Equal[[]R])
}

func inAnyOrder[R comparable](name string, build func(sets) cleave.DataSet[R], plain func(tables) []R) contest {
	seed := maphash.MakeSeed()
	digest := func(records []R) (sum uint64) {
		for _, r := range records {
			sum += maphash.Comparable(seed, r)
		}
		return sum
	}
	return newContest(name, build, plain, func(got, want []R) bool { return digest(got) == digest(want) })
}

func newContest[R any](name string, build func(sets) cleave.DataSet[R], plain func(tables) []R, agree func(got, want []R) bool) contest {
	return contest{name, func(tb testing.TB, t tables) (time.Duration, time.Duration) {
		engineTime, got := timed(func() []R {
			env := cleave.NewEnv(cleave.Threads(*threads))
			result := build(sets{cleave.FromSlice(env, t.events), cleave.FromSlice(env, t.users)}).Collect()
			if _, err := env.Execute(tb.Context()); err != nil {
				tb.Fatal(err)
			}
			return result.Records()
		})
		plainTime, want := timed(func() []R { return plain(t) })
		if len(want) == 0 || !agree(got, want) {
			tb.Fatalf("cleave's %d records are not the plain program's %d", len(got), len(want))
		}
		return engineTime, plainTime
	}}
}

func timed[R any](job func() R) (time.Duration, R) {
	runtime.GC() // so that neither pays for the other's garbage
	start := time.Now()
	result := job()
	return time.Since(start), result
}

// benchmark fails a contest in which cleave is not target times as fast as the plain program.
func benchmark(b *testing.B, contests []contest, target float64) {
	t := newTables(*records)
	for _, c := range contests {
		b.Run(c.name, func(b *testing.B) {
			var engine, plain time.Duration
			for b.Loop() {
				e, p := c.run(b, t)
				engine, plain = engine+e, plain+p
			}
			ratio := plain.Seconds() / engine.Seconds()
			b.ReportMetric(float64(engine)/float64(b.N), "ns/op")
			b.ReportMetric(float64(plain)/float64(b.N), "plain-ns/op")
			b.ReportMetric(ratio, "x-plain")
			if ratio < target {
				b.Errorf("%v against the plain program's %v is %.2fx; the target is %gx",
					engine/time.Duration(b.N), plain/time.Duration(b.N), ratio, target)
			}
		})
	}
}

func BenchmarkJob(b *testing.B) { benchmark(b, jobs, 2) }

func BenchmarkOperator(b *testing.B) { benchmark(b, operators, 0) }

func TestBothWaysAgree(t *testing.T) {
	small := newTables(4000)
	for _, c := range slices.Concat(jobs, operators) {
		t.Run(c.name, func(t *testing.T) { c.run(t, small) })
	}
}
