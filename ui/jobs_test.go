package ui_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/profile"
)

// A job adds its steps to an Env. Size is about the number of its input rows.
type job func(t testing.TB, env *cleave.Env, size int)

// plan builds a job in an empty folder, so that the paths in its profile are short and relative.
func plan(t testing.TB, build job, size int, options ...cleave.Option) *cleave.Env {
	t.Chdir(t.TempDir())
	env := cleave.NewEnv(append([]cleave.Option{cleave.Threads(2), cleave.Parallelism(8), cleave.Memory(512e6)}, options...)...)
	build(t, env, size)
	return env
}

func run(t testing.TB, build job, size int, options ...cleave.Option) *profile.Profile {
	t.Helper()
	p, err := plan(t, build, size, options...).Execute(t.Context())
	must(t, err)
	return p
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, name string, lines int, line func(random *rand.Rand, index int) string) string {
	var text strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for index := range lines {
		text.WriteString(line(random, index) + "\n")
	}
	must(t, os.WriteFile(name, []byte(text.String()), 0o600))
	return name
}

// madeUpWord returns a word that can be pronounced. Early ranks are short.
func madeUpWord(rank uint64) string {
	const consonants, vowels = "tmsbrkdlnpgvfhwz", "aoeiu"
	var word []byte
	for rank += 80; rank > 0; rank /= 80 {
		word = append(word, consonants[rank%16], vowels[rank%5])
	}
	return string(word)
}

type count struct {
	word string
	n    int64
}

func wordCount(t testing.TB, env *cleave.Env, size int) {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(3, 4)), 1.1, 4, 200_000)
	input := writeFile(t, "books.txt", size, func(*rand.Rand, int) string {
		words := make([]string, 10)
		for i := range words {
			words[i] = madeUpWord(ranks.Uint64())
		}
		return strings.Join(words, " ")
	})
	byWord := cleave.By(func(c count) string { return c.word }).Named("word")
	ones := cleave.FlatMap(cleave.ReadLines(env, input), func(line string, emit func(count)) error {
		for word := range strings.FieldsSeq(line) {
			emit(count{word, 1})
		}
		return nil
	})
	totals := cleave.Sum(ones.PartitionByRange(byWord).GroupBy(byWord), func(c *count) *int64 { return &c.n })
	totals.WriteText("counts", func(line []byte, c count) []byte { return fmt.Appendf(line, "%s\t%d", c.word, c.n) })
}

// skewedJoin joins orders to customers. Three orders in ten are those of "guest".
func skewedJoin(t testing.TB, env *cleave.Env, size int) {
	name := func(index int) string {
		if index == 0 {
			return "guest"
		}
		return madeUpWord(uint64(index))
	}
	customers := cleave.ReadLines(env, writeFile(t, "customers.txt", size/20, func(random *rand.Rand, index int) string {
		return name(index) + "," + madeUpWord(random.Uint64N(500))
	}))
	orders := cleave.ReadLines(env, writeFile(t, "orders.txt", size, func(random *rand.Rand, index int) string {
		customer := random.IntN(size / 20)
		if index%10 < 3 {
			customer = 0
		}
		return fmt.Sprintf("%s,%09d,%d", name(customer), index, random.IntN(100_000))
	}))
	byCustomer := cleave.By(func(line string) string { return line[:strings.IndexByte(line, ',')] }).Named("customer")
	joined := cleave.Join(orders, customers, byCustomer, byCustomer).WithHint(cleave.ShuffleByRange).WithParallelism(12)
	joined.WriteText("joined", func(line []byte, pair cleave.Pair[string, string]) []byte {
		return append(append(append(line, pair.Left...), ','), pair.Right...)
	})
}

type label struct{ vertex, least int64 }

// components spreads the least vertex number along a graph's links, partitioned by range in each step.
func components(_ testing.TB, env *cleave.Env, size int) {
	vertices := int64(size / 4)
	links := cleave.Generate(env, 8, func(_ context.Context, split int, emit func([2]int64)) error {
		random := rand.New(rand.NewPCG(5, uint64(split)))
		for range size / 8 {
			emit([2]int64{random.Int64N(vertices), random.Int64N(vertices)})
		}
		return nil
	}).Named("Links")
	start := cleave.Map(links, func(link [2]int64) label { return label{link[0], link[0]} }).Named("OwnLabel")
	byVertex := cleave.By(func(l label) int64 { return l.vertex }).Named("vertex")
	byOrigin := cleave.By(func(link [2]int64) int64 { return link[0] }).Named("origin")
	start.Iterate(5, func(labels cleave.DataSet[label]) cleave.DataSet[label] {
		sent := cleave.Map(cleave.Join(labels, links, byVertex, byOrigin), func(pair cleave.Pair[label, [2]int64]) label {
			return label{pair.Right[1], pair.Left.least}
		}).Named("Send")
		return sent.Union(labels).PartitionByRange(byVertex).GroupBy(byVertex).Reduce(func(a, b label) label {
			return label{a.vertex, min(a.least, b.least)}
		})
	}).WriteText("components", func(line []byte, l label) []byte { return fmt.Appendf(line, "%d %d", l.vertex, l.least) })
}

func numbers(env *cleave.Env, size int) cleave.DataSet[int] {
	return cleave.FromSlice(env, rand.New(rand.NewPCG(6, 7)).Perm(size))
}

func manyParts(_ testing.TB, env *cleave.Env, size int) {
	numbers(env, size).PartitionByRange(cleave.Itself[int]()).WithParallelism(10_000).CollectParts()
}

// manyOperators has branches, long edges and an iteration inside another.
func manyOperators(_ testing.TB, env *cleave.Env, size int) {
	next := func(n int) int { return n + 1 }
	input := numbers(env, size)
	all := input.Iterate(2, func(outer cleave.DataSet[int]) cleave.DataSet[int] {
		return cleave.Map(outer.Iterate(2, func(inner cleave.DataSet[int]) cleave.DataSet[int] {
			return cleave.Map(inner, next).Union(input).Distinct(cleave.Itself[int]())
		}), next)
	})
	for branch := range 10 {
		side := cleave.Map(input, next).Filter(func(n int) bool { return n%10 == branch })
		all = all.Union(side.Sort(cleave.Itself[int]()))
	}
	all.Count().Collect()
}

// oddShapes has a double edge, an empty iteration, a convergence test, a variable and several outputs.
func oddShapes(_ testing.TB, env *cleave.Env, size int) {
	input := numbers(env, size)
	limit := input.Max(cleave.Itself[int]()).Broadcast()
	same := input.Union(input).Iterate(2, func(d cleave.DataSet[int]) cleave.DataSet[int] { return d })
	cleave.IterateWhile(same, 3, func(d cleave.DataSet[int]) (next, unsettled cleave.DataSet[int]) {
		next = cleave.Map(d, func(n int) int { return n + 1 })
		return next, next.Filter(func(n int) bool { return n < limit.Records()[0] }).Using(limit)
	}).Collect()
	same.Count().Collect()
}
