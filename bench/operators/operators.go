package main

import (
	"iter"
	"slices"

	"github.com/cleave/cleave"
)

// A payment is the part of an event that groupings need.
type payment struct {
	Key    string  `csv:"key"`
	Amount float64 `csv:"amount"`
}

// A tagged is an event with one more column.
type tagged[T any] struct {
	event
	Tag T `csv:"tag"`
}

var (
	byKey    = cleave.By(func(e event) string { return e.Key })
	byAmount = cleave.By(func(e event) float64 { return e.Amount })
	byLabel  = cleave.By(func(l label) string { return l.Key })
	byPayer  = cleave.By(func(p payment) string { return p.Key })
)

func (j job) payments() cleave.Grouped[payment] { return read[payment](j, j.events).GroupBy(byPayer) }

// Each has its query in operators.py.
var operators = map[string]func(job){
	"map":    func(j job) { write(j, cleave.Map(j.readEvents(), doubled)) },
	"filter": func(j job) { write(j, j.readEvents().Filter(func(e event) bool { return e.Amount > 500 })) },
	"flat-map": func(j job) {
		write(j, cleave.FlatMap(j.readEvents(), func(e event, emit func(label)) error {
			emit(label{e.Key, e.Note[:16]})
			emit(label{e.Key, e.Note[16:]})
			return nil
		}))
	},
	"map-partition": func(j job) { write(j, cleave.MapPartition(j.readEvents(), withRunningTotal)) },
	"union":         func(j job) { write(j, j.readEvents().Union(j.readEvents())) },
	"zip-with-index": func(j job) {
		write(j, cleave.Map(cleave.ZipWithIndex(j.readEvents()), func(z cleave.Indexed[event]) tagged[int64] {
			return tagged[int64]{z.Record, z.Index}
		}))
	},
	"sample":   func(j job) { write(j, j.readEvents().Sample(0.1)) },
	"sample-n": func(j job) { write(j, j.readEvents().SampleN(1000)) },
	"broadcast": func(j job) {
		largest := read[payment](j, j.events).Max(cleave.By(func(p payment) float64 { return p.Amount })).Broadcast()
		write(j, j.readEvents().Filter(func(e event) bool { return e.Amount > largest.Records()[0].Amount/2 }).Using(largest))
	},
	"iterate": func(j job) {
		write(j, j.readEvents().Iterate(3, func(d cleave.DataSet[event]) cleave.DataSet[event] { return cleave.Map(d, doubled) }))
	},

	"sort":       func(j job) { write(j, j.readEvents().Sort(byKey)) },
	"sort-first": func(j job) { write(j, j.readEvents().Sort(byAmount).First(100)) },
	"by-range":   func(j job) { writeParts(j, j.readEvents().PartitionByRange(byKey)) },
	"by-hash":    func(j job) { writeParts(j, j.readEvents().PartitionByHash(byKey)) },
	"rebalance":  func(j job) { writeParts(j, j.readEvents().Rebalance()) },

	"distinct": func(j job) { write(j, j.readEvents().Distinct(byKey)) },
	"sum":      func(j job) { write(j, cleave.Sum(j.payments(), func(p *payment) *float64 { return &p.Amount })) },
	"reduce": func(j job) {
		write(j, j.payments().Reduce(func(a, b payment) payment { return payment{a.Key, max(a.Amount, b.Amount)} }))
	},
	"count": func(j job) {
		write(j, cleave.Map(cleave.Count(j.payments()), func(c cleave.Counted[payment]) payment {
			return payment{c.First.Key, float64(c.Count)}
		}))
	},
	"group-max":    func(j job) { write(j, j.readEvents().GroupBy(byKey).Max(byAmount)) },
	"group-reduce": func(j job) { write(j, cleave.GroupReduce(j.payments(), median)) },
	"group-first":  func(j job) { write(j, j.readEvents().GroupBy(byKey).SortGroup(byAmount).First(2)) },
	"min":          func(j job) { write(j, j.readEvents().Min(byAmount)) },

	"join":      func(j job) { writePairs(j, cleave.Join(j.readEvents(), j.readLabels(), byKey, byLabel)) },
	"left-join": func(j job) { writePairs(j, cleave.LeftJoin(j.readEvents(), j.readLabels(), byKey, byLabel)) },
	"full-join": func(j job) { writePairs(j, cleave.FullJoin(j.readEvents(), j.readLabels(), byKey, byLabel)) },
	"semi-join": func(j job) { write(j, cleave.SemiJoin(j.readEvents(), j.readLabels(), byKey, byLabel)) },
	"anti-join": func(j job) { write(j, cleave.AntiJoin(j.readEvents(), j.readLabels(), byKey, byLabel)) },
	"cross":     func(j job) { writePairs(j, cleave.Cross(j.readEvents(), j.readLabels().First(2))) },
	"co-group": func(j job) {
		write(j, cleave.CoGroup(read[payment](j, j.events), j.readLabels(), byPayer, byLabel,
			func(payments iter.Seq[payment], labels iter.Seq[label], emit func(payment)) error {
				for l := range labels {
					return median(payments, func(p payment) { emit(payment{l.Label, p.Amount}) })
				}
				return nil
			}))
	},
}

func doubled(e event) event {
	e.Amount *= 2
	return e
}

func withRunningTotal(_ int, events iter.Seq[event], emit func(tagged[int64])) error {
	var total int64
	for e := range events {
		total += e.ID
		emit(tagged[int64]{e, total})
	}
	return nil
}

func median(payments iter.Seq[payment], emit func(payment)) error {
	key, amounts := "", make([]float64, 0, 64)
	for p := range payments {
		key, amounts = p.Key, append(amounts, p.Amount)
	}
	if slices.Sort(amounts); len(amounts) > 0 {
		emit(payment{key, amounts[(len(amounts)-1)/2]})
	}
	return nil
}

func writePairs(j job, pairs cleave.DataSet[cleave.Pair[event, label]]) {
	write(j, cleave.Map(pairs, func(p cleave.Pair[event, label]) tagged[string] { return tagged[string]{p.Left, p.Right.Label} }))
}
