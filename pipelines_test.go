package cleave_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/internal/optimize"
)

var pipelineCount = flag.Uint64("pipelines", 300, "how many random pipelines to test")

// A term is a data set of a random program, which the engine can build and the interpreter evaluate.
type term struct {
	text   string
	inputs []*term
	// exact says that order and partitions are defined, and not only which records there are.
	exact bool
	build func(env *cleave.Env, in []cleave.DataSet[rec]) cleave.DataSet[rec]
	eval  func(in []table) table
	// An iteration has a body, in which current stands for the last result.
	body, current *term
	steps         int
}

func (t *term) String() string {
	text := t.text
	if t.body != nil {
		text += "{" + t.body.String() + "}"
	}
	return text + "(" + strings.Join(mapped(t.inputs, (*term).String), ", ") + ")"
}

func (t *term) built(env *cleave.Env, known map[*term]cleave.DataSet[rec]) cleave.DataSet[rec] {
	if set, ok := known[t]; ok {
		return set
	}
	in := mapped(t.inputs, func(in *term) cleave.DataSet[rec] { return in.built(env, known) })
	if t.body == nil {
		known[t] = t.build(env, in)
	} else {
		known[t] = in[0].Iterate(t.steps, func(current cleave.DataSet[rec]) cleave.DataSet[rec] {
			known[t.current] = current
			return t.body.built(env, known)
		})
	}
	return known[t]
}

func (t *term) evaluated(parallelism int, known map[*term]table) table {
	if result, ok := known[t]; ok {
		return result
	}
	in := mapped(t.inputs, func(in *term) table { return in.evaluated(parallelism, known) })
	if t.body == nil {
		known[t] = t.eval(in)
		return known[t]
	}
	result := unplacedTable(in[0].records(), parallelism)
	for range t.steps {
		inner := map[*term]table{}
		for outer, value := range known {
			inner[outer] = value
		}
		inner[t.current] = result
		result = unplacedTable(t.body.evaluated(parallelism, inner).records(), parallelism)
	}
	known[t] = result
	return result
}

// A generator draws a program.
type generator struct {
	*rand.Rand
	parallelism int
	terms       []*term
	keys        []testKey // few, so that steps often share one
	depth       int
}

func (g *generator) key() testKey { return g.keys[g.IntN(len(g.keys))] }

func (g *generator) parts() int { return []int{1, 2, 3, g.parallelism, g.parallelism, 17}[g.IntN(6)] }

// pick mostly returns the latest term, which makes chains, and else any, which makes forks.
func (g *generator) pick() *term {
	if g.IntN(4) > 0 {
		return g.terms[len(g.terms)-1]
	}
	return g.terms[g.IntN(len(g.terms))]
}

func (g *generator) source() *term {
	count, spread := []int{0, 1, 9, 200, 700, 2500}[g.IntN(6)], []int{1, 4, 60, 5000}[g.IntN(4)]
	padding := strings.Repeat("-", []int{0, 0, 30, 600}[g.IntN(4)])
	records := make([]rec, count)
	for i := range records {
		records[i] = rec{A: g.IntN(spread) - spread/3, B: padding[:len(padding)*g.IntN(2)] + strings.Repeat("\x00a"[g.IntN(2):][:1], g.IntN(3)), V: int64(i)}
		if spread > 10 && g.IntN(3) > 0 {
			records[i].B += fmt.Sprint(g.IntN(spread))
		} else if g.IntN(2) == 0 {
			records[i].A = 7
		}
	}
	t := &term{text: fmt.Sprint("source ", count), exact: true, eval: func([]table) table { return unplacedTable(records, g.parallelism) }}
	t.build = func(env *cleave.Env, _ []cleave.DataSet[rec]) cleave.DataSet[rec] {
		return cleave.FromSlice(env, records)
	}
	if g.IntN(2) == 0 {
		splits := cutEvenly(records, 1+g.IntN(9)).parts
		t.build = func(env *cleave.Env, _ []cleave.DataSet[rec]) cleave.DataSet[rec] {
			return cleave.Generate(env, len(splits), func(_ context.Context, split int, emit func(rec)) error {
				for _, r := range splits[split] {
					emit(r)
				}
				return nil
			})
		}
	}
	return t
}

func (g *generator) grow(steps int) *term {
	for range steps {
		g.terms = append(g.terms, g.step())
	}
	return g.terms[len(g.terms)-1]
}

func (g *generator) iteration() *term {
	if g.depth == 2 {
		return g.source()
	}
	start, current := g.ordered(g.pick()), &term{text: "current", exact: true}
	inner := &generator{g.Rand, g.parallelism, append(slices.Clone(g.terms), current), g.keys, g.depth + 1}
	body := inner.first(inner.ordered(inner.grow(1+g.IntN(3))), 600)
	return &term{text: "Iterate", inputs: []*term{start}, exact: true, body: body, current: current, steps: g.IntN(4)}
}

// drawPipeline returns a program's outputs, and what the interpreter makes of them.
func drawPipeline(seed uint64) (g *generator, outputs []*term, want []table) {
	g = &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	g.parallelism = 1 + g.IntN(5)
	g.keys = mapped(g.Perm(len(testKeys))[:1+g.IntN(3)], func(i int) testKey { return testKeys[i] })
	g.terms = []*term{g.source(), g.source()}
	outputs = []*term{g.grow(1 + g.IntN(7))}
	if g.IntN(3) == 0 {
		outputs = append(outputs, g.pick())
	}
	known := map[*term]table{}
	return g, outputs, mapped(outputs, func(out *term) table { return out.evaluated(g.parallelism, known) })
}

// TestRandomPipelines holds the engine to the interpreter, however it is set up, and to itself.
func TestRandomPipelines(t *testing.T) {
	for seed := range *pipelineCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g, outputs, want := drawPipeline(seed)
			skipped := slices.DeleteFunc(optimize.Optional(), func(string) bool { return g.IntN(2) == 0 })
			for _, options := range [][]cleave.Option{
				{cleave.Threads(1)},
				{cleave.Threads(3), cleave.Memory(cleave.LeastMemory), cleave.Seed(seed)},
				{cleave.Threads(4), cleave.Memory(1 << 20), cleave.SkipPasses(skipped...)},
				{cleave.Threads(5), cleave.SkipPasses(optimize.Optional()...)},
			} {
				env := cleave.NewEnv(append(options, cleave.Parallelism(g.parallelism), cleave.TempDir(t.TempDir()))...)
				checkPipeline(t, env, outputs, want, g.IntN(2) == 0)
			}
		})
	}
}

func checkPipeline(t *testing.T, env *cleave.Env, outputs []*term, want []table, byPart bool) {
	t.Helper()
	known := map[*term]cleave.DataSet[rec]{}
	results := mapped(outputs, func(out *term) *cleave.Result[rec] {
		if byPart {
			return out.built(env, known).CollectParts()
		}
		return out.built(env, known).Collect()
	})
	explained, _ := env.Explain(t.Context(), cleave.ExplainText)
	if _, err := env.Execute(t.Context()); err != nil {
		t.Fatalf("%v\n%s\n%s", withStack(err), outputs, explained)
	}
	for i, out := range outputs {
		out.check(t, results[i].Parts(), want[i].observed().parts, byPart, explained)
	}
}

func (t *term) check(tb testing.TB, got, want [][]rec, byPart bool, explained string) {
	tb.Helper()
	if !byPart || !t.exact {
		got, want = [][]rec{slices.Concat(got...)}, [][]rec{slices.Concat(want...)}
	}
	if !t.exact {
		got[0], want[0] = sortedBy(got[0], totalKey), sortedBy(want[0], totalKey)
	}
	if !slices.EqualFunc(got, want, slices.Equal) {
		tb.Fatalf("%s\ngot parts of %v, want %v, or other records\n%s", t, sizes(got), sizes(want), explained)
	}
}
