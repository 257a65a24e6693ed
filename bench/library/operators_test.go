package library

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cleave/cleave"
)

type events = cleave.DataSet[event]

const parts = 8

var operators = slices.Concat(transforms, partitionings, groupings, joins)

var transforms = []contest{
	inOrder("Map",
		func(s sets) events { return cleave.Map(s.events, taxed) },
		func(t tables) []event { return mapped(t.events, taxed) }),
	inOrder("TryMap",
		func(s sets) events {
			return cleave.TryMap(s.events, func(e event) (event, error) { return taxed(e), nil })
		},
		func(t tables) []event { return mapped(t.events, taxed) }),
	inOrder("FlatMap",
		func(s sets) cleave.DataSet[int64] {
			return cleave.FlatMap(s.events, func(e event, emit func(int64)) error { emit(e.ID); emit(e.Cents); return nil })
		},
		func(t tables) (numbers []int64) {
			for _, e := range t.events {
				numbers = append(numbers, e.ID, e.Cents)
			}
			return numbers
		}),
	inOrder("Filter",
		func(s sets) events { return s.events.Filter(isDear) },
		func(t tables) []event { return filtered(t.events, isDear) }),
	inOrder("MapPartition",
		func(s sets) cleave.DataSet[int64] {
			return cleave.MapPartition(s.events, func(_ int, all iter.Seq[event], emit func(int64)) error {
				emit(totalCents(all))
				return nil
			})
		},
		func(t tables) []int64 { return []int64{totalCents(slices.Values(t.events))} }),
	inOrder("Union",
		func(s sets) events { return s.events.Union(s.events) },
		func(t tables) []event { return slices.Concat(t.events, t.events) }),
	inOrder("ZipWithIndex",
		func(s sets) cleave.DataSet[cleave.Indexed[event]] { return cleave.ZipWithIndex(s.events) },
		func(t tables) []cleave.Indexed[event] {
			return mapped(t.events, func(e event) cleave.Indexed[event] { return cleave.Indexed[event]{Index: e.ID, Record: e} })
		}),
	newContest("Sample",
		func(s sets) events { return s.events.Sample(0.1) },
		func(t tables) []event { return filtered(t.events, func(event) bool { return rand.Float64() < 0.1 }) },
		func(got, want []event) bool { // the sizes differ by chance alone
			return math.Abs(float64(len(got)-len(want))) < 10*math.Sqrt(float64(len(want)))
		}),
	newContest("SampleN",
		func(s sets) events { return s.events.SampleN(1000) },
		func(t tables) []event {
			return mapped(rand.Perm(len(t.events))[:1000], func(i int) event { return t.events[i] })
		},
		func(got, want []event) bool { return len(slices.Compact(sorted(got, compareScores))) == len(want) }),
	inOrder("Broadcast",
		func(s sets) events {
			best := s.events.Max(byScore).Broadcast()
			return s.events.Filter(func(e event) bool { return e.Score > best.Records()[0].Score/2 }).Using(best)
		},
		func(t tables) []event {
			best := slices.MaxFunc(t.events, compareScores)
			return filtered(t.events, func(e event) bool { return e.Score > best.Score/2 })
		}),
	inOrder("Iterate",
		func(s sets) events { return s.events.Iterate(3, func(d events) events { return cleave.Map(d, taxed) }) },
		func(t tables) []event { return mapped(mapped(mapped(t.events, taxed), taxed), taxed) }),
}

var partitionings = []contest{
	inAnyOrder("PartitionByRange", // the plain way to exact ranges is to sort
		func(s sets) events { return s.events.PartitionByRange(byUser).WithParallelism(parts) },
		func(t tables) []event { return sorted(t.events, compareUsers) }),
	inAnyOrder("PartitionByHash",
		func(s sets) events { return s.events.PartitionByHash(byID).WithParallelism(parts) },
		func(t tables) []event { return scattered(t.events) }),
	inOrder("PartitionCustom",
		func(s sets) events { return s.events.PartitionCustom(byID, pickPart).WithParallelism(parts) },
		func(t tables) []event { return scattered(t.events) }),
	inOrder("Rebalance",
		func(s sets) events { return s.events.Rebalance().WithParallelism(parts) },
		func(t tables) []event { return slices.Clone(t.events) }),
	inOrder("SortPartition",
		func(s sets) events { return s.events.SortPartition(byScore) },
		func(t tables) []event { return sorted(t.events, compareScores) }),
	inOrder("SortFirst",
		func(s sets) events { return s.events.Sort(byScore).First(100) },
		func(t tables) []event { return sorted(t.events, compareScores)[:100] }),
}

var groupings = []contest{
	inAnyOrder("Reduce",
		func(s sets) events { return s.events.GroupBy(byUser).Reduce(higher) },
		func(t tables) []event { return reduced(t.events, higher) }),
	inAnyOrder("GroupMax",
		func(s sets) events { return s.events.GroupBy(byUser).Max(byScore) },
		func(t tables) []event { return reduced(t.events, higher) }),
	inAnyOrder("Distinct",
		func(s sets) events { return s.events.Distinct(byUser) },
		func(t tables) []event { return reduced(t.events, func(first, _ event) event { return first }) }),
	inAnyOrder("GroupCount",
		func(s sets) cleave.DataSet[int64] {
			return cleave.Map(cleave.Count(s.events.GroupBy(byUser)), func(c cleave.Counted[event]) int64 { return c.Count })
		},
		func(t tables) []int64 { return totalsByUser(t.events, func(event) int64 { return 1 }) }),
	inAnyOrder("Aggregate",
		func(s sets) cleave.DataSet[int64] {
			return cleave.Aggregate(s.events.GroupBy(byUser), cleave.Fold[event, int64, int64]{
				Start:  cents,
				Add:    func(sum int64, e event) int64 { return sum + e.Cents },
				Merge:  func(a, b int64) int64 { return a + b },
				Result: func(sum int64) int64 { return sum },
			})
		},
		func(t tables) []int64 { return totalsByUser(t.events, cents) }),
	inAnyOrder("GroupReduce",
		func(s sets) cleave.DataSet[int64] {
			return cleave.GroupReduce(s.events.GroupBy(byUser), func(group iter.Seq[event], emit func(int64)) error {
				emit(totalCents(group))
				return nil
			})
		},
		func(t tables) (totals []int64) {
			for _, group := range eventsByUser(t) {
				totals = append(totals, totalCents(slices.Values(group)))
			}
			return totals
		}),
	inAnyOrder("SortGroupFirst",
		func(s sets) events { return s.events.GroupBy(byUser).SortGroup(byScore).First(2) },
		func(t tables) (firsts []event) {
			for _, group := range eventsByUser(t) {
				slices.SortFunc(group, compareScores)
				firsts = append(firsts, group[:min(2, len(group))]...)
			}
			return firsts
		}),
	inOrder("Min",
		func(s sets) events { return s.events.Min(byScore) },
		func(t tables) []event { return []event{slices.MinFunc(t.events, compareScores)} }),
	inOrder("Count",
		func(s sets) cleave.DataSet[int64] { return s.events.Filter(isDear).Count() },
		func(t tables) []int64 {
			count := int64(0)
			for _, e := range t.events {
				if isDear(e) {
					count++
				}
			}
			return []int64{count}
		}),
}

var joins = []contest{
	inAnyOrder("LeftJoin",
		func(s sets) cleave.DataSet[pair] { return cleave.LeftJoin(s.events, s.users, byUser, byName) },
		func(t tables) []pair { return joined(t, true) }),
	inAnyOrder("RightJoin",
		func(s sets) cleave.DataSet[pair] { return cleave.RightJoin(s.events, s.users, byUser, byName) },
		func(t tables) []pair { return withIdleUsers(t, joined(t, false)) }),
	inAnyOrder("FullJoin",
		func(s sets) cleave.DataSet[pair] { return cleave.FullJoin(s.events, s.users, byUser, byName) },
		func(t tables) []pair { return withIdleUsers(t, joined(t, true)) }),
	inAnyOrder("SemiJoin",
		func(s sets) events { return cleave.SemiJoin(s.events, s.users, byUser, byName) },
		func(t tables) []event { return whereUserListed(t, true) }),
	inAnyOrder("AntiJoin",
		func(s sets) events { return cleave.AntiJoin(s.events, s.users, byUser, byName) },
		func(t tables) []event { return whereUserListed(t, false) }),
	inAnyOrder("CoGroup",
		func(s sets) cleave.DataSet[int64] {
			return cleave.CoGroup(s.users, s.events, byName, byUser, func(users iter.Seq[user], group iter.Seq[event], emit func(int64)) error {
				for u := range users {
					emit(u.Age + totalCents(group))
				}
				return nil
			})
		},
		func(t tables) []int64 {
			groups := eventsByUser(t)
			return mapped(t.users, func(u user) int64 { return u.Age + totalCents(slices.Values(groups[u.Name])) })
		}),
	inAnyOrder("Cross",
		func(s sets) cleave.DataSet[pair] { return cleave.Cross(s.events, s.users.First(2)) },
		func(t tables) []pair {
			pairs := make([]pair, 0, 2*len(t.events))
			for _, e := range t.events {
				for _, u := range t.users[:2] {
					pairs = append(pairs, pair{Left: e, Right: u, HasLeft: true, HasRight: true})
				}
			}
			return pairs
		}),
}
