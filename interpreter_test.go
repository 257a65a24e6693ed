package cleave_test

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/ranges"
)

// This file is what each operator means, on slices in memory. pipelines_test.go holds the engine to it.

type rec struct {
	A int
	B string
	V int64
}

// A testKey is a key for both the engine and the interpreter.
type testKey struct {
	name    string
	key     cleave.Key[rec]
	compare func(x, y rec) int
	// only returns a record with nothing but the key's fields.
	only func(rec) rec
}

var testKeys, totalKey = func() ([]testKey, testKey) {
	a, b := cleave.By(func(r rec) int { return r.A }), cleave.By(func(r rec) string { return r.B })
	v := cleave.By(func(r rec) int64 { return r.V })
	byA, byB := func(x, y rec) int { return cmp.Compare(x.A, y.A) }, func(x, y rec) int { return strings.Compare(x.B, y.B) }
	onlyA, onlyB := func(r rec) rec { return rec{A: r.A} }, func(r rec) rec { return rec{B: r.B} }
	both := func(r rec) rec { return rec{A: r.A, B: r.B} }
	keys := []testKey{
		{"A", a, byA, onlyA},
		{"B", b, byB, onlyB},
		{"B desc", b.Desc(), func(x, y rec) int { return byB(y, x) }, onlyB},
		{"A, B", a.Then(b), func(x, y rec) int { return cmp.Or(byA(x, y), byB(x, y)) }, both},
		{"B, A desc", b.Then(a.Desc()), func(x, y rec) int { return cmp.Or(byB(x, y), byA(y, x)) }, both},
	}
	total := func(x, y rec) int { return cmp.Or(byA(x, y), byB(x, y), cmp.Compare(x.V, y.V)) }
	return keys, testKey{"all", a.Then(b).Then(v), total, func(r rec) rec { return r }}
}()

// A table is a data set. Unless placed, its records are all in the first of its parts.
type table struct {
	parts  [][]rec
	placed bool
}

func unplacedTable(records []rec, parallelism int) table {
	t := table{parts: make([][]rec, parallelism)}
	t.parts[0] = records
	return t
}

func (t table) records() []rec { return slices.Concat(t.parts...) }

// observed returns the partitions that a step sees if it looks.
func (t table) observed() table {
	if t.placed {
		return t
	}
	return cutEvenly(t.records(), len(t.parts))
}

func (t table) each(f func(part int, records []rec) []rec) table {
	out := table{placed: t.placed}
	for i, part := range t.parts {
		out.parts = append(out.parts, f(i, part))
	}
	return out
}

func cutEvenly(records []rec, parts int) table {
	t := table{placed: true}
	for left := parts; left > 0; left-- {
		size := (len(records) + left - 1) / left
		t.parts, records = append(t.parts, records[:size]), records[size:]
	}
	return t
}

func sortedBy(records []rec, key testKey) []rec {
	return slices.SortedStableFunc(slices.Values(records), key.compare)
}

// groupsOf returns the records of each key in input order, in key order.
func groupsOf(records []rec, key testKey) (groups [][]rec) {
	for sorted := sortedBy(records, key); len(sorted) > 0; {
		end := 1
		for end < len(sorted) && key.compare(sorted[0], sorted[end]) == 0 {
			end++
		}
		groups, sorted = append(groups, sorted[:end]), sorted[end:]
	}
	return groups
}

// cutUnits cuts lists of records that must stay together by their weight. The rule has tests of its own.
func cutUnits(units [][]rec, parts int, weight func(rec) int64) table {
	weights := make([]int64, len(units))
	for i, unit := range units {
		for _, r := range unit {
			weights[i] += weight(r)
		}
	}
	t, edges := table{placed: true}, ranges.Cuts(ranges.SliceWeights(weights), parts)
	for i := range parts {
		t.parts = append(t.parts, slices.Concat(units[edges[i]:edges[i+1]]...))
	}
	return t
}

func partitionBy(records []rec, parts int, pick func(rec) int) table {
	t := table{parts: make([][]rec, parts), placed: true}
	for _, r := range records {
		t.parts[pick(r)] = append(t.parts[pick(r)], r)
	}
	return t
}

func partitionByRange(records []rec, key testKey, parts int, weight func(rec) int64) table {
	partOf := map[rec]int{}
	for i, part := range cutUnits(groupsOf(records, key), parts, weight).parts {
		for _, r := range part {
			partOf[key.only(r)] = i
		}
	}
	return partitionBy(records, parts, func(r rec) int { return partOf[key.only(r)] })
}

func reduceGroups(records []rec, key testKey, reduce func([]rec) []rec) (out []rec) {
	for _, group := range groupsOf(records, key) {
		out = append(out, reduce(group)...)
	}
	return out
}

// coGroups returns the records of both sides for each key, in key order.
func coGroups(left, right []rec, key testKey) (groups [][2][]rec) {
	sides := map[rec][2][]rec{}
	for side, records := range [][]rec{left, right} {
		for _, r := range records {
			group := sides[key.only(r)]
			group[side] = append(group[side], r)
			sides[key.only(r)] = group
		}
	}
	for _, group := range groupsOf(slices.Concat(left, right), key) {
		groups = append(groups, sides[key.only(group[0])])
	}
	return groups
}

func joinPairs(left, right []rec, key testKey, loneLeft, loneRight bool) (pairs []cleave.Pair[rec, rec]) {
	for _, group := range coGroups(left, right, key) {
		for _, l := range group[0] {
			for _, r := range group[1] {
				pairs = append(pairs, cleave.Pair[rec, rec]{Left: l, Right: r, HasLeft: true, HasRight: true})
			}
			if loneLeft && len(group[1]) == 0 {
				pairs = append(pairs, cleave.Pair[rec, rec]{Left: l, HasLeft: true})
			}
		}
		for _, r := range group[1] {
			if loneRight && len(group[0]) == 0 {
				pairs = append(pairs, cleave.Pair[rec, rec]{Right: r, HasRight: true})
			}
		}
	}
	return pairs
}

// digest folds records into a number that depends on their order.
func digest(records []rec) (sum int64) {
	for _, r := range records {
		sum = (sum*31 + r.V + int64(r.A) + int64(len(r.B))) % 1_000_003
	}
	return sum
}

func mapped[T, U any](in []T, f func(T) U) []U {
	out := make([]U, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}

func kept(records []rec, keep func(rec) bool) []rec {
	return slices.DeleteFunc(slices.Clone(records), func(r rec) bool { return !keep(r) })
}
