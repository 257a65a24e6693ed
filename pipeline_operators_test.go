package cleave_test

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/cleave/cleave"
)

type recs = cleave.DataSet[rec]

// step draws one more step of a random program.
func (g *generator) step() *term {
	draws := []func() *term{
		g.source, g.iteration, g.union, g.broadcast, g.elementwise, g.elementwise, g.indexed, g.mapPartition,
		g.sort, g.sort, g.sortPartition, g.partition, g.partition, g.partition,
		g.grouping, g.grouping, g.rangeGrouping, g.rangeGrouping, g.join, g.join, g.join, g.coGroup,
	}
	return draws[g.IntN(len(draws))]()
}

func unary(text string, in *term, exact bool, build func(recs) recs, eval func(table) table) *term {
	return &term{
		text: text, inputs: []*term{in}, exact: exact,
		build: func(_ *cleave.Env, in []recs) recs { return build(in[0]) },
		eval:  func(in []table) table { return eval(in[0]) },
	}
}

func (g *generator) binary(text string, left, right *term, exact bool, build func(l, r recs) recs, eval func(l, r []rec) []rec) *term {
	return &term{
		text: text, inputs: []*term{left, right}, exact: exact,
		build: func(_ *cleave.Env, in []recs) recs { return build(in[0], in[1]) },
		eval:  func(in []table) table { return unplacedTable(eval(in[0].records(), in[1].records()), g.parallelism) },
	}
}

// ordered returns a term whose order is defined.
func (g *generator) ordered(in *term) *term {
	if in.exact {
		return in
	}
	return g.sorted(in, totalKey, g.parts(), true)
}

func (g *generator) sorted(in *term, key testKey, parts int, exact bool) *term {
	return unary(fmt.Sprintf("Sort %s x%d", key.name, parts), in, exact,
		func(d recs) recs { return d.Sort(key.key).WithParallelism(parts) },
		func(t table) table { return cutEvenly(sortedBy(t.records(), key), parts) })
}

func (g *generator) first(in *term, n int) *term {
	return unary(fmt.Sprint("First ", n), in, true, func(d recs) recs { return d.First(int64(n)) },
		func(t table) table { return unplacedTable(t.records()[:min(n, len(t.records()))], len(t.parts)) })
}

func weightOf(r rec) int64 { return r.V & 3 * int64(len(r.B)) }

func one(rec) int64 { return 1 }

func (g *generator) sort() *term {
	in, key, parts := g.pick(), g.key(), g.parts()
	if g.IntN(4) > 0 {
		return g.sorted(in, key, parts, in.exact)
	}
	return unary(fmt.Sprintf("Sort %s x%d by weight", key.name, parts), in, in.exact,
		func(d recs) recs { return d.Sort(key.key).BalanceBy(weightOf).WithParallelism(parts) },
		func(t table) table {
			return cutUnits(slices.Collect(slices.Chunk(sortedBy(t.records(), key), 1)), parts, weightOf)
		})
}

func (g *generator) elementwise() *term {
	in := g.pick()
	each := func(f func([]rec) []rec) func(table) table {
		return func(t table) table { return t.each(func(_ int, part []rec) []rec { return f(part) }) }
	}
	switch g.IntN(5) {
	case 0:
		keep := func(r rec) bool { return r.V%3 != 0 }
		return unary("Filter", in, in.exact, func(d recs) recs { return d.Filter(keep) }, each(func(p []rec) []rec { return kept(p, keep) }))
	case 1:
		scramble := func(r rec) rec { return rec{A: int(r.V) % 11, B: r.B, V: int64(r.A&1023) + 1} }
		return unary("Map", in, in.exact, func(d recs) recs { return cleave.Map(d, scramble) }, each(func(p []rec) []rec { return mapped(p, scramble) }))
	case 2:
		key, bump := g.key(), func(r rec) rec { return rec{r.A, r.B, r.V/2 + 3} }
		return unary("Map keeping "+key.name, in, in.exact, func(d recs) recs { return cleave.Map(d, bump).Keeps(key.key, key.key).Borrows() },
			each(func(p []rec) []rec { return mapped(p, bump) }))
	case 3:
		parts := g.parts()
		return unary(fmt.Sprint("Filter x", parts), in, in.exact,
			func(d recs) recs { return d.Filter(func(rec) bool { return true }).WithParallelism(parts) },
			func(t table) table {
				if len(t.parts) == parts {
					return t
				}
				return unplacedTable(t.records(), parts)
			})
	}
	copies := func(r rec) []rec { return []rec{r, {r.A + 1, r.B + "x", r.V}}[:uint64(r.V)%3] }
	return unary("FlatMap", in, in.exact,
		func(d recs) recs {
			return cleave.FlatMap(d, func(r rec, emit func(rec)) error { return emitEach(emit, copies(r)) })
		},
		each(func(p []rec) []rec { return slices.Concat(mapped(p, copies)...) }))
}

func emitEach(emit func(rec), records []rec) error {
	for _, r := range records {
		emit(r)
	}
	return nil
}

func (g *generator) indexed() *term {
	in := g.ordered(g.pick())
	if g.IntN(2) == 0 {
		return g.first(in, g.IntN(300))
	}
	return unary("ZipWithIndex", in, true,
		func(d recs) recs {
			return cleave.Map(cleave.ZipWithIndex(d), func(z cleave.Indexed[rec]) rec { return rec{z.Record.A, z.Record.B, z.Index} })
		},
		func(t table) table {
			index := int64(-1)
			return t.each(func(_ int, part []rec) []rec {
				return mapped(part, func(r rec) rec { index++; return rec{r.A, r.B, index} })
			})
		})
}

func (g *generator) mapPartition() *term {
	sum := func(part int, records []rec) []rec {
		return append(slices.Clone(records), rec{A: part, V: digest(records)})
	}
	return unary("MapPartition", g.ordered(g.pick()), true,
		func(d recs) recs {
			return cleave.MapPartition(d, func(part int, records iter.Seq[rec], emit func(rec)) error {
				return emitEach(emit, sum(part, slices.Collect(records)))
			})
		},
		func(t table) table { return t.observed().each(sum) })
}

func (g *generator) sortPartition() *term { return g.sortedParts(g.pick(), g.key()) }

func (g *generator) sortedParts(in *term, key testKey) *term {
	return unary("SortPartition "+key.name, in, in.exact, func(d recs) recs { return d.SortPartition(key.key) },
		func(t table) table {
			return t.observed().each(func(_ int, part []rec) []rec { return sortedBy(part, key) })
		})
}

func (g *generator) partition() *term { return g.partitioned(g.pick(), g.key(), g.parts(), g.IntN(7)) }

func (g *generator) partitioned(in *term, key testKey, parts, how int) *term {
	text := fmt.Sprintf(" %s x%d", key.name, parts)
	switch how {
	case 0:
		return unary("Rebalance"+text, in, in.exact, func(d recs) recs { return d.Rebalance().WithParallelism(parts) },
			func(t table) table { return cutEvenly(t.records(), parts) })
	case 1:
		return unary("PartitionByHash"+text, in, false, func(d recs) recs { return d.PartitionByHash(key.key).WithParallelism(parts) },
			func(t table) table { return cutEvenly(t.records(), parts) })
	case 2:
		pick := func(r rec, count int) int { return int(digest([]rec{key.only(r)})+1e7) % count }
		return unary("PartitionCustom"+text, in, in.exact, func(d recs) recs { return d.PartitionCustom(key.key, pick).WithParallelism(parts) },
			func(t table) table { return partitionBy(t.records(), parts, func(r rec) int { return pick(r, parts) }) })
	case 3:
		return g.bounded(in, key)
	case 4:
		return unary("PartitionByRange by weight"+text, in, in.exact,
			func(d recs) recs { return d.PartitionByRange(key.key).BalanceBy(weightOf).WithParallelism(parts) },
			func(t table) table { return partitionByRange(t.records(), key, parts, weightOf) })
	}
	return unary("PartitionByRange"+text, in, in.exact, func(d recs) recs { return d.PartitionByRange(key.key).WithParallelism(parts) },
		func(t table) table { return partitionByRange(t.records(), key, parts, one) })
}

// bounded cuts at one of two lists of bounds on the key's first field.
func (g *generator) bounded(in *term, key testKey) *term {
	limits := [][]rec{{{A: 0, B: "\x00"}, {A: 7, B: "a"}, {A: 30, B: "a3"}}, {{A: -2, B: ""}, {A: 7, B: "4"}}}[g.IntN(2)]
	first := testKeys[slices.IndexFunc(testKeys, func(k testKey) bool { return k.name == key.name })]
	switch key.name {
	case "A, B":
		first = testKeys[0]
	case "B, A desc":
		first = testKeys[1]
	}
	limits = sortedBy(limits, first)
	bounds := mapped(limits, func(r rec) cleave.Bound {
		if first.name == "A" {
			return cleave.Bound{r.A}
		}
		return cleave.Bound{r.B}
	})
	return unary(fmt.Sprintf("PartitionByRange %s at %q", key.name, bounds), in, in.exact,
		func(d recs) recs { return d.PartitionByRange(key.key).WithBounds(bounds...) },
		func(t table) table {
			return partitionBy(t.records(), len(limits)+1, func(r rec) int {
				return len(kept(limits, func(limit rec) bool { return first.compare(limit, r) < 0 }))
			})
		})
}

// A reduction is one way to take groups.
type reduction struct {
	name       string
	needsOrder bool
	build      func(recs, cleave.Grouped[rec]) recs
	eval       func([]rec) []rec
}

func (g *generator) reduction(key testKey) reduction {
	type groups = cleave.Grouped[rec]
	second := g.key()
	total := func(group []rec) (sum int64) {
		for _, r := range group {
			sum += r.V
		}
		return sum
	}
	with := func(r rec, v int64) []rec { return []rec{{r.A, r.B, v}} }
	digested := func(in groups) recs {
		return cleave.GroupReduce(in, func(group iter.Seq[rec], emit func(rec)) error {
			records := slices.Collect(group)
			return emitEach(emit, with(records[0], digest(records)))
		}).Keeps(key.key, key.key)
	}
	larger := func(x, y rec) rec { return slices.MaxFunc([]rec{x, y}, totalKey.compare) }
	all := []reduction{
		{"Sum", true, func(_ recs, in groups) recs { return cleave.Sum(in, func(r *rec) *int64 { return &r.V }) },
			func(group []rec) []rec { return with(group[0], total(group)) }},
		{"Reduce", false, func(_ recs, in groups) recs { return in.Reduce(larger) },
			func(group []rec) []rec { return []rec{slices.MaxFunc(group, totalKey.compare)} }},
		{"Count", false, func(_ recs, in groups) recs {
			return cleave.Map(cleave.Count(in), func(c cleave.Counted[rec]) rec { return with(key.only(c.First), c.Count)[0] })
		}, func(group []rec) []rec { return with(key.only(group[0]), int64(len(group))) }},
		{"Distinct", true, func(d recs, _ groups) recs { return d.Distinct(key.key) }, func(group []rec) []rec { return group[:1] }},
		{"Max " + second.name, true, func(_ recs, in groups) recs { return in.Max(second.key) },
			func(group []rec) []rec { return []rec{slices.MaxFunc(group, second.compare)} }},
		{"GroupReduce", true, func(_ recs, in groups) recs { return digested(in) },
			func(group []rec) []rec { return with(group[0], digest(group)) }},
		{"GroupReduce sorted by " + second.name, true, func(_ recs, in groups) recs { return digested(in.SortGroup(second.key)) },
			func(group []rec) []rec { return with(sortedBy(group, second)[0], digest(sortedBy(group, second))) }},
		{"First 2", true, func(_ recs, in groups) recs { return in.First(2) }, func(group []rec) []rec { return group[:min(2, len(group))] }},
	}
	return all[g.IntN(len(all))]
}

func (g *generator) grouping() *term {
	in, key := g.pick(), g.key()
	reduction := g.reduction(key)
	if reduction.needsOrder {
		in = g.ordered(in)
	}
	grouped := unary(reduction.name+" by "+key.name, in, false, func(d recs) recs { return reduction.build(d, d.GroupBy(key.key)) },
		func(t table) table { return unplacedTable(reduceGroups(t.records(), key, reduction.eval), 1) })
	if g.IntN(2) == 0 {
		return g.sorted(grouped, key, g.parts(), true)
	}
	return grouped
}

// rangeGrouping groups what is partitioned or sorted by the key, which defines the parts of the result.
func (g *generator) rangeGrouping() *term {
	in, key, parts := g.ordered(g.pick()), g.key(), g.parts()
	reduction, sorts := g.reduction(key), g.IntN(3) == 0
	if sorts {
		in = g.sorted(in, key, parts, true)
	} else {
		in = g.partitioned(in, key, parts, 3+g.IntN(3))
	}
	g.terms = append(g.terms, in)
	return unary(reduction.name+" by "+key.name, in, true, func(d recs) recs { return reduction.build(d, d.GroupBy(key.key)) },
		func(t table) table {
			if sorts {
				t = cutUnits(groupsOf(t.records(), key), parts, one)
			}
			return t.each(func(_ int, part []rec) []rec { return reduceGroups(part, key, reduction.eval) })
		})
}

func (g *generator) union() *term {
	left, right := g.pick(), g.pick()
	return g.binary("Union", left, right, left.exact && right.exact, func(l, r recs) recs { return l.Union(r) },
		func(l, r []rec) []rec { return slices.Concat(l, r) })
}

func (g *generator) broadcast() *term {
	in, side := g.pick(), g.ordered(g.pick())
	shift := func(r rec, by []rec) rec { return rec{r.A, r.B, r.V + digest(by[:min(len(by), 5)]) + int64(len(by))} }
	return &term{
		text: "Map using", inputs: []*term{in, side}, exact: in.exact,
		build: func(_ *cleave.Env, in []recs) recs {
			variable := in[1].Broadcast()
			return cleave.Map(in[0], func(r rec) rec { return shift(r, variable.Records()) }).Using(variable)
		},
		eval: func(in []table) table {
			by := in[1].records()
			return in[0].each(func(_ int, part []rec) []rec { return mapped(part, func(r rec) rec { return shift(r, by) }) })
		},
	}
}

// sides returns two inputs, which are often partitioned alike.
func (g *generator) sides(left, right *term, key testKey) (*term, *term) {
	parts, how := g.parts(), 1+g.IntN(5)
	if g.IntN(2) == 0 {
		left = g.partitioned(left, key, parts, how)
	}
	if g.IntN(2) == 0 {
		right = g.partitioned(right, key, parts, how)
	}
	if g.IntN(3) == 0 {
		left, right = g.sortedParts(left, key), g.sortedParts(right, key)
	}
	return left, right
}

func (g *generator) join() *term {
	type pairs = cleave.DataSet[cleave.Pair[rec, rec]]
	key := g.key()
	// One side is short, or the result of a hot key would take too long.
	left, right := g.pick(), g.first(g.ordered(g.pick()), g.IntN(25))
	if g.IntN(2) == 0 {
		left, right = right, left
	}
	left, right = g.sides(left, right, key)
	kind := g.IntN(6)
	hints := [][]cleave.JoinHint{{cleave.BroadcastLeft, cleave.BroadcastRight}, {cleave.BroadcastRight}, {cleave.BroadcastLeft}, {}, {cleave.BroadcastRight}, {cleave.BroadcastRight}}[kind]
	hints = append(hints, cleave.ShuffleByHash, cleave.ShuffleByRange, "", "", "", "")
	hint := hints[g.IntN(len(hints))]
	text := fmt.Sprintf("%s by %s %s", []string{"Join", "LeftJoin", "RightJoin", "FullJoin", "SemiJoin", "AntiJoin"}[kind], key.name, hint)
	merge := func(p cleave.Pair[rec, rec]) rec {
		merged := p.Right
		if p.HasLeft {
			merged = p.Left
		}
		merged.V = digest([]rec{p.Left, p.Right}) + 1e4
		return merged
	}
	joined := g.binary(text, left, right, false,
		func(l, r recs) recs {
			if kind >= 4 {
				return hinted([]func(l, r recs, lk, rk cleave.Key[rec]) recs{cleave.SemiJoin[rec, rec], cleave.AntiJoin[rec, rec]}[kind-4](l, r, key.key, key.key), hint)
			}
			join := []func(l, r recs, lk, rk cleave.Key[rec]) pairs{cleave.Join[rec, rec], cleave.LeftJoin[rec, rec], cleave.RightJoin[rec, rec], cleave.FullJoin[rec, rec]}[kind]
			ofPair := pairKeys[key.name]
			return cleave.Map(hinted(join(l, r, key.key, key.key), hint).Keeps(key.key, ofPair), merge).Keeps(ofPair, key.key)
		},
		func(l, r []rec) (out []rec) {
			if kind < 4 {
				return mapped(joinPairs(l, r, key, kind == 1 || kind == 3, kind >= 2), merge)
			}
			for _, group := range coGroups(l, r, key) {
				if len(group[1]) > 0 == (kind == 4) {
					out = append(out, group[0]...)
				}
			}
			return out
		})
	if g.IntN(3) == 0 {
		// Broadcast from the left, ties would come in right and then left order.
		return g.sorted(joined, key, g.parts(), left.exact && right.exact && hint != cleave.BroadcastLeft && (hint != "" || kind != 0 && kind != 2))
	}
	return joined
}

var pairKeys = func() map[string]cleave.Key[cleave.Pair[rec, rec]] {
	either := func(p cleave.Pair[rec, rec]) rec { return cmp.Or(p.Left, p.Right) }
	a := cleave.By(func(p cleave.Pair[rec, rec]) int { return either(p).A })
	b := cleave.By(func(p cleave.Pair[rec, rec]) string { return either(p).B })
	return map[string]cleave.Key[cleave.Pair[rec, rec]]{"A": a, "B": b, "B desc": b.Desc(), "A, B": a.Then(b), "B, A desc": b.Then(a.Desc())}
}()

func hinted[T any](d cleave.DataSet[T], hint cleave.JoinHint) cleave.DataSet[T] {
	if hint == "" {
		return d
	}
	return d.WithHint(hint)
}

func (g *generator) coGroup() *term {
	key := g.key()
	left, right := g.sides(g.ordered(g.pick()), g.ordered(g.pick()), key)
	merge := func(l, r []rec) rec {
		merged := key.only(slices.Concat(l, r)[0])
		merged.V = digest(l) + 3*digest(r) + 1e8
		return merged
	}
	return g.binary("CoGroup by "+key.name, left, right, false,
		func(l, r recs) recs {
			return cleave.CoGroup(l, r, key.key, key.key, func(l, r iter.Seq[rec], emit func(rec)) error {
				for range r { // the right side can be read again
					break
				}
				emit(merge(slices.Collect(l), slices.Collect(r)))
				return nil
			}).Keeps(key.key, key.key)
		},
		func(l, r []rec) []rec {
			return mapped(coGroups(l, r, key), func(group [2][]rec) rec { return merge(group[0], group[1]) })
		})
}
