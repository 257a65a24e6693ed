package library

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/metrics"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/table"
)

const (
	crowd = 64
	// mostWaiting is the share of their time that threads may spend waiting for locks.
	mostWaiting = 0.01
)

// BenchmarkContention runs each command's job on 64 threads, with memory to spare and with little.
func BenchmarkContention(b *testing.B) {
	dir := b.TempDir()
	events := table.Input{Paths: []string{writeCSV(b, dir, "events.csv", *records, *records/4)}}
	users := table.Input{Paths: []string{writeCSV(b, dir, "users.csv", *records/8, *records)}}
	key := []format.KeySpec{{Column: "user"}}
	file, parts := table.Output{Path: filepath.Join(dir, "out.csv")}, table.Output{Path: filepath.Join(dir, "out"), Parts: crowd, Overwrite: true}
	for _, c := range []struct {
		name string
		job  table.Job
	}{
		{"wordcount", table.WordCount{Input: events, Output: parts}},
		{"sort", table.Sort{Input: events, Keys: key, Output: file}},
		{"partition", table.Partition{Input: events, Keys: key, Output: parts}},
		{"group", table.Group{Input: events, Keys: key, Aggregates: []table.Aggregate{{Function: table.Sum, Column: "amount"}}, Output: file}},
		{"join", table.Join{Left: events, Right: users, LeftKeys: key, RightKeys: key, Output: file}},
	} {
		for _, megabytes := range []int64{4000, 256} {
			b.Run(fmt.Sprintf("%s/%dMB", c.name, megabytes), func(b *testing.B) { contend(b, c.job, megabytes*1e6) })
		}
	}
}

func contend(b *testing.B, job table.Job, memory int64) {
	before, threadSeconds := lockWait(), 0.0
	for b.Loop() {
		env := cleave.NewEnv(cleave.Threads(crowd), cleave.Memory(memory))
		if err := job.Build(b.Context(), env); err != nil {
			b.Fatal(err)
		}
		report, err := env.Execute(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		threadSeconds += report.Seconds * float64(report.Threads)
	}
	waiting := (lockWait() - before) / threadSeconds
	if b.ReportMetric(100*waiting, "%-waiting"); waiting > mostWaiting {
		b.Errorf("threads waited for locks %.1f%% of their time; -mutexprofile shows where", 100*waiting)
	}
}

// lockWait returns the seconds that goroutines have waited for any lock, the runtime's own included.
func lockWait() float64 {
	sample := []metrics.Sample{{Name: "/sync/mutex/wait/total:seconds"}}
	metrics.Read(sample)
	return sample[0].Value.Float64()
}

func writeCSV(b *testing.B, dir, name string, rows, users int) string {
	path, random := filepath.Join(dir, name), rand.New(rand.NewPCG(1, uint64(rows)))
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "user,amount,note")
	for range rows {
		fmt.Fprintf(out, "u%d,%d.%02d,a note of the usual length on order %d\n", random.IntN(users), random.IntN(1000), random.IntN(100), random.IntN(users))
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return path
}
