package codec

import (
	"strings"
	"testing"
	"time"
)

func BenchmarkBatch(b *testing.B) {
	word := func(i int) string { return strings.Repeat("w", 2+i*i%11) }
	type event struct {
		When time.Time
		Key  []byte
	}
	benchmarkBatch(b, "string", word)
	benchmarkBatch(b, "count", func(i int) count { return count{word(i), 1} })
	benchmarkBatch(b, "line", func(i int) line { return line{Text: strings.Repeat(word(i), 10)} })
	benchmarkBatch(b, "numbers", func(int) numbers { return numbers{} })
	benchmarkBatch(b, "array", func(int) [100]byte { return [100]byte{} })
	benchmarkBatch(b, "event", func(i int) event { return event{time.Unix(int64(i), 0).UTC(), []byte(word(i))} })
}

func benchmarkBatch[T any](b *testing.B, name string, record func(int) T) {
	const n = 256
	c, records, encoded, out := mustFor[T](b), make([]T, n), make([]string, n), make([]T, n)
	for i := range records {
		records[i] = record(i)
	}
	arena, err := c.AppendAll(nil, records, encoded)
	run := func(step string, batch func()) {
		b.Run(name+"/"+step, func(b *testing.B) {
			for b.Loop() {
				if batch(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/record")
		})
	}
	mem := new(Arena)
	run("encode", func() { arena, err = c.AppendAll(arena[:0], records, encoded) })
	run("borrow", func() { err = c.DecodeAll(encoded, out, nil) })
	run("keep", func() { err = c.DecodeAll(encoded, out, mem) })
}
